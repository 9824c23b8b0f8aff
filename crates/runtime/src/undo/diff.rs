//! A turn's changes as a patch in git's format.

use std::{borrow::Cow, fmt::Write, path::Path, time::Duration};

use lair_protocol::text::diff::hunks;
use lair_snapshots::{Snapshots, Version};

use super::{report, turns::Turn};
use crate::Error;

/// Once the patch is this long, further files are only named. So is any file that is larger by itself.
const MAX_BYTES: usize = 4 << 20;

/// After this, a file's patch is still right, but may not be the shortest.
const TIME_FOR_A_FILE: Duration = Duration::from_millis(500);

/// What a turn changed in files. The texts may hold control characters.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// Empty if no file changed.
    pub patch: String,
    /// What the patch cannot show.
    pub warnings: Vec<String>,
}

impl Diff {
    pub(super) fn of(snapshots: &Snapshots, turn: &Turn) -> Result<Self, Error> {
        let workspace = snapshots.workspace();
        let mut patch = String::new();
        let gaps = snapshots.diff(&turn.recordings(), |path, old, new| {
            add_file(&mut patch, path.strip_prefix(workspace).unwrap_or(path), old.as_ref(), new.as_ref());
        });
        Ok(Self { warnings: report::left_out_of_diff(turn, gaps.map_err(Error::failed)?, workspace), patch })
    }
}

fn add_file(patch: &mut String, path: &Path, old: Option<&Version>, new: Option<&Version>) {
    let (old_name, new_name) = (quoted("a/", path), quoted("b/", path));
    let _ = writeln!(patch, "diff --git {old_name} {new_name}");
    let _ = match (old.map(|old| old.mode), new.map(|new| new.mode)) {
        (None, Some(mode)) => writeln!(patch, "new file mode {mode:o}"),
        (Some(mode), None) => writeln!(patch, "deleted file mode {mode:o}"),
        (Some(old), Some(new)) if old != new => writeln!(patch, "old mode {old:o}\nnew mode {new:o}"),
        _ => Ok(()),
    };
    let old_name = if old.is_some() { &old_name } else { "/dev/null" };
    let new_name = if new.is_some() { &new_name } else { "/dev/null" };
    let [old, new] = [old, new].map(|version| version.map_or(&[][..], |version| &version.content));
    if old == new {
        return;
    }
    if patch.len().max(old.len()).max(new.len()) > MAX_BYTES {
        let _ = writeln!(patch, "Files {old_name} and {new_name} differ, but there is too much to show");
        return;
    }
    let _ = match (as_text(old), as_text(new)) {
        (Some(old), Some(new)) if old != new => {
            write!(patch, "--- {old_name}\n+++ {new_name}\n{}", hunks(&old, &new, 3, TIME_FOR_A_FILE))
        }
        _ => writeln!(patch, "Binary files {old_name} and {new_name} differ"),
    };
}

/// UTF-8 stays exactly as it is, so that the patch applies. Other encodings are made readable.
fn as_text(content: &[u8]) -> Option<Cow<'_, str>> {
    let exact = str::from_utf8(content).ok().filter(|text| !text.contains('\0'));
    exact.map(Cow::Borrowed).or_else(|| lair_tools::decode_text(content))
}

/// As git writes a name that could be misread.
fn quoted(prefix: &str, path: &Path) -> String {
    let path = path.strip_prefix("/").unwrap_or(path);
    let is_odd = |character: char| character.is_control() || matches!(character, '"' | '\\');
    if let Some(name) = path.to_str().filter(|name| !name.contains(is_odd)) {
        return format!("{prefix}{name}");
    }
    let escape = |&byte: &u8| match char::from(byte) {
        character if byte.is_ascii() && !is_odd(character) => character.to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{prefix}{}\"", path.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
}
