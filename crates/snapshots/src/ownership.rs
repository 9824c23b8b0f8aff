//! Takes out of a turn's steps the changes that undo must not play back: another session's, and another branch's.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{
    RecordingId, Snapshots, collect,
    model::{Author, Change, Gap, Step},
    vault::Vault,
};

/// A command is credited with whatever changed while it ran, unless another session has the better claim: its file
/// tool or its undo made the change, or a command of its own began later and also saw the change. The
/// older of two commands is most often a long build or test run, which waits while the newer one writes.
pub(super) fn set_aside_others(snapshots: &Snapshots, ids: &[RecordingId], steps: &mut [Step]) {
    let by_commands = || steps.iter().filter(|step| step.changes.changes.iter().any(|it| !it.by_file_tool));
    let began = by_commands().map(|step| step.began).min();
    let Some((began, ended)) = began.zip(by_commands().map(|step| step.ended).max()) else { return };
    let mut rivals = steps_of_all_workspaces(snapshots, began, ended);
    rivals.retain(|rival| !matches!(rival.author, Author::Turn(id) if ids.contains(&id)));
    for step in steps {
        let mut theirs = HashSet::<&OsString>::new();
        for rival in rivals.iter().filter(|rival| rival.began < step.ended && step.began < rival.ended) {
            let is_newer = rival.began > step.began;
            let changes = rival.changes.changes.iter();
            theirs
                .extend(changes.filter(|change| change.by_file_tool || is_newer).map(|change| &change.path));
        }
        set_aside(step, Gap::OtherSession, |change| !change.by_file_tool && theirs.contains(&change.path));
    }
}

/// A session in a folder above or below has a database of its own. One that cannot be read makes no claim.
fn steps_of_all_workspaces(snapshots: &Snapshots, began: i64, ended: i64) -> Vec<Step> {
    // A file's time may trail the clock, on some file systems by two seconds.
    let is_recent =
        |folder: &PathBuf| collect::used_at(folder).is_some_and(|time| time > began - 3_000_000_000);
    let read = |folder: PathBuf| {
        let condition = "author != ?1 AND ended > ?2 AND began < ?3";
        Vault::open(&folder, &|| false)?.steps(condition, [Author::Unknown.code(), began, ended])
    };
    super::paths_in(&snapshots.all).filter(is_recent).flat_map(read).flatten().collect()
}

/// A change that was made on another branch is left alone where the two branches differ, since playing it back would
/// put that branch's file on this one.
pub(super) fn set_aside_other_branches(snapshots: &Snapshots, steps: &mut [Step]) {
    let tops: HashSet<_> = steps.iter().flat_map(|step| &step.checkouts).map(|it| it.top.clone()).collect();
    for top in tops {
        set_aside_in_repository(snapshots, top.as_ref(), steps);
    }
}

fn set_aside_in_repository(snapshots: &Snapshots, top: &Path, steps: &mut [Step]) -> Option<()> {
    let git = snapshots.git(top)?;
    let now = git.head()?;
    let checkout = |step: &Step| step.checkouts.iter().find(|checkout| checkout.top == top).cloned();
    // If the turn itself came to this branch, only the files that its checkouts wrote are at stake. So edits that it
    // carried over to a new branch are undone like any others.
    let switches =
        steps.iter().filter(|step| checkout(step).is_some_and(|it| it.before.branch != it.after.branch));
    let checked_out: HashSet<_> =
        switches.flat_map(|step| &step.changes.changes).map(|it| it.path.clone()).collect();
    let came_here = steps.iter().rev().find_map(checkout)?.after.branch == now.branch;
    let mut differing = HashMap::new();
    for step in steps {
        let heads = checkout(step).into_iter().flat_map(|checkout| [checkout.before, checkout.after]);
        for head in heads.filter(|head| head.branch != now.branch) {
            let paths = differing.entry(head.commit).or_insert_with_key(|commit| {
                let files = git.differing(commit, &now.commit)?;
                let with_folders = files.iter().flat_map(|file| file.ancestors());
                Some(with_folders.map(Path::to_owned).collect::<HashSet<_>>())
            });
            set_aside(step, Gap::OtherBranch, |change| {
                paths.as_ref().map_or(change.path().starts_with(top), |paths| paths.contains(change.path()))
                    && (!came_here || checked_out.contains(&change.path))
            });
        }
    }
    Some(())
}

fn set_aside(step: &mut Step, gap: Gap, applies: impl Fn(&Change) -> bool) {
    let taken = step.changes.changes.extract_if(.., |change| applies(change));
    step.changes.gaps.extend(taken.map(|change| (change.path, gap)));
}
