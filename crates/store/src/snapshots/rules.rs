//! The ignore rules in force in a folder.

use std::{fs, io::Read, path::Path, sync::Arc};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::fs::{Mode, OFlags};

/// Each name in a folder that brings rules, and where those are. Later rules win.
const SOURCES: [(&str, &str); 3] =
    [(".git", ".git/info/exclude"), (".gitignore", ".gitignore"), (".ignore", ".ignore")];

const MAX_RULES_BYTES: u64 = 1 << 20;

/// The rules of each folder on the way down that has any.
#[derive(Clone, Default)]
pub(super) struct Rules(Vec<Arc<Gitignore>>);

impl Rules {
    /// What a repository around the workspace says, unless it ignores the workspace itself.
    pub fn around(workspace: &Path) -> Self {
        let above: Vec<_> = workspace.ancestors().skip(1).collect();
        let Some(top) = above.iter().position(|folder| folder.join(".git").exists()) else {
            return Self::default();
        };
        let mut rules = Self::default();
        for (folder, inner) in above[..=top].iter().rev().zip(above[..top].iter().rev().chain([&workspace])) {
            rules = rules.inside(folder, |name| folder.join(name).exists());
            if rules.ignore(inner, true) {
                return Self::default();
            }
        }
        rules
    }

    /// The rules for the entries of `folder`, which `has` a name or not.
    pub fn inside(&self, folder: &Path, has: impl Fn(&str) -> bool) -> Self {
        // A repository within another has only its own rules.
        let mut rules = if has(".git") { Self::default() } else { self.clone() };
        let sources = SOURCES.iter().filter(|(name, _)| has(name));
        let texts: Vec<String> = sources.filter_map(|(_, file)| read(&folder.join(file))).collect();
        if !texts.is_empty() {
            let mut builder = GitignoreBuilder::new(folder);
            for line in texts.iter().flat_map(|text| text.trim_start_matches('\u{FEFF}').lines()) {
                // Like git, pass over a line that makes no sense.
                let _ = builder.add_line(None, line);
            }
            rules.0.extend(builder.build().map(Arc::new));
        }
        rules
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Neither follows a link nor waits for a pipe.
fn read(path: &Path) -> Option<String> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = fs::File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    let mut bytes = Vec::new();
    file.take(MAX_RULES_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
