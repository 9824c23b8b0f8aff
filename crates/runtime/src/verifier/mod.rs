//! Runs a session's verify command, and has its pass proven.

mod history;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use lair_agent::{Job, JobOutcome, Verified, Verifier, Workspace, saving_around};
use lair_config::Host;
use lair_proof::{Baseline, Check, Checkout, Judgement, Request};
use lair_protocol::Stream;
use lair_sandbox::Sandbox;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use self::history::History;
use crate::{
    clean,
    journal::Journal,
    undo::{Undo, blocking},
    workspace::Sandboxed,
};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// A verify command as it runs in this sandbox.
pub fn open_check(sandbox: Arc<Sandbox>, command: &str) -> Check {
    Check {
        command: command.to_owned(),
        works_above: lair_config::runs_above(command),
        timeout: TIMEOUT,
        cache: clean::proofs(sandbox.cache_folder()),
        old_failures: None,
        variables: Vec::new(),
        sandbox,
    }
}

pub(crate) struct SessionVerifier {
    host: Arc<Host>,
    journal: Arc<Journal>,
    sandbox: Arc<Sandbox>,
    undo: Arc<Undo>,
    /// The setting `proof`.
    proves: bool,
    /// Without snapshots: the workspace when the first turn began that has not ended on an accepted proof.
    start: Mutex<Option<Result<Checkout, String>>>,
}

impl SessionVerifier {
    pub fn new(
        host: &Arc<Host>,
        journal: &Arc<Journal>,
        sandbox: &Arc<Sandbox>,
        undo: &Arc<Undo>,
        proves: bool,
    ) -> Arc<Self> {
        let (host, journal, sandbox, undo) = (host.clone(), journal.clone(), sandbox.clone(), undo.clone());
        Arc::new(Self { host, journal, sandbox, undo, proves, start: Mutex::default() })
    }

    async fn baseline(&self, check: &Check, history: History) -> Result<Baseline, String> {
        if self.undo.is_kept() {
            let (snapshots, top) = (self.undo.snapshots.clone(), check.top().to_owned());
            return blocking(move || history.baseline(&snapshots, &top))
                .await
                .map_err(|error| error.to_string())?;
        }
        match &*self.start.lock().await {
            Some(Ok(start)) => start
                .baseline(self.sandbox.workspace(), &self.host.environment())
                .await
                .map_err(|it| it.to_string()),
            Some(Err(cause)) => Err(format!("undo is off, and {cause}")),
            None => Err("no snapshots are kept of this workspace".to_owned()),
        }
    }
}

#[async_trait]
impl Verifier for SessionVerifier {
    async fn turn_began(&self) {
        let mut start = self.start.lock().await;
        // git would read a stranger's repository with the operator's rights.
        if start.is_none() && self.proves && !self.undo.is_kept() && !self.sandbox.is_confined() {
            let found = Checkout::now(self.sandbox.workspace(), &self.host.environment()).await;
            *start = Some(found.map_err(|error| error.to_string()));
        }
    }

    async fn verify(
        &self,
        command: &str,
        output: &(dyn for<'a> Fn(Stream, &'a str) + Sync),
        interrupt: &CancellationToken,
    ) -> Result<Verified, String> {
        let check = open_check(self.sandbox.clone(), command);
        if !self.proves {
            check.remove_stale_bytecode();
            let job = Job { works_above: check.works_above, ..Job::new(command, check.timeout) };
            let workspace = Sandboxed(self.sandbox.clone());
            let run = workspace.run(job, output, interrupt);
            return saving_around(run, check.works_above, &*self.undo, interrupt).await?.map(Verified::from);
        }
        let checked = saving_around(check.run(output, interrupt), check.works_above, &*self.undo, interrupt);
        let checked = checked.await?.map_err(|error| error.to_string())?;
        let refusal = checked.refusal().map(str::to_owned);
        let outcome = JobOutcome {
            succeeded: checked.exited_0(),
            report: checked.report().to_owned(),
            refusal,
            ..JobOutcome::default()
        };

        let history = History::of(&self.journal.records().map_err(|error| error.0)?);
        let reasons = history.reasons.clone();
        let progress = |line: &str| output(Stream::Stderr, &format!("{line}\n"));
        let baseline = self.baseline(&check, history).await;
        let request =
            Request { baseline, reasons: &reasons, tries_hunks: false, progress: &progress, interrupt };
        let Judgement { proof, evidence, lacks_access } =
            check.prove(checked, request).await.map_err(|error| error.to_string())?;
        self.start.lock().await.take_if(|_| proof.is_accepted());
        Ok(Verified { outcome, proof: Some(proof), evidence, lacks_access })
    }

    async fn has_changed_files(&self) -> Option<bool> {
        let undo = self.undo.clone();
        blocking(move || undo.has_changed_files()).await.ok()?
    }

    fn usual_command(&self) -> Option<String> {
        lair_config::detect(self.sandbox.workspace()).test_command.map(Into::into)
    }
}
