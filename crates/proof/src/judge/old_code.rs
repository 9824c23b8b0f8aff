//! The second question: whether the tests can tell the old code from the new.

use std::collections::BTreeSet;

use super::Judge;
use crate::{
    run::{Outcome, Selection},
    trials::{Unproven, Variant},
};

impl Judge<'_> {
    /// Also fills in the tests that the change has fixed.
    pub(super) async fn is_noticed(&mut self, before: &Outcome) -> Result<bool, Unproven> {
        let old_code =
            Variant::new(self.change.variant(|file| &file.old_code), "the old code with the new tests");
        if old_code.files.is_empty() {
            return Ok(false);
        }
        let new_tests: Vec<_> =
            self.main.tests().filter(|name| before.results.is_some() && !before.has_run(name)).collect();
        let outcome = self.run_old_code(&old_code, before, &new_tests).await?;
        let has_failed = !self.trials.holds(&outcome);
        let does_not_load = if has_failed {
            outcome.is_broken
        } else {
            self.change.has_tests_in_new_code && !new_tests.is_empty()
        };
        // The runner names no test that it could not load, nor any that it then gave up on.
        let unrun =
            new_tests.into_iter().chain(before.failed()).filter(|it| does_not_load && !outcome.has_run(it));
        let failed: BTreeSet<_> =
            outcome.failed().chain(unrun).map(|name| self.name_now(name, before)).collect();
        let proves = |name: &String| self.main.has_passed(name) && !self.trials.flaky.contains(name);
        // Without names, only the exit status tells.
        let tells_by_status = has_failed && failed.is_empty() && self.trials.flaky.is_empty();
        self.judgement.proof.fixed = failed.into_iter().filter(proves).collect();
        let is_noticed = tells_by_status || !self.judgement.proof.fixed.is_empty();
        if is_noticed && does_not_load {
            self.note(
                "On the old code, tests fail to import or compile. That shows less than a failed assertion.",
            );
        } else if is_noticed && outcome.timed_out {
            self.note("On the old code, the command hangs.");
        }
        Ok(is_noticed)
    }

    /// Tries the new tests first, and only then all that may have changed.
    async fn run_old_code(
        &mut self,
        old_code: &Variant,
        before: &Outcome,
        new_tests: &[&String],
    ) -> Result<Outcome, Unproven> {
        // Tests that failed already may lie in files that have not changed.
        let Some(results) = self.main.results.as_ref().filter(|_| self.trials.holds(before)) else {
            return self.trials.outcome(old_code, &Selection::default()).await;
        };
        if let Some(selection) = Selection::named(results, new_tests.iter().copied()) {
            let outcome = self.trials.outcome(old_code, &selection).await?;
            if !self.trials.holds(&outcome) {
                return Ok(outcome);
            }
        }
        self.trials.outcome(old_code, &self.change.selection(|file| file.new.is_some())).await
    }

    fn name_now(&self, name: &String, before: &Outcome) -> String {
        let both =
            self.main.results.as_ref().zip(before.results.as_ref()).filter(|_| !self.main.has_run(name));
        both.and_then(|(after, before)| after.successor(name, before)).unwrap_or(name).clone()
    }
}
