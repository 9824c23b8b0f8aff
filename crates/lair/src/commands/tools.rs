//! `lair tools`

use std::{
    io::IsTerminal,
    path::Path,
    process::ExitCode,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use lair_assessment::{AuditEntry, AuditFilter, audit_log};
use lair_catalog::{CommandTool, CommandTools};
use lair_protocol::Stream;
use lair_runtime::{
    Attendance, Host,
    workbench::{Activity, Workbench},
};
use lair_store::OPERATOR;
use lair_terminal::{self as terminal, exit::INTERRUPTED};
use serde_json::{Value, json};

use crate::{
    flags::{AgentFlags, WorkspaceFlags},
    interrupt::stop_on_signal,
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List the command tools: the project's, yours and the built-in ones
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Show a tool's command line and parameters
    Show {
        /// The tool's name
        name: String,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Run a tool without a model, under the same scope and rules
    Run {
        /// The tool's name
        name: String,
        /// NAME=VALUE for each, or one JSON object
        arguments: Vec<String>,
        #[command(flatten)]
        flags: Box<AgentFlags>,
    },
    /// Show every run and refusal, the oldest first
    Audit {
        /// Only those of this session
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Only those of this user of the server
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        /// Only the newest N
        #[arg(long, value_name = "N")]
        last: Option<u32>,
        /// Print one JSON array, with every field
        #[arg(long)]
        json: bool,
    },
}

pub async fn run(action: Action, host: Arc<Host>) -> Outcome {
    match action {
        Action::List { json, place } => list(&place.catalog(&host)?.tools, &host, json)?,
        Action::Show { name, place } => show(place.catalog(&host)?.tools.get(&name)?)?,
        Action::Run { name, arguments, flags } => {
            return call(&workbench(host, &flags, "cli")?, &name, &arguments).await;
        }
        Action::Audit { session, owner, last, json } => {
            let runtime = crate::runtime::open(host)?;
            // A whole id also finds the entries of a session that has been deleted.
            let find = |id: String| {
                id.parse().or_else(|_| runtime.find(Some(&id), Path::new(".")).map(|found| found.id))
            };
            let filter = AuditFilter { session: session.map(find).transpose()?, owner, last };
            audit(&audit_log(runtime.store(), &filter)?, json)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn workbench(
    host: Arc<Host>,
    flags: &AgentFlags,
    via: &'static str,
) -> Result<Workbench, Failure> {
    let workspace = flags.place.workspace(&host)?;
    let options = flags.options(Attendance::Unattended);
    let workbench = Workbench::open(&crate::runtime::open(host)?, OPERATOR, via, &workspace, options)?;
    output::warn_all(workbench.warnings());
    Ok(workbench)
}

fn list(tools: &CommandTools, host: &Host, json: bool) -> Result<(), Failure> {
    output::warn_all(&tools.warnings);
    let is_installed = |tool: &CommandTool| {
        let mut folders = host.var("PATH").into_iter().flat_map(std::env::split_paths);
        tool.program.contains('/') || folders.any(|folder| folder.join(&tool.program).is_file())
    };
    if json {
        let entry = |tool: &Arc<CommandTool>| {
            json!({
                "name": tool.name,
                "description": tool.description,
                "source": tool.source.scope,
                "file": tool.source.file,
                "usage": tool.usage(),
                "parameters": tool.spec().parameters,
                "needs_scope": tool.has_targets(),
                "needs_confirmation": tool.needs_confirmation,
                "package": tool.package,
                "is_installed": is_installed(tool),
            })
        };
        return terminal::print_json(&tools.all().map(entry).collect::<Vec<_>>());
    }
    let row = |tool: &Arc<CommandTool>| {
        let program = format!("{}{}", tool.program, if is_installed(tool) { "" } else { " (missing)" });
        let description = terminal::one_line(&tool.description, 50);
        [tool.name.clone(), tool.source.scope.to_string(), program, needs(tool), description]
    };
    terminal::print_table(["NAME", "FROM", "PROGRAM", "NEEDS", "DESCRIPTION"], tools.all().map(row))
}

fn needs(tool: &CommandTool) -> String {
    let needs =
        [(tool.has_targets(), "scope"), (tool.needs_confirmation, "confirm"), (tool.net_raw, "NET_RAW")];
    needs.iter().filter_map(|(is_so, name)| is_so.then_some(*name)).collect::<Vec<_>>().join(", ")
}

fn show(tool: &CommandTool) -> Result<(), Failure> {
    let facts = output::facts(&[
        ("From", tool.source.to_string()),
        ("Command", tool.usage()),
        ("Needs", needs(tool)),
        ("Timeout", format!("{} s", tool.timeout.as_secs())),
        ("Package", tool.package.clone().unwrap_or_default()),
    ]);
    terminal::print(&format!("{}: {}\n{facts}\n", tool.name, tool.description))?;
    let schemas = &tool.spec().parameters["properties"];
    let rows = tool.parameters.iter().map(|parameter| {
        let schema = &schemas[&parameter.name];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let choices =
            schema["enum"].as_array().map(|choices| choices.iter().map(text).collect::<Vec<_>>().join("|"));
        let name = format!("{}{}", parameter.name, if parameter.is_required { "" } else { "?" });
        [name, choices.unwrap_or_else(|| text(&schema["type"])), text(&schema["description"])]
    });
    terminal::print_table(["PARAMETER", "VALUE", "DESCRIPTION"], rows)
}

async fn call(workbench: &Workbench, name: &str, words: &[String]) -> Outcome {
    let tool = workbench.tools().get(name)?.clone();
    let arguments = super::mcp::arguments(words, &tool.spec().parameters)?;
    let watch = |activity: Activity<'_>| match activity {
        Activity::Started(line) if std::io::stderr().is_terminal() => terminal::note(&format!("$ {line}")),
        Activity::Started(_) => {}
        Activity::Output(Stream::Stdout, text) => drop(terminal::write_out(&terminal::plain(text))),
        Activity::Output(Stream::Stderr, text) => terminal::write_err(&terminal::plain(text)),
    };
    let cancel = stop_on_signal()?;
    let called = workbench.call(tool, arguments, watch, &cancel).await?;
    match called.failure() {
        None => Ok(ExitCode::SUCCESS),
        Some(_) if cancel.is_cancelled() => Ok(INTERRUPTED.into()),
        Some(cause) => Err(Failure::failed(cause)),
    }
}

fn audit(entries: &[AuditEntry], json: bool) -> Result<(), Failure> {
    let row = |entry: &AuditEntry| {
        let time =
            terminal::local_time(UNIX_EPOCH + Duration::from_secs(entry.at.as_second().unsigned_abs()));
        let (call, outcome) = entry.describe();
        let from =
            if entry.via == "agent" { entry.session_id.chars().take(8).collect() } else { entry.via.clone() };
        let [call, outcome] =
            [(call, 70), (outcome, 70)].map(|(text, columns)| terminal::one_line(&text, columns));
        [entry.number.to_string(), time, entry.owner.clone(), from, entry.scope.join(" "), call, outcome]
    };
    let headings = ["RUN", "TIME", "OWNER", "SESSION", "SCOPE", "COMMAND", "OUTCOME"];
    output::list(entries, json, headings, row, "The audit log has no such entries.")
}
