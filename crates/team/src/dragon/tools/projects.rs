//! Writing specifications and features, and adopting what exists.

use super::{Call, Entry, Kind::*, PRIORITIES, Reply, is_open, optional, reports, required};
use crate::{
    Control, Error, Spec,
    dragon::{Feature, Project, repository},
    text,
};

const MAX_FEATURES: usize = 100;
const MAX_FEATURE_BYTES: usize = 30_000;

pub(super) const TOOLS: &[Entry] = &[
    Entry {
        name: "manage_specification",
        description: "Write or read a project's specification. Creating one for a new name starts a project, which \
                      gets a folder of that name. An update stops the run that builds it, for a new plan.",
        parameters: &[
            required("action", OneOf(&["list", "load", "create", "update"]), ""),
            optional("name", Text, "The project: letters, digits and dashes"),
            optional("content", Text, "The whole specification, in Markdown"),
        ],
        run: |call| Box::pin(manage_specification(call)),
    },
    Entry {
        name: "manage_feature",
        description: "Add, change or list a project's features. Each is built only once the user approves it.",
        parameters: &[
            required("action", OneOf(&["create", "update", "list"]), ""),
            required("specification_name", Text, "The project"),
            optional("feature_name", Text, ""),
            optional("description", Text, "What it does, with acceptance criteria"),
            optional("priority", PRIORITIES, ""),
        ],
        run: |call| Box::pin(manage_feature(call)),
    },
    Entry {
        name: "add_existing_project",
        description: "Look at a folder in the workspace, or register it as a project. Neither changes it.",
        parameters: &[
            required("action", OneOf(&["scan", "register"]), ""),
            required("path", Text, "`.` is the workspace itself"),
            optional("name", Text, "Default: the folder's"),
        ],
        run: |call| Box::pin(add_existing_project(call)),
    },
];

async fn manage_specification(call: Call<'_>) -> Reply {
    let action = call.needed("action")?;
    if action == "list" {
        return reports::list_projects(call).await;
    }
    if action == "load" {
        let specification = Some(call.project("name")?.specification).filter(|text| !text.is_empty());
        return Ok(specification.unwrap_or_else(|| "It has no specification.".to_owned()));
    }
    let (name, text) = (call.needed("name")?, Spec::new(call.needed("content")?)?.text);
    let project = match call.dragon.find(name)? {
        None if action == "create" => return create_project(call, name, text),
        Some(project) if action == "create" && !project.specification.is_empty() => {
            return Err(Error::Usage(format!("{name} has a specification already. Load it, and update it")));
        }
        _ => call.project("name")?,
    };
    let edited = call.dragon.teams.amend(project.id, |project| {
        project.specification = text;
        Ok(())
    })?;
    saved(call, &project, &edited).await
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

async fn manage_feature(call: Call<'_>) -> Reply {
    let (action, project) = (call.needed("action")?, call.project("specification_name")?);
    if action == "list" {
        return reports::features(call, &project);
    }
    let (name, description) = (call.needed("feature_name")?, call.text("description"));
    call.line("feature_name")?;
    if description.is_some_and(|text| text.len() > MAX_FEATURE_BYTES) {
        return Err(Error::usage("a feature's description has up to 30 KB. Split the feature"));
    }
    let edited = call.dragon.teams.amend(project.id, |project| {
        match (action, project.feature(name)) {
            ("create", Some(_)) => return Err(Error::Usage(format!("{name} exists. Update it instead"))),
            ("create", None) if project.features.len() >= MAX_FEATURES => {
                return Err(Error::Usage(format!("a project has up to {MAX_FEATURES} features")));
            }
            ("create", None) => project.features.push(Feature {
                name: name.to_owned(),
                description: call.needed("description")?.to_owned(),
                priority: call.priority().unwrap_or_default(),
            }),
            (_, None) => return Err(Error::Usage(format!("{} has no feature {name:?}", project.name))),
            (_, Some(index)) => {
                let feature = &mut project.features[index];
                description.unwrap_or(&feature.description.clone()).clone_into(&mut feature.description);
                feature.priority = call.priority().unwrap_or(feature.priority);
            }
        }
        Ok(())
    })?;
    saved(call, &project, &edited).await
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

async fn add_existing_project(call: Call<'_>) -> Reply {
    let (dragon, path) = (call.dragon, call.needed("path")?);
    let folder = dragon.folder(path)?;
    if !folder.is_dir() {
        return Err(Error::Usage(format!("{path} is not a folder")));
    }
    let is_repository = repository::find(dragon.teams.host(), &dragon.owner, &folder).await?.is_some();
    let found = lair_config::detect(&folder);
    let facts = [
        Some(format!("Languages: {}", text::list(&found.languages))).filter(|_| !found.languages.is_empty()),
        found.test_command.map(|command| format!("Its tests probably run with: {command}")),
        found.product_spec.map(|file| format!("It has a product specification: {file}")),
        Some(match is_repository {
            true => "It is a git repository.".to_owned(),
            false => "It is no git repository yet. The first approved run commits its files.".to_owned(),
        }),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join("\n");
    if call.needed("action")? == "scan" {
        return Ok(facts);
    }
    let own_name = super::approval::slug(&folder.file_name().unwrap_or_default().to_string_lossy());
    let project = dragon.register(call.text("name").unwrap_or(&own_name), folder, String::new())?;
    Ok(format!(
        "Registered as {}. Add a feature, or a specification, to say what to build.\n{facts}",
        project.name
    ))
}
