//! One project. Dragon writes it; the operator alone widens what its team may change.

use std::path::PathBuf;

use axum::{extract::State, http::StatusCode};
use lair_team::{Project, ProjectId};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Api, TeamCaller, absent, from_root};
use crate::{
    access::Operator,
    app::{self, App},
    error::Result,
    extract::{Json, Path},
};

pub(super) fn routes() -> Api {
    Api::new().routes(routes!(get_team_project, forget_team_project)).routes(routes!(set_external_paths))
}

fn find(app: &App, member: &TeamCaller, id: ProjectId) -> Result<Project> {
    let project = app.teams.project(id)?;
    if !member.sees(app, &project.owner, &project.folder) {
        return Err(absent());
    }
    Ok(Project { folder: from_root(app, &project.folder).into(), ..project })
}

/// Its specification and features.
#[utoipa::path(get, path = "/teams/projects/{id}", params(("id" = String, Path)), responses((status = OK, body = Project)))]
async fn get_team_project(
    State(app): app::State,
    member: TeamCaller,
    Path(id): Path<ProjectId>,
) -> Result<Json<Project>> {
    find(&app, &member, id).map(Json)
}

/// Forgets its specification and features. Its folder and its runs stay.
#[utoipa::path(delete, path = "/teams/projects/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
async fn forget_team_project(
    State(app): app::State,
    member: TeamCaller,
    Path(id): Path<ProjectId>,
) -> Result<StatusCode> {
    app.teams.forget(find(&app, &member, id)?.id)?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = TeamPaths)]
struct Paths {
    /// Absolute.
    #[schema(value_type = Vec<String>)]
    paths: Vec<PathBuf>,
}

/// Sets the further folders that its Kobolds may change, from a run's next start.
#[utoipa::path(put, path = "/teams/projects/{id}/paths", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
async fn set_external_paths(
    State(app): app::State,
    Operator(caller): Operator,
    Path(id): Path<ProjectId>,
    Json(Paths { paths }): Json<Paths>,
) -> Result<StatusCode> {
    app.teams.set_external_paths(find(&app, &TeamCaller(caller), id)?.id, &paths)?;
    Ok(StatusCode::NO_CONTENT)
}
