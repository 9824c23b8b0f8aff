//! Opening a session, and changing to another.

use std::{path::Path, time::Instant};

use lair_protocol::{
    Author, Event, Request, SessionId,
    transcript::{Update, events_in_force},
};
use lair_runtime::{Error, Session};
use lair_terminal as terminal;

use super::{
    Chat, Launch, Opening,
    console::{Console, Unlisted},
    input::Item,
    line::{Line, Style},
    setup, slash,
    view::View,
};

/// A resumed chat shows this many of the user's messages with what followed them, up to the limit of events below.
const RECENT_MESSAGES: usize = 3;
const RECENT_EVENTS: usize = 150;

/// The session that the chat starts with. `None` if the user backed out.
pub async fn first(
    launch: &Launch,
    console: &mut Console,
    opening: Opening,
) -> Result<Option<Session>, Error> {
    let id = match opening {
        Opening::Resume(id) => Some(id),
        Opening::Pick => pick(launch, console, &launch.workspace, None).await?,
        Opening::New => {
            if !setup::run(launch, console).await? {
                return Ok(None);
            }
            let session = launch.runtime.start(&launch.workspace, launch.options.clone())?;
            return Ok(console.wait("Connecting", session.connect()).await.transpose()?.map(|()| session));
        }
    };
    match id {
        Some(id) => resume(launch, console, id).await,
        None => Ok(None),
    }
}

async fn resume(launch: &Launch, console: &mut Console, id: SessionId) -> Result<Option<Session>, Error> {
    let session = launch.runtime.resume(id, launch.options.clone())?;
    let Some(connected) = console.wait("Connecting", session.connect()).await else { return Ok(None) };
    // Its model may be gone, and the session is still worth opening.
    if let Err(error) = connected {
        console.say(Style::YELLOW, &format!("\n{error}\n/model chooses another model."));
    }
    Ok(Some(session))
}

async fn pick(
    launch: &Launch,
    console: &mut Console,
    workspace: &Path,
    current: Option<SessionId>,
) -> Result<Option<SessionId>, Error> {
    let mut sessions = launch.runtime.sessions(Some(workspace))?;
    sessions.retain(|session| Some(session.id) != current);
    if sessions.is_empty() {
        return Err(Error::usage("this folder has no earlier session. `lair sessions list` shows others"));
    }
    let item = |session: &lair_runtime::SessionInfo| {
        let detail = format!("{}  {}", terminal::local_time(session.updated_at), session.id.short());
        Item::new(&session.title, &detail).with_value(&session.id.to_string())
    };
    let items: Vec<_> = sessions.iter().map(item).collect();
    let chosen = console.pick("Resume a session", &items, Unlisted::Refused).await;
    Ok(sessions.iter().map(|session| session.id).find(|id| Some(id.to_string()) == chosen))
}

impl Chat {
    pub(super) async fn resume_session(&mut self, id: &str) -> Result<(), Error> {
        let id = match id {
            "" => {
                pick(&self.launch, &mut self.console, self.session.workspace(), Some(self.session.id()))
                    .await?
            }
            id => Some(self.launch.runtime.find(Some(id), self.session.workspace())?.id),
        };
        let Some(id) = id else { return Ok(()) };
        if id == self.session.id() {
            return Err(Error::usage("That is the session you are in."));
        }
        resume(&self.launch, &mut self.console, id).await?.map_or(Ok(()), |session| self.change_to(session))
    }

    /// The new session keeps the model and agent.
    pub(super) async fn new_session(&mut self) -> Result<(), Error> {
        let session = self.launch.runtime.start(self.session.workspace(), self.launch.options.clone())?;
        // Only a model that the user chose is carried over. The agent or the settings will supply any other again.
        let model = self.status.model.clone().filter(|_| self.status.model_is_chosen);
        let agent = self.status.agent.clone();
        let connect = async {
            if let Some(model) = model {
                session.send(Request::SetModel { model }).await?;
            }
            session.send(Request::SetAgent { agent }).await
        };
        match self.console.wait("Connecting", connect).await.transpose()? {
            Some(_) => self.change_to(session),
            None => Ok(()),
        }
    }

