//! `lair doctor`

mod mcp;
mod project;

use std::{
    path::Path,
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

use lair_config::{Loaded, Origin, Overrides, Settings};
use lair_keys::Keys;
use lair_protocol::{Message, Prompt, SessionId, UserMessage};
use lair_relay::is_relay;
use lair_runtime::{Host, Runtime, models::Models};
use lair_sandbox::{Backend, BackendKind, run_git};
use lair_terminal::{
    self as terminal, Palette, Tone,
    exit::{BAD_USAGE, FAILED},
};
use serde::Serialize;

use crate::{
    flags::AgentFlags,
    outcome::{Failure, Outcome},
};

/// A local server may have to load the model first.
const CHECK_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Args {
    /// Also send one small request to the model
    #[arg(long)]
    check: bool,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: AgentFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warning,
    Error,
}

#[derive(Serialize)]
struct Finding {
    topic: &'static str,
    status: Status,
    text: String,
    details: Vec<String>,
}

impl Status {
    fn of(self, topic: &'static str, text: impl ToString) -> Finding {
        Finding { topic, status: self, text: text.to_string(), details: Vec::new() }
    }
}

pub async fn run(Args { check, json, flags }: Args, host: Arc<Host>) -> Outcome {
    let overrides = flags.overrides();
    let mut findings = vec![Status::Ok.of(
        "lair",
        format!("{}, with its data in {}", env!("CARGO_PKG_VERSION"), host.data_dir().display()),
    )];
    let project = flags.place.project(&host)?;
    let workspace = project.workspace();
    let models = Models::new(host.clone());

    // With broken settings the model cannot be checked, but the machine still can.
    let (settings, is_loaded) = match lair_config::load(&host, workspace, &overrides) {
        Ok(loaded) => {
            findings.extend(settings(&loaded));
            findings.push(model(&models, &loaded.settings));
            findings.push(keys(&models, &loaded.settings));
            (loaded.settings, true)
        }
        Err(error) => {
            findings.push(Status::Error.of("settings", error));
            (Settings::default(), false)
        }
    };
    findings.push(keychain(&host));
    findings.push(database(&host));
    findings.extend(snapshots(&host, workspace));
    findings.push(match backend(&host, workspace, &settings, &overrides).await {
        Ok(backend) => sandbox(&backend),
        Err(error) => Status::Error.of("sandbox", error),
    });
    findings.push(git(&host, workspace).await);
    findings.extend(project::findings(&host, workspace, &settings));
    findings.push(mcp::finding(&host, workspace, &settings));
    if check && is_loaded {
        findings.push(request(&models, settings).await);
    }

    if json {
        terminal::print_json(&findings)?;
    } else {
        terminal::write_out(&findings.iter().map(render).collect::<String>())?;
    }
    Ok(match findings.iter().find(|finding| finding.status == Status::Error).map(|finding| finding.topic) {
        None => ExitCode::SUCCESS,
        Some("settings" | "model" | "agents") => BAD_USAGE.into(),
        Some(_) => FAILED.into(),
    })
}

fn render(Finding { topic, status, text, details }: &Finding) -> String {
    let (tone, label) = match status {
        Status::Ok => (Tone::Good, "ok     "),
        Status::Warning => (Tone::Warning, "warning"),
        Status::Error => (Tone::Bad, "error  "),
    };
    let palette = Palette::for_stdout();
    let lines: Vec<_> = text.lines().chain(details.iter().map(String::as_str)).map(terminal::plain).collect();
    let topic = palette.paint(Tone::Strong, &format!("{topic:8}"));
    format!("{} {topic}  {}\n", palette.paint(tone, label), lines.join(&format!("\n{:18}", "")))
}

fn settings(loaded: &Loaded) -> Vec<Finding> {
    let mut sources = Vec::new();
    for shown in &loaded.origins {
        let source = match &shown.origin {
            Origin::File { path, .. } => path.display().to_string(),
            Origin::Variable(_) => shown.origin.to_string(),
            _ => continue,
        };
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    let summary =
        if sources.is_empty() { "the defaults".into() } else { format!("from {}", sources.join(", ")) };
    let mut findings = vec![Status::Ok.of("settings", summary)];
    findings.extend(loaded.warnings.iter().map(|warning| Status::Warning.of("settings", warning)));
    findings.extend(loaded.unused.iter().map(|piece| Status::Warning.of("unused", piece)));
    let strays = Models::unknown_providers(&loaded.settings);
    findings.extend(strays.iter().map(|error| Status::Warning.of("settings", error)));
    findings
}

fn model(models: &Models, settings: &Settings) -> Finding {
    let Some(model) = models.default_model(settings) else {
        let advice = "Run `lair auth login`, or for a local server `lair config set model ollama/MODEL`. \
                      `lair relay new TASK` needs neither";
        return Status::Warning.of("model", format!("none is set, and no provider has a key. {advice}"));
    };
    if is_relay(&model) {
        return Status::Ok.of("model", "relay: you copy and paste with any web chat");
    }
    let address = |name: &str| {
        let provider = models.provider(settings, name)?;
        // A fallback that is turned off is only skipped.
        let problem = provider.problem.filter(|_| provider.enabled || name == model);
        problem.map_or(Ok(provider.base_url.unwrap_or_default()), Err)
    };
    let fallback_problem = settings.fallback_models.iter().find_map(|name| address(name).err());
    match (address(&model), fallback_problem) {
        (Err(error), _) => Status::Error.of("model", error),
        (_, Some(error)) => Status::Error.of("model", format!("in `fallback_models`: {error}")),
        (Ok(url), None) => Status::Ok.of("model", format!("{model} at {url}")),
    }
}

fn keys(models: &Models, settings: &Settings) -> Finding {
    let providers = models.providers(settings).into_iter();
    let lines: Vec<_> =
        providers.filter_map(|info| Some(format!("{}, from {}", info.name, info.key?))).collect();
    Status::Ok.of("keys", if lines.is_empty() { "none".into() } else { lines.join("\n") })
}

fn keychain(host: &Host) -> Finding {
    let keys = Keys::new(host);
    let stored = match keys.list() {
        Ok(stored) => stored.iter().filter(|key| key.store == lair_keys::KeyStore::Keychain).count(),
        Err(error) => return Status::Error.of("keychain", error),
    };
    match (keys.check_keychain(), stored) {
        (Ok(()), _) => Status::Ok.of("keychain", format!("available, with {stored} of lair's keys")),
        (Err(_), 0) => {
            Status::Ok.of("keychain", "none here; variables, api_key_command and `--store file` work without")
        }
        (Err(error), _) => {
            Status::Warning.of("keychain", format!("{error}, and it has {stored} of lair's keys"))
        }
    }
}

fn database(host: &Arc<Host>) -> Finding {
    let path = host.data_dir().join("lair.db");
    if !path.exists() {
        return Status::Ok.of("database", "none yet");
    }
    let problem = match Runtime::open(host.clone()).and_then(|runtime| Ok(runtime.store().find_damage()?)) {
        Ok(None) => return Status::Ok.of("database", path.display()),
        Ok(Some(damage)) => format!("{} is damaged: {damage}", path.display()),
        Err(error) => error.to_string(),
    };
    let advice =
        "If it is damaged, put back a backup, or move it away: lair then starts a new one, with no sessions.";
    Status::Error.of("database", format!("{problem}\n{advice}"))
}

fn snapshots(host: &Arc<Host>, workspace: &Path) -> Option<Finding> {
    let runtime = host.data_dir().join("lair.db").exists().then(|| Runtime::open(host.clone()))?.ok()?;
    let advice = "Earlier turns may not undo. Move that folder away, and lair starts new snapshots.";
    Some(Status::Error.of("undo", format!("{}\n{advice}", runtime.find_snapshot_damage(workspace)?)))
}

/// Starts a sandbox, since only that shows which back end works here.
async fn backend(
    host: &Host,
    workspace: &Path,
    settings: &Settings,
    flags: &Overrides,
) -> Result<Backend, Failure> {
    let sandbox = lair_runtime::open_sandbox(host, workspace, settings, flags, &Default::default())?;
    sandbox.check_commands().await.map_err(Failure::usage)?;
    Ok(sandbox.backend().await)
}

fn sandbox(backend: &Backend) -> Finding {
    let advice = backend.advice();
    let is_weak = advice.is_some() || matches!(backend.kind, BackendKind::Off | BackendKind::None);
    let holds = backend.holds().into_iter().map(|promise| format!("+ {promise}"));
    let details =
        holds.chain(backend.gaps().into_iter().map(|gap| format!("- {gap}"))).chain(advice).collect();
    Finding { details, ..(if is_weak { Status::Warning } else { Status::Ok }).of("sandbox", backend) }
}

async fn git(host: &Host, workspace: &Path) -> Finding {
    let env = host.environment();
    let git = async |arguments: &[&str]| match run_git(arguments, workspace, &env).await {
        Ok(output) if output.code == Some(0) => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        Ok(output) => Err(format!("git failed: {}", output.stderr.trim())),
        Err(error) => Err(error.to_string()),
    };
    let version = match git(&["--version"]).await {
        Ok(version) => version.trim_start_matches("git version ").to_owned(),
        Err(error) => {
            return Status::Warning
                .of("git", format!("{error}. Only teams need it, but the agent may miss it"));
        }
    };
    let place = match git(&["rev-parse", "--show-toplevel"]).await {
        Ok(root) => format!("the workspace is in the repository {root}"),
        Err(_) => "the workspace is in no repository that git can open".to_owned(),
    };
    Status::Ok.of("git", format!("{version}; {place}"))
}

/// Sends one request to this model, with no retry or fallback that could hide what is wrong.
async fn request(models: &Models, mut settings: Settings) -> Finding {
    let Some(model) = models.default_model(&settings) else {
        return Status::Error.of("model", "there is no model to check. Name one with -m");
    };
    if is_relay(&model) {
        return Status::Ok.of("request", "none was sent, since relay has no server");
    }
    let provider = lair_config::provider_of(&model);
    settings.providers.entry(provider).or_default().max_retries = Some(0);
    settings.fallback_models.clear();
    settings.max_output_tokens = Some(256);
    settings.reasoning_effort = None;
    let provider = match models.connect(&settings, &model).await {
        Ok(provider) => provider,
        Err(error) => return Status::Error.of("model", error),
    };

    let messages = [Message::User(UserMessage::new("Reply with the word OK."))];
    let prompt = Prompt::new(SessionId::random(), "You are being tested for a connection.", &[], &messages);
    let start = Instant::now();
    match tokio::time::timeout(CHECK_TIMEOUT, provider.reply(prompt, &|_| {})).await {
        Ok(Ok(reply)) => {
            let (model, answer) = (provider.model(), terminal::one_line(reply.text.trim(), 40));
            Status::Ok.of(
                "request",
                format!("{model} answered in {:.1} s: {answer}", start.elapsed().as_secs_f64()),
            )
        }
        Ok(Err(error)) => Status::Error.of("request", error),
        Err(_) => {
            Status::Error.of("request", format!("{model} gave no reply within {} s", CHECK_TIMEOUT.as_secs()))
        }
    }
}
