//! Records what each turn does to files. A failure here is a warning: the turn goes on without undo.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use async_trait::async_trait;
use lair_agent::{Checkpoints, Log, LogError};
use lair_config::Host;
use lair_protocol::{Event, NoticeLevel};
use lair_sandbox::Sandbox;
use lair_store::snapshots::{Gap, Recording, Snapshots};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{blocking, report};
use crate::{Error, journal::Journal};

pub(crate) struct Undo {
    host: Arc<Host>,
    journal: Arc<Journal>,
    sandbox: Arc<Sandbox>,
    /// Shared with the blocking threads, one of which may hold it for a while.
    recording: Arc<Mutex<Option<Recording>>>,
    has_warned_of_size: AtomicBool,
    is_on: bool,
}

impl Undo {
    pub fn new(host: &Arc<Host>, journal: &Arc<Journal>, sandbox: &Arc<Sandbox>, is_on: bool) -> Arc<Self> {
        let undo = Arc::new(Self {
            host: host.clone(),
            journal: journal.clone(),
            sandbox: sandbox.clone(),
            recording: Arc::default(),
            has_warned_of_size: AtomicBool::new(false),
            is_on,
        });
        let observer: Weak<Self> = Arc::downgrade(&undo);
        sandbox.on_write(move |path| {
            observer.upgrade().inspect(|undo| undo.touch(path));
            Ok(())
        });
        undo
    }

    pub(super) fn snapshots(&self) -> Snapshots {
        snapshots(&self.host, self.sandbox.clone())
    }

    fn touch(&self, path: &Path) {
        if let Some(recording) = &*self.recording.lock()
            && !self.is_scratch(path)
            && let Err(error) = recording.touch(path)
        {
            self.warn(format!("Undo may not cover {}: {error}.", self.sandbox.display(path)));
        }
    }

    /// A file in the temp folder will be gone with the session.
    fn is_scratch(&self, path: &Path) -> bool {
        let mut temp_folders = self.host.var("TMPDIR").into_iter().map(Path::new).chain([Path::new("/tmp")]);
        !path.starts_with(self.sandbox.workspace())
            && temp_folders.any(|folder| path.starts_with(real(folder)))
    }

    fn warn(&self, text: String) {
        self.journal.notify(NoticeLevel::Warning, text);
    }

    fn warn_of_size(&self) {
        if !self.has_warned_of_size.swap(true, Ordering::Relaxed) {
            self.warn(report::over_limits());
        }
    }
}

#[async_trait]
impl Checkpoints for Undo {
    async fn before_change(&self) -> Result<(), LogError> {
        if !self.is_on {
            return Ok(());
        }
        let (snapshots, dropped) = (self.snapshots(), CancellationToken::new());
        let _stop_on_drop = dropped.clone().drop_guard();
        let begun = blocking(move || snapshots.begin(|| dropped.is_cancelled()).map_err(Error::failed)).await;
        let begun =
            begun.flatten().inspect_err(|error| self.warn(format!("This turn cannot be undone: {error}.")));
        let recording = begun.ok();
        self.journal
            .commit(vec![Event::Snapshot { id: recording.as_ref().map(|open| open.id().to_string()) }])?;
        if recording.as_ref().is_some_and(Recording::is_partial) {
            self.warn_of_size();
        }
        *self.recording.lock() = recording;
        Ok(())
    }

    async fn turn_ended(&self) -> Result<(), LogError> {
        if self.recording.try_lock().is_some_and(|recording| recording.is_none()) {
            return Ok(());
        }
        let recording = self.recording.clone();
        let finish =
            move || recording.lock().take().map(Recording::finish).transpose().map_err(Error::failed);
        match blocking(finish).await.flatten() {
            Ok(gaps) => {
                let mut gaps = gaps.unwrap_or_default();
                if std::mem::take(&mut gaps.is_partial) {
                    self.warn_of_size();
                }
                // The rest is no surprise, and can wait until someone asks for an undo.
                gaps.paths.retain(|_, gap| *gap == Gap::TooLarge);
                report::gaps(&gaps, self.sandbox.workspace()).into_iter().for_each(|text| self.warn(text));
            }
            Err(error) => self.warn(format!("The turn's changes could not be saved yet: {error}.")),
        }
        Ok(())
    }
}

/// Snapshots cover nothing that the sandbox hides, and even without a sandbox none of lair's own folders.
pub(super) fn snapshots(host: &Host, sandbox: Arc<Sandbox>) -> Snapshots {
    let own = [host.data_dir(), host.config_dir(), host.cache_dir()].map(real);
    let workspace = sandbox.workspace().to_owned();
    let is_workspace_own = own.contains(&workspace);
    Snapshots::new(&real(host.data_dir()), &workspace, move |path| {
        // Compared as bytes, since this runs for every file.
        let is_own = own.iter().any(|folder| folder.as_os_str() == path.as_os_str());
        !is_workspace_own && !is_own && sandbox.is_readable(path)
    })
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.components().collect())
}
