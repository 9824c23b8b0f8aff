//! One run: how it stands, and what the user decides about it.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, State},
    http::{StatusCode, request::Parts},
};
use lair_team::{ChangedFile, Control, Error, MergeOutcome, Merged, Outlook, RunId, Status, Team};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Api, TeamCaller, absent, shown, version};
use crate::{
    app::{self, App},
    error::{ApiError, Result},
    extract::{Json, Path, Query},
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(get_team_run, delete_team_run))
        .routes(routes!(get_team_diff))
        .routes(routes!(get_team_files))
        .routes(routes!(get_team_report))
        .routes(routes!(control_team_run))
        .routes(routes!(get_team_outlook, merge_team_run, cancel_team_merge))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Seen {
    /// The run's `version` as the user saw it. If it has changed since, the request is refused with `CHANGED`.
    version: Option<String>,
}

/// The run that a route's `{id}` names, if the caller may see it.
struct FoundRun {
    app: Arc<App>,
    id: RunId,
    status: Status,
}

impl FromRequestParts<Arc<App>> for FoundRun {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let member = TeamCaller::from_request_parts(parts, app).await?;
        let Path(id) = Path::from_request_parts(parts, app).await?;
        Self::find(app.clone(), &member, id)
    }
}

impl FoundRun {
    fn find(app: Arc<App>, member: &TeamCaller, id: RunId) -> Result<Self> {
        let status = app.teams.status(id)?;
        if !member.sees(&app, &status.summary.owner, &status.summary.repository) {
            return Err(absent());
        }
        Ok(Self { status: shown(&app, status), app, id })
    }

    fn check_unchanged(&self, seen: Seen) -> Result<()> {
        if seen.version.is_some_and(|seen| seen != version(&self.status)) {
            return Err(ApiError::conflict("CHANGED", "the run has changed meanwhile. Look at it again"));
        }
        Ok(())
    }

    async fn team(&self) -> Result<Team> {
        Ok(self.app.teams.for_reading(self.id).await?)
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = TeamRun)]
struct Run {
    #[serde(flatten)]
    status: Status,
    version: String,
}

/// Its tasks, with the ids of their sessions, which are their transcripts.
#[utoipa::path(get, path = "/teams/runs/{id}", params(("id" = String, Path)), responses((status = OK, body = Run)))]
async fn get_team_run(run: FoundRun) -> Result<Json<Run>> {
    Ok(Json(Run { version: version(&run.status), status: run.status }))
}

/// Forgets a run that is not at work, with its transcripts. Its branches stay.
#[utoipa::path(delete, path = "/teams/runs/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
async fn delete_team_run(run: FoundRun) -> Result<StatusCode> {
    run.app.teams.delete(run.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Part {
    /// A task's id. Without one, all that has landed.
    task: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OneFile {
    /// A `path` from the list of files. Without one, all of them.
    file: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = TeamDiff)]
struct Diff {
    patch: String,
}

/// A unified diff. It is never cut.
#[utoipa::path(get, path = "/teams/runs/{id}/diff", params(("id" = String, Path), Part, OneFile), responses((status = OK, body = Diff)))]
async fn get_team_diff(
    run: FoundRun,
    Query(Part { task }): Query<Part>,
    Query(OneFile { file }): Query<OneFile>,
) -> Result<Json<Diff>> {
    Ok(Json(Diff { patch: run.team().await?.diff(run.id, task.as_deref(), file.as_deref()).await? }))
}

/// Every file of that diff.
#[utoipa::path(get, path = "/teams/runs/{id}/files", params(("id" = String, Path), Part), responses((status = OK, body = Vec<ChangedFile>)))]
async fn get_team_files(run: FoundRun, Query(Part { task }): Query<Part>) -> Result<Json<Vec<ChangedFile>>> {
    Ok(Json(run.team().await?.changed_files(run.id, task.as_deref()).await?))
}

#[derive(Serialize, ToSchema)]
#[schema(as = TeamReport)]
struct Report {
    markdown: String,
}

/// The run as Markdown, fit for a pull request.
#[utoipa::path(get, path = "/teams/runs/{id}/report", params(("id" = String, Path)), responses((status = OK, body = Report)))]
async fn get_team_report(run: FoundRun) -> Result<Json<Report>> {
    Ok(Json(Report { markdown: run.status.report(&run.team().await?.outlook(run.id).await?) }))
}

/// Steers it, or replaces its plan. `resume`, `approve`, `retry`, `answer` and `reopen` have this server take it up if need be.
#[utoipa::path(post, path = "/teams/runs/{id}/control", params(("id" = String, Path), Seen), responses((status = NO_CONTENT)))]
async fn control_team_run(
    State(app): app::State,
    member: TeamCaller,
    Path(id): Path<RunId>,
    Query(seen): Query<Seen>,
    Json(control): Json<Control>,
) -> Result<StatusCode> {
    // The run is read after the body, so that a slow client is not checked against an old budget or version.
    let run = FoundRun::find(app, &member, id)?;
    run.check_unchanged(seen)?;
    if !member.0.is_operator() {
        check_no_wider(&control, &run.status)?;
    }
    run.app.teams.steer(id, control, &run.app.flags).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn check_no_wider(control: &Control, status: &Status) -> Result<()> {
    let limit = |budget: Option<f64>| budget.unwrap_or(f64::INFINITY);
    let widening = match control {
        Control::Setup { command: Some(_) } => "give a setup command, which gets the network",
        Control::Budget { budget } if limit(*budget) > limit(status.budget) => "raise a run's budget",
        _ => return Ok(()),
    };
    Err(ApiError::forbidden(format!("only the server's operator may {widening}")))
}

/// What a merge would meet.
#[utoipa::path(get, path = "/teams/runs/{id}/merge", params(("id" = String, Path)), responses((status = OK, body = Outlook)))]
async fn get_team_outlook(run: FoundRun) -> Result<Json<Outlook>> {
    Ok(Json(run.team().await?.outlook(run.id).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Consent {
    /// The user agrees to the changes that the tasks' `flags` list. With any, a merge needs this.
    #[serde(default)]
    accept_changed_tests: bool,
}

/// Merges its branch into the one that is checked out. `NOT_MERGED` tells why it did not, and has the `reason`
/// `cancelled` if it was. After a conflict or a failed check, a run that had ended goes on with a task that resolves it.
#[utoipa::path(post, path = "/teams/runs/{id}/merge", params(("id" = String, Path), Seen, Consent), responses((status = OK, body = Merged)))]
async fn merge_team_run(
    run: FoundRun,
    Query(seen): Query<Seen>,
    Query(Consent { accept_changed_tests }): Query<Consent>,
) -> Result<Json<Merged>> {
    run.check_unchanged(seen)?;
    let cause = match run.app.teams.merge(run.id, &run.app.flags, accept_changed_tests).await {
        Ok(MergeOutcome::Merged(merged)) => return Ok(Json(merged)),
        Ok(MergeOutcome::NeedsKobold { task, cause }) => {
            format!(
                "nothing was merged yet. A Kobold is resolving this; merge again once {task} has landed. {cause}"
            )
        }
        Err(Error::Failed(cause)) => cause,
        Err(error) => return Err(error.into()),
    };
    Err(ApiError::conflict("NOT_MERGED", cause))
}

/// Cancels the merge under way, unless it has begun to write files.
#[utoipa::path(delete, path = "/teams/runs/{id}/merge", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
async fn cancel_team_merge(run: FoundRun) -> Result<StatusCode> {
    run.app.teams.cancel_merge(run.id);
    Ok(StatusCode::NO_CONTENT)
}
