//! Says what a model may have meant by a path that does not exist.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

use ignore::DirEntry;
use lair_protocol::ToolError;
use parking_lot::Mutex;

use super::{Files, walk::Walk};

const MAX_SUGGESTIONS: usize = 3;
const SEARCH_TIME: Duration = Duration::from_millis(300);

/// Looks through the workspace for the same name in another folder, and for a slip in the path.
pub(super) fn explain(files: &Files, real: &Path) -> ToolError {
    let nearest = Mutex::new(BTreeSet::<(usize, PathBuf)>::new());
    let consider = |entry: &DirEntry| {
        if let Some(distance) = distance(real, entry.path()) {
            let mut nearest = nearest.lock();
            nearest.insert((distance, entry.path().to_owned()));
            if nearest.len() > MAX_SUGGESTIONS {
                nearest.pop_last();
            }
        }
    };
    // Without this check, a workspace that has been removed would be explained without end.
    if real != files.sandbox.workspace()
        && let Ok(mut walk) = Walk::new(files, None, None)
    {
        walk.time_limit = SEARCH_TIME;
        let _ = walk.run(|| consider);
    }
    let nearest = nearest.into_inner();
    let names: Vec<_> = nearest.iter().map(|(_, path)| files.sandbox.display(path)).collect();
    let name = files.sandbox.display(real);
    ToolError(match names.as_slice() {
        [] => format!("{name} does not exist."),
        names => format!("{name} does not exist. Did you mean {}?", names.join(" or ")),
    })
}

/// How far apart two paths are, if one could be a mistake for the other.
fn distance(wanted: &Path, found: &Path) -> Option<usize> {
    let lower = |path: &Path| path.to_string_lossy().to_lowercase().replace('\\', "/");
    let (wanted_name, found_name) = (lower(wanted.file_name()?.as_ref()), lower(found.file_name()?.as_ref()));
    let is_slip = || {
        wanted.file_stem() == found.file_stem()
            || strsim::osa_distance(&wanted_name, &found_name) <= (wanted_name.len() / 4).min(2)
    };
    let is_near = wanted_name.rsplit('/').next() == Some(&found_name)
        || (wanted.parent() == found.parent() && is_slip());
    is_near.then(|| strsim::osa_distance(&lower(wanted), &lower(found)))
}
