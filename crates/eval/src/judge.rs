//! Judges changed files by a task's hidden tests.

use std::path::PathBuf;

use lair_proof::{Checked, Files};
use lair_protocol::text::at_most;
use lair_runtime::Error;
use lair_sandbox::Exit;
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
    Ok(fault(task, &run(checkout, verify, stop).await?))
}

/// Fails if the task would give a wrong score to any model. That is found out before a model is paid for it.
pub(crate) async fn vet(
    checkout: &Checkout,
    task: &Task,
    verify: &str,
    stop: &CancellationToken,
) -> Result<(), Error> {
    if !task.passing.is_empty() {
        let plain = run(checkout, verify, stop).await?;
        if let Some(names) = lacking(&task.passing, &plain) {
            return Err(Error::Failed(format!("tests of passing.txt do not pass at its start: {names}")));
        }
    }
    files::write(&checkout.top, &task.tests)?;
    let checked = run(checkout, verify, stop).await?;
    let is_missing =
        [126, 127].iter().any(|code| checked.report().contains(&format!("[{}]", Exit::Code(*code))));
    if is_missing {
        return Err(Error::Failed(format!(
            "the verify command cannot run: {}",
            crate::last_words(checked.report())
        )));
    }
    if let Some((short, full)) =
        task.recipe.must_pass.iter().find_map(|name| Some((name, full_name(name, &checked)?)))
    {
        return Err(Error::Failed(format!("`must_pass` has {short:?}, but the runner calls it {full:?}")));
    }
    let idle =
        "it is solved before any change. The files in its `tests` need their whole paths in the repository";
    fault(task, &checked).map(drop).ok_or_else(|| Error::failed(idle))
}

fn full_name<'a>(name: &str, checked: &'a Checked) -> Option<&'a String> {
    let ends_so =
        |test: &&String| test.strip_suffix(name).is_some_and(|start| start.ends_with(['.', ':', '/']));
    checked.tests().find(ends_so).filter(|_| checked.tests().all(|test| test != name))
}

async fn run(checkout: &Checkout, verify: &str, stop: &CancellationToken) -> Result<Checked, Error> {
    checkout.check(verify).run(&|_, _| {}, stop).await.map_err(Error::failed)
}

/// A few of the tests that have not passed, with the command's last words if it has run none at all.
fn lacking(names: &[String], checked: &Checked) -> Option<String> {
    let names: Vec<_> = names.iter().filter(|name| !checked.has_passed(name)).cloned().collect();
    let names = Some(at_most(names, 3).join(", ")).filter(|names| !names.is_empty())?;
    let words = crate::last_words(checked.report());
    Some(if checked.tests().next().is_some() || words.is_empty() {
        names
    } else {
        format!("{names} ({words})")
    })
}

fn fault(task: &Task, checked: &Checked) -> Option<String> {
    let lacking =
        |names: &[String], what: &str| lacking(names, checked).map(|names| format!("{what}: {names}"));
    let hang = || format!("the tests did not end within {} s", task.recipe.timeout().as_secs());
    let failure = || format!("the verify command fails: {}", crate::last_words(checked.report()));
    (checked.timed_out().then(hang))
        .or_else(|| lacking(&task.recipe.must_pass, "did not pass"))
        .or_else(|| lacking(&task.passing, "passed before, and not now"))
        .or_else(|| (!checked.exited_0()).then(failure))
}
