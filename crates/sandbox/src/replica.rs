//! A sandbox for a copy of the workspace, in which nothing leads back to the original.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::layout::Layout;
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
        let (text, original) = (text.as_bytes(), self.original.as_os_str().as_bytes());
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || *byte > 127;
        let (mut redirected, mut index) = (Vec::new(), 0);
        while let Some(&byte) = text.get(index) {
            let is_whole = text[index..].starts_with(original)
                && !text[..index].last().is_some_and(is_in_name)
                && !text.get(index + original.len()).is_some_and(is_in_name);
            if is_whole {
                redirected.extend(self.path.as_os_str().as_bytes());
                index += original.len();
            } else {
                redirected.push(byte);
                index += 1;
            }
        }
        OsString::from_vec(redirected)
    }
}

impl Sandbox {
    /// A sandbox with this one's access, whose workspace is the copy. Variables that name the original name the copy.
    /// Where there are mounts, the original's path shows the copy too, and elsewhere it cannot be read.
    pub fn for_replica(&self, replica: &Replica) -> Result<Self, Error> {
        let own = &self.launcher.policy;
        let writable =
            own.writable.iter().map(|folder| crate::layout::real_path(&self.workspace().join(folder)));
        let policy = Policy {
            workspace: replica.path.clone(),
            writable: writable.filter(|folder| !folder.starts_with(&replica.original)).collect(),
            env: own.env.iter().map(|(name, value)| (name.clone(), replica.redirect(value))).collect(),
            ..own.clone()
        };
        let mut layout = Layout::new(&policy)?;
        layout.stand_in_for(replica, &policy);
        let sandbox = Self::with_layout(policy, layout);
        lock(&sandbox.filters).clone_from(&lock(&self.filters));
        Ok(sandbox)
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
    }
}
