//! What a client can do with a chat, whichever way its requests travel.

use lair_protocol::{Activity, Choice, UserMessage};
use lair_server::{
    app::blocking,
    error::Result,
    hub::{Handle, SessionMeta},
};
use lair_store::Store;
use lair_study::{Draft, InView, Mode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    chunk::Approvals,
    history::{History, Message},
    input::{Input, NewMessage, Part, not_waiting},
    labels::{Label, Labels, Role},
    reply::Reply,
};

pub(crate) struct Chat {
    pub session: Handle,
    pub approvals: Approvals,
}

enum Outgoing {
    Plain(UserMessage),
    Study(Draft),
}

impl Chat {
    pub fn new(session: Handle) -> Self {
        Self { session, approvals: Approvals::default() }
    }

    pub fn store(&self) -> &Store {
        self.session.app().runtime.store()
    }

    pub async fn history(&self) -> Result<History> {
        let (store, id, approvals) = (self.store().clone(), self.session.id(), self.approvals);
        blocking(move || Ok(History::read(&store, id, approvals)?)).await
    }

    /// Whether the assistant's last message is being written.
    pub fn is_streaming(&self, history: &History) -> Result<bool> {
        // If the turn has ended since the history was read, the client still needs a stream to get the end.
        let view = self.session.view()?;
        let goes_on = view.state != Activity::Idle || view.last_seq > history.last_seq;
        Ok(history.is_in_turn && history.asked.is_none() && goes_on)
    }

    /// Returns the messages, except the one that is being written. A resumed stream sends that one from its start.
    pub async fn messages(&self) -> Result<Vec<Message>> {
        let history = self.history().await?;
        let is_streaming = self.is_streaming(&history)?;
        let mut messages = history.messages;
        messages.pop_if(|last| is_streaming && last.role == Role::Assistant);
        Ok(messages)
    }

    pub async fn submit(&self, input: Input) -> Result<Reply> {
        match input {
            Input::Message(message) => self.say(*message).await,
            Input::Answered(parts) => self.after_answer(&self.answer(&parts).await?.0).await,
        }
    }

    /// Returns the id of the request that waited, and the message that shows it.
    pub async fn answer(&self, parts: &[Part]) -> Result<(String, Message)> {
        let mut history = self.history().await?;
        let (asked, mut message) = history.asked.zip(history.messages.pop()).ok_or_else(not_waiting)?;
        let answer = asked.answer_in(parts)?;
        message.note_answer(&asked.part.id, &answer);
        self.session.answer(asked.request_id.clone(), answer).await?;
        Ok((asked.request_id, message))
    }

    /// A client that sends a message has given up on the reply before it, so that turn ends.
    async fn say(&self, NewMessage { message, label, mut choice, replaces }: NewMessage) -> Result<Reply> {
        let outgoing = match choice.agent.take_if(|agent| agent == Mode::Default.agent()) {
            Some(_) => {
                let meta = self.session.app().meta(self.session.id())?;
                Outgoing::Study(draft(message, label.metadata.as_ref(), meta))
            }
            None => Outgoing::Plain(message),
        };
        self.choose(choice)?;
        self.session.stop().await?;
        let mut undone = 0;
        let sent = async {
            for _ in 0..self.turns_to_undo(&replaces).await? {
                self.session.load().await?.undo_except(Vec::new()).await?;
                undone += 1;
            }
            self.send(outgoing, &label).await
        };
        let reply = sent.await;
        if reply.is_err() {
            for _ in 0..undone {
                self.session.load().await?.redo().await?;
            }
        }
        reply
    }

    fn choose(&self, mut choice: Choice) -> Result<()> {
        let view = self.session.view()?;
        choice.agent.take_if(|agent| view.agent.as_ref() == Some(agent));
        choice.model.take_if(|model| view.model.as_ref() == Some(model));
        self.session.update(None, choice)
    }

    /// An unknown message needs no undo, because clients also regenerate in order to resend a message that was refused.
    async fn turns_to_undo(&self, ids: &[String]) -> Result<usize> {
        if ids.is_empty() {
            return Ok(0);
        }
        let history = self.history().await?;
        let found = ids.iter().find_map(|id| history.messages.iter().rfind(|message| message.id == *id));
        Ok(found.map_or(0, |message| history.turns_since(message.seq)))
    }

    async fn send(&self, outgoing: Outgoing, label: &Label) -> Result<Reply> {
        let after = self.session.view()?.last_seq;
        let reply = self.reply_after(after)?;
        let labels = Labels::of(self.store(), self.session.id())?;
        labels.put(after, label)?;
        let sent = match outgoing {
            Outgoing::Plain(message) => self.session.send(None, message).await,
            Outgoing::Study(draft) => self.session.send_to_study(draft).await,
        };
        sent.map(|()| reply).inspect_err(|_| drop(labels.remove_from(after)))
    }
}

/// Each message names its mode and the record in view. The chat may also have a record of its own.
fn draft(
    UserMessage { text, images, .. }: UserMessage,
    metadata: Option<&Value>,
    chat: SessionMeta,
) -> Draft {
    let field = |name| metadata?.get(name)?.as_str();
    let named = metadata.and_then(|metadata| metadata.get("mode")).filter(|mode| !mode.is_null());
    let named = named.map(|mode| mode.as_str().unwrap_or_default());
    let mode = named.map_or(Ok(Mode::Default), |name| Mode::deserialize(json!(name.to_uppercase())));
    let (agent, mode) = (named.filter(|_| mode.is_err()).map(str::to_owned), mode.unwrap_or_default());
    let record =
        |kind: Option<&str>, id: Option<&str>| InView::deserialize(json!({"kind": kind, "id": id})).ok();
    let in_view = record(field("contextType"), field("contextId"))
        .or_else(|| record(chat.context_type.as_deref(), chat.context_id.as_deref()));
    Draft { id: None, text, images, mode, agent, in_view, time_zone: field("timeZone").map(str::to_owned) }
}
