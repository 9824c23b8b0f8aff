//! Runs one change's new tests on the code of its rivals.

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    Baseline, Check, Checked,
    roles::Change,
    trials::{Trials, Unproven, Variant},
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crossing {
    /// How many tests the change adds. If the runner does not name them, they count as one.
    pub tests: u32,
    /// How many of them pass on each rival's code.
    pub passed: Vec<u32>,
}

impl Check {
    /// `checked` is a run that passed. Each baseline has the files as they are in the start, or in a rival, wherever
    /// that differs from the project. If the runs cannot be made, no test counts.
    pub async fn cross(
        &self,
        checked: &Checked,
        start: &Baseline,
        rivals: &[Baseline],
        interrupt: &CancellationToken,
    ) -> Crossing {
        let crossing = self.try_crossing(checked, start, rivals, interrupt);
        interrupt.run_until_cancelled(crossing).await.and_then(Result::ok).unwrap_or_default()
    }

    async fn try_crossing(
        &self,
        Checked { outcome: main, .. }: &Checked,
        start: &Baseline,
        rivals: &[Baseline],
        interrupt: &CancellationToken,
    ) -> Result<Crossing, Unproven> {
        let mut trials = Trials::new(self, main, &|_| {}, interrupt).await?;
        let tree = trials.tree.clone();
        let change_from = |baseline| Change::new(&tree, baseline, &self.command, self.folder());
        let change = change_from(start);
        if !main.exited_0 || !change.files.iter().any(|file| file.changes_tests()) {
            return Ok(Crossing::default());
        }
        let before = trials.first_run(&Variant::new(change.variant(|file| &file.old), "the start")).await?;
        let new_tests: Vec<_> =
            main.tests().filter(|name| main.has_passed(name) && !before.has_run(name)).collect();
        let mut passed = Vec::new();
        for rival in rivals {
            let files = change_from(rival).variant(|file| &file.old_code);
            let outcome = trials.first_run(&Variant::new(files, "a rival's code")).await?;
            passed.push(match new_tests.len() {
                0 => u32::from(trials.holds(&outcome)),
                _ => new_tests.iter().filter(|name| outcome.has_passed(name)).count() as u32,
            });
        }
        Ok(Crossing { tests: new_tests.len().max(1) as u32, passed })
    }
}
