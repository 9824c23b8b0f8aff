//! The runtime as every command opens it: with the tools of the crates that stand above it.

use std::sync::Arc;

use lair_runtime::{Error, Host, Runtime};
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
    Ok((runtime.with_descriptions(lair_study::describe).with_descriptions(lair_team::describe), teams))
}
