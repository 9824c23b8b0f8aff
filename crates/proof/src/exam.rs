//! Takes the tests out of one change, so that they can judge another.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use lair_snapshots::Version;
use tokio_util::sync::CancellationToken;

use crate::{
    Baseline, Check, Checked, Error,
    roles::{Change, names},
    tree::Tree,
    trials::{Trials, Unproven, Variant},
};

/// Files by their path from the project's top. `None` means that there is no such file.
pub type Files = BTreeMap<PathBuf, Option<Version>>;

pub struct Exam {
    /// Each file whose tests the change alters, with the new tests and the old code.
    pub tests: Files,
    /// The tests that pass both before and after the change.
    pub passing: Vec<String>,
}

impl Check {
    /// `checked` is the run that passed with the change.
    pub async fn exam(
        &self,
        checked: &Checked,
        start: &Baseline,
        interrupt: &CancellationToken,
    ) -> Result<Exam, Error> {
        let failed = |Unproven(cause)| Error::Base(cause);
        let mut trials = Trials::new(self, &checked.outcome, &|_| {}, interrupt).await.map_err(failed)?;
        let change = Change::new(&trials.tree, start, &self.command, self.folder());
        if change.has_tests_in_new_code {
            return Err(Error::Base("its tests lie inside a new source file".to_owned()));
        }
        let old = Variant::new(change.variant(|file| &file.old), "the start");
        let before = trials.first_run(&old).await.map_err(failed)?;

        let is_steady = |name: &&String| before.has_passed(name) && !checked.flaky.contains(name);
        let passing =
            before.tests().filter(is_steady).filter(|name| checked.has_passed(name)).cloned().collect();
        let tested = change.files.iter().filter(|file| file.old_code != file.old);
        Ok(Exam { tests: tested.map(|file| (file.path.clone(), file.old_code.clone())).collect(), passing })
    }

    /// What to write so that the project keeps its code, and has the tests and runner settings of `other`. It blocks.
    pub fn with_tests_of(&self, other: &Files) -> Result<Files, Error> {
        let top = self.top();
        let tree =
            Tree::scan(self.sandbox.clone(), top, Path::new(""), &HashMap::new()).map_err(Error::Base)?;
        let baseline = other.iter().map(|(path, version)| (top.join(path), version.clone())).collect();
        let change = Change::new(&tree, &baseline, &self.command, self.folder());
        let mut files = change.variant(|file| &file.old_tests);
        // A test that source imports counts as source, which must not be a way to keep an edit of it.
        let tests = other.iter().filter(|(path, version)| version.is_some() && names::is_test(path));
        files.extend(tests.map(|(path, version)| (path.clone(), version.clone())));
        Ok(files)
    }
}
