//! The runtime as every command opens it: with the tools of the crates that stand above it.

use std::sync::Arc;

use lair_accounts::{Quotas, folder_of, owner_of};
use lair_runtime::{Error, Host, Meter, Opened, Runtime};
use lair_study::Student;
use lair_team::Teams;

pub fn open(host: Arc<Host>) -> Result<Runtime, Error> {
    open_with_teams(host).map(|(runtime, _)| runtime)
}

/// Also returns the teams, for a command that has to stop the runs which Dragon starts.
pub fn open_with_teams(host: Arc<Host>) -> Result<(Runtime, Teams), Error> {
    let teams = Teams::new(host.clone(), open);
    let dragons = teams.clone();
    let runtime = Runtime::open(host.clone())?.with_tools(Box::new(move |session| dragons.tools(session)));
    let runtime = runtime.with_tools(Box::new(move |session| {
        Student::new(session.store, &host, session.settings, session.owner).tools()
    }));
    let runtime = runtime.with_limits(Box::new(hold_to_tier));
    Ok((runtime.with_descriptions(lair_study::describe).with_descriptions(lair_team::describe), teams))
}

/// It is done here and not by the server, so that it also holds for the sessions of an account's team.
fn hold_to_tier(session: &Opened<'_>) -> Result<Option<Meter>, Error> {
    if !session.owner.starts_with(&owner_of("")) {
        return Ok(None);
    }
    let quotas = Arc::new(Quotas::open(session.settings, session.store).map_err(Error::failed)?);
    let (owner, folder) = (session.owner.to_owned(), folder_of(session.owner));
    let home =
        session.workspace.ancestors().filter(|it| it.ends_with(&folder)).last().unwrap_or(session.workspace);
    let (tiers, user) = (quotas.clone(), owner.clone());
    session
        .sandbox
        .limit_disk(home.to_owned(), move || Some(u64::from(tiers.tier(&user).ok()??.disk_mb?) << 20));
    Ok(Some(Box::new(move |model| quotas.meter(&owner, model).map_err(Error::usage))))
}
