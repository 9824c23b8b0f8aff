//! Submodules in a worktree. Each is plain files from the objects of the user's own, with an index where no command
//! can write, so git never reads settings from inside a worktree.

use std::path::{Path, PathBuf};

use super::{files, worktrees::Worktree};
use crate::{Error, Git, git::fields, text};

struct Submodule {
    /// From the worktree's top.
    path: String,
    git: Git,
}

/// What differs inside submodules, by paths from the worktree's top.
#[derive(Default)]
pub(super) struct Edits {
    pub changed: Vec<String>,
    pub added: Vec<String>,
    /// Of the changed files.
    pub patch: String,
}

/// Fills those that the user has checked out. The others stay empty, as they are for the user.
pub(super) async fn check_out(worktree: &Worktree, source: &Git) -> Result<(), Error> {
    find(worktree, source, true).await.map(drop)
}

/// Notes what the user's own preparation has changed in them, which is no Kobold's edit.
pub(super) async fn note_start(worktree: &Worktree, source: &Git) -> Result<(), Error> {
    let (file, submodules) = (start_file(worktree), find(worktree, source, false).await?);
    if submodules.is_empty() {
        return Ok(());
    }
    let Edits { changed, added, .. } = edits_in(&submodules, &[]).await?;
    tokio::fs::write(&file, [changed, added].concat().join("\0")).await.map_err(Error::io("write", &file))
}

pub(super) async fn edits(worktree: &Worktree, source: &Git) -> Result<Edits, Error> {
    let submodules = find(worktree, source, false).await?;
    edits_in(&submodules, &fields(&std::fs::read(start_file(worktree)).unwrap_or_default())).await
}

fn start_file(worktree: &Worktree) -> PathBuf {
    worktree.data.join("submodules-at-start")
}

async fn edits_in(submodules: &[Submodule], known: &[String]) -> Result<Edits, Error> {
    let mut edits = Edits::default();
    for Submodule { path, git } in submodules {
        let listed = async |which: &[&str]| {
            let names = git.list(&[&["ls-files", "-z"], which].concat()).await?;
            let is_built = |name: &String| {
                Path::new(name).ancestors().any(|it| files::is_build_folder(&git.folder().join(it)))
            };
            let names = names.into_iter().filter(|name| !is_built(name)).map(|name| format!("{path}/{name}"));
            Ok::<_, Error>(names.filter(|name| !known.contains(name)).collect::<Vec<_>>())
        };
        edits.added.extend(listed(&["--others", "--exclude-standard"]).await?);
        let changed = listed(&["--modified"]).await?;
        if !changed.is_empty() {
            edits.patch += &git.run(&["diff-files", "--patch", "--ignore-submodules"]).await?;
            edits.changed.extend(changed);
        }
    }
    Ok(edits)
}

/// Outer ones come first, since their indexes name the inner ones.
async fn find(worktree: &Worktree, source: &Git, fills: bool) -> Result<Vec<Submodule>, Error> {
    let (mut found, mut links) = (Vec::new(), Vec::new());
    if worktree.path().join(".gitmodules").exists() {
        links = links_in(&worktree.git, "").await?;
    }
    while let Some((path, commit)) = links.pop() {
        let folder = worktree.path().join(&path);
        if !files::has_only_folders(worktree.path(), path.as_ref()) || !folder.is_dir() {
            continue;
        }
        let index = worktree.data.join(format!("index-{}", text::digest(&path)));
        let mut git = worktree.git.in_worktree(&folder, &worktree.data).with("GIT_INDEX_FILE", index);
        let objects = objects_of(source, &path).await?;
        if let Some(objects) = &objects {
            git = git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects).with("GIT_LFS_SKIP_SMUDGE", "1");
        }
        if fills {
            fill(&git, &path, objects.is_some().then_some(&commit)).await?;
        }
        links.extend(links_in(&git, &format!("{path}/")).await?);
        found.push(Submodule { path, git });
    }
    Ok(found)
}

async fn fill(git: &Git, path: &str, commit: Option<&String>) -> Result<(), Error> {
    if let Some(commit) = commit {
        git.run(&["read-tree", "-u", "--reset", "--no-recurse-submodules", commit]).await.map_err(
            |error| {
                Error::Failed(format!(
                    "cannot check out the submodule {path}. Try `git submodule update`. {error}"
                ))
            },
        )?;
    }
    git.run(&["clean", "-ffdq"]).await.map(drop)
}

/// Each submodule's path after `prefix`, and its commit.
async fn links_in(git: &Git, prefix: &str) -> Result<Vec<(String, String)>, Error> {
    let link = |entry: &String| {
        let (commit, path) = entry.strip_prefix("160000 ")?.split_once(" 0\t")?;
        Some((format!("{prefix}{path}"), commit.to_owned()))
    };
    Ok(git.list(&["ls-files", "-z", "--stage"]).await?.iter().filter_map(link).collect())
}

async fn objects_of(source: &Git, path: &str) -> Result<Option<PathBuf>, Error> {
    let data = source.folder().join(path).join(".git");
    if !data.exists() {
        return Ok(None);
    }
    Ok(Some(source.clone().with("GIT_DIR", data).common_folder().await?.join("objects")))
}
