//! The operator's worktrees. A session is given one when it is made or forked.

use lair_protocol::Receipt;
use lair_team::worktrees::{MergeRequest, Merged, Worktrees};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Api, Workspace, WorkspaceQuery};
use crate::{
    error::{ApiError, Result},
    extract::{Json, Path, Query},
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(list_worktrees))
        .routes(routes!(merge_worktree))
        .routes(routes!(remove_worktree))
}

impl Workspace {
    async fn worktrees(&self) -> Result<Worktrees> {
        self.app.worktrees(&self.caller, &self.path).await
    }
}

#[derive(Serialize, ToSchema)]
struct Worktree {
    name: String,
    branch: String,
    /// The files in which it has work that the checked-out branch lacks.
    unmerged: Vec<String>,
}

/// The worktrees of a workspace's repository.
#[utoipa::path(get, path = "/worktrees", params(WorkspaceQuery), responses((status = OK, body = Vec<Worktree>)))]
async fn list_worktrees(workspace: Workspace) -> Result<Json<Vec<Worktree>>> {
    let listed = workspace.worktrees().await?.list().await?.into_iter();
    Ok(Json(listed.map(|it| Worktree { name: it.name, branch: it.branch, unmerged: it.unmerged }).collect()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Name {
    name: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WorktreeMerge {
    /// For the commit. The default is the title of the worktree's newest session.
    message: Option<String>,
    /// Whether the check may rest on tests that were changed.
    #[serde(default)]
    accept_changed_tests: bool,
}

#[derive(Serialize, ToSchema)]
struct WorktreeMerged {
    /// Empty if the branch had all of it already.
    files: Vec<String>,
    /// `null` if there is no verify command, and nothing was checked.
    receipt: Option<Receipt>,
    /// What holds secrets or lies in another repository, and was not merged.
    left_out: Vec<String>,
}

/// Merges a worktree into the checked-out branch, and answers once the merged result has been checked. `NOT_MERGED`
/// has the `reason` `changed_tests` if accepting those would let it pass.
#[utoipa::path(post, path = "/worktrees/{name}/merge", params(Name, WorkspaceQuery), responses((status = OK, body = WorktreeMerged)))]
async fn merge_worktree(
    workspace: Workspace,
    Path(Name { name }): Path<Name>,
    Json(merge): Json<WorktreeMerge>,
) -> Result<Json<WorktreeMerged>> {
    let (worktrees, runtime) = (workspace.worktrees().await?, workspace.app.runtime.clone());
    let accepted = Vec::from_iter(merge.accept_changed_tests.then(|| "**".to_owned()));
    let request = MergeRequest { message: merge.message.filter(|it| !it.trim().is_empty()), accepted };
    // In a task of its own, it is not cut short if the client leaves.
    let merging = async move { worktrees.merge(runtime, &name, request, &CancellationToken::new()).await };
    let merged = tokio::spawn(merging).await.map_err(lair_runtime::Error::failed)?;
    let Merged { files, proof, left_out } = merged.map_err(ApiError::not_merged)?;
    Ok(Json(WorktreeMerged { files, receipt: proof.map(|proof| proof.receipt()), left_out }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Removal {
    /// Commit unmerged work to its branch, and keep that. Otherwise such work stops the removal.
    keep_branch: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct WorktreeRemoved {
    is_branch_kept: bool,
}

/// Deletes a worktree and its ignored files.
#[utoipa::path(delete, path = "/worktrees/{name}", params(Name, WorkspaceQuery, Removal), responses((status = OK, body = WorktreeRemoved)))]
async fn remove_worktree(
    workspace: Workspace,
    Path(Name { name }): Path<Name>,
    Query(Removal { keep_branch }): Query<Removal>,
) -> Result<Json<WorktreeRemoved>> {
    let (worktrees, app) = (workspace.worktrees().await?, &workspace.app);
    let is_branch_kept = worktrees.remove(&app.runtime, &name, keep_branch.unwrap_or_default()).await?;
    app.hub.refresh();
    Ok(Json(WorktreeRemoved { is_branch_kept }))
}
