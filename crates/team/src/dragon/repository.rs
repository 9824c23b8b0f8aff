//! A project's folder as a repository. git runs there outside the sandbox, so it must stay where it was sent.

use std::path::Path;

use lair_runtime::Host;
use lair_store::OPERATOR;

use crate::{Error, Git};

/// The settings through which a repository has git start a program, or work on other files.
const ACTIVE_SETTINGS: &str = r"^(filter\.|include|gpg\.|merge\..*\.driver$|diff\..*(command|external|textconv)$|core\.(worktree|alternaterefscommand)$|extensions\.(partialclone|worktreeconfig)$|remote\..*\.promisor$)";

/// git for the repository whose top is `folder`. `None` if it has yet to become one.
pub(super) async fn find(host: &Host, owner: &str, folder: &Path) -> Result<Option<Git>, Error> {
    let found = if folder.exists() { Git::discover(host, folder).await? } else { None };
    let Some(git) = found else { return Ok(None) };
    if git.folder() == folder {
        return check_settings(owner, &git).await.map(|()| Some(git));
    }
    // A new folder that merely lies in another repository gets one of its own.
    let is_part =
        folder.join(".git").exists() || !Git::new(host, folder).run(&["ls-files"]).await?.is_empty();
    if !is_part {
        return Ok(None);
    }
    Err(Error::Usage(format!(
        "{} is part of the repository {}, and a project is a whole repository. Adopt that instead",
        folder.display(),
        git.folder().display()
    )))
}

/// Creates the folder and its repository, as far as they are missing.
pub(super) async fn create(host: &Host, owner: &str, folder: &Path) -> Result<Git, Error> {
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    if find(host, owner, folder).await?.is_none() {
        Git::new(host, folder).run(&["init", "--quiet"]).await?;
    }
    existing(host, owner, folder).await
}

pub(super) async fn existing(host: &Host, owner: &str, folder: &Path) -> Result<Git, Error> {
    let git = find(host, owner, folder).await?;
    git.ok_or_else(|| Error::Usage(format!("{} is not a git repository", folder.display())))
}

/// A server's client can make a repository with any settings, and point it at another's data.
async fn check_settings(owner: &str, git: &Git) -> Result<(), Error> {
    if owner == OPERATOR {
        return Ok(());
    }
    let listed = git.output(&["config", "--local", "--name-only", "--get-regexp", ACTIVE_SETTINGS]).await?;
    let fault = match String::from_utf8_lossy(&listed.stdout).lines().next() {
        Some(setting) => format!("has the git setting {setting}"),
        None if git.common_folder().await? != git.folder().join(".git") => {
            "keeps its git data elsewhere".into()
        }
        None => return Ok(()),
    };
    let folder = git.folder().display();
    Err(Error::Usage(format!("{folder} {fault}, so only the server's operator may run a team there")))
}
