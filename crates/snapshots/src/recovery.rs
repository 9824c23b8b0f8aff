//! Works out, from what is stored, the last steps of a recording whose process has died or is still at work.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use super::{
    Error, RecordingId, Snapshots, backup, compare, disk,
    heads::{self, Heads},
    model::{Author, Change, Changes, Gap, Item, Step},
    pulse,
    root::Root,
    stamp,
    vault::Vault,
};

/// Ends the recordings that a crash left open, before further changes blur what they did.
pub(super) fn close_dead(snapshots: &Snapshots, vault: &Vault) -> Result<(), Error> {
    for id in vault.open_recordings()? {
        let (backups, pulse_file) = (id.backups(&snapshots.folder), id.pulse_file(&snapshots.folder));
        if pulse::is_alive(&pulse_file) {
            continue;
        }
        if let Some(since) = pulse::running_since(&pulse_file, id.0).filter(|_| snapshots.workspace.exists())
        {
            backup::repair(&backups, since, &[]).map_err(Error::io(&backups))?;
        }
        unstored_steps(snapshots, vault, id)?.iter().try_for_each(|step| vault.put_step(step))?;
        vault.close_recording(id)?;
        vault.sync()?;
        id.remove_files(&vault.folder);
    }
    Ok(())
}

/// What the call that was under way has changed. Whatever changed after the last sign of life is not the turn's.
pub(super) fn unstored_steps(
    snapshots: &Snapshots,
    vault: &Vault,
    id: RecordingId,
) -> Result<[Step; 2], Error> {
    let pulse_file = id.pulse_file(&snapshots.folder);
    let (died_at, running_since) =
        (pulse::last_alive(&pulse_file).unwrap_or(id.0), pulse::running_since(&pulse_file, id.0));
    let touched = vault.touched(id)?;
    let mut changes = if running_since.is_some() { found_by_scan(snapshots, vault, id)? } else { Vec::new() };
    changes.retain(|change| !touched.contains_key(change.path()));
    changes.extend(written(snapshots, vault, &touched)?);

    let later = take_later(&mut changes, died_at);
    let began = running_since.unwrap_or(died_at - pulse::SLACK.as_nanos() as i64);
    let mut gaps = compare::moved_in(&changes, id.0);
    gaps.extend(later.iter().map(|change| (change.path.clone(), Gap::AfterCrash)));
    let mut heads =
        Heads::after(vault.steps("author = ?1", [id.0])?.into_iter().flat_map(|step| step.checkouts));
    let checkouts = heads.refresh(snapshots, heads::tops_of(&changes));
    let changes = Changes { gaps, ..changes.into() };
    let own = Step { author: Author::Turn(id), began, ended: died_at.min(super::now()), checkouts, changes };
    Ok([own, Step::new(Author::Unknown, began, later)])
}

/// A removal shows in the time of the folder that is left, and a move in that of the folder that was moved.
fn take_later(changes: &mut Vec<Change>, died_at: i64) -> Vec<Change> {
    let is_later = |path: &Path| {
        path.ancestors().find_map(disk::stat).is_some_and(|stat| stamp::changed_at(&stat) > died_at)
    };
    let new_folders = changes.iter().filter(|change| change.to.is_folder() && !change.from.is_folder());
    let later_folders: HashSet<_> =
        new_folders.map(Change::path).filter(|path| is_later(path)).map(Path::to_owned).collect();
    changes
        .extract_if(.., |change| {
            is_later(change.path()) || change.path().ancestors().any(|it| later_folders.contains(it))
        })
        .collect()
}

fn found_by_scan(snapshots: &Snapshots, vault: &Vault, id: RecordingId) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    for baseline in vault.baselines(id, &snapshots.workspace)? {
        let root = Root::stored(baseline, id);
        match root.scan(snapshots, vault, &|| false) {
            // A folder that is gone must not stand in the way of every later turn.
            Err(Error::Io { .. } | Error::TooLarge(_)) => {}
            scanned => {
                let mut found = scanned?.changes;
                root.copy_from_git(snapshots, vault, id, &mut found)?;
                changes.append(&mut found);
            }
        }
    }
    Ok(changes)
}

/// What has become of the paths that a file tool touched.
pub(super) fn written(
    snapshots: &Snapshots,
    vault: &Vault,
    touched: &BTreeMap<PathBuf, Item>,
) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    for (path, from) in touched {
        let to = disk::inspect(vault, path, snapshots.limits.displaced)?;
        if *from != to {
            changes.push(Change { path: path.into(), from: from.clone(), to, by_file_tool: true });
        }
    }
    Ok(changes)
}
