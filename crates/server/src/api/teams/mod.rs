//! Teams: Dragon's projects, and their runs. The chat with Dragon is an ordinary session.

mod projects;
mod runs;

use std::{path::Path, sync::Arc, time::Duration};

use axum::{
    extract::{FromRequestParts, State},
    http::request::Parts,
};
use lair_team::{Error, NOT_FOR_ACCOUNTS, Project, Status, Summary};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, sleep_until};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Api;
use crate::{
    access::Caller,
    app::{self, App, blocking},
    error::{ApiError, Result},
    extract::{Json, Query},
};

/// The longest that a long poll waits. It is shorter than the usual timeouts of proxies.
const MAX_WAIT: Duration = Duration::from_secs(20);
/// Every step of every Kobold is a change, so they are gathered for this long.
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

pub(super) fn routes() -> Api {
    Api::new().routes(routes!(list_teams)).merge(projects::routes()).merge(runs::routes())
}

/// A caller who may have teams.
struct TeamCaller(Caller);

impl FromRequestParts<Arc<App>> for TeamCaller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        match Caller::from_request_parts(parts, app).await? {
            caller if app.workspaces.confines(&caller.owner) => Err(ApiError::forbidden(NOT_FOR_ACCOUNTS)),
            caller => Ok(Self(caller)),
        }
    }
}

impl TeamCaller {
    /// Whether the caller may see a project or run. One that lies outside the server's root is hidden, like another
    /// owner's.
    fn sees(&self, app: &App, owner: &str, folder: impl AsRef<Path>) -> bool {
        self.0.may_reach(owner) && folder.as_ref().starts_with(&app.workspaces.root)
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = TeamOverview)]
struct Overview {
    /// Changes whenever anything in a project or a run does.
    version: String,
    /// Newest first, like the runs. A project's runs are those with its owner and folder.
    projects: Vec<ListedProject>,
    runs: Vec<ListedRun>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = TeamListedProject)]
struct ListedProject {
    id: String,
    name: String,
    owner: String,
    folder: String,
    version: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = TeamListedRun)]
struct ListedRun {
    #[serde(flatten)]
    summary: Summary,
    version: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Known {
    /// A `version`. While it holds, the reply waits, for up to 20 seconds.
    unless: Option<String>,
}

/// The caller's projects and runs, or everyone's for the operator. Folders are named from the server's root.
#[utoipa::path(get, path = "/teams", params(Known), responses((status = OK, body = Overview)))]
async fn list_teams(
    State(app): app::State,
    member: TeamCaller,
    Query(Known { unless }): Query<Known>,
) -> Result<Json<Overview>> {
    let (member, deadline) = (Arc::new(member), Instant::now() + MAX_WAIT);
    let (mut changes, mut edits) = (app.teams.team()?.changes(None)?, app.teams.edits());
    loop {
        let (shared, member) = (app.clone(), member.clone());
        let overview = blocking(move || overview(&shared, &member)).await?;
        if unless.as_ref() != Some(&overview.version) || Instant::now() >= deadline {
            return Ok(Json(overview));
        }
        tokio::select! {
            () = changes.next() => {}
            _ = edits.changed() => {}
            () = sleep_until(deadline) => {}
            () = app.stopped.cancelled() => return Ok(Json(overview)),
        }
        sleep(BETWEEN_LOOKS).await;
    }
}

fn overview(app: &App, member: &TeamCaller) -> Result<Overview> {
    let (team, owner) = (app.teams.team()?, Some(&*member.0.owner).filter(|_| !member.0.is_operator()));
    let mut projects = app.teams.projects(owner)?;
    projects.retain(|project| member.sees(app, &project.owner, &project.folder));
    let projects = Vec::from_iter(projects.into_iter().map(|project| {
        let version = version(&project);
        let Project { id, name, owner, folder, .. } = project;
        ListedProject { id: id.to_string(), name, owner, folder: from_root(app, &folder), version }
    }));
    let runs =
        team.list(owner, None)?.into_iter().filter(|run| member.sees(app, &run.owner, &run.repository));
    // A run may have been deleted since it was listed.
    let runs = runs.filter_map(|run| app.teams.status(run.id).ok()).map(|status| shown(app, status));
    let runs =
        Vec::from_iter(runs.map(|status| ListedRun { version: version(&status), summary: status.summary }));
    Ok(Overview { version: version(&(&projects, &runs)), projects, runs })
}

fn shown(app: &App, mut status: Status) -> Status {
    status.summary.repository = from_root(app, Path::new(&status.summary.repository));
    status
}

fn from_root(app: &App, folder: &Path) -> String {
    let inside = folder.strip_prefix(&app.workspaces.root).unwrap_or(folder);
    if inside.as_os_str().is_empty() { ".".to_owned() } else { inside.to_string_lossy().into_owned() }
}

fn version(of: &impl Serialize) -> String {
    blake3::hash(&serde_json::to_vec(of).unwrap_or_default()).to_hex()[..16].to_owned()
}

fn absent() -> ApiError {
    ApiError::not_found("there is no such project or run")
}

impl ApiError {
    /// It has a `reason` where a client can do more than show the message.
    pub(super) fn not_merged(error: Error) -> Self {
        let mut refusal = Self::conflict("NOT_MERGED", &error);
        let reason = match error {
            Error::MergeCancelled => "cancelled",
            Error::ChangedTests(_) => "changed_tests",
            _ => return refusal,
        };
        refusal.details.insert("reason".to_owned(), reason.into());
        refusal
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::Usage(_) => Self::invalid(error),
            Error::NotFound(_) => absent(),
            Error::Busy(name) => {
                Self::conflict("BUSY", format!("the run {name} is in progress. Wait for it, or cancel it"))
            }
            Error::Changed(_) => Self::conflict("CHANGED", error.to_string()),
            Error::NotSetUp(error) => error.into(),
            Error::MergeCancelled | Error::ChangedTests(_) => Self::not_merged(error),
            Error::Failed(_) => Self::internal(error),
        }
    }
}
