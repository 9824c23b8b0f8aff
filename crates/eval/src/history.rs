//! What git says about the user's repository.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use lair_protocol::text::decode_lossy;
use lair_runtime::{Error, Host};
use lair_team::Git;

pub struct Commit {
    pub id: String,
    /// `None` for the first commit, and at the edge of a shallow clone.
    pub parent: Option<String>,
    pub message: String,
}

impl Commit {
    pub fn short(&self) -> &str {
        self.id.get(..8).unwrap_or(&self.id)
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// Such as `1a2b3c4d-keep-the-order`.
    pub(crate) fn task_name(&self) -> String {
        let subject = self.subject().to_lowercase();
        let words = subject.split(|letter: char| !letter.is_ascii_alphanumeric());
        let words = words.filter(|word| (1..20).contains(&word.len())).take(5);
        [self.short()].into_iter().chain(words).collect::<Vec<_>>().join("-")
    }
}

pub(crate) async fn git(host: &Host, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, Error> {
    let output = Git::new(host, folder).output(arguments).await?;
    match output.code {
        Some(0) => Ok(output.stdout),
        _ => Err(Error::Failed(format!("git {}: {}", arguments[0], crate::last_words(&output.stderr)))),
    }
}

/// The commits that change something in `folder`, the newest first. A merge is no single change, and is passed over.
pub(crate) async fn commits(
    host: &Host,
    folder: &Path,
    last: Option<u32>,
    since: Option<&str>,
) -> Result<Vec<Commit>, Error> {
    let mut limits = Vec::from_iter(last.map(|count| format!("--max-count={count}")));
    if let Some(since) = since {
        limits.push(after(host, folder, since).await?);
    }
    let mut arguments = vec!["log", "--no-merges", "--no-show-signature", "-z", "--format=%H %P%n%B"];
    arguments.extend(limits.iter().map(String::as_str).chain(["--", "."]));
    let log = git(host, folder, &arguments).await?;
    let commit = |entry: &[u8]| {
        let entry = decode_lossy(entry);
        let (ids, message) = entry.split_once('\n')?;
        let mut ids = ids.split_whitespace().map(str::to_owned);
        Some(Commit { id: ids.next()?, parent: ids.next(), message: message.trim().to_owned() })
    };
    Ok(log.split(|byte| *byte == 0).filter_map(commit).collect())
}

/// git takes any text for some date, so a slip would give a wrong range in silence.
async fn after(host: &Host, folder: &Path, since: &str) -> Result<String, Error> {
    if let Ok(date) = since.parse::<jiff::civil::Date>() {
        return Ok(format!("--since={date} 00:00"));
    }
    let commit =
        git(host, folder, &["rev-parse", "--verify", "--end-of-options", &format!("{since}^{{commit}}")])
            .await;
    let unknown = |_| {
        Error::Usage(format!(
            "--since takes a date such as 2026-01-31, or a commit, and {since:?} is neither"
        ))
    };
    Ok(format!("{}..HEAD", decode_lossy(&commit.map_err(unknown)?).trim()))
}

pub(crate) async fn ask(host: &Host, folder: &Path, option: &str) -> Result<PathBuf, Error> {
    let answer = git(host, folder, &["rev-parse", option]).await?;
    Ok(OsStr::from_bytes(answer.trim_ascii_end()).into())
}

/// Every folder that holds a repository's files or objects.
pub(crate) async fn folders(host: &Host, repository: &Path) -> Vec<PathBuf> {
    let mut folders = vec![repository.to_owned()];
    folders.extend(ask(host, repository, "--git-common-dir").await.map(|path| repository.join(path)));
    let lists =
        [(&["worktree", "list", "--porcelain"][..], "worktree "), (&["count-objects", "-v"], "alternate: ")];
    for (arguments, label) in lists {
        let listed = decode_lossy(&git(host, repository, arguments).await.unwrap_or_default());
        folders.extend(listed.lines().filter_map(|line| line.strip_prefix(label)).map(PathBuf::from));
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn git_stays_in_its_folder_when_a_hook_has_started_lair() {
        let [home, checkout] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let users_own = home.path().join(".git");
        let variables = [
            ("HOME".into(), home.path().into()),
            ("PATH".into(), std::env::var_os("PATH").unwrap()),
            ("GIT_DIR".into(), users_own.clone().into()),
        ];
        git(&Host::new(variables).unwrap(), checkout.path(), &["init", "--quiet"]).await.unwrap();
        assert!(checkout.path().join(".git").is_dir());
        assert!(!users_own.exists());
    }
}
