//! Turns a layout from "everything but what is hidden" into "nothing but what is named".

use std::path::{Path, PathBuf};

use super::system::Public;
use super::{Layout, real_path};
use crate::{Error, Policy};

impl Layout {
    pub(super) fn enclose(&mut self, policy: &Policy) -> Result<(), Error> {
        if self.is_confined && self.workspace != policy.workspace {
            return Err(Error::Policy("the workspace's path has a link in it. Choose another folder".into()));
        }
        let git = std::mem::take(&mut self.git);
        self.git = git.into_iter().filter(|path| self.is_own_git(path, policy)).collect();
        let mut readable = self.git.clone();
        // A container brings its own system.
        if policy.container.is_none() {
            let public = self.public(policy)?;
            readable.extend(public.readable);
            self.hidden.extend(public.hidden);
            self.links = public.links;
        } else if !self.is_confined {
            // A commit needs the user's name.
            readable.extend(git_settings(policy).filter(|path| self.check_read(path).is_ok()));
        }
        readable.retain(|path| !path.starts_with(&self.workspace));
        self.readable = Some(readable);
        (self.home, self.stand_in_home) = (Some(self.temp.clone()), None);
        Ok(())
    }

    fn is_own_git(&self, path: &Path, policy: &Policy) -> bool {
        if self.writable.iter().chain([&self.workspace]).any(|folder| path.starts_with(folder)) {
            true
        } else if self.is_confined {
            // The user can write a `.git` file that leads to anyone's repository.
            policy.project.as_ref().is_some_and(|project| path.starts_with(project))
        } else {
            // To a repository above the workspace, all its other files would seem deleted.
            self.workspace.join(".git").exists() && self.check_read(path).is_ok()
        }
    }

    fn public(&self, policy: &Policy) -> Result<Public, Error> {
        let own = [
            Some(&self.workspace),
            Some(&self.temp),
            self.cache.as_ref(),
            self.home.as_ref(),
            policy.project.as_ref(),
        ];
        let own: Vec<_> = own.into_iter().flatten().map(PathBuf::as_path).collect();
        let public = Public::find(policy, self.home.as_deref(), &own);
        if public.hidden.contains(&self.workspace) {
            return Err(Error::Policy(format!(
                "{} lies among the system's folders, which every user can read. Put workspaces in a folder of their own",
                self.workspace.display()
            )));
        }
        Ok(public)
    }
}

pub(crate) fn git_settings(policy: &Policy) -> Option<PathBuf> {
    let home = policy.user_home.as_ref()?;
    [".gitconfig", ".config/git/config"]
        .map(|name| real_path(&home.join(name)))
        .into_iter()
        .find(|path| path.is_file())
}
