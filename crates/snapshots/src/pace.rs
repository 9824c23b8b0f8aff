//! Decides how often a path is saved while something keeps changing it.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10 * 60);

/// A file that the user saves is stored at once. A log that grows all day is stored less and less often.
#[derive(Default)]
pub(super) struct Pace(HashMap<PathBuf, (Instant, Duration)>);

impl Pace {
    /// Whether a changed path is to be saved now.
    pub fn is_due(&mut self, path: &Path, now: Instant) -> bool {
        let pause = match self.0.get(path).map(|&(saved_at, pause)| (now - saved_at, pause)) {
            Some((waited, pause)) if waited < pause => return false,
            Some((waited, pause)) if waited < 4 * pause => LONGEST_PAUSE.min(2 * pause),
            _ => FIRST_PAUSE,
        };
        self.0.insert(path.to_owned(), (now, pause));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restless_file_is_saved_rarely_and_a_rested_one_at_once() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let hour = (0..4 * 3600).filter(|tick| pace.is_due(Path::new("log"), start + *tick * FIRST_PAUSE));
        assert_eq!(hour.count(), 17);
        assert!((0..100).all(|tick| pace.is_due(Path::new("source"), start + Duration::from_secs(5 * tick))));
    }
}
