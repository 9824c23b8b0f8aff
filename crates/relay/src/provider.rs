//! One request: send a message unless one already waits, then wait for a reply that can be run.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use lair_protocol::{
    Event, ModelLimits, Progress, Prompt, Provider, ProviderError, ProviderErrorKind, Record, RelayMessage,
    Reply, SessionId,
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{
    RELAY,
    chat_state::{self, ChatState, MessageStatus},
    compose::{self, Composer},
    folders::Folders,
    plan,
    refusal::Refusal,
};

/// What relay mode needs from the session that it serves. Errors are for the user to read.
#[async_trait]
pub trait Session: Send + Sync {
    fn id(&self) -> SessionId;

    /// Every stored event, undone ones too.
    fn records(&self) -> Result<Vec<Record>, String>;

    /// Stores an event, and publishes it.
    fn commit(&self, event: Event) -> Result<(), String>;

    /// Publishes an event without storing it.
    fn emit(&self, event: Event);

    /// Runs `list_files` or `read_file`.
    async fn look(&self, tool: &str, arguments: Value) -> Result<String, String>;

    /// The one name of the file that a path leads to.
    fn real_name(&self, path: &str) -> Option<String>;
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Without them, a session keeps the folders that it last used, or gets two in `own_folder`.
    pub inbox: Option<PathBuf>,
    pub outbox: Option<PathBuf>,
    pub own_folder: PathBuf,
    /// A longer message is split into parts.
    pub max_message_chars: usize,
    /// Files to show in the next message.
    pub files: Vec<String>,
    /// Whether the next message is for a new chat.
    pub fresh: bool,
}

/// One session's line to a web chat.
pub struct Relay {
    session: Arc<dyn Session>,
    /// `files` and `fresh` are cleared once a message has honoured them.
    options: Mutex<Options>,
    /// Kept, with the inbox's lock, while a reply's commands run. An idle session leaves the inbox to others.
    folders: Mutex<Option<Folders>>,
    /// Open while a request is under way.
    replies: Mutex<Option<mpsc::Sender<String>>>,
}

impl Relay {
    pub fn new(session: Arc<dyn Session>, options: Options) -> Self {
        Self { session, options: Mutex::new(options), folders: Mutex::default(), replies: Mutex::default() }
    }

    /// Tries the folders and files that the user named, so that a mistake shows before a turn starts.
    pub async fn check(&self) -> Result<(), String> {
        let Options { inbox, outbox, files, .. } = self.options.lock().clone();
        for file in &files {
            compose::read(&*self.session, file).await.map_err(|cause| format!("--file: {cause}"))?;
        }
        if inbox.is_some() || outbox.is_some() {
            self.take_folders(&ChatState::of(self.session.records()?))?;
        }
        Ok(())
    }

    /// Takes a reply that a front end got from the user, and says whether one was awaited.
    pub fn hand_in(&self, text: String) -> bool {
        self.replies.lock().as_ref().is_some_and(|replies| replies.try_send(text).is_ok())
    }

    fn take_folders(&self, chat_state: &ChatState) -> Result<Folders, String> {
        if let Some(folders) = self.folders.lock().take() {
            return Ok(folders);
        }
        let Options { inbox, outbox, own_folder, .. } = self.options.lock().clone();
        let last = chat_state.last.as_ref();
        let inbox = inbox.or(last.map(|last| last.inbox.clone().into())).unwrap_or(own_folder.join("inbox"));
        let outbox =
            outbox.or(last.map(|last| last.outbox.clone().into())).unwrap_or(own_folder.join("outbox"));
        Folders::open(&inbox, &outbox, self.session.id().short())
    }

    async fn ask_the_chat(&self, prompt: Prompt<'_>, warn: &(dyn Fn(&str) + Sync)) -> Result<Reply, String> {
        let (sender, mut replies) = mpsc::channel(1);
        *self.replies.lock() = Some(sender);
        let chat_state = ChatState::of(self.session.records()?);
        let folders = self.take_folders(&chat_state)?;
        let mut exchange = Exchange { relay: self, folders: &folders, prompt, chat_state, warn };
        exchange.begin().await?;
        let reply = exchange.wait(&mut replies).await?;
        *self.folders.lock() = (!reply.calls.is_empty()).then_some(folders);
        Ok(reply)
    }
}

#[async_trait]
impl Provider for Relay {
    fn model(&self) -> &str {
        RELAY
    }

    /// The chat keeps the history, so there is no window to fill.
    async fn limits(&self) -> ModelLimits {
        ModelLimits::default()
    }

