//! The files that come with a skill.
//!
//! The sandbox hides lair's own folders, and a built-in skill has no folder, so lair serves these files itself.
//! It serves nothing outside the skill's folder, and no hidden file such as `.env`.

use std::io;
use std::path::{Component, Path, PathBuf};

use lair_host::files;

const MAX_BYTES: u64 = 1 << 20;
const MAX_LISTED: usize = 100;

#[derive(Clone, Debug)]
pub enum Bundle {
    /// A real path.
    Folder(PathBuf),
    Embedded(&'static [(&'static str, &'static [u8])]),
}

impl Bundle {
    /// The names of the first files besides `SKILL.md`, those at the top first.
    pub fn files(&self) -> Vec<String> {
        let folder = match self {
            Self::Folder(folder) => folder,
            Self::Embedded(files) => return files.iter().map(|(name, _)| (*name).to_owned()).collect(),
        };
        let (mut names, mut folders) = (Vec::new(), vec![PathBuf::new()]);
        for index in 0..MAX_LISTED {
            let Some(inner) = folders.get(index).cloned() else { break };
            let entries =
                folder.join(&inner).read_dir().into_iter().flatten().flatten().take(10 * MAX_LISTED);
            let mut entries: Vec<_> = entries.collect();
            entries.sort_by_key(std::fs::DirEntry::file_name);
            for entry in entries {
                let name = inner.join(entry.file_name());
                match entry.file_type() {
                    _ if !is_plain(&name) || name.as_os_str().eq_ignore_ascii_case("SKILL.md") => {}
                    Ok(kind) if kind.is_dir() => folders.push(name),
                    _ => names.push(name.display().to_string()),
                }
            }
        }
        names.truncate(MAX_LISTED);
        names
    }

    /// One file's text. `may_read` has the last word on its real path.
    pub fn read(&self, name: &str, may_read: impl Fn(&Path) -> bool) -> io::Result<String> {
        let missing = || io::Error::other("the skill has no such file");
        let folder = match self {
            Self::Folder(folder) => folder,
            Self::Embedded(files) => {
                let file = files.iter().find(|(known, _)| *known == name.trim_start_matches("./"));
                return files::as_text(file.ok_or_else(missing)?.1);
            }
        };
        // Every refusal reads "no such file", so that it does not reveal which files exist outside the skill.
        let is_served = |real: &PathBuf| real.strip_prefix(folder).is_ok_and(is_plain) && may_read(real);
        let real = folder.join(name).canonicalize().ok().filter(is_served).ok_or_else(missing)?;
        let bytes = files::read_start(&real, MAX_BYTES + 1)?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(io::Error::other("it is larger than 1 MiB"));
        }
        files::as_text(&bytes)
    }
}

fn is_plain(name: &Path) -> bool {
    name.components()
        .all(|part| matches!(part, Component::Normal(part) if !part.as_encoded_bytes().starts_with(b".")))
}
