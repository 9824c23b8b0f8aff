//! A sandbox for a copy of the workspace, in which nothing leads back to the original.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::files::entries;
use crate::layout::{Layout, real_path};
use crate::{Error, Policy, Sandbox, lock};

/// A folder that stands in for another. All are real paths.
#[derive(Clone, Debug)]
pub struct Replica {
    pub path: PathBuf,
    pub original: PathBuf,
    /// The folders of the original that the copy links to, such as installed packages. They stay readable.
    pub borrowed: Vec<PathBuf>,
}

impl Replica {
    /// `text` with the copy's path wherever it names the original, or something in it.
    pub fn redirect(&self, text: &OsStr) -> OsString {
        self.redirect_but(text, &[])
    }

    /// Likewise, for a copy that lacks the borrowed folders.
    pub fn redirect_sources(&self, text: &OsStr) -> OsString {
        self.redirect_but(text, &self.borrowed)
    }

    fn redirect_but(&self, text: &OsStr, kept: &[PathBuf]) -> OsString {
        let text = text.as_bytes();
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || *byte > 127;
        let is_at = |index: usize, path: &Path| {
            let rest = text[index..].strip_prefix(path.as_os_str().as_bytes());
            rest.is_some_and(|rest| !rest.first().is_some_and(is_in_name))
                && !text[..index].last().is_some_and(is_in_name)
        };
        let (mut redirected, mut index) = (Vec::new(), 0);
        while let Some(&byte) = text.get(index) {
            if is_at(index, &self.original) && !kept.iter().any(|folder| is_at(index, folder)) {
                redirected.extend(self.path.as_os_str().as_bytes());
                index += self.original.as_os_str().len();
            } else {
                redirected.push(byte);
                index += 1;
            }
        }
        OsString::from_vec(redirected)
    }

    /// The links, each with its target, that make an empty `folder` in the original look like the copy's. They leave
    /// room for what is `mounted` there.
    pub(crate) fn links(&self, folder: &Path, mounted: &[&Path]) -> Vec<(PathBuf, PathBuf)> {
        let mut links = Vec::new();
        for entry in entries(&self.path.join(folder)) {
            let name = folder.join(entry.file_name());
            let path = self.original.join(&name);
            if !mounted.iter().any(|mount| mount.starts_with(&path)) {
                links.push((path, entry.path()));
            } else if !mounted.contains(&&*path) && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                links.extend(self.links(&name, mounted));
            }
        }
        links
    }
}

impl Sandbox {
    /// A sandbox with this one's access, whose workspace is the copy. Variables that name the original name the copy.
    /// Where there are mounts, the original's path shows the copy too, and elsewhere it cannot be read.
    pub fn for_replica(&self, replica: &Replica) -> Result<Self, Error> {
        let own = &self.launcher.policy;
        let writable = own.writable.iter().map(|folder| real_path(&self.workspace().join(folder)));
        let policy = Policy {
            workspace: replica.path.clone(),
            writable: writable.filter(|folder| !folder.starts_with(&replica.original)).collect(),
            env: own.env.iter().map(|(name, value)| (name.clone(), replica.redirect(value))).collect(),
            replica: own.replica.clone().map(|outer| Replica { path: replica.path.clone(), ..outer }),
            ..own.clone()
        };
        let mut layout = Layout::new(&policy)?;
        layout.stand_in_for(replica, &policy);
        let sandbox = Self::with_layout(policy, layout, self.gate.clone());
        lock(&sandbox.disk).clone_from(&lock(&self.disk));
        lock(&sandbox.filters).clone_from(&lock(&self.filters));
        Ok(sandbox)
    }

    /// See [`Policy::replica`].
    pub fn replica(&self) -> Option<&Replica> {
        self.launcher.policy.replica.as_ref()
    }

    /// The session's `$TMPDIR`, which is made if it is not there.
    pub fn temp_folder(&self) -> Result<&Path, Error> {
        self.launcher.temp_folder()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_redirected() {
        let replica = Replica { path: "/copy".into(), original: "/work/app".into(), borrowed: Vec::new() };
        let text = "/work/app/bin:/work/app-cache:/old/work/app:/work/app";
        assert_eq!(replica.redirect(text.as_ref()), "/copy/bin:/work/app-cache:/old/work/app:/copy");
        let replica = Replica { borrowed: vec!["/work/app/.venv".into()], ..replica };
        let text = "/work/app/.venv/bin:/work/app/.venv2";
        assert_eq!(replica.redirect_sources(text.as_ref()), "/work/app/.venv/bin:/copy/.venv2");
    }
}