    /// The session is opened again, since its sandbox and its undo are made for the folders that it begins with.
    pub(super) async fn add_folder(&mut self, folder: &str) -> Result<(), Error> {
        let (grant, id, mut changes) =
            (self.session.add_folder(folder)?, self.session.id(), self.session.changes());
        self.catch_up()?;
        self.hold(self.launch.runtime.start(self.session.workspace(), self.launch.options.clone())?);
        self.window_lookup.abort_all();
        while changes.changed().await.is_ok() {}
        if let Some(session) = resume(&self.launch, &mut self.console, id).await? {
            self.hold(session);
            self.look_up_window();
            self.view.note(&format!("The session now has {grant}. Any background jobs have ended."));
        }
        Ok(())
    }

    fn change_to(&mut self, session: Session) -> Result<(), Error> {
        self.flush();
        self.view = View::default();
        self.view.columns = self.console.size().columns;
        self.hold(session);
        self.introduce()
    }

    fn hold(&mut self, session: Session) {
        self.composer.move_to(session.workspace(), slash::items(&session));
        (self.events, self.status) = (session.events(session.last_seq()), session.status());
        (self.fold, self.changes, self.state) = (session.fold(), session.changes(), session.state());
        self.session = session;
    }

    /// Says where the session works and what it last did, and takes up a request that it left open.
    pub(super) fn introduce(&mut self) -> Result<(), Error> {
        self.look_up_window();
        let workspace = self.session.workspace();
        let in_home = self.launch.host.user_home().and_then(|home| workspace.strip_prefix(home).ok());
        let folder = in_home.map_or(workspace.display().to_string(), |path| format!("~/{}", path.display()));
        let title = format!("{} · {folder} · /help", env!("CARGO_PKG_VERSION"));
        self.view.say(Line::new(Style::CYAN.and(Style::BOLD), "lair "), Style::FAINT, &title);
        if self.session.last_seq() == 0 {
            return Ok(());
        }

        let records = self.launch.runtime.log(self.session.id())?;
        let events: Vec<_> = events_in_force(&records).collect();
        let start = recent(&events);
        if events[..start].iter().any(|event| is_users(event)) {
            self.view.note("Earlier messages are left out here. /export writes them all.");
        }
        let now = Instant::now();
        for (index, event) in events.iter().enumerate() {
            let updates = self.fold.apply(event).into_iter().filter(|_| index >= start);
            // An open request is shown when it is asked again.
            for update in
                updates.filter(|update| !matches!(update, Update::Waiting { .. } | Update::WaitEnded { .. }))
            {
                self.view.apply(&update, now);
            }
        }
        if self.state.wait.is_some() {
            self.send(Request::Continue);
            return Ok(());
        }
        self.view.settle(now);
        if self.status.is_unfinished && !matches!(events.last(), Some(Event::TurnFinished { .. })) {
            self.view.warn("The last turn did not finish. /continue goes on with it.");
        }
        Ok(())
    }
}

fn is_users(event: &Event) -> bool {
    matches!(event, Event::UserMessage(message) if message.author == Author::User)
}

/// Returns the index at which the recent events start. It never separates a call from the reply that made it.
fn recent(events: &[&Event]) -> usize {
    let mut messages = events.iter().enumerate().rev().filter(|(_, event)| is_users(event));
    let by_messages = messages.nth(RECENT_MESSAGES - 1).map_or(0, |(index, _)| index);
    let older = &events[..events.len().saturating_sub(RECENT_EVENTS)];
    by_messages.max(older.iter().rposition(|event| matches!(event, Event::AssistantMessage(_))).unwrap_or(0))
}
