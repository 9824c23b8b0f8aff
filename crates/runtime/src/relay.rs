//! Relay mode's view of a session.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use lair_agent::{Log, Workspace};
use lair_config::{Host, Settings};
use lair_protocol::{Event, Record, SessionId, Stream, ToolContext};
use lair_relay::{Options, Relay};
use lair_tools::FileTools;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{journal::Journal, undo::blocking, workspace::Sandboxed};

/// What a front end wants of relay mode, beyond the settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RelayOptions {
    /// Use relay mode if no model is set and no provider has a key.
    pub is_fallback: bool,
    /// Files to show in the next message.
    pub files: Vec<String>,
    /// Make the next message one that a new chat can go on from.
    pub fresh: bool,
}

/// Holds a session's default inbox and outbox. Sandboxed commands cannot reach it, and so cannot forge a reply.
pub(crate) fn own_folder(host: &Host, id: SessionId) -> PathBuf {
    host.data_dir().join("relay").join(id.short())
}

/// Touches no file until it is asked for a reply.
pub(crate) fn new(
    host: &Host,
    settings: &Settings,
    journal: &Arc<Journal>,
    files: &FileTools,
    requested: RelayOptions,
) -> Arc<Relay> {
    let options = Options {
        inbox: settings.relay.inbox.clone(),
        outbox: settings.relay.outbox.clone(),
        own_folder: own_folder(host, journal.session()),
        max_message_chars: settings.relay.max_message_chars,
        files: requested.files,
        fresh: requested.fresh,
    };
    let view =
        View { files: files.clone(), journal: journal.clone(), workspace: Sandboxed(files.sandbox.clone()) };
    Arc::new(Relay::new(Arc::new(view), options))
}

struct View {
    journal: Arc<Journal>,
    workspace: Sandboxed,
    files: FileTools,
}

#[async_trait]
impl lair_relay::Session for View {
    fn id(&self) -> SessionId {
        self.journal.session()
    }

    fn records(&self) -> Result<Vec<Record>, String> {
        self.journal.records().map_err(|error| error.0)
    }

    fn commit(&self, event: Event) -> Result<(), String> {
        self.journal.commit(vec![event]).map_err(|error| error.0)
    }

    fn emit(&self, event: Event) {
        self.journal.emit(event);
    }

    async fn look(&self, name: &str, arguments: Value) -> Result<String, String> {
        let FileTools { secrets, sandbox, .. } = self.files.clone();
        blocking(move || secrets.search_workspace(&sandbox)).await.map_err(|error| error.to_string())?;
        let tool = self.files.all().into_iter().find(|tool| tool.is_read_only() && tool.name() == name);
        let (tool, arguments) =
            tool.zip(arguments.as_object()).ok_or_else(|| format!("cannot call {name}"))?;
        let output = tool.run(arguments, &Unwatched::default()).await;
        output.map(|output| output.content).map_err(|error| error.0)
    }

    fn real_name(&self, path: &str) -> Option<String> {
        self.workspace.real_name(path)
    }
}

/// For a call that is no part of the conversation. Dropping its future stops it.
#[derive(Default)]
struct Unwatched(CancellationToken);

#[async_trait]
impl ToolContext for Unwatched {
    fn output(&self, _: Stream, _: &str) {}

    async fn ask(&self, _: &str, _: Option<&str>) -> Option<String> {
        None
    }

    fn interrupted(&self) -> &CancellationToken {
        &self.0
    }
}
