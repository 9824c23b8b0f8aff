//! A new session that begins as another did.

use std::path::{Path, PathBuf};

use lair_protocol::{Event, SessionId, transcript::in_force};
use lair_snapshots::Version;
use lair_store::{NewSession, OPERATOR, SessionInfo};

use super::turns;
use crate::{Error, Runtime};

impl Runtime {
    /// Copies the conversation's first so many turns, or else all of it. No file changes.
    pub fn fork(&self, session: &SessionInfo, turns: Option<usize>) -> Result<SessionId, Error> {
        self.fork_into(session, turns, &session.workspace)
    }

    /// Likewise, for work in another folder. Undo there does not reach the copied turns' files.
    pub fn fork_into(
        &self,
        session: &SessionInfo,
        turns: Option<usize>,
        workspace: &Path,
    ) -> Result<SessionId, Error> {
        let records = self.log(session.id)?;
        let end = turns
            .map(|count| turns::after(&records, count))
            .transpose()?
            .flatten()
            .map(|next| next.first_seq);
        if end.is_none() && self.store().is_working(session.id) {
            return Err(Error::usage("that turn is still under way. Wait for it, or name an earlier one"));
        }
        let is_kept = in_force(&records);
        let events =
            records.into_iter().zip(is_kept).take_while(|(record, _)| end.is_none() || record.seq < end);
        let events = events.filter_map(|(record, is_kept)| match record.event {
            Event::Rewound { .. } => None,
            // Undo takes back none of these.
            event @ (Event::ContextSet(_) | Event::ModeSet(_) | Event::GrantsChanged { .. }) => Some(event),
            _ if !is_kept => None,
            Event::Snapshot { .. } if workspace != session.workspace => Some(Event::Snapshot { id: None }),
            event => Some(event),
        });
        let (id, title) =
            (SessionId::random(), format!("{} (fork)", session.title.trim_end_matches(" (fork)")));
        self.store().insert(NewSession {
            id,
            owner: &session.owner,
            parent: None,
            workspace,
            title: &title,
        })?;
        self.store().claim(id)?.append(&events.collect::<Vec<_>>())?;
        Ok(id)
    }

    /// Each file that was changed after the first so many turns, as it was before. `None` was not there. It blocks.
    pub fn files_after(
        &self,
        session: &SessionInfo,
        turns: usize,
    ) -> Result<Vec<(PathBuf, Option<Version>)>, Error> {
        let Some(later) = turns::after(&self.log(session.id)?, turns)? else { return Ok(Vec::new()) };
        if later.is_partial() {
            return Err(Error::usage(
                "a later turn ran without undo, so the files as they were are not known",
            ));
        }
        let (snapshots, mut files) =
            (self.snapshots(&session.workspace, session.owner != OPERATOR)?, Vec::new());
        snapshots
            .diff(&later.recordings(), |path, old, _| files.push((path.to_owned(), old)))
            .map_err(Error::failed)?;
        Ok(files)
    }
}
