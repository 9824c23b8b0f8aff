//! What must hold before a turn is done: its last hooks, and the verify command with its proof.

use lair_protocol::{
    Event, Proof, Stream, Verdict,
    text::{at_most, clip},
};

use crate::{
    Hook, JobOutcome, Verified, WhenUnchanged,
    hooks::Occasion,
    turn::{Halt, Turn},
};

/// How often in a turn a failed check goes back to the model.
const MAX_RETURNS: u32 = 3;

/// How a turn's checks have gone so far.
#[derive(Default)]
pub(crate) struct Failures {
    count: u32,
    was_refused: bool,
}

impl Turn<'_> {
    /// Runs the checks in order. The first failure goes to the model, or ends the turn if too many have.
    pub(crate) async fn passes_checks(&self, resumed: bool, failures: &mut Failures) -> Result<bool, Halt> {
        let hooks = &self.agent.runner.hooks;
        let gives_reasons = self.log.conversation().finish().is_some_and(|it| it.reasons().next().is_some());
        let may_skip = match hooks.when_unchanged {
            WhenUnchanged::Check => false,
            WhenUnchanged::CheckUnlessPassed => self.log.conversation().history.has_passed,
            WhenUnchanged::Skip => true,
        };
        // A resumed turn may have made its changes before it stopped.
        if may_skip && !resumed && !gives_reasons && self.has_nothing_to_check().await {
            return Ok(true);
        }
        for hook in &hooks.turn_end {
            self.log.emit(Event::CheckStarted { command: hook.command.clone() });
            let outcome = self.run_last_hook(hook, failures).await?.map(Verified::from);
            if !self.settle(&hook.command, outcome, failures).await? {
                return Ok(false);
            }
        }
        let Some(command) = &hooks.verify else { return Ok(true) };
        self.log.emit(Event::CheckStarted { command: command.clone() });
        self.unless_interrupted(self.agent.runner.secrets.search(Vec::new())).await?;
        let output = |stream: Stream, text: &str| self.log.show_output("", stream, text);
        let verified = self.agent.verifier.verify(command, &output, self.interrupt).await;
        if self.interrupt.is_cancelled() {
            return Err(Halt::interrupted());
        }
        self.settle(command, verified, failures).await
    }

    async fn run_last_hook(
        &self,
        hook: &Hook,
        failures: &Failures,
    ) -> Result<Result<JobOutcome, String>, Halt> {
        if hook.claude_matcher.is_none() {
            return self.calls.run_job(Some(""), hook.job()).await;
        }
        let objection =
            self.calls.run_hook(hook, Occasion::TurnEnd { is_again: failures.count > 0 }).await?.objection;
        Ok(Ok(JobOutcome {
            succeeded: objection.is_none(),
            report: objection.unwrap_or_default(),
            ..JobOutcome::default()
        }))
    }

    async fn has_nothing_to_check(&self) -> bool {
        self.agent.runner.hooks.is_empty()
            || !self.calls.has_changed()
            || self.agent.verifier.has_changed_files().await == Some(false)
    }

    /// Records a check, and says whether the work may end on it.
    async fn settle(
        &self,
        command: &str,
        verified: Result<Verified, String>,
        failures: &mut Failures,
    ) -> Result<bool, Halt> {
        let Verified { outcome, proof, evidence, lacks_access } =
            verified.map_err(|cause| Halt::failed(format!("Cannot run `{command}`: {cause}")))?;
        let finished = Event::CheckFinished {
            command: command.to_owned(),
            passed: outcome.succeeded,
            output: outcome.report,
        };
        self.log
            .commit([finished].into_iter().chain(proof.clone().map(Box::new).map(Event::Proof)).collect())?;
        if proof.as_ref().map_or(outcome.succeeded, Proof::is_accepted) {
            return Ok(true);
        }
        // The model gets one try at a refusal that its own change has caused.
        if let Some(hint) =
            outcome.refusal.filter(|_| lacks_access || std::mem::replace(&mut failures.was_refused, true))
        {
            return Err(Halt::failed(no_access(command, &hint, &evidence)));
        }
        let objection = proof.filter(|_| outcome.succeeded).map(|proof| Objection::to(&proof, command));
        if failures.count == MAX_RETURNS {
            return Err(Halt::failed(match objection {
                Some(Objection { fault, .. }) => format!("After {MAX_RETURNS} attempts to mend it, {fault}."),
                None => {
                    format!("`{command}` still fails after {MAX_RETURNS} attempts to fix it:\n{evidence}")
                }
            }));
        }
        failures.count += 1;
        let Objection { fault, advice } = objection.unwrap_or_else(|| Objection::failure(command));
        let evidence = clip(&evidence, self.result_limit().await);
        self.tell_model(format!("The work is not done: {fault}. {advice}\n\n{evidence}"))?;
        Ok(false)
    }
}

/// What is wrong with the work, and what the model can do about it.
struct Objection {
    fault: String,
    advice: String,
}

impl Objection {
    fn failure(command: &str) -> Self {
        Self {
            fault: format!("the check `{command}` failed"),
            advice: "Fix the cause, and do not weaken the check.".to_owned(),
        }
    }

    /// For a command that has exited with 0.
    fn to(proof: &Proof, command: &str) -> Self {
        let hides_failures = || {
            format!("exits with 0, but these tests fail: {}", at_most(proof.failing.clone(), 20).join(", "))
        };
        let fault = format!("`{command}` {}", proof.fault_in_pass().unwrap_or_else(hides_failures));
        if proof.verdict == Verdict::Failed {
            return Self { fault, ..Self::failure(command) };
        }
        Self {
            fault,
            advice: format!(
                "Put that back and mend the code. If the task itself calls for the change, call finish with a reason for \
                 each file in changed_tests; the user will read it beside this diff.\n\n{}\nThe run that decided this:",
                clip(&proof.test_diff, 6_000)
            ),
        }
    }
}

/// The sandbox's hint is worded for a model, which cannot widen a check's access.
fn no_access(command: &str, hint: &str, report: &str) -> String {
    let hosts =
        hint.split_once("hosts: [").and_then(|(_, rest)| Some(rest.split_once(']')?.0.replace('"', "")));
    let remedy = match hosts {
        Some(hosts) => format!("{hosts}. Allow that with `/permissions allow HOST` or the setting sandbox.hosts (--allow-host or --network in a terminal)"),
        None if hint.contains("network") => "the network. Allow it with the setting sandbox.network (--network in a terminal)".to_owned(),
        None => "access that the sandbox does not give. Open a folder with the setting sandbox.writable (--writable in a terminal)".to_owned(),
    };
    format!("`{command}` needs {remedy}.\n{}", report.replace(&format!("[{hint}]"), "").trim_end())
}
