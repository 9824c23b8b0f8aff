//! What a workspace has: its agents, its skills, and what kind of project it is.

use lair_catalog::{Scope, Source};
use lair_config::Detected;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Api, Workspace, WorkspaceQuery};
use crate::{access::Caller, app::blocking, error::Result, extract::Json, workspaces::folders_in};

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
async fn list_agents(workspace: Workspace) -> Result<Json<Vec<Agent>>> {
    let (agents, _) = workspace.catalog()?.usable_agents();
    let agents = agents.into_iter().map(|agent| Agent {
        source: agent.source.scope.to_string(),
        file: file(&agent.source, &workspace.caller),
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
async fn list_skills(workspace: Workspace) -> Result<Json<Vec<Skill>>> {
    let catalog = workspace.catalog()?;
    let skills = catalog.skills().filter(|skill| skill.is_for_user).map(|skill| Skill {
        name: skill.name.clone(),
        description: skill.description.clone(),
        source: skill.source.scope.to_string(),
        file: file(&skill.source, &workspace.caller),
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
async fn get_project(workspace: Workspace) -> Result<Json<Project>> {
    let Workspace { app, caller, path } = &workspace;
    // A confined user's folder is not inspected, because a link in it would be followed with the operator's rights.
    let (Detected { languages, test_command, product_spec }, instructions) =
        match app.workspaces.confines(&caller.owner) {
            true => Default::default(),
            false => (lair_config::detect(path), lair_config::project_instructions(path)),
        };
    let (loaded, catalog) = (workspace.settings()?, workspace.catalog()?);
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
async fn list_folders(workspace: Workspace) -> Result<Json<Vec<String>>> {
    blocking(move || Ok(folders_in(&workspace.path))).await.map(Json)
}
