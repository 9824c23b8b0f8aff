//! Writing specifications and features, and adopting what exists.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, DragonTool, Reply, is_open, line, needed, reports};
use crate::{
    Control, Error, Priority, Spec,
    dragon::{Feature, Project, repository},
    text,
};

const MAX_FEATURES: usize = 100;
const MAX_FEATURE_BYTES: usize = 30_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ManageSpecification {
    action: SpecificationAction,
    /// The project: letters, digits and dashes
    name: Option<String>,
    /// The whole specification, in Markdown
    content: Option<String>,
}

impl DragonTool for ManageSpecification {
    const NAME: &str = "manage_specification";
    const VERB: &str = "Specification";
    const DESCRIPTION: &str = "Write or read a project's specification. Creating one for a new name starts a project, \
                               which gets a folder of that name. An update stops the run that builds it, for a new plan.";

    async fn run(self, call: Call<'_>) -> Reply {
        let action = self.action;
        if action == SpecificationAction::List {
            return reports::list_projects(call);
        }
        if action == SpecificationAction::Load {
            let specification = Some(call.project("name", self.name.as_deref())?.specification)
                .filter(|text| !text.is_empty());
            return Ok(specification.unwrap_or_else(|| "It has no specification.".to_owned()));
        }
        let name = needed("name", self.name.as_deref())?;
        let text = Spec::new(needed("content", self.content.as_deref())?)?.text;
        let project = match call.dragon.find(name)? {
            None if action == SpecificationAction::Create => return create_project(call, name, text),
            Some(project) if action == SpecificationAction::Create && !project.specification.is_empty() => {
                return Err(Error::Usage(format!(
                    "{name} has a specification already. Load it, and update it"
                )));
            }
            _ => call.dragon.project(name)?,
        };
        let edited = call.dragon.teams.amend(project.id, |project| {
            project.specification = text;
            Ok(())
        })?;
        saved(call, &project, &edited).await
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum SpecificationAction {
    List,
    Load,
    Create,
    Update,
}

fn create_project(call: Call<'_>, name: &str, specification: String) -> Reply {
    text::check_name("name", name).map_err(Error::Usage)?;
    let folder = call.dragon.folder(name)?;
    if folder.is_file() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::Usage(format!(
            "{name} exists. Adopt it with add_existing_project, or choose another name"
        )));
    }
    call.dragon.register(name, folder, specification)?;
    Ok(format!("Saved. Nothing is built until the user approves; the project will be in {name}/."))
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ManageFeature {
    action: FeatureAction,
    /// The project
    specification_name: String,
    feature_name: Option<String>,
    /// What it does, with acceptance criteria
    description: Option<String>,
    priority: Option<Priority>,
}

impl DragonTool for ManageFeature {
    const NAME: &str = "manage_feature";
    const VERB: &str = "Feature";
    const DESCRIPTION: &str =
        "Add, change or list a project's features. Each is built only once the user approves it.";

    async fn run(self, call: Call<'_>) -> Reply {
        let (action, project) = (self.action, call.dragon.project(&self.specification_name)?);
        if action == FeatureAction::List {
            return reports::features(call, &project);
        }
        let (name, description) =
            (needed("feature_name", self.feature_name.as_deref())?, self.description.as_deref());
        line("feature_name", Some(name))?;
        if description.is_some_and(|text| text.len() > MAX_FEATURE_BYTES) {
            return Err(Error::usage("a feature's description has up to 30 KB. Split the feature"));
        }
        let edited = call.dragon.teams.amend(project.id, |project| {
            match (action, project.feature(name)) {
                (FeatureAction::Create, Some(_)) => {
                    return Err(Error::Usage(format!("{name} exists. Update it instead")));
                }
                (FeatureAction::Create, None) if project.features.len() >= MAX_FEATURES => {
                    return Err(Error::Usage(format!("a project has up to {MAX_FEATURES} features")));
                }
                (FeatureAction::Create, None) => project.features.push(Feature {
                    name: name.to_owned(),
                    description: needed("description", description)?.to_owned(),
                    priority: self.priority.unwrap_or_default(),
                }),
                (_, None) => return Err(Error::Usage(format!("{} has no feature {name:?}", project.name))),
                (_, Some(index)) => {
                    let feature = &mut project.features[index];
                    description.unwrap_or(&feature.description.clone()).clone_into(&mut feature.description);
                    feature.priority = self.priority.unwrap_or(feature.priority);
                }
            }
            Ok(())
        })?;
        saved(call, &project, &edited).await
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FeatureAction {
    Create,
    Update,
    List,
}

/// Stops the runs that an edit has made stale.
async fn saved(call: Call<'_>, old: &Project, new: &Project) -> Reply {
    let (teams, runs, mut reply) = (&call.dragon.teams, call.dragon.runs(new)?, "Saved.".to_owned());
    for build in new.builds.iter().filter(|build| build.stands(&runs)) {
        let [was, text] = [old, new].map(|project| project.text(build.is_whole, &build.features));
        if text == was {
            continue;
        }
        let Some(run) = runs.iter().find(|run| run.id == build.run && is_open(run)) else {
            reply +=
                " This was built and merged before, so the edit builds nothing. For that, add a feature.";
            continue;
        };
        teams.team()?.control(run.id, Control::Spec { text }).await?;
        teams.release(run.id).await;
        reply += &format!(
            " The run {} has stopped. resume_project has it planned again, and the user must approve that plan.",
            run.name
        );
    }
    Ok(reply)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct AddExistingProject {
    action: AdoptAction,
    /// `.` is the workspace itself
    path: String,
    /// Default: the folder's
    name: Option<String>,
}

impl DragonTool for AddExistingProject {
    const NAME: &str = "add_existing_project";
    const VERB: &str = "Adopt";
    const DESCRIPTION: &str =
        "Look at a folder in the workspace, or register it as a project. Neither changes it.";

    async fn run(self, call: Call<'_>) -> Reply {
        let (dragon, path) = (call.dragon, &self.path);
        let folder = dragon.folder(path)?;
        if !folder.is_dir() {
            return Err(Error::Usage(format!("{path} is not a folder")));
        }
        let is_repository = repository::find(dragon.teams.host(), &dragon.owner, &folder).await?.is_some();
        let found = lair_config::detect(&folder);
        let facts = [
            Some(format!("Languages: {}", text::list(&found.languages)))
                .filter(|_| !found.languages.is_empty()),
            found.test_command.map(|command| format!("Its tests probably run with: {command}")),
            found.product_spec.map(|file| format!("It has a product specification: {file}")),
            Some(match is_repository {
                true => "It is a git repository.".to_owned(),
                false => "It is no git repository yet. The first approved run commits its files.".to_owned(),
            }),
        ];
        let facts = facts.into_iter().flatten().collect::<Vec<_>>().join("\n");
        if self.action == AdoptAction::Scan {
            return Ok(facts);
        }
        let own_name = super::approval::slug(&folder.file_name().unwrap_or_default().to_string_lossy());
        let project = dragon.register(self.name.as_deref().unwrap_or(&own_name), folder, String::new())?;
        Ok(format!(
            "Registered as {}. Add a feature, or a specification, to say what to build.\n{facts}",
            project.name
        ))
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AdoptAction {
    Scan,
    Register,
}
