//! Telling from a file's times and size whether it has changed, and since when it exists.

use std::{io, path::Path, time::SystemTime};

use rustix::fs::Stat;

use super::model::Stamp;

/// How far a file's times may trail the clock, in nanoseconds.
const CLOCK_LAG: i64 = 30_000_000;

#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
pub(super) fn of(stat: &Stat) -> Stamp {
    let fields = [
        changed_at(stat) as u64,
        stat.st_mtime as u64,
        stat.st_mtime_nsec as u64,
        stat.st_size as u64,
        stat.st_ino as u64,
        stat.st_mode as u64,
    ];
    // Each step is one-to-one, so a change to a single field always shows.
    let mix = |stamp: u64, field: u64| (stamp ^ field).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32);
    fields.into_iter().fold(0, mix).to_le_bytes()
}

/// The time of the last change of any kind, in nanoseconds. Unlike the modification time, no program can set it.
#[allow(clippy::unnecessary_cast, reason = "the types differ between systems")]
pub(super) fn changed_at(stat: &Stat) -> i64 {
    (stat.st_ctime as i64).saturating_mul(1_000_000_000).saturating_add(stat.st_ctime_nsec as i64)
}

/// File systems keep time in ticks, of up to two seconds. A second change in the same tick leaves no trace.
pub(super) fn is_settled(stat: &Stat, now: i64) -> bool {
    let tick = if stat.st_ctime_nsec == 0 { 2_100_000_000 } else { 50_000_000 };
    changed_at(stat) < now - tick
}

/// False on a file system that does not record when files were made.
pub(super) fn was_made_before(path: &Path, time: i64) -> bool {
    path.symlink_metadata().is_ok_and(|file| is_earlier(file.created(), time))
}

pub(super) fn was_made_after(path: &Path, time: i64) -> bool {
    let made_at = path.symlink_metadata().and_then(|file| file.created());
    made_at.is_ok_and(|made_at| super::nanoseconds(made_at) > time - CLOCK_LAG)
}

pub(super) fn was_written_before(path: &Path, time: i64) -> bool {
    path.symlink_metadata().is_ok_and(|file| is_earlier(file.modified(), time))
}

fn is_earlier(stamp: io::Result<SystemTime>, time: i64) -> bool {
    stamp.is_ok_and(|stamp| super::nanoseconds(stamp) < time - CLOCK_LAG)
}
