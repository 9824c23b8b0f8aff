//! What a workspace has: its agents, its skills, and what kind of project it is.

use axum::extract::State;
use lair_catalog::{Scope, Source};
use lair_config::Detected;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Api, WorkspaceQuery};
use crate::{
    access::Caller,
    app,
    error::Result,
    extract::{Json, Query},
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(list_agents))
        .routes(routes!(list_skills))
        .routes(routes!(get_project))
        .routes(routes!(list_folders))
}

#[derive(Serialize, ToSchema)]
struct Agent {
    name: String,
    description: String,
    /// `project`, `user` or `built-in`.
    source: String,
    /// A project's is named from the workspace. Only the operator is told of others.
    file: Option<String>,
    model: Option<String>,
    skills: Vec<String>,
    /// `*` stands for all.
    tools: Vec<String>,
    refused_tools: Vec<String>,
}

fn file(source: &Source, caller: &Caller) -> Option<String> {
    source.file.clone().filter(|_| caller.is_operator() || source.scope == Scope::Project)
}

/// The agents that a session can use.
#[utoipa::path(get, path = "/agents", params(WorkspaceQuery), responses((status = OK, body = Vec<Agent>)))]
async fn list_agents(
    State(app): app::State,
    caller: Caller,
    Query(place): Query<WorkspaceQuery>,
) -> Result<Json<Vec<Agent>>> {
    let (agents, _) = app
        .catalog(&caller.owner, &app.workspaces.resolve(&caller, place.workspace.as_deref())?)?
        .usable_agents();
    let agents = agents.into_iter().map(|agent| Agent {
        source: agent.source.scope.to_string(),
        file: file(&agent.source, &caller),
        name: agent.name,
        description: agent.description,
        model: agent.model,
        skills: agent.skills,
        tools: agent.tools.granted,
        refused_tools: agent.tools.refused,
    });
    Ok(Json(agents.collect()))
}

#[derive(Serialize, ToSchema)]
struct Skill {
    name: String,
    description: String,
    /// `project`, `user` or `built-in`.
    source: String,
    file: Option<String>,
    parameters: Vec<Parameter>,
}

#[derive(Serialize, ToSchema)]
struct Parameter {
    name: String,
    /// `string`, `number`, `integer`, `boolean` or `file`.
    #[serde(rename = "type")]
    #[schema(value_type = String)]
    kind: lair_catalog::ParameterKind,
    description: String,
    required: bool,
    default: Option<String>,
    /// Empty if any value of its type will do.
    #[serde(rename = "enum")]
    choices: Vec<String>,
}

impl From<lair_catalog::Parameter> for Parameter {
    fn from(parameter: lair_catalog::Parameter) -> Self {
        let lair_catalog::Parameter { name, kind, description, required, default, choices } = parameter;
        Self { name, kind, description, required, default, choices }
    }
}

/// The skills that a user can run.
#[utoipa::path(get, path = "/skills", params(WorkspaceQuery), responses((status = OK, body = Vec<Skill>)))]
async fn list_skills(
    State(app): app::State,
    caller: Caller,
    Query(place): Query<WorkspaceQuery>,
) -> Result<Json<Vec<Skill>>> {
    let catalog =
        app.catalog(&caller.owner, &app.workspaces.resolve(&caller, place.workspace.as_deref())?)?;
    let skills = catalog.skills().filter(|skill| skill.is_for_user).map(|skill| Skill {
        name: skill.name.clone(),
        description: skill.description.clone(),
        source: skill.source.scope.to_string(),
        file: file(&skill.source, &caller),
        parameters: skill.parameters.iter().cloned().map(Into::into).collect(),
    });
    Ok(Json(skills.collect()))
}

#[derive(Serialize, ToSchema)]
struct Project {
    languages: Vec<&'static str>,
    /// What probably runs its tests.
    test_command: Option<&'static str>,
    /// What ends a turn only when it passes.
    verify: Option<String>,
    product_spec: Option<&'static str>,
    /// Files such as `AGENTS.md`, which every session reads.
    instructions: Vec<String>,
    /// For the operator: files and settings that were skipped, such as those that wait for `lair trust`.
    warnings: Vec<String>,
}

/// What lair finds in a workspace. Nothing is run.
#[utoipa::path(get, path = "/project", params(WorkspaceQuery), responses((status = OK, body = Project)))]
async fn get_project(
    State(app): app::State,
    caller: Caller,
    Query(place): Query<WorkspaceQuery>,
) -> Result<Json<Project>> {
    let workspace = app.workspaces.resolve(&caller, place.workspace.as_deref())?;
    // A confined user's folder is not inspected, because a link in it would be followed with the operator's rights.
    let (Detected { languages, test_command, product_spec }, instructions) =
        match app.workspaces.confines(&caller.owner) {
            true => Default::default(),
            false => (lair_config::detect(&workspace), lair_config::project_instructions(&workspace)),
        };
    let (loaded, catalog) =
        (app.settings(&caller.owner, &workspace)?, app.catalog(&caller.owner, &workspace)?);
    let warnings =
        [loaded.warnings, instructions.warnings, catalog.usable_agents().1, catalog.skill_warnings];
    Ok(Json(Project {
        languages,
        test_command,
        verify: loaded.settings.verify,
        product_spec,
        instructions: instructions.files,
        warnings: if caller.is_operator() { warnings.concat() } else { Vec::new() },
    }))
}

/// The names of the folders in a workspace, which could be workspaces themselves.
#[utoipa::path(get, path = "/folders", params(WorkspaceQuery), responses((status = OK, body = Vec<String>)))]
async fn list_folders(
    State(app): app::State,
    caller: Caller,
    Query(place): Query<WorkspaceQuery>,
) -> Result<Json<Vec<String>>> {
    app::blocking(move || app.workspaces.folders_in(&caller, place.workspace.as_deref())).await.map(Json)
}
