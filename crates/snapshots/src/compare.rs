//! Finds the paths that differ between two trees.

use std::{collections::BTreeSet, ffi::OsString, path::Path};

use super::{
    Error,
    model::{self, Change, Entry, Gap, Hash, Item},
    stamp,
    vault::Vault,
};

/// Adds the changes in the folder `path`, and below it, to `found`.
pub(super) fn trees(
    vault: &Vault,
    path: &Path,
    [before, after]: [Option<Hash>; 2],
    found: &mut Vec<Change>,
) -> Result<(), Error> {
    if before == after {
        return Ok(());
    }
    let listings = [vault.tree(before)?, vault.tree(after)?];
    let names: BTreeSet<_> = listings.iter().flatten().map(|entry| &entry.name).collect();
    for name in names {
        let pair = listings.each_ref().map(|listing| model::find(listing, name));
        if pair[0] != pair[1] {
            entries(vault, &path.join(name), pair, found)?;
        }
    }
    Ok(())
}

fn entries(
    vault: &Vault,
    path: &Path,
    pair: [Option<&Entry>; 2],
    found: &mut Vec<Change>,
) -> Result<(), Error> {
    let [from, to] = pair.map(|entry| entry.map_or(Item::Absent, |entry| entry.item.clone()));
    let [stamp_before, stamp_after] = pair.map(|entry| entry.map(|entry| entry.stamp));
    let has_changed = match (&from, &to) {
        // What tools make and remove at will is not worth a word.
        (Item::Absent, Item::Uncovered(Gap::Rebuilt | Gap::Special | Gap::Repository))
        | (Item::Uncovered(Gap::Rebuilt | Gap::Special), Item::Absent | Item::Uncovered(_))
        | (Item::Uncovered(Gap::Ignored), Item::Uncovered(_)) => false,
        // Something that has merely come to be covered is not new, and undo must not remove it.
        (Item::Uncovered(_) | Item::Large { .. }, _) => stamp_before != stamp_after,
        _ => {
            trees(vault, path, pair.map(|entry| entry.and_then(|entry| entry.tree)), found)?;
            from != to
        }
    };
    if has_changed {
        found.push(Change { path: path.into(), from, to, by_file_tool: false });
    }
    Ok(())
}

/// What a tree has for a relative path.
pub(super) fn look_up(vault: &Vault, tree: Hash, relative: &Path) -> Result<Item, Error> {
    let (mut tree, mut item) = (Some(tree), Item::Absent);
    for name in relative {
        let Some(entry) = model::find(&vault.tree(tree)?, name).cloned() else { return Ok(Item::Absent) };
        (tree, item) = (entry.tree, entry.item);
    }
    Ok(item)
}

/// The new names of files that are older than the turn, and that undo would not put back anywhere.
pub(super) fn moved_in(changes: &[Change], turn_began: i64) -> Vec<(OsString, Gap)> {
    let comes_back: BTreeSet<_> =
        changes.iter().filter_map(|change| Some(&change.from.as_file()?.chunks)).collect();
    // Unpacking or copying can fake the time of the last write, but not the time at which a file was made.
    let is_old =
        |path| stamp::was_made_before(path, turn_began) && stamp::was_written_before(path, turn_began);
    let is_only_copy = |change: &Change| {
        change.from == Item::Absent
            && match &change.to {
                Item::File(file) => !file.is_shared && !comes_back.contains(&file.chunks),
                to => matches!(to, Item::Large { .. }),
            }
    };
    let moved = changes.iter().filter(|change| is_only_copy(change) && is_old(change.path()));
    moved.map(|change| (change.path.clone(), Gap::MovedIn)).collect()
}
