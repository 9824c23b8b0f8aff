//! Takes over a turn that was made in a copy of the workspace, as if it had been made here.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use lair_agent::{Change, Checkpoints, Log};
use lair_protocol::Event;
use lair_sandbox::Sandbox;
use lair_snapshots::Version;

use super::blocking;
use crate::{Error, Session};

impl Session {
    /// `events` are the whole turn. `files` are what it left, by their paths in the workspace; `None` was removed.
    /// If one cannot be written, the turn ends as failed, and undo takes back the others.
    pub async fn adopt(
        &self,
        mut events: Vec<Event>,
        files: Vec<(PathBuf, Option<Version>)>,
    ) -> Result<(), Error> {
        let _claim = self.claim()?;
        let (journal, undo) = (&self.services.journal, &self.services.undo);
        events.retain(|event| !matches!(event, Event::Snapshot { .. }));
        let mut ending = events.pop().ok_or_else(|| Error::failed("there is no turn to take over"))?;
        journal.commit(events)?;
        let written = self.write_saving(files).await;
        undo.turn_ended().await;
        if let (Err(error), &Event::TurnFinished { usage, .. }) = (&written, &ending) {
            ending = Event::turn_finished(lair_protocol::Ending::Failed, error.to_string(), usage);
        }
        journal.commit(vec![ending])?;
        written
    }

    async fn write_saving(&self, mut files: Vec<(PathBuf, Option<Version>)>) -> Result<(), Error> {
        let (sandbox, undo) = (self.services.sandbox.clone(), &self.services.undo);
        if !undo.before(Change::Writes).await? {
            return Err(Error::failed("your files cannot be saved for undo, so none was changed"));
        }
        // A file may stand where a folder is to be.
        files.sort_by_key(|(_, version)| version.is_some());
        let write =
            move || files.iter().try_for_each(|(path, version)| put(&sandbox, path, version.as_ref()));
        let written = blocking(write).await;
        undo.after(Change::Writes).await;
        written?
    }
}

fn put(sandbox: &Sandbox, path: &Path, version: Option<&Version>) -> Result<(), Error> {
    let real = sandbox.workspace().join(path);
    let is_link = |version: &Version| version.mode & 0o170_000 == 0o120_000;
    match real.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir(&real).map_err(Error::failed)?,
        Ok(found) if found.is_symlink() || version.is_none_or(is_link) => {
            sandbox.remove(path).map_err(Error::failed)?;
        }
        _ => {}
    }
    let Some(version) = version else { return Ok(()) };
    if is_link(version) {
        return sandbox.link(path, OsStr::from_bytes(&version.content).as_ref()).map_err(Error::failed);
    }
    sandbox.write(path, &version.content).map_err(Error::failed)?;
    fs::set_permissions(real, fs::Permissions::from_mode(version.mode & 0o777)).map_err(Error::failed)
}
