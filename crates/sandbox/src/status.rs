//! What git says of the workspace, asked so that nothing of the repository's own runs.

use std::path::Path;

use tokio_util::sync::CancellationToken;

use crate::{Command, Sandbox, files::read_small};

/// A partial clone would fetch what it lacks, with a program that the repository's settings name.
const VARIABLES: [(&str, &str); 3] =
    [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")];
const STATUS: &str = "-c color.status=false -c core.quotePath=false -c status.relativePaths=true status --short \
                      --branch --no-ahead-behind --no-renames --untracked-files=normal --ignore-submodules=all -- .";
const MAX_SETTINGS_BYTES: u64 = 64 << 10;

pub struct GitStatus {
    /// Empty if none is checked out.
    pub branch: String,
    /// A line such as ` M src/main.rs` for each uncommitted file in the workspace.
    pub changes: Vec<String>,
}

impl Sandbox {
    /// The branch that is checked out, which is empty if there is none. `None` outside a repository.
    pub async fn git_branch(&self) -> Option<String> {
        Some(self.ask_git(&[], &["branch", "--show-current"]).await?.trim().to_owned())
    }

    /// This takes long in a very large repository. Dropping the future ends git.
    pub async fn git_status(&self) -> Option<GitStatus> {
        let options = if self.has_plain_settings() {
            vec!["--git-dir=.git".to_owned()]
        } else {
            self.without_filters().await?
        };
        let output = self.ask_git(&options, &STATUS.split(' ').collect::<Vec<_>>()).await?;
        let mut lines = output.lines().filter(|line| line.get(2..3) == Some(" "));
        let heading = lines.next()?.strip_prefix("## ")?.trim_start_matches("No commits yet on ");
        let branch =
            heading.split("...").next().filter(|name| *name != "HEAD (no branch)").unwrap_or_default();
        Some(GitStatus { branch: branch.to_owned(), changes: lines.map(str::to_owned).collect() })
    }

    /// To compare a file, git runs the filters that its settings name. An empty setting turns one off.
    async fn without_filters(&self) -> Option<Vec<String>> {
        let keys = self.ask_git(&[], &["config", "--list", "--name-only"]).await?;
        let filters = keys.lines().filter(|key| key.starts_with("filter."));
        let can_be_named = !filters.clone().any(|key| key.contains(['=', char::REPLACEMENT_CHARACTER]));
        can_be_named.then(|| filters.flat_map(|key| ["-c".to_owned(), format!("{key}=")]).collect())
    }

    /// Whether the workspace's own `.git/config` is all that the repository sets, and names no filter. That is usual,
    /// and saves a process before each turn's first request.
    fn has_plain_settings(&self) -> bool {
        let git = self.workspace().join(".git");
        let file = git.join("config");
        let is_small =
            || file.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_SETTINGS_BYTES);
        let is_plain = |text: String| {
            !["filter", "lfs", "include", "worktreeconfig"]
                .iter()
                .any(|word| text.to_lowercase().contains(word))
        };
        !self.is_confined()
            && !git.join("commondir").exists()
            && is_small()
            && read_small(&file).is_some_and(is_plain)
    }

    async fn ask_git(&self, options: &[String], arguments: &[&str]) -> Option<String> {
        // Otherwise the repository's settings could name any folder as its work tree.
        let mut all =
            vec![format!("--work-tree={}", self.repository_top()?.to_str()?), "--no-optional-locks".into()];
        all.extend_from_slice(options);
        all.extend(arguments.iter().map(|&argument| argument.to_owned()));
        if self.is_confined() {
            // A `.git` that this user has written could lead to someone else's repository.
            all.splice(..0, ["-c".to_owned(), "core.fsmonitor=false".to_owned()]);
            let finished =
                self.run(Command::program("git", all), |_, _| (), &CancellationToken::new()).await.ok()?;
            return (finished.success() && finished.output.omitted_bytes == 0)
                .then_some(finished.output.head);
        }
        let mut git = tokio::process::Command::from(self.launcher.policy.git_command(self.workspace()).ok()?);
        let output = git.envs(VARIABLES).args(all).kill_on_drop(true).output().await.ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn repository_top(&self) -> Option<&Path> {
        let levels = if self.is_confined() { 1 } else { usize::MAX };
        self.workspace().ancestors().take(levels).find(|folder| folder.join(".git").exists())
    }
}
