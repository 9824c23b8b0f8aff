//! Finding agent, skill and command tool files in the project's folders and the user's.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use lair_config::Host;
use lair_config::folders_up_to_root;
use lair_host::files;

use crate::{Scope, Source};

const MAX_BYTES: u64 = 256 * 1024;
/// People sort their files into folders, but not many levels of them.
const MAX_DEPTH: usize = 3;
/// For one place. A link may lead to a whole disk, or round in a circle.
const MAX_ENTRIES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Agents,
    Skills,
    /// Skills of one file each.
    Commands,
    Rules,
    Tools,
}

impl Kind {
    /// The extension of its files, and the name of their format.
    fn format(self) -> (&'static str, &'static str) {
        if self == Self::Tools { ("toml", "TOML") } else { ("md", "Markdown") }
    }

    fn stem(self, file_name: &str) -> Option<&str> {
        let (stem, extension) = file_name.rsplit_once('.')?;
        (extension.eq_ignore_ascii_case(self.format().0) && !stem.eq_ignore_ascii_case("readme"))
            // Copilot's agents end in `.agent.md`.
            .then(|| stem.strip_suffix(".agent").unwrap_or(stem))
    }
}

pub(crate) struct Found {
    pub source: Source,
    /// Its name, unless it says otherwise: that of the file, or of a skill's folder.
    pub stem: String,
    /// The real path of the folder that it was found in.
    pub folder: PathBuf,
    pub text: String,
}

/// Every file of this kind, the nearest first.
pub(crate) fn find(kind: Kind, host: &Host, workspace: &Path, warnings: &mut Vec<String>) -> Vec<Found> {
    let (name, others): (_, &[_]) = match kind {
        Kind::Agents => ("agents", &[".claude", ".agentful"]),
        Kind::Skills => ("skills", &[".claude", ".agentful", ".agents"]),
        Kind::Commands => ("commands", &[".claude"]),
        Kind::Rules => ("rules", &[".claude"]),
        Kind::Tools => ("tools", &[]),
    };
    let in_home = host.user_home().into_iter().flat_map(|home| others.iter().map(|other| home.join(other)));
    let users = [host.config_dir().to_owned()].into_iter().chain(in_home);
    let users: Vec<_> = users.filter_map(|folder| existing(&folder.join(name))).collect();

    let mut search = Search { kind, root: None, found: Vec::new(), warnings, entries_left: 0 };
    let folders = folders_up_to_root(workspace);
    search.root = folders.last().map(PathBuf::as_path);
    let mut searched = users.clone();
    for (levels_up, folder) in folders.iter().enumerate() {
        for owner in [".lair"].iter().chain(others).chain((kind == Kind::Agents).then_some(&".github")) {
            // In the home folder, the "project's" files are the user's own.
            if let Some(real) =
                existing(&folder.join(owner).join(name)).filter(|real| !searched.contains(real))
            {
                search.place(&real, &format!("{}{owner}/{name}", "../".repeat(levels_up)));
                searched.push(real);
            }
        }
    }
    search.root = None;
    for (index, folder) in users.iter().enumerate() {
        if !users[..index].contains(folder) {
            search.place(folder, &folder.display().to_string());
        }
    }
    search.plugins(name, host, workspace);
    search.found
}

fn existing(folder: &Path) -> Option<PathBuf> {
    folder.is_dir().then(|| folder.canonicalize().ok())?
}

struct Search<'a> {
    kind: Kind,
    /// The repository that the files must not lead out of. The user's own may lead anywhere.
    root: Option<&'a Path>,
    found: Vec<Found>,
    warnings: &'a mut Vec<String>,
    entries_left: usize,
}

