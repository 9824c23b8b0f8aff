//! One attempt of a best of N, in its own copy of the working tree.

use std::{path::PathBuf, sync::Arc};

use lair_proof::{Baseline, Crossing, FileChange, WorkCopy};
use lair_protocol::{Ending, Event, Proof, SessionId, Usage, UserMessage};
use lair_runtime::{Session, SessionOptions};
use lair_sandbox::Sandbox;
use parking_lot::Mutex;

use super::{Arena, News};
use crate::{
    Error, Review, Standing,
    local::session::{connect, only_read},
    review, text,
    tools::Notes,
    turn::{self, Ended, Opening},
};

pub(super) struct Contender {
    number: usize,
    place: Place,
    copy: WorkCopy,
    session: Budgeted,
}

/// An attempt that has ended.
pub(super) struct Entry {
    place: Place,
    pub session: SessionId,
    pub ending: Ending,
    pub standing: Standing,
    pub changes: Vec<FileChange>,
    pub patch: String,
    proof: Option<Proof>,
}

struct Place {
    top: PathBuf,
    options: SessionOptions,
    sandbox: Arc<Sandbox>,
}

/// A session that spends from the budget of all.
struct Budgeted {
    session: Session,
    /// Its place in [`Arena::used`].
    slot: usize,
}

impl Contender {
    pub async fn open(arena: &Arena<'_>, number: usize, model: Option<String>) -> Result<Self, Error> {
        let (project, folder) = (arena.project.clone(), arena.folder.join(number.to_string()));
        let replica =
            tokio::task::spawn_blocking(move || project.copy_into(&folder)).await?.map_err(Error::failed)?;
        let (top, mut options) = (replica.path.clone(), arena.options.clone());
        let workspace = top.join(arena.workspace.strip_prefix(&replica.original).map_err(Error::failed)?);
        options.extras.replica = Some(replica);
        let (host, SessionOptions { overrides, extras, .. }) = (arena.runtime.host(), &options);
        let sandbox =
            Arc::new(lair_runtime::open_sandbox(host, &workspace, &arena.settings, overrides, extras)?);
        let for_scan = sandbox.clone();
        let copy =
            tokio::task::spawn_blocking(move || WorkCopy::note(for_scan)).await?.map_err(Error::failed)?;
        let session = Budgeted::start(arena, &sandbox, options.clone(), model).await?;
        Ok(Self { number, place: Place { top, options, sandbox }, copy, session })
    }

    pub async fn attempt(self, arena: &Arena<'_>) -> Result<Entry, Error> {
        let Self { number, place, copy, session } = self;
        let (id, mut fold, mut message) =
            (session.session.id(), session.session.fold(), arena.message.clone());
        message.notes.push(format!(
            "This turn works in a copy of {}, and later ones work there. Keep the copy's path out of the files.",
            arena.workspace.display()
        ));
        let mut proof = None;
        let mut hear = |event: &Event| {
            fold.apply(event).into_iter().for_each(|update| (arena.tell)(News::Attempt(number, update)));
            if let Event::Proof(found) = event {
                proof = Some(Proof::clone(found));
            }
        };
        let Ended { reason: ending, text: cause, .. } = session.take_turn(arena, message, &mut hear).await?;
        let (status, patch) = (session.session.status(), session.session.diff().await?.patch);
        // This ends the commands that it left running.
        drop(session);
        let sandbox = place.sandbox.clone();
        let changes =
            tokio::task::spawn_blocking(move || copy.changes(sandbox)).await?.map_err(Error::failed)?;
        let fault = cause.lines().next().unwrap_or_default().trim_end_matches(':');
        let standing = Standing {
            session: Some(id),
            model: status.model.unwrap_or_default(),
            usage: status.usage,
            verdict: proof.as_ref().map(|proof| proof.verdict),
            fault: (ending != Ending::Done).then(|| text::clip(fault, 300).into_owned()),
            // Without undo there is no patch.
            lines: text::changed_lines(&patch)
                .max(changes.iter().filter(|change| !change.is_ignored).count()),
            ..Standing::default()
        };
        Ok(Entry { place, session: id, ending, standing, changes, patch, proof })
    }
}