    async fn reply(
        &self,
        prompt: Prompt<'_>,
        progress: &(dyn for<'a> Fn(Progress<'a>) + Sync),
    ) -> Result<Reply, ProviderError> {
        let reply = match chat_state::finished(prompt.messages) {
            _ if !prompt.may_call_tools => {
                Err("in relay mode the chat keeps the history, so lair has none to \
                                                summarise. `lair relay resume --fresh` moves to a new chat"
                    .to_owned())
            }
            Some(text) => {
                *self.folders.lock() = None;
                Ok(Reply { text, model: RELAY.to_owned(), ..Reply::default() })
            }
            None => self.ask_the_chat(prompt, &|text| progress(Progress::Notice(text))).await,
        };
        let reply = reply.map_err(|cause| ProviderError::new(ProviderErrorKind::Rejected, cause))?;
        if !reply.text.is_empty() {
            progress(Progress::Text(&reply.text));
        }
        Ok(reply)
    }
}

/// The messages and replies of one request. Corrections stay inside it, so they are no steps of the turn.
struct Exchange<'a> {
    relay: &'a Relay,
    folders: &'a Folders,
    prompt: Prompt<'a>,
    chat_state: ChatState,
    warn: &'a (dyn Fn(&str) + Sync),
}

impl Exchange<'_> {
    async fn begin(&mut self) -> Result<(), String> {
        let Options { files, fresh, .. } = self.relay.options.lock().clone();
        let status = self.chat_state.status;
        if let Some(last) = self.chat_state.last.as_ref().filter(|_| status == MessageStatus::Waiting)
            && files.is_empty()
            && !fresh
        {
            self.folders.publish(&last.parts)?;
            self.relay.session.emit(Event::RelayMessage(self.addressed(last.clone())));
            return Ok(());
        }
        if status != MessageStatus::Answered {
            for path in self.folders.set_aside(self.chat_state.number())? {
                (self.warn)(&format!(
                    "A reply to an earlier message was not run. To run it, move {} to the inbox.",
                    path.display()
                ));
            }
        }
        self.chat_state.needs_recap |= fresh;
        self.chat_state.add_files(&files);
        self.send(None).await?;
        let mut options = self.relay.options.lock();
        (options.files, options.fresh) = (Vec::new(), false);
        Ok(())
    }

    async fn wait(&mut self, replies: &mut mpsc::Receiver<String>) -> Result<Reply, String> {
        let session = &*self.relay.session;
        loop {
            let number = self.chat_state.number();
            let (text, is_handed_in) = tokio::select! {
                biased;
                saved = self.folders.receive(number) => (saved?, false),
                Some(text) = replies.recv() => (Ok(text), true),
            };
            let read = |text: String| {
                plan::reply(&text, self.chat_state.digest.as_deref(), &|path| session.real_name(path))
                    .map(|reply| (reply, text))
            };
            match text.and_then(read) {
                Ok((reply, text)) if is_handed_in => return self.folders.keep(number, &text).map(|()| reply),
                Ok((reply, _)) => return Ok(reply),
                // The user pasted the wrong text and can paste again, so the chat gets no correction.
                Err(refusal) if is_handed_in && !refusal.is_the_chats_fault() => {
                    (self.warn)(&format!(
                        "{refusal} Copy the chat's reply to message {number}, and try again."
                    ));
                }
                // Whoever works through the folders may see nothing but the outbox.
                Err(refusal) => {
                    (self.warn)(&format!(
                        "{refusal} If that was the wrong text, just bring the chat's reply to message {number}."
                    ));
                    self.send(Some(&refusal)).await?;
                }
            }
        }
    }

    /// The event comes before the files: after a crash in between, `begin` writes them.
    async fn send(&mut self, refusal: Option<&Refusal>) -> Result<(), String> {
        let session = &*self.relay.session;
        let draft =
            Composer { session, prompt: self.prompt, chat_state: &self.chat_state }.draft(refusal).await;
        let number = self.chat_state.number() + 1;
        let max_chars = self.relay.options.lock().max_message_chars;
        let texts =
            compose::split(&draft.text, &format!("{} message {number}", session.id().short()), max_chars);
        let message = self.addressed(RelayMessage {
            number,
            parts: self.folders.name_parts(number, texts),
            stands_alone: draft.stands_alone,
            files: self.chat_state.files.clone(),
            ..RelayMessage::default()
        });
        if draft.has_pictures {
            (self.warn)("A message can carry no picture. Attach it in the chat yourself.");
        }
        session.commit(Event::RelayMessage(message.clone()))?;
        self.folders.publish(&message.parts)?;
        self.chat_state.sent(message);
        Ok(())
    }

    fn addressed(&self, message: RelayMessage) -> RelayMessage {
        let Folders { inbox, outbox, .. } = self.folders;
        RelayMessage { inbox: inbox.display().to_string(), outbox: outbox.display().to_string(), ..message }
    }
}
