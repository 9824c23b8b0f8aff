//! Notices when a command that was meant for the user's home folder has changed only the stand-in. It succeeds, so
//! without a word the model would report a file as saved or a tool as installed.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::sync::present;

const SPELLINGS: [&str; 3] = ["~", "$HOME", "${HOME}"];

/// Where installers put programs unasked.
const PROGRAMS: &str = ".local/bin";

/// A file's inode, size and time of change, if it exists.
type Stamp = Option<(u64, u64, i64, i64)>;

pub(crate) struct Watch {
    home: PathBuf,
    places: Vec<(String, Stamp)>,
}

impl Watch {
    /// Looks at each place in the home folder that the line names.
    pub fn new(home: &Path, line: &str) -> Self {
        let unquoted = line.replace(['"', '\''], "");
        let words = unquoted.split(|letter: char| letter.is_whitespace() || ";|&()<>=`".contains(letter));
        let named = words.filter_map(|word| {
            let rest = SPELLINGS.iter().find_map(|spelling| word.strip_prefix(spelling))?;
            if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
        });
        let named = named.map(|place| place.trim_matches('/')).filter(|place| !place.starts_with(".cache"));
        let places =
            named.take(32).chain([PROGRAMS]).map(|place| (place.to_owned(), stamp(&home.join(place))));
        Self { home: home.to_owned(), places: places.collect() }
    }

    pub fn note(&self) -> Option<String> {
        let (place, _) =
            self.places.iter().find(|(place, before)| stamp(&self.home.join(place)) != *before)?;
        Some(format!(
            "~/{place} changed only in the sandbox, which has a home folder of its own for this project. The user's \
             is as it was. To change that one, run the command again with unsandboxed: true."
        ))
    }
}

fn stamp(path: &Path) -> Stamp {
    present(path).ok().map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}
