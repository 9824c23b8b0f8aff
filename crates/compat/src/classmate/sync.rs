//! `/internal/chats/sync`: messages that were exchanged elsewhere, added to a chat's log once each.

use std::{collections::HashSet, sync::Arc};

use axum::{
    extract::{FromRequestParts, State},
    http::{StatusCode, request::Parts},
};
use lair_protocol::{Author, Choice, Ending, Event, Reply, SessionId, Usage, UserMessage};
use lair_server::{
    access::{Address, Caller, Role as CallerRole},
    app::{self, App},
    error::{ApiError, Result},
    extract::Json,
};
use lair_store::Store;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::chat_not_found;
use crate::ui::{Approvals, Chat, History, Label, Labels, Role, sequences};

const TITLE_CHARS: usize = 72;

/// A caller who knows `accounts.internal_key`.
pub(super) struct Internal;

impl FromRequestParts<Arc<App>> for Internal {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let Address(address) = Address::from_request_parts(parts, app).await?;
        app.gate.check_rate(&address.to_string())?;
        let key = parts.headers.get("x-internal-key").and_then(|key| key.to_str().ok());
        match key.zip(app.accounts.get().ok()) {
            Some((key, accounts)) if accounts.is_internal_key(key) => Ok(Self),
            _ => Err(ApiError::new(
                StatusCode::UNAUTHORIZED,
                "INVALID_INTERNAL_KEY",
                "`X-Internal-Key` must be this server's `accounts.internal_key`",
            )),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Batch {
    chat_id: SessionId,
    user_id: String,
    messages: Vec<Synced>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Synced {
    chat_id: Option<SessionId>,
    user_id: Option<String>,
    role: Role,
    sequence: u32,
    content: String,
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    #[serde(flatten)]
    report: Report,
}

/// Kept as the message's `metadata`. The model does not read it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    status: Option<String>,
    latency_ms: Option<f64>,
    error_message: Option<String>,
    tool_calls: Option<Value>,
}

pub(super) async fn import(
    State(app): app::State,
    _: Internal,
    Json(mut batch): Json<Batch>,
) -> Result<Json<Value>> {
    batch.check()?;
    let caller = Caller { owner: lair_accounts::owner_of(&batch.user_id), role: CallerRole::Account };
    let chat = Chat::new(app.session(&caller, batch.chat_id).map_err(chat_not_found)?);
    // Duplicates are dropped first, so that a batch with nothing new does not have to wait for a turn to end.
    batch.drop_known(&chat.history().await?)?;
    if batch.messages.is_empty() {
        return Ok(Json(json!({"success": true, "synced": 0})));
    }
    let title = chat.session.view()?.title.is_empty().then(|| batch.title());
    let synced = chat.session.import(move |store| batch.compose(store)).await?;
    chat.session.update(title.as_deref(), Choice::default())?;
    Ok(Json(json!({"success": true, "synced": synced})))
}

impl Batch {
    fn check(&self) -> Result<()> {
        for Synced { chat_id, user_id, role, sequence, content, .. } in &self.messages {
            if chat_id.is_some_and(|id| id != self.chat_id)
                || user_id.as_ref().is_some_and(|id| *id != self.user_id)
            {
                return Err(ApiError::invalid(format!(
                    "message {sequence} names another chat or user than its batch"
                )));
            }
            // Providers refuse a history that has an empty message.
            if *role != Role::Assistant && content.trim().is_empty() {
                return Err(ApiError::invalid(format!("message {sequence} has no `content`")));
            }
        }
        Ok(())
    }

    /// The title comes from the user's first message, which need not be the first of the batch. Without one, it is
    /// empty.
    fn title(&self) -> String {
        let asked = self.messages.iter().find(|message| message.role == Role::User);
        let line = asked.and_then(|message| message.content.trim().lines().next()).unwrap_or_default();
        line.chars().take(TITLE_CHARS).collect::<String>().replace(char::is_control, " ")
    }

    fn drop_known(&mut self, history: &History) -> Result<()> {
        let mut known: HashSet<_> = sequences(&history.messages).collect();
        let last = known.iter().copied().max();
        self.messages.sort_by_key(|message| message.sequence);
        self.messages.retain(|message| known.insert(message.sequence));
        match (self.messages.first(), last) {
            (Some(Synced { sequence, .. }), Some(last)) if *sequence < last => Err(ApiError::conflict(
                "OUT_OF_ORDER",
                format!(
                    "the chat has reached sequence {last}, so {sequence} comes too late. Send batches in order"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// The events to add, and how many messages they hold. Nothing else writes the log meanwhile.
    fn compose(mut self, store: &Store) -> Result<(Vec<Event>, usize)> {
        let history = History::read(store, self.chat_id, Approvals::default())?;
        if history.is_in_turn {
            return Err(ApiError::conflict(
                "BUSY",
                "the chat's last turn has not ended. Try again when it has",
            ));
        }
        self.drop_known(&history)?;
        let (labels, mut events) = (Labels::of(store, self.chat_id)?, Vec::new());
        // Each of the user's messages begins a turn, so that it can be undone or regenerated like any other.
        for turn in self.messages.chunk_by(|_, next| next.role != Role::User) {
            events.push(Event::TurnStarted { resumed: turn[0].role != Role::User });
            let (mut text, mut usage) = (String::new(), Usage::default());
            for message in turn {
                labels.put(history.last_seq + events.len() as u64, &message.label())?;
                events.push(message.event());
                if let Some(Event::AssistantMessage(reply)) = events.last() {
                    text.clone_from(&reply.text);
                    usage += reply.usage;
                }
            }
            events.push(Event::turn_finished(Ending::Done, text, usage));
        }
        Ok((events, self.messages.len()))
    }
}

impl Synced {
    fn event(&self) -> Event {
        let text = self.content.clone();
        match self.role {
            Role::User => Event::UserMessage(UserMessage::new(text)),
            Role::System | Role::Tool => Event::UserMessage(UserMessage::by(Author::Lair, text)),
            Role::Assistant => {
                let count = |tokens: Option<u32>| tokens.unwrap_or(0).into();
                let (input_tokens, output_tokens) = (count(self.input_tokens), count(self.output_tokens));
                let usage = Usage { input_tokens, output_tokens, ..Usage::default() };
                Event::AssistantMessage(Reply { text, usage, ..Reply::default() })
            }
        }
    }

    fn label(&self) -> Label {
        let (metadata, sequence) = (Some(json!(self.report)), Some(self.sequence));
        Label { metadata, sequence, role: Some(self.role), ..Label::default() }
    }
}
