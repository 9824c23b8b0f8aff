//! `lair plugin`

use std::{
    fs,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use lair_config::plugins::{self, PARTS};
use lair_runtime::Host;
use lair_sandbox::{remove_folder, run_git};
use lair_terminal as terminal;

use crate::{outcome::Failure, output};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the plugins in force here, those installed in Claude Code too
    List,
    /// Add or update a plugin for all your projects. Its hooks and MCP servers then run as your own do
    Add {
        /// A folder, which is linked to, or a git URL, which is copied
        source: String,
        /// The plugin's folder within the source, if that holds several
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
    },
    /// Remove a plugin that was added. A linked folder stays
    Remove {
        /// The plugin's name
        name: String,
    },
}

pub async fn run(action: Action, host: Arc<Host>) -> Result<(), Failure> {
    match action {
        Action::List => list(&host),
        Action::Add { source, path } => add(&host, &source, &path.unwrap_or_default()).await,
        Action::Remove { name } => {
            let entry = host.plugins_dir().join(&name);
            if entry.file_name() != Some(name.as_ref()) || entry.symlink_metadata().is_err() {
                return Err(Failure::usage(format!(
                    "no plugin {name:?} was added. Claude Code's are switched off there"
                )));
            }
            discard(&entry)?;
            terminal::print(&format!("Removed the plugin {name}."))
        }
    }
}

fn list(host: &Host) -> Result<(), Failure> {
    let mut warnings = Vec::new();
    let found = plugins::find(host, &std::env::current_dir()?, &mut warnings);
    output::warn_all(&warnings);
    let row = |plugin: &plugins::Plugin| {
        [plugin.name.clone(), parts(&plugin.folder), plugin.folder.display().to_string()]
    };
    let none = "No plugins. `lair plugin add FOLDER_OR_URL` adds one.";
    output::table(["NAME", "HAS", "FOLDER"], found.iter().map(row), none)
}

async fn add(host: &Host, source: &str, inner: &Path) -> Result<(), Failure> {
    if inner.components().any(|part| !matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(Failure::usage("--path names a folder within the source"));
    }
    lair_host::files::create_private_dir(&host.plugins_dir())?;
    let scratch = tempfile::Builder::new().prefix(".adding-").tempdir_in(host.plugins_dir())?;
    let is_linked = Path::new(source).is_dir();
    let top = if is_linked {
        Path::new(source).canonicalize()?
    } else {
        clone(host, source, scratch.path()).await?
    };
    let folder =
        top.join(inner).canonicalize().ok().filter(|it| it.starts_with(&top) && !parts(it).is_empty());
    let folder = folder.ok_or_else(|| no_plugin(&top, inner))?;
    let name = folder.file_name().map(|name| name.to_string_lossy().trim_start_matches('.').to_owned());
    let name = name
        .filter(|name| !name.is_empty())
        .ok_or_else(|| Failure::usage("the plugin's folder has no name"))?;
    let entry = host.plugins_dir().join(&name);
    if is_linked && folder.starts_with(host.plugins_dir().canonicalize()?) {
        return Err(Failure::usage(format!("the plugin {name} is added already")));
    }
    discard(&entry)?;
    if is_linked {
        std::os::unix::fs::symlink(&folder, &entry)?
    } else {
        fs::rename(&folder, &entry)?
    }
    terminal::print(&format!(
        "Added the plugin {name}, with its {}. `lair doctor` names what cannot be used.",
        parts(&entry)
    ))
}

async fn clone(host: &Host, url: &str, into: &Path) -> Result<PathBuf, Failure> {
    if !url.contains(':') {
        return Err(Failure::usage(format!("{url} is neither a folder nor a git URL")));
    }
    let name =
        url.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default().trim_end_matches(".git");
    let cloned =
        run_git(&["clone", "--quiet", "--depth", "1", "--", url, name], into, &host.environment()).await;
    match cloned.map_err(Failure::failed)? {
        output if output.code == Some(0) => Ok(into.join(name).canonicalize()?),
        output => Err(Failure::failed(format!("cannot clone it: {}", output.stderr.trim()))),
    }
}

/// A marketplace holds many, in folders of their own.
fn no_plugin(top: &Path, inner: &Path) -> Failure {
    let folders =
        [top.join("plugins"), top.to_owned()].into_iter().flat_map(|it| it.read_dir()).flatten().flatten();
    let plugins = folders.map(|entry| entry.path()).filter(|folder| folder.join(plugins::MANIFEST).exists());
    let mut names: Vec<_> =
        plugins.filter_map(|it| Some(it.strip_prefix(top).ok()?.display().to_string())).collect();
    names.sort();
    Failure::usage(match names.is_empty() {
        true => format!("./{} in the source has none of {}", inner.display(), PARTS[1..].join(", ")),
        false => {
            format!("choose a plugin with --path: {}", lair_protocol::text::at_most(names, 30).join(", "))
        }
    })
}

fn parts(folder: &Path) -> String {
    PARTS[1..].iter().copied().filter(|part| folder.join(part).exists()).collect::<Vec<_>>().join(", ")
}

fn discard(entry: &Path) -> std::io::Result<()> {
    if entry.is_symlink() { fs::remove_file(entry) } else { remove_folder(entry) }
}
