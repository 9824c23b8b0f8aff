//! One check, from a clean checkout to its proofs.

use lair_proof::{Baseline, Judgement, Request};
use tokio_util::sync::CancellationToken;

use super::{
    LocalExecutor, files,
    shell::{EVIDENCE_BYTES, NO_BYTECODE, Shell},
    submodules,
    worktrees::Worktree,
};
use crate::{Check, Error, Findings, Verdict, text};

pub(super) async fn run(
    local: &LocalExecutor,
    check: &Check,
    stop: &CancellationToken,
) -> Result<Verdict, Error> {
    let worktree = local.for_checks.take_for_check(&check.commit).await?;
    let place = match local.place(&worktree, &check.preparation) {
        Ok(place) => place,
        Err(error) => {
            let command = check.commands.last().cloned().unwrap_or_default();
            return Ok(Verdict::Failed { command, output: error.to_string(), findings: Findings::default() });
        }
    };
    // They are read before any command has added files of its own.
    let start = match &check.base {
        _ if !local.settings.proof => Err("the setting proof is off".to_owned()),
        Some(base) => baseline(&worktree, base).await,
        None => Ok(Baseline::default()),
    };
    let mut rivals = Vec::new();
    for rival in &check.rivals {
        rivals.push(baseline(&worktree, rival).await.map_err(Error::Failed)?);
    }
    submodules::check_out(&worktree, &local.git).await?;
    files::copy_in(&local.files, worktree.path(), &check.preparation.copy).await?;
    local.lend(&place, &check.preparation)?;
    let shell = Shell::open(local.runtime.host(), &place, &check.preparation).await?;
    if let Some(verdict) = shell.set_up(stop).await? {
        return Ok(verdict);
    }
    match (Prover { local, shell, check, start, rivals, stop }).prove_all().await {
        _ if stop.is_cancelled() => Ok(Verdict::Stopped),
        verdict => verdict.map_err(Error::failed),
    }
}

async fn baseline(worktree: &Worktree, commit: &str) -> Result<Baseline, String> {
    let top = worktree.real_path().map_err(|error| error.to_string())?;
    Baseline::of_commit(&top, commit, &worktree.git.environment()).await.map_err(|error| error.to_string())
}

struct Prover<'a> {
    local: &'a LocalExecutor,
    shell: Shell,
    check: &'a Check,
    start: Result<Baseline, String>,
    rivals: Vec<Baseline>,
    stop: &'a CancellationToken,
}

impl Prover<'_> {
    async fn prove_all(&self) -> Result<Verdict, lair_proof::Error> {
        let mut findings = Findings::default();
        for (index, command) in self.check.commands.iter().enumerate() {
            let is_last = index + 1 == self.check.commands.len();
            if let Some(output) = self.prove(command, is_last, &mut findings).await? {
                return Ok(Verdict::Failed { command: command.clone(), output, findings });
            }
        }
        Ok(Verdict::Passed(findings))
    }

    /// Adds what one command shows. Returns the output that decided against the change, if any did.
    async fn prove(
        &self,
        command: &str,
        is_last: bool,
        findings: &mut Findings,
    ) -> Result<Option<String>, lair_proof::Error> {
        let Self { local, shell, check: Check { reasons, old_failures, .. }, start, rivals, stop } = self;
        let check = lair_proof::Check {
            timeout: shell.timeout,
            cache: local.folder.join("proofs"),
            old_failures: is_last.then(|| old_failures.iter().cloned().collect()),
            variables: vec![NO_BYTECODE],
            ..lair_runtime::open_check(shell.sandbox.clone(), &shell.redirected(command))
        };
        let checked = check.run_patiently(stop).await?;
        findings.failing = checked.failures();
        if let (Ok(start), true) = (start, is_last && !rivals.is_empty()) {
            findings.crossing = check.cross(&checked, start, rivals, stop).await;
        }
        let request = Request {
            baseline: start.clone(),
            reasons,
            tries_hunks: false,
            progress: &|_| {},
            interrupt: stop,
        };
        let Judgement { mut proof, evidence, .. } = check.prove(checked, request).await?;
        shell.secrets.mask_in(&mut proof.test_diff);
        let output = (!proof.is_accepted()).then(|| text::clip(&evidence, EVIDENCE_BYTES).into_owned());
        findings.proofs.push(proof);
        Ok(output)
    }
}
