//! The home folder that commands get: a stand-in for the user's, in the project's cache.
//!
//! Programs keep caches and state in the home folder, and fail if they cannot write there. They must not write to
//! the user's, where a changed file is run later outside any sandbox. So `$HOME` names a folder that links to the
//! user's documents and settings, and has its own copy of what programs change.

mod plan;
mod sync;
mod watch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

pub(crate) use watch::Watch;

use crate::Policy;
use crate::environment::Variables;
use crate::layout::Layout;

/// A new file deep within the user's home folder shows in the stand-in after this long. If a refresh is slow, the
/// time is a multiple of that instead, so that commands spend next to nothing on it.
const FRESH_FOR: Duration = Duration::from_secs(3);
const FRESH_FOR_REFRESHES: u32 = 100;

#[derive(Clone, Copy)]
pub(crate) struct Refreshed {
    good_until: Instant,
    /// The time of change that the user's home folder had.
    changed: Option<SystemTime>,
}

impl Refreshed {
    pub fn is_fresh(&self, layout: &Layout) -> bool {
        let is_there = layout.stand_in_home.as_ref().is_some_and(|home| home.exists());
        is_there && Instant::now() < self.good_until && self.changed == changed(layout)
    }
}

/// Makes the stand-in, or brings it up to date. `None` means that commands get the user's own home, read-only.
pub(crate) fn refresh(policy: &Policy, layout: &Layout) -> Option<Refreshed> {
    let (stand_in, users) = layout.stand_in_home.as_ref().zip(layout.home.as_ref())?;
    let (start, changed) = (Instant::now(), changed(layout));
    sync::apply(stand_in, &plan::make(policy, layout, users)).ok()?;
    Some(Refreshed { good_until: start + FRESH_FOR.max(start.elapsed() * FRESH_FOR_REFRESHES), changed })
}

fn changed(layout: &Layout) -> Option<SystemTime> {
    layout.home.as_ref()?.metadata().and_then(|home| home.modified()).ok()
}

/// What points programs at the stand-in.
pub(crate) fn variables(policy: &Policy, stand_in: &Path) -> Variables {
    let moved =
        plan::moved(policy).map(|(variable, place, _)| (variable.into(), stand_in.join(place).into()));
    let mut variables: Variables = moved.collect();
    variables.push(("HOME".into(), stand_in.into()));
    variables.extend(java_options(policy.var("JAVA_TOOL_OPTIONS").map(Into::into), stand_in));
    // This is where `uv tool install` and `pip install --user` put programs.
    let path = policy.search_path().chain([stand_in.join(".local/bin")]);
    variables.extend(std::env::join_paths(path).ok().map(|path| ("PATH".into(), path)));
    variables
}

/// Java takes the home folder from the password database, unless an option names another. The last one wins.
pub(crate) fn java_options(earlier: Option<OsString>, home: &Path) -> Option<(OsString, OsString)> {
    let home = home.to_str()?;
    let quote = ['"', '\''].into_iter().find(|quote| !home.contains(*quote))?;
    let mut options = earlier.unwrap_or_default();
    options.push(format!("{}-Duser.home={quote}{home}{quote}", if options.is_empty() { "" } else { " " }));
    Some(("JAVA_TOOL_OPTIONS".into(), options))
}

impl Layout {
    /// The user's file that this path of the stand-in may be a copy of.
    pub fn original(&self, path: &Path) -> Option<PathBuf> {
        let original = self.home.as_ref()?.join(path.strip_prefix(self.stand_in_home.as_ref()?).ok()?);
        original.is_file().then_some(original)
    }
}
