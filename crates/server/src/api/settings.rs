//! The operator's settings.

use std::path::PathBuf;

use axum::{extract::State, http::StatusCode};
use lair_config::Origin;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Api, Workspace, WorkspaceQuery};
use crate::{
    access::Operator,
    app::{self, blocking},
    error::{ApiError, Result},
    extract::{Json, Path},
};

pub(super) fn routes() -> Api {
    Api::new().routes(routes!(list_settings)).routes(routes!(set_setting, unset_setting))
}

#[derive(Serialize, ToSchema)]
struct Setting {
    key: String,
    /// Secrets are hidden.
    value: Value,
    /// A file and its line, a variable, a flag, or `built in`.
    origin: String,
    /// Whether a file of the workspace sets it.
    is_projects: bool,
}

/// Each value in force in a workspace. A list that adds up appears once for each file that adds to it.
#[utoipa::path(get, path = "/settings", params(WorkspaceQuery), responses((status = OK, body = Vec<Setting>)))]
async fn list_settings(_: Operator, workspace: Workspace) -> Result<Json<Vec<Setting>>> {
    let own_file = workspace.app.runtime.host().config_file();
    let is_projects = |path: &PathBuf| path.starts_with(&workspace.path) && *path != own_file;
    let settings = workspace.settings()?.origins.into_iter().map(|shown| Setting {
        is_projects: matches!(&shown.origin, Origin::File { path, .. } if is_projects(path)),
        origin: shown.origin.to_string(),
        key: shown.key,
        value: shown.value,
    });
    Ok(Json(settings.collect()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewValue {
    /// As for `lair config set`, or a number, a boolean or a list.
    value: Value,
}

/// Writes a setting to the operator's own file, unless the settings would then not work. It holds from each session's
/// next turn. In `server.*` and `accounts.*`, only tokens and the lists of people hold before the next start.
#[utoipa::path(put, path = "/settings/{key}", params(("key" = String, Path)), responses((status = NO_CONTENT)))]
async fn set_setting(
    State(app): app::State,
    _: Operator,
    Path(key): Path<String>,
    Json(new): Json<NewValue>,
) -> Result<StatusCode> {
    if new.value.is_null() {
        return Err(ApiError::invalid("a setting cannot be null. DELETE removes it"));
    }
    blocking(move || app.change_setting(&key, Some(&super::as_text(new.value)))).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Removes a setting from the operator's own file.
#[utoipa::path(delete, path = "/settings/{key}", params(("key" = String, Path)), responses((status = NO_CONTENT)))]
async fn unset_setting(State(app): app::State, _: Operator, Path(key): Path<String>) -> Result<StatusCode> {
    blocking(move || app.change_setting(&key, None)).await?;
    Ok(StatusCode::NO_CONTENT)
}