impl Entry {
    pub async fn cross(&self, arena: &Arena<'_>, rivals: &[&Self]) -> Result<Crossing, Error> {
        let at_start =
            || self.changes.iter().map(|it| (self.place.top.join(&it.path), arena.project.version(&it.path)));
        let baseline_of = |rival: &&Self| {
            let theirs = rival.changes.iter().map(|it| (self.place.top.join(&it.path), it.version.clone()));
            at_start().chain(theirs).collect::<Baseline>()
        };
        let (start, rivals) = (at_start().collect(), rivals.iter().map(baseline_of).collect::<Vec<_>>());
        let check = lair_runtime::open_check(self.place.sandbox.clone(), &arena.verify);
        let checked = check.run(&|_, _| {}, arena.stop).await.map_err(Error::failed)?;
        Ok(check.cross(&checked, &start, &rivals, arena.stop).await)
    }

    pub async fn review(&self, arena: &Arena<'_>) -> Result<Option<Review>, Error> {
        let (notes, mut options) = (Arc::new(Mutex::new(Notes::default())), self.place.options.clone());
        options.tools.push(review::form(notes.clone()));
        options.extras.without_instructions = true;
        (options.overrides.agent, options.overrides.verify) =
            (Some(review::AGENT.to_owned()), Some(String::new()));
        only_read(&mut options.overrides, &arena.settings);
        let model = arena.settings.team.models.reviewer.clone();
        let session = Budgeted::start(arena, &self.place.sandbox, options, model).await?;
        let brief = format!(
            "Judge whether this change does its task, and call submit_review. Your files hold the project with the \
             change.\n\n## Task\n{}{}",
            text::clip(&arena.message.text, 50_000),
            review::evidence(&self.patch, self.proof.as_ref())
        );
        for text in [brief].into_iter().chain(vec![review::REMINDER.to_owned(); review::MAX_REMINDERS]) {
            let ended = session.take_turn(arena, UserMessage::new(text), &mut |_| {}).await?;
            if ended.reason != Ending::Done || notes.lock().review.is_some() {
                break;
            }
        }
        Ok(notes.lock().review.take())
    }
}

impl Budgeted {
    async fn start(
        arena: &Arena<'_>,
        sandbox: &Sandbox,
        mut options: SessionOptions,
        model: Option<String>,
    ) -> Result<Self, Error> {
        let (used, slot) = (arena.used.clone(), arena.used.lock().len());
        used.lock().push(Usage::default());
        let outside = options.extras.spent_by_others.take();
        options.extras.spent_by_others = Some(Arc::new(move || {
            let used = used.lock();
            let rivals = used.iter().enumerate().filter(|(other, _)| *other != slot);
            rivals.filter_map(|(_, it)| it.cost_usd).chain(outside.iter().map(|spent| spent())).sum()
        }));
        let (runtime, workspace) = (arena.runtime.clone(), sandbox.workspace().to_owned());
        let session = tokio::task::spawn_blocking(move || runtime.start(&workspace, options)).await??;
        connect(&session, model).await.map(|()| Self { session, slot })
    }

    async fn take_turn(
        &self,
        arena: &Arena<'_>,
        message: UserMessage,
        hear: &mut (dyn FnMut(&Event) + Send),
    ) -> Result<Ended, Error> {
        let mut spend_and_hear = |event: &Event| {
            if let Some(usage) = event.usage() {
                arena.used.lock()[self.slot] += usage;
                (arena.tell)(News::Spent(usage));
            }
            hear(event);
        };
        Ok(turn::take_turn(&self.session, Opening::Prompt(message), &mut spend_and_hear, arena.stop).await?)
    }
}
