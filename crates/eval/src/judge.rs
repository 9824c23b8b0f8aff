//! Judges changed files by a task's hidden tests.

use std::path::PathBuf;

use lair_proof::{Checked, Files};
use lair_protocol::text::at_most;
use lair_runtime::Error;
use tokio_util::sync::CancellationToken;

use crate::{checkout::Checkout, files, task::Task};

/// Writes `changes` over the start, and returns what those files held.
pub(crate) fn apply(checkout: &Checkout, changes: &Files) -> Result<Files, Error> {
    let start = files::read(&checkout.top, changes.keys().map(PathBuf::as_path));
    files::write(&checkout.top, changes).map(|()| start)
}

/// Returns why the task is not solved, if it is not. `start` is what [`apply`] returned.
///
/// Only the code of the changes counts. Whatever they do to tests, or to what runs them, is taken back.
pub(crate) async fn grade(
    checkout: &Checkout,
    task: &Task,
    verify: &str,
    mut start: Files,
    stop: &CancellationToken,
) -> Result<Option<String>, Error> {
    let (shared, apart): (Files, Files) =
        task.tests.clone().into_iter().partition(|(path, _)| start.contains_key(path));
    files::write(&checkout.top, &apart)?;
    start.extend(shared);
    let check = checkout.check(verify);
    match crate::blocking(move || check.with_tests_of(&start)).await {
        Ok(tests) => files::write(&checkout.top, &tests)?,
        Err(error) => return Ok(Some(error.to_string())),
    }
    let checked = checkout.check(verify).run(&|_, _| {}, stop).await.map_err(Error::failed)?;
    Ok(fault(task, &checked))
}

fn fault(task: &Task, checked: &Checked) -> Option<String> {
    let lacking = |names: &[String], what: &str| {
        let names: Vec<_> = names.iter().filter(|name| !checked.has_passed(name)).cloned().collect();
        (!names.is_empty()).then(|| format!("{what}: {}", at_most(names, 3).join(", ")))
    };
    let hang = || format!("the tests did not end within {} s", task.recipe.timeout().as_secs());
    let failure = || format!("the verify command fails: {}", crate::last_words(checked.report()));
    (checked.timed_out().then(hang))
        .or_else(|| lacking(&task.recipe.must_pass, "did not pass"))
        .or_else(|| lacking(&task.passing, "passed before, and not now"))
        .or_else(|| (!checked.exited_0()).then(failure))
}
