//! Works out, from what is stored, the last steps of a recording whose process has died or is still at work.

use std::{collections::BTreeMap, fs, path::PathBuf};

use super::{
    Error, RecordingId, Snapshots, compare, disk,
    model::{Author, Change, Changes, Gap, Item, Step},
    pulse,
    root::Root,
    stamp,
    vault::Vault,
};

/// Ends the recordings that a crash left open, before further changes blur what they did.
pub(super) fn close_dead(snapshots: &Snapshots, vault: &Vault) -> Result<(), Error> {
    for id in vault.all("SELECT id FROM recordings WHERE is_open", [])?.into_iter().map(RecordingId) {
        if !pulse::is_alive(&id.pulse_file(&snapshots.folder)) {
            unstored_steps(snapshots, vault, id)?.iter().try_for_each(|step| vault.put_step(step))?;
            vault.close_recording(id)?;
            vault.sync()?;
            id.remove_files(&vault.folder);
        }
    }
    Ok(())
}

pub(super) fn close(vault: Vault, id: RecordingId) -> Result<(), Error> {
    let folder = vault.folder.clone();
    vault.close_recording(id)?;
    vault.commit().map(|()| id.remove_files(&folder))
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

    let is_later = |change: &mut Change| {
        !change.to.is_folder()
            && disk::stat(change.path()).is_some_and(|stat| stamp::changed_at(&stat) > died_at)
    };
    let later: Vec<_> = changes.extract_if(.., is_later).collect();
    let began = running_since.unwrap_or(died_at - pulse::SLACK.as_nanos() as i64);
    let mut gaps = compare::moved_in(&changes, id.0);
    gaps.extend(later.iter().map(|change| (change.path.clone(), Gap::AfterCrash)));
    let heads = vault.steps("author = ?1", [id.0])?.pop().and_then(|step| step.heads);
    let heads = heads.zip(snapshots.head()).map(|([_, before], after)| [before, after]);
    let own = Step {
        author: Author::Turn(id),
        began,
        ended: died_at.min(super::now()),
        heads,
        changes: Changes { gaps, ..changes.into() },
    };
    Ok([own, Step::new(Author::Unknown, began, later)])
}

fn found_by_scan(snapshots: &Snapshots, vault: &Vault, id: RecordingId) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    for root in vault.baselines(id, &snapshots.workspace)?.into_iter().map(Root::stored) {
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

impl RecordingId {
    /// Leftovers do no harm, and the next collection removes them.
    pub(super) fn remove_files(self, folder: &std::path::Path) {
        let _ = fs::remove_file(self.pulse_file(folder));
        let _ = fs::remove_dir_all(self.pins(folder));
    }
}
