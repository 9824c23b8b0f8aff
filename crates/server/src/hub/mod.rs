//! The server's sessions. Every protocol reaches one through a [`Handle`], which only its owner or the operator gets.
//!
//! A session is loaded when there is work for it, and unloaded when nobody has wanted it for a while. Reading and
//! watching need only the log.

mod answers;
mod handle;
mod history;
mod listing;
mod meta;
mod monitor;
mod others;
mod refund;
mod slot;
mod transcript;
mod turns;
mod view;
mod watch;

use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use lair_protocol::{Activity, SessionId};
use lair_runtime::{Error, SessionInfo};
use lair_store::Store;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Semaphore, broadcast};

pub(crate) use self::others::follow_other_processes;
pub use self::{
    handle::{Handle, NewSession},
    listing::{Listing, Page},
    meta::SessionMeta,
    transcript::{TranscriptNews, TranscriptWatch},
    view::{Change, SessionView, timestamp},
    watch::Watch,
};
use self::{meta::MetaStore, slot::Slot};
use crate::{
    access::Caller,
    error::{ApiError, Result},
    shares::has_room,
};

/// Turns that wait for a person use no model, but they hold memory. This many may wait for each that may run.
const WAITING_PER_TURN: usize = 16;

pub(crate) struct Hub {
    slots: Mutex<HashMap<SessionId, Weak<Slot>>>,
    /// Held from counting the running turns until the new one has begun, so that two requests cannot both take the last
    /// place.
    admission: Mutex<()>,
    /// This stays locked while a session's view is made, so that an older view is never sent after a newer one.
    changes: Mutex<broadcast::Sender<Arc<Change>>>,
    meta: MetaStore,
    /// Limits how many sessions load at once, since each load takes a thread.
    loading: Semaphore,
    is_closing: AtomicBool,
}

impl Hub {
    pub fn new(store: &Store) -> Result<Self, Error> {
        Ok(Self {
            slots: Mutex::default(),
            admission: Mutex::default(),
            changes: Mutex::new(broadcast::Sender::new(1024)),
            meta: MetaStore::open(store)?,
            loading: Semaphore::new(2),
            is_closing: AtomicBool::new(false),
        })
    }

    /// Subscribes to the changes of every owner's sessions. The receiver must pick those that its caller may see.
    pub fn changes(&self) -> broadcast::Receiver<Arc<Change>> {
        self.changes.lock().subscribe()
    }

    /// After a change of the set-up: each loaded session is loaded again before its next turn.
    pub fn refresh(&self) {
        self.all().iter().for_each(|slot| slot.is_stale.store(true, Ordering::Relaxed));
    }

    /// Refuses new turns, and ends those that run. One that waits for a person stays open in its log.
    pub async fn close(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
        let ended = self.all().into_iter().map(|slot| async move {
            let gate = slot.gate.lock().await;
            if slot.work() == Activity::Running {
                slot.stop(&gate).await;
            }
        });
        futures_util::future::join_all(ended).await;
        // The last events are still on their way to the sockets.
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }

    fn all(&self) -> Vec<Arc<Slot>> {
        self.slots.lock().values().filter_map(Weak::upgrade).collect()
    }

    /// The session, if this server has it loaded.
    fn loaded(&self, id: SessionId) -> Option<lair_runtime::Session> {
        let slot = self.slots.lock().get(&id).and_then(Weak::upgrade);
        slot?.loaded()
    }

    fn slot(&self, info: &SessionInfo) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        slots.get(&info.id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let slot = Arc::new(Slot::new(info));
            slots.retain(|_, slot| slot.strong_count() > 0);
            slots.insert(info.id, Arc::downgrade(&slot));
            slot
        })
    }

    /// Checks that there is room for work in `slot`. The caller begins that work before it drops the guard.
    fn admit(&self, slot: &Slot, caller: &Caller, max_turns: usize) -> Result<MutexGuard<'_, ()>> {
        if self.is_closing.load(Ordering::Relaxed) {
            let cause = "the server is stopping. Try again when it is back";
            return Err(ApiError::unavailable("STOPPING", cause));
        }
        let (admission, slots) = (self.admission.lock(), self.slots.lock());
        // With so few slots that all could be the caller's and run, none need be looked at.
        if !has_room(max_turns, slots.len() - 1, slots.len() - 1, caller) && slot.work() == Activity::Idle {
            check_room(slots.values().filter_map(Weak::upgrade), max_turns, caller)?;
        }
        Ok(admission)
    }
}

fn check_room(slots: impl Iterator<Item = Arc<Slot>>, max_turns: usize, caller: &Caller) -> Result<()> {
    let work: Vec<_> = slots.map(|slot| (slot.work(), slot.owner == caller.owner)).collect();
    let fits = |limit, counts: fn(Activity) -> bool| {
        let used = || work.iter().filter(|(activity, _)| counts(*activity));
        has_room(limit, used().count(), used().filter(|(_, is_own)| *is_own).count(), caller)
    };
    if fits(max_turns, |it| it == Activity::Running)
        && fits(WAITING_PER_TURN * max_turns, |it| it != Activity::Idle)
    {
        return Ok(());
    }
    let cause = format!(
        "this server runs at most {max_turns} turns at once, and has no room for another of yours. Try again when one has ended"
    );
    Err(ApiError::unavailable("TOO_MANY_TURNS", cause))
}
