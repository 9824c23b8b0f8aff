//! What a model is told of where it is: everything at first, and then only what has changed.
//!
//! A confined user's model is told nothing of the host: no path, time zone or program.

mod toolchains;
mod workspace;

use std::sync::{Arc, atomic::AtomicBool};

use async_trait::async_trait;
use lair_agent::{Environment, Secrets};
use lair_config::{INSTRUCTIONS_HEADING, SandboxMode};
use lair_protocol::{Approve, Context, Event, Facts};

use super::Services;
use crate::{Attendance, confined, journal::Journal};

const INSTRUCTIONS: &str = "Instructions";
const LOST_JOBS: &str = "Lost jobs";

/// One agent's view of the session's environment.
pub(super) struct Surroundings {
    services: Arc<Services>,
    journal: Arc<Journal>,
    context: Arc<Context>,
    /// Whether git has once taken too long to list the uncommitted files.
    is_git_slow: AtomicBool,
}

#[async_trait]
impl Environment for Surroundings {
    async fn news(&self, told: &Facts, is_thorough: bool) -> Facts {
        // Relay describes the workspace itself, and a tutor has no use for it.
        if lair_relay::is_relay(&self.context.model) || !self.has_tool("read_file") && !self.has_shell() {
            return Facts::new();
        }
        let mut facts = if is_thorough { self.survey(told).await } else { Facts::new() };
        facts.extend(self.servers());
        facts.values_mut().for_each(|text| self.services.secrets.mask(text));
        facts.retain(|topic, text| told.get(topic) != Some(text));
        facts.extend(self.lost_jobs());
        facts
    }
}

impl Surroundings {
    pub fn new(services: &Arc<Services>, journal: &Arc<Journal>, context: &Arc<Context>) -> Self {
        let (services, journal, context) = (services.clone(), journal.clone(), context.clone());
        Self { services, journal, context, is_git_slow: false.into() }
    }

    fn has_tool(&self, name: &str) -> bool {
        self.context.tools.iter().any(|tool| tool.name == name)
    }

    fn has_shell(&self) -> bool {
        self.has_tool("run_command")
    }

    async fn survey(&self, told: &Facts) -> Facts {
        let sandbox = &self.services.sandbox;
        let is_on_host = !sandbox.is_confined();
        let has_hosts_programs = is_on_host && crate::workspace::container(&self.services.settings).is_none();
        let local = async {
            let names = workspace::top_level(sandbox);
            let mut facts = vec![
                ("Date", Some(today(is_on_host))),
                ("Workspace", is_on_host.then(|| sandbox.workspace().display().to_string())),
                ("Top level", Some(workspace::listing(&names))),
                ("Sandbox", self.has_shell().then(|| self.sandbox())),
                ("Approvals", Some(self.approvals().to_owned())),
                (INSTRUCTIONS, self.changed_instructions(told.contains_key(INSTRUCTIONS))),
            ];
            if has_hosts_programs && self.has_shell() {
                facts.push(("Programs", toolchains::describe(&self.services.host, sandbox, &names).await));
            }
            facts
        };
        // git comes first, so that it works while the rest is found out.
        let (git, local) = tokio::join!(workspace::git(sandbox, &self.is_git_slow), local);
        git.into_iter().chain(local).filter_map(|(topic, text)| Some((topic.to_owned(), text?))).collect()
    }

    fn sandbox(&self) -> String {
        let Services { settings, sandbox, .. } = &*self.services;
        let is_on_host = !sandbox.is_confined();
        let mut writable = vec!["$TMPDIR".to_owned()];
        match settings.sandbox.mode {
            SandboxMode::Off if is_on_host => return "off".to_owned(),
            _ if sandbox.is_read_only() => {}
            _ => {
                writable.insert(0, "the workspace (not .git)".to_owned());
                let more = settings.sandbox.writable.iter().filter(|_| is_on_host);
                writable.extend(more.map(|folder| folder.display().to_string()));
            }
        }
        let network = match settings.sandbox.hosts.as_slice() {
            _ if is_on_host && settings.sandbox.network => "have the network".to_owned(),
            [] => "have no network".to_owned(),
            hosts => format!("reach only {}", hosts.join(", ")),
        };
        format!("commands {network}, and may write to {}", writable.join(", "))
    }

    fn approvals(&self) -> &'static str {
        match (self.services.approve(), self.services.attendance != Attendance::Unattended) {
            (Approve::All, true) => "given without asking; the user answers questions",
            (Approve::All, false) => "given without asking; nobody answers questions",
            (Approve::Ask, true) => "the user is there to approve and to answer",
            (_, true) => "none are given; the user answers questions",
            (_, false) => "nobody is there to approve or to answer",
        }
    }

    /// A session keeps the prompt that it began with, so that caches hit. What has changed since is told here.
    fn changed_instructions(&self, were_changed: bool) -> Option<String> {
        let Services { sandbox, secrets, without_instructions: false, .. } = &*self.services else {
            return None;
        };
        let mut now = match sandbox.is_confined() {
            true => confined::instructions(sandbox, sandbox.workspace(), "").text,
            false => lair_config::project_instructions(sandbox.workspace()).text,
        };
        secrets.mask(&mut now);
        let system = &self.context.system;
        match system.find(INSTRUCTIONS_HEADING).map_or("", |start| &system[start..]) {
            original if original == now => were_changed.then(|| "again as in the system prompt".to_owned()),
            _ if now.is_empty() => Some("the project has withdrawn those in the system prompt".to_owned()),
            _ => Some(format!("these replace the project's earlier ones.\n{now}")),
        }
    }

    fn servers(&self) -> Option<(String, String)> {
        let ports = self.services.ports.lock();
        let lines: Vec<_> = ports
            .iter()
            .map(|(inner, host)| {
                format!("the user reaches the sandbox's port {inner} at http://127.0.0.1:{host}")
            })
            .collect();
        (!lines.is_empty()).then(|| ("Servers".to_owned(), lines.join("; ")))
    }

    fn lost_jobs(&self) -> Option<(String, String)> {
        let jobs = std::mem::take(&mut *self.journal.lost_jobs.lock());
        let text =
            || format!("lair was restarted, which ended {}. Start again what you need", jobs.join(", "));
        (!jobs.is_empty()).then(|| (LOST_JOBS.to_owned(), text()))
    }
}

/// The jobs of an earlier process that the model has not heard the end of.
pub(crate) fn lost_jobs(events: &[&Event]) -> Vec<String> {
    let told =
        |event: &&Event| matches!(event, Event::Environment { facts } if facts.contains_key(LOST_JOBS));
    lair_tools::open_jobs(events[events.iter().rposition(told).unwrap_or(0)..].iter().copied())
}

fn today(is_local: bool) -> String {
    match is_local {
        true => jiff::ZonedDateTime::now().strftime("%A %Y-%m-%d").to_string(),
        false => jiff::Timestamp::now().strftime("%A %Y-%m-%d (UTC)").to_string(),
    }
}
