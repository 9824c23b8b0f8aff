//! Differences between two lists of lines.
//!
//! `similar`'s usual entry points choose an algorithm at run time, and so compile every one of theirs for several
//! types of line. That is megabytes of code, so only its Myers is called, and only here.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

pub use similar::{DiffOp, DiffTag};
use similar::{
    DiffableStr,
    algorithms::{Capture, Compact, Replace, myers},
    group_diff_ops,
    udiff::UnifiedHunkHeader,
};

/// The steps from `old` to `new`. Past the time `limit`, more lines count as changed than need to.
pub fn steps(old: &[&str], new: &[&str], limit: Option<Duration>) -> Vec<DiffOp> {
    let mut steps = Compact::new(Replace::new(Capture::new()), old, new);
    let deadline = limit.map(|limit| Instant::now() + limit);
    let Ok(()) = myers::diff_deadline(&mut steps, old, 0..old.len(), new, 0..new.len(), deadline);
    steps.into_inner().into_inner().into_ops()
}

/// The hunks of a unified diff, with `context` lines around each, and without the header that names the files.
pub fn hunks(old: &str, new: &str, context: usize, limit: Duration) -> String {
    let (old, new) = (old.tokenize_lines(), new.tokenize_lines());
    let mut text = String::new();
    for hunk in group_diff_ops(steps(&old, &new, Some(limit)), context) {
        let _ = writeln!(text, "{}", UnifiedHunkHeader::new(&hunk));
        for line in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let remark = if line.missing_newline() { "\n\\ No newline at end of file\n" } else { "" };
            let _ = write!(text, "{}{}{remark}", line.tag(), line.value());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use similar::TextDiff;

    use super::*;

    const TEXT: &str = "((a|a|a|b|c)(\n|\n|\r\n|\r)){0,30}a?";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn hunks_are_as_the_library_writes_them(old in TEXT, same in TEXT, new in TEXT) {
            let (old, new) = (format!("{old}{same}{new}"), format!("{new}{same}{old}"));
            let expected = TextDiff::from_lines(&*old, &*new).unified_diff().to_string();
            prop_assert_eq!(hunks(&old, &new, 3, Duration::from_secs(3600)), expected);
        }
    }
}
