//! Rust's inline tests move with their code, and cannot be put back where that code no longer is.

use super::{Parted, exact_text, names};
use crate::mixed::{self, Reach};
use lair_snapshots::Version;

pub(super) fn follow(files: &mut [Parted]) {
    let now: Vec<_> = files.iter().flat_map(|file| inline_tests(file, &file.new)).collect();
    for index in 0..files.len() {
        let file = &files[index];
        let (before, left) = (inline_tests(file, &file.old), inline_tests(file, &file.new));
        if before.iter().all(|test| now.contains(test)) && before.iter().any(|test| !left.contains(test)) {
            files[index].old_tests = files[index].new.clone();
        } else if left.is_empty() {
            let old = file.old.clone();
            if let Some(successor) = files.iter_mut().find(|other| takes_over(other, &before)) {
                put_back(successor, &old);
                files[index].old_tests = files[index].new.clone();
            }
        }
    }
}

/// Whether a file is new, and has a test with the name of one of these.
fn takes_over(file: &Parted, tests: &[String]) -> bool {
    let head = |test: &str| test.split('(').next().map(str::to_owned);
    let is_known = |own: &String| own.starts_with("#[") && tests.iter().any(|test| head(test) == head(own));
    file.old.is_none() && inline_tests(file, &file.new).iter().any(is_known)
}

fn put_back(file: &mut Parted, tests: &Option<Version>) -> Option<()> {
    let spliced = mixed::splice(&file.path, exact_text(&file.new)?, exact_text(tests)?, &Reach::default())?;
    file.old_tests.as_mut()?.content = spliced.into_bytes();
    file.reaches_old_tests = true;
    Some(())
}

/// Each test and helper, without its spaces.
pub(super) fn inline_tests(file: &Parted, version: &Option<Version>) -> Vec<String> {
    let text = exact_text(version).filter(|_| names::name(&file.path).ends_with(".rs")).unwrap_or_default();
    mixed::test_items(text).into_iter().map(|item| item.split_whitespace().collect()).collect()
}