impl Search<'_> {
    fn plugins(&mut self, name: &str, host: &Host, workspace: &Path) {
        if matches!(self.kind, Kind::Rules | Kind::Tools) {
            return;
        }
        // What is wrong with the list of plugins is told with the settings.
        for plugin in lair_config::plugins::find(host, workspace, &mut Vec::new()) {
            let Some(folder) = existing(&plugin.folder.join(name)) else { continue };
            let first = self.found.len();
            self.place(&folder, &folder.display().to_string());
            self.found[first..].iter_mut().for_each(|found| found.text = plugin.fill(&found.text));
        }
    }

    fn place(&mut self, folder: &Path, label: &str) {
        self.entries_left = MAX_ENTRIES;
        if let Err(error) = self.walk(folder, label, 0) {
            self.warnings.push(format!("{label} was skipped: {error}"));
        }
        if self.entries_left == 0 {
            self.warnings.push(format!("{label} is large: only its first {MAX_ENTRIES} entries were read"));
        }
    }

    /// `folder` is a real path.
    fn walk(&mut self, folder: &Path, label: &str, depth: usize) -> io::Result<()> {
        if self.root.is_some_and(|root| !is_within(root, folder)) {
            return Err(io::Error::other("it is a link that leads out of the project"));
        }
        if self.kind == Kind::Skills
            && depth > 0
            && let Some(file) =
                ["SKILL.md", "skill.md", "Skill.md"].iter().find(|file| folder.join(file).exists())
        {
            let stem = label.rsplit('/').next().unwrap_or_default();
            self.read(folder, file, stem, format!("{label}/{file}"));
            return Ok(());
        }
        for (name, kind) in self.entries(folder)? {
            let (path, label) = (folder.join(&name), format!("{label}/{name}"));
            let real = if kind.is_symlink() { existing(&path) } else { kind.is_dir().then_some(path) };
            match (real, self.kind.stem(&name)) {
                (Some(real), _) if depth < MAX_DEPTH && !folder.starts_with(&real) => {
                    if let Err(error) = self.walk(&real, &label, depth + 1) {
                        self.warnings.push(format!("{label} was skipped: {error}"));
                    }
                }
                (None, Some(stem)) if self.kind != Kind::Skills => self.read(folder, &name, stem, label),
                _ => {}
            }
        }
        Ok(())
    }

    fn entries(&mut self, folder: &Path) -> io::Result<Vec<(String, fs::FileType)>> {
        let entries = fs::read_dir(folder)?.take(self.entries_left).filter_map(|entry| {
            let entry = entry.ok()?;
            Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?))
        });
        let mut entries: Vec<_> = entries.collect();
        self.entries_left -= entries.len();
        entries.retain(|(name, _)| !name.starts_with('.'));
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(entries)
    }

    fn read(&mut self, folder: &Path, name: &str, stem: &str, label: String) {
        match self.text(&folder.join(name)) {
            Ok(text) => {
                let scope = if self.root.is_some() { Scope::Project } else { Scope::User };
                let source = Source { scope, file: Some(label) };
                self.found.push(Found { source, stem: stem.to_owned(), folder: folder.to_owned(), text });
            }
            Err(error) => self.warnings.push(format!("{label} was skipped: {error}")),
        }
    }

    fn text(&self, path: &Path) -> io::Result<String> {
        let (expected, format) = self.kind.format();
        if let Some(root) = self.root.filter(|_| path.is_symlink())
            && let Some(real) = files::resolve_within(root, path)?
            && real.extension().is_none_or(|extension| extension != expected)
        {
            return Err(io::Error::other(format!("it is a link to a file that is not {format}")));
        }
        let bytes = files::read_start(path, MAX_BYTES + 1)?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(io::Error::other(format!("it is larger than {} KiB", MAX_BYTES / 1024)));
        }
        let text = files::as_text(&bytes)?;
        if text.is_empty() { Err(io::Error::other("it is empty")) } else { Ok(text) }
    }
}

fn is_within(root: &Path, real: &Path) -> bool {
    real.strip_prefix(root).is_ok_and(|inner| inner.iter().all(|part| part != ".git"))
}
