//! `lair worktree`, and the flag `--worktree`

use std::{path::PathBuf, sync::Arc};

use lair_protocol::text::at_most;
use lair_runtime::{Host, Overrides};
use lair_team::worktrees::{MergeRequest, Merged, Worktree, Worktrees, branch};
use lair_terminal::{self as terminal, describe};

use crate::{
    flags::{AgentFlags, SandboxFlags, WorkspaceFlags},
    interrupt::stop_on_signal,
    outcome::Failure,
    output,
};

#[derive(clap::Args)]
pub struct Flag {
    /// Work in a git worktree of this name, which is made if need be
    #[arg(long, value_name = "NAME")]
    pub worktree: Option<String>,
}

impl Flag {
    /// The workspace of the flags, or the same folder in the worktree.
    pub async fn workspace(&self, flags: &AgentFlags, host: &Arc<Host>) -> Result<PathBuf, Failure> {
        let workspace = flags.place.workspace(host)?;
        let Some(name) = &self.worktree else { return Ok(workspace) };
        let worktrees = Worktrees::open(host.clone(), &workspace, flags.overrides()).await?;
        Ok(worktrees.enter(name, terminal::note, &stop_on_signal()?).await?)
    }
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// List this repository's worktrees, with their unmerged files
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Commit a worktree's changes, and merge them into your branch if the merged result passes its check
    Merge {
        /// The worktree's name
        name: String,
        /// The command that runs the tests [default: from the settings, else the newest session's there]
        #[arg(long, value_name = "COMMAND")]
        verify: Option<String>,
        /// Allow changes to these tests (repeatable)
        #[arg(long, value_name = "GLOB")]
        accept: Vec<String>,
        /// The commit's message [default: the newest session's title]
        #[arg(short, long, value_name = "TEXT")]
        message: Option<String>,
        #[command(flatten)]
        place: WorkspaceFlags,
        #[command(flatten)]
        sandbox: SandboxFlags,
    },
    /// Delete a worktree and its ignored files, unless it has unmerged work
    Remove {
        /// The worktree's name
        name: String,
        /// Commit unmerged work to the worktree's branch, and keep that
        #[arg(long)]
        keep_branch: bool,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
}

pub async fn run(action: Action, host: Arc<Host>) -> Result<(), Failure> {
    let open = async |place: &WorkspaceFlags, flags| {
        Ok::<_, Failure>(Worktrees::open(host.clone(), &place.workspace(&host)?, flags).await?)
    };
    match action {
        Action::List { json, place } => list(&open(&place, place.overrides()).await?.list().await?, json),
        Action::Merge { name, verify, accept, message, place, sandbox } => {
            let worktrees = open(&place, Overrides { verify, ..sandbox.over(place.overrides()) }).await?;
            let (runtime, request) =
                (crate::runtime::open(host.clone())?, MergeRequest { message, accepted: accept });
            report(&name, worktrees.merge(runtime.into(), &name, request, &stop_on_signal()?).await?)
        }
        Action::Remove { name, keep_branch, place } => {
            let runtime = crate::runtime::open(host.clone())?;
            let is_kept = open(&place, place.overrides()).await?.remove(&runtime, &name, keep_branch).await?;
            let rest = is_kept.then(|| format!(" Its work is on the branch {}.", branch(&name)));
            terminal::print(&format!("Removed the worktree {name}.{}", rest.unwrap_or_default()))
        }
    }
}

fn list(worktrees: &[Worktree], json: bool) -> Result<(), Failure> {
    let row = |Worktree { name, path, unmerged, .. }: &Worktree| {
        let unmerged =
            if unmerged.is_empty() { "nothing".to_owned() } else { at_most(unmerged.clone(), 3).join(", ") };
        [name.clone(), unmerged, path.display().to_string()]
    };
    let none = "No worktrees yet. `lair --worktree NAME` makes one.";
    output::list(worktrees, json, ["NAME", "UNMERGED", "FOLDER"], row, none)
}

fn report(name: &str, Merged { files, proof, left_out }: Merged) -> Result<(), Failure> {
    if !left_out.is_empty() {
        terminal::warn(&format!(
            "These hold secrets or lie in another repository, and are not merged: {}",
            left_out.join(", ")
        ));
    }
    if files.is_empty() {
        return terminal::print(&format!("Your branch has all of {name} already."));
    }
    output::lines(proof.iter().flat_map(|proof| describe::receipt(&proof.receipt())))?;
    if proof.is_none() {
        terminal::warn("The merged result was not checked, since there is no verify command.");
    }
    terminal::print(&format!(
        "Merged {name}: {}. `lair worktree remove {name}` deletes it.",
        at_most(files, 8).join(", ")
    ))
}
