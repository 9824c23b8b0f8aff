//! `lair config`

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use lair_config::{Origin, Overrides, Project, ProjectFile, Shown, loose};
use lair_runtime::{Host, models::Models};
use lair_terminal::{self as terminal, Palette, Tone, exit::FAILED};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::{
    flags::{AgentFlags, WorkspaceFlags},
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the settings in force, and where each came from
    Show {
        /// Only this setting, or this table of them
        key: Option<String>,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        flags: Box<AgentFlags>,
    },
    /// Print one setting's value; exit with 1 if it is not set
    Get {
        /// A dotted name, such as sandbox.network
        key: String,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Change a setting, keeping the file's comments
    Set {
        /// A dotted name, such as sandbox.network
        key: String,
        /// For a list, '["a", "b"]' replaces it, and one item alone is added
        #[arg(allow_negative_numbers = true)]
        value: String,
        #[command(flatten)]
        target: Target,
    },
    /// Remove a setting from a file
    Unset {
        /// A dotted name, such as sandbox.network
        key: String,
        #[command(flatten)]
        target: Target,
    },
    /// List every setting that there is
    Keys {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Print the path of the settings file
    Path(Target),
}

/// Which file. Without a flag, the user's own.
#[derive(clap::Args)]
pub struct Target {
    /// Use the project's .lair/config.toml, instead of your own settings
    #[arg(long)]
    project: bool,
    /// Use the project's .lair/config.local.toml, which is not for committing
    #[arg(long, conflicts_with = "project")]
    local: bool,
    /// The workspace [default: the current folder]
    #[arg(short = 'C', value_name = "DIR")]
    workspace: Option<PathBuf>,
}

pub fn run(args: Args, host: Arc<Host>) -> Outcome {
    match args.action {
        Action::Show { key, json, flags } => {
            let mut values = flags.place.load(&host, &flags.overrides())?.origins;
            values.retain(|shown| key.as_deref().is_none_or(|key| is_within(shown, key)));
            if let Some(key) = key.filter(|_| values.is_empty()) {
                lair_config::check_key(&key)?;
            }
            show(&values, json)?;
        }
        Action::Get { key, place } => return get(&place.load(&host, &place.overrides())?.origins, &key),
        Action::Set { key, value, target } => set(&host, &target, &key, &value)?,
        Action::Unset { key, target } => unset(&host, &target, &key)?,
        Action::Keys { json: true } => {
            terminal::print_json(&lair_config::setting_keys().collect::<Vec<_>>())?
        }
        Action::Keys { json: false } => {
            let rows = lair_config::setting_keys().map(|key| [key.key, key.in_project.to_owned(), key.holds]);
            terminal::print_table(["KEY", "IN A PROJECT", "VALUE"], rows)?;
        }
        Action::Path(target) => terminal::print(&target.path(&host)?.to_string_lossy())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A line as in a TOML file.
pub fn assignment(shown: &Shown) -> String {
    format!("{} = {}", shown.key, toml(&shown.value))
}

fn toml(value: &Value) -> String {
    let field = |(name, value)| format!("{name} = {}", toml(value));
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(toml)).join(", ")),
        Value::Object(fields) => format!("{{ {} }}", Vec::from_iter(fields.iter().map(field)).join(", ")),
        _ => value.to_string(),
    }
}

fn is_within(shown: &Shown, key: &str) -> bool {
    let (name, key) = (shown.key.replace('"', ""), key.replace('"', ""));
    name.strip_prefix(&key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn show(values: &[Shown], json: bool) -> Result<(), Failure> {
    const MAX_ALIGNED: usize = 56;
    if json {
        let object = |shown: &Shown| json!({"key": shown.key, "value": shown.value, "origin": shown.origin.to_string()});
        return terminal::print_json(&values.iter().map(object).collect::<Vec<_>>());
    }
    let lines: Vec<_> =
        values.iter().map(|shown| terminal::one_line(&assignment(shown), usize::MAX)).collect();
    let column =
        lines.iter().map(|line| line.width()).filter(|width| *width <= MAX_ALIGNED).max().unwrap_or(0);
    let palette = Palette::for_stdout();
    let annotate = |(line, shown): (&String, &Shown)| {
        let gap = " ".repeat(column.saturating_sub(line.width()));
        format!("{line}{gap}  {}\n", palette.paint(Tone::Faint, &format!("# {}", shown.origin)))
    };
    terminal::write_out(&lines.iter().zip(values).map(annotate).collect::<String>())
}

fn get(values: &[Shown], key: &str) -> Outcome {
    let found: Vec<_> = values.iter().filter(|shown| is_within(shown, key)).collect();
    if found.is_empty() {
        lair_config::check_key(key)?;
        return Ok(FAILED.into());
    }
    for shown in found {
        if shown.key.replace('"', "") != key.replace('"', "") {
            terminal::print(&assignment(shown))?;
            continue;
        }
        for item in loose::one_or_many(&shown.value) {
            terminal::print(&item.as_str().map_or_else(|| toml(item), str::to_owned))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn set(host: &Host, target: &Target, key: &str, value: &str) -> Result<(), Failure> {
    let (path, project) = (target.path(host)?, target.project(host)?);
    match target.file() {
        Some(file) => drop(project.set_value(file, key, value)?),
        None => lair_config::set_value(&path, key, value)?,
    }
    terminal::note(&format!("Set {key} in {}", path.display()));

    // Load the settings now, so that the user hears at once if something keeps the new value from taking effect.
    let loaded = match lair_config::load(host, project.workspace(), &Overrides::default()) {
        Ok(loaded) => loaded,
        Err(error) => {
            terminal::warn(&error.to_string());
            return Ok(());
        }
    };
    output::warn_all(&loaded.warnings);
    let origins: Vec<_> =
        loaded.origins.iter().filter(|shown| is_within(shown, key)).map(|shown| &shown.origin).collect();
    let is_ours = |origin: &&Origin| matches!(origin, Origin::File { path: other, .. } if *other == path);
    if let Some(winner) = origins.last().filter(|_| !value.is_empty() && !origins.iter().any(is_ours)) {
        terminal::warn(&format!("the {key} in force here is still that of {winner}"));
    }
    if key == "model"
        && let Some(model) = &loaded.settings.model
        && let Err(error) = Models::new(Arc::new(host.clone())).provider(&loaded.settings, model)
    {
        terminal::warn(&error.to_string());
    }
    Ok(())
}

fn unset(host: &Host, target: &Target, key: &str) -> Result<(), Failure> {
    let path = target.path(host)?;
    let was_set = match target.file() {
        Some(file) => target.project(host)?.unset_value(file, key)?,
        None => lair_config::unset_value(&path, key)?,
    };
    if was_set {
        terminal::note(&format!("Removed {key} from {}", path.display()));
    } else {
        lair_config::check_key(key)?;
        terminal::note(&format!("{key} is not set in {}", path.display()));
    }
    Ok(())
}

impl Target {
    pub fn file(&self) -> Option<ProjectFile> {
        self.project.then_some(ProjectFile::Shared).or(self.local.then_some(ProjectFile::Local))
    }

    pub fn project(&self, host: &Host) -> Result<Project, Failure> {
        WorkspaceFlags { workspace: self.workspace.clone(), config: None }.project(host)
    }

    fn path(&self, host: &Host) -> Result<PathBuf, Failure> {
        Ok(match self.file() {
            Some(file) => self.project(host)?.workspace().join(file.name()),
            None => host.config_file(),
        })
    }
}
