//! A session's secrets: which it starts with, and where they are masked.
//!
//! Commands and file tools mask their text as they read it, before anything is cut. The loop masks every result, and
//! the journal masks whatever else is stored or shown.

use std::sync::Arc;

use async_trait::async_trait;
use lair_agent::Secrets as _;
use lair_config::{Host, Settings, mcp::Standing};
use lair_protocol::{Answer, Event};
use lair_sandbox::Sandbox;
use lair_secrets::{Masker, Secrets};
use secrecy::ExposeSecret;

use crate::Session;

/// The loop's view of a session's secrets.
#[derive(Clone)]
pub(crate) struct SessionSecrets {
    pub known: Arc<Secrets>,
    sandbox: Arc<Sandbox>,
}

impl SessionSecrets {
    /// Fills `known` from the environment and the settings, and has the output of every command masked.
    pub fn new(known: &Arc<Secrets>, host: &Host, settings: &Settings, sandbox: &Arc<Sandbox>) -> Self {
        for (name, value) in sandbox.withheld() {
            known.add_variable(&name, &value, true);
        }
        for (name, value) in host.vars() {
            known.add_variable(&name.to_string_lossy(), &value.to_string_lossy(), false);
        }
        add_settings(known, settings);
        known.search_top(sandbox);
        let for_commands = known.clone();
        sandbox.filter_output(move || Box::new(Masker::new(for_commands.clone())));
        Self { known: known.clone(), sandbox: sandbox.clone() }
    }

    async fn blocking(&self, search: impl FnOnce(&Secrets, &Sandbox) + Send + 'static) {
        let Self { known, sandbox } = self.clone();
        // It fails only if the runtime is shutting down, and then no call follows.
        let _ = tokio::task::spawn_blocking(move || search(&known, &sandbox)).await;
    }
}

impl Session {
    /// Takes note of the secrets in a file that an editor attaches to a message, so that they are masked there.
    pub fn learn_secrets(&self, path: &str, text: &str) {
        let SessionSecrets { known, sandbox } = &self.services.secrets;
        known.search_workspace(sandbox);
        known.learn_file(path.rsplit('/').next().unwrap_or(path), text);
    }
}

/// Masks the output of a sandbox that belongs to no session, such as one that a team's checks run in.
/// Returns what is known, for text that no command has printed.
pub async fn mask_commands(host: &Host, settings: &Settings, sandbox: &Arc<Sandbox>) -> Arc<Secrets> {
    let known = Arc::default();
    SessionSecrets::new(&known, host, settings, sandbox).search(Vec::new()).await;
    known
}

#[async_trait]
impl lair_agent::Secrets for SessionSecrets {
    async fn search(&self, named: Vec<String>) {
        self.blocking(move |known, sandbox| {
            known.search_workspace(sandbox);
            named.iter().for_each(|path| known.search_named(sandbox, path));
        })
        .await;
    }

    async fn search_again(&self, mut named: Vec<String>) {
        named.retain(|path| lair_secrets::names_secret_files(path));
        if !named.is_empty() {
            self.blocking(move |known, sandbox| {
                named.iter().for_each(|path| known.search_named(sandbox, path))
            })
            .await;
        }
    }

    fn learn(&self, text: &str) {
        self.known.learn(text);
    }

    fn mask(&self, text: &mut String) {
        self.known.mask_in(text);
    }
}

fn add_settings(known: &Secrets, settings: &Settings) {
    for (id, provider) in &settings.providers {
        if let Some(key) = &provider.api_key {
            known.add(&format!("{id}.api_key"), key.expose_secret());
        }
        known.add_variable(id, provider.base_url.as_deref().unwrap_or_default(), false);
        for (name, value) in &provider.headers {
            let name = name.replace('-', "_");
            if lair_sandbox::looks_secret(&name) || name.to_lowercase().contains("authorization") {
                // The scheme, as in "Bearer TOKEN", is no part of it.
                known.add(&name, value.expose_secret().rsplit(' ').next().unwrap_or_default());
            }
        }
    }
    known.add_variable("base_url", settings.base_url.as_deref().unwrap_or_default(), false);
    for server in &settings.mcp_servers {
        if let Standing::Ready(launch) = &server.standing {
            launch.secrets().iter().for_each(|value| known.add_variable(&server.name, value, true));
        }
    }
    let Settings { accounts, server, cluster, .. } = settings;
    let payments = accounts.intasend.iter().flat_map(|it| [&it.challenge, &it.signing_secret]);
    let own = [&accounts.internal_key, &server.jwt.secret, &cluster.api_key].into_iter().chain(payments);
    let own = own.chain(accounts.github.iter().map(|it| &it.client_secret));
    let own = own.chain(accounts.oidc.iter().map(|it| &it.client_secret));
    for value in own.chain(server.tokens.values().map(|it| &it.token)).flatten() {
        known.add("setting", value.expose_secret());
    }
}

/// A model's own replies and calls stay as they are: calls are run from the log, and a model has seen only masks.
pub(crate) fn mask_event(known: &Secrets, event: &mut Event) {
    match event {
        Event::UserMessage(message) => known.mask_in(&mut message.text),
        Event::ToolResult(result) => known.mask_in(&mut result.content),
        Event::RequestAnswered {
            answer: Answer::Text { text } | Answer::Deny { reason: Some(text) },
            ..
        }
        | Event::ToolOutput { text, .. }
        | Event::Notice { text, .. }
        | Event::ReplyDiscarded { reason: text }
        | Event::CheckStarted { command: text }
        | Event::TurnFinished { text, .. } => known.mask_in(text),
        // The rest of it comes from a command's output, which is masked already.
        Event::Proof(proof) => known.mask_in(&mut proof.test_diff),
        Event::CheckFinished { command, output, .. } => {
            known.mask_in(command);
            known.mask_in(output);
        }
        _ => {}
    }
}
