//! `lair prove`

use std::{path::Path, process::ExitCode, sync::Arc, time::Duration};

use lair_config::Loaded;
use lair_proof::{Baseline, Check, Judgement, Request};
use lair_protocol::{ChangedTest, Verdict};
use lair_runtime::{Host, Overrides};
use lair_terminal::{
    self as terminal, Signals, describe,
    exit::{FAILED, INTERRUPTED},
};
use tokio_util::sync::CancellationToken;

use crate::{
    flags::{SandboxFlags, WorkspaceFlags},
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The commit that the working tree is judged against
    #[arg(default_value = "HEAD")]
    base: String,
    /// The command that runs the tests [default: from the settings]
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// Allow changes to these tests (repeatable)
    #[arg(long, value_name = "GLOB")]
    accept: Vec<String>,
    /// Exit with 1 unless the verdict is at least this
    #[arg(long, value_name = "VERDICT", value_parser = ["passes", "proven"], default_value = "passes")]
    require: String,
    /// Also revert each hunk of source in turn, and name those that no test notices
    #[arg(long)]
    hunks: bool,
    /// How long one run of the command may take [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// Print the proof as one JSON object
    #[arg(long)]
    json: bool,
    /// Print the receipt as Markdown, fit for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    place: WorkspaceFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    let mut signals = Signals::new()?;
    let (check, mask) = args.check(&host).await?;
    let baseline = Baseline::of_commit(check.sandbox.workspace(), &args.base, &host.environment()).await;
    let Judgement { mut proof, evidence, lacks_access } = tokio::select! {
        judgement = args.judge(&check, baseline.map_err(Failure::usage)?) => judgement.map_err(Failure::failed)?,
        () = signals.next() => return Ok(INTERRUPTED.into()),
    };
    // A receipt is often posted where others read it.
    mask(&mut proof.test_diff);
    if !proof.is_accepted() {
        terminal::note(evidence.trim_end());
    }
    if lacks_access {
        terminal::warn("The sandbox refused the command something. --network and --writable give it more.");
    }
    if args.json {
        terminal::print_json(&proof)?;
    } else if args.markdown {
        terminal::print(&proof.receipt().to_markdown())?;
    } else {
        output::lines(describe::receipt(&proof.receipt()))?;
    }
    let is_enough = match proof.verdict {
        Verdict::Proven => true,
        Verdict::Passes | Verdict::TestsChanged => args.require == "passes" && proof.is_accepted(),
        _ => false,
    };
    Ok(if is_enough { ExitCode::SUCCESS } else { FAILED.into() })
}

/// The `verify` setting, for a command that cannot do without one.
pub fn verify_command(verify: Option<String>, workspace: &Path) -> Result<String, Failure> {
    verify.filter(|command| !command.trim().is_empty()).ok_or_else(|| {
        let example = lair_config::detect(workspace).test_command.unwrap_or("make test");
        Failure::usage(format!("name the command that runs the tests, as in --verify \"{example}\""))
    })
}

impl Args {
    /// Also returns what masks the project's secrets in a text.
    async fn check(&self, host: &Host) -> Result<(Check, impl Fn(&mut String) + use<>), Failure> {
        let flags = Overrides { verify: self.verify.clone(), ..self.sandbox.over(self.place.overrides()) };
        let workspace = self.place.workspace(host)?;
        let Loaded { settings, warnings, .. } = lair_config::load(host, &workspace, &flags)?;
        output::warn_all(warnings);
        let sandbox = lair_runtime::open_sandbox(host, &workspace, &settings, &flags, &Default::default())?;
        let sandbox = Arc::new(sandbox);
        let secrets = lair_runtime::mask_commands(host, &settings, &sandbox).await;
        let check = lair_runtime::open_check(sandbox, &verify_command(settings.verify, &workspace)?);
        let timeout = self.timeout.map_or(check.timeout, Duration::from_secs);
        Ok((Check { timeout, ..check }, move |text: &mut String| secrets.mask_in(text)))
    }

    async fn judge(&self, check: &Check, baseline: Baseline) -> Result<Judgement, lair_proof::Error> {
        let accepted = |glob: &String| ChangedTest {
            file: glob.clone(),
            reason: Some(format!("allowed by --accept {glob}")),
        };
        let reasons: Vec<_> = self.accept.iter().map(accepted).collect();
        // To drop this future ends the command, so nothing else need interrupt it.
        let interrupt = &CancellationToken::new();
        terminal::note(&format!("Running {}", check.command));
        let checked = check.run(&|_, _| {}, interrupt).await?;
        let request = Request {
            baseline: Ok(baseline),
            reasons: &reasons,
            tries_hunks: self.hunks,
            progress: &terminal::note,
            interrupt,
        };
        check.prove(checked, request).await
    }
}
