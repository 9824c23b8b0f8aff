//! What a merge would meet, for the report and for the question before it.

use std::os::unix::fs::PermissionsExt;

use serde::Serialize;
use utoipa::ToSchema;

use crate::{Error, Git, RunId, Team, git::fields};

const COMMIT_HOOKS: [&str; 3] = ["pre-commit", "commit-msg", "pre-merge-commit"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = TeamOutlook)]
pub struct Outlook {
    /// The branch that is checked out, unless there is none or it is the run's.
    pub into: Option<String>,
    /// Whether that has all of the run's branch.
    pub is_merged: bool,
    /// Says that it has commits which no check has seen together with the team's work.
    pub moved: Option<String>,
    /// Says that the repository's commit hooks or its signing are not obeyed, and how to have them.
    pub skipped: Option<String>,
}

impl Team {
    /// It is empty if the repository is gone.
    pub async fn outlook(&self, id: RunId) -> Result<Outlook, Error> {
        let run = self.runs.load(id)?;
        let (git, name, tip) = (self.git(&run), run.branch(), &run.progress.tip);
        let into = git.current_branch().await.unwrap_or_default();
        if into.is_empty()
            || into == name
            || git.resolve(tip).await?.is_none()
            || git.resolve("HEAD").await?.is_none()
        {
            return Ok(Outlook::default());
        }
        let (is_merged, count) = (git.contains("HEAD", tip).await?, format!("{tip}..HEAD"));
        let count = git.run(&["rev-list", "--count", &count, "--"]).await?;
        let commits = if count == "1" { "commit" } else { "commits" };
        let moved = (count != "0" && !is_merged).then(|| {
            format!("{into} has moved on by {count} {commits}. The merge checks the two together first.")
        });
        let skipped = if is_merged { None } else { skipped(&git, &name).await? };
        Ok(Outlook { into: Some(into), is_merged: is_merged && *tip != run.progress.base, moved, skipped })
    }
}

/// A hook would run what the tasks wrote, outside the sandbox, and nobody is there at night to unlock a key.
pub(super) async fn skipped(git: &Git, branch: &str) -> Result<Option<String>, Error> {
    let (hooks, signs) =
        (commit_hooks(git).await?, git.output(&["config", "--bool", "commit.gpgSign"]).await?);
    let hooks =
        (!hooks.is_empty()).then(|| format!("did not pass through your git hooks ({})", hooks.join(", ")));
    let faults: Vec<_> =
        hooks.into_iter().chain((signs.stdout == b"true\n").then(|| "are not signed".to_owned())).collect();
    Ok((!faults.is_empty()).then(|| {
        format!(
            "The team's commits {}. To have that, merge by hand: `git merge --squash {branch}`, and commit.",
            faults.join(", and ")
        )
    }))
}

async fn commit_hooks(git: &Git) -> Result<Vec<&'static str>, Error> {
    // lair switches hooks off on git's command line, so the user's own value is the last one before that.
    let arguments = ["config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath"];
    let values = fields(&git.output(&arguments).await?.stdout);
    let folder = match values.as_chunks().0.iter().rfind(|[scope, _]| scope != "command") {
        Some([_, path]) => git.folder().join(path),
        None => git.common_folder().await?.join("hooks"),
    };
    let runs =
        |name: &&str| folder.join(name).metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
    Ok(COMMIT_HOOKS.into_iter().filter(runs).collect())
}
