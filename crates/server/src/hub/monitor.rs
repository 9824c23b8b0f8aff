//! The task that follows a loaded session: it reports what the session does, and unloads it in the end.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use lair_protocol::{Activity, Record, Request};
use lair_runtime::Events;
use tokio::sync::watch;

use super::{refund::TurnYield, slot::Slot};
use crate::app::App;

/// After this, a turn that waits for a person is interrupted.
const MAX_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

static RELEASE_IS_DUE: AtomicBool = AtomicBool::new(false);

pub(super) async fn run(app: Arc<App>, slot: Arc<Slot>, mut events: Events, changes: watch::Receiver<()>) {
    events.skip_deltas();
    until_unloaded(&app, slot, events, changes).await;
    // Sessions are often unloaded together, so free memory is returned to the system once for all of them.
    if !RELEASE_IS_DUE.swap(true, Ordering::Relaxed) {
        tokio::time::sleep(Duration::from_secs(3)).await;
        RELEASE_IS_DUE.store(false, Ordering::Relaxed);
        tokio::task::spawn_blocking(lair_sandbox::release_free_memory);
    }
}

async fn until_unloaded(app: &App, slot: Arc<Slot>, mut events: Events, mut changes: watch::Receiver<()>) {
    let (mut trace, mut turn) = (None, TurnYield::default());
    let mut clock = tokio::time::interval(Duration::from_secs(1));
    let (mut last_used, mut last_event) = (Instant::now(), Instant::now());
    loop {
        tokio::select! {
            biased;
            record = events.next() => {
                let Ok(Some(Record { event, .. })) = record else { return };
                last_event = Instant::now();
                turn.follow(&event, app, &slot);
                app.telemetry.record(slot.id, &mut trace, &event);
            }
            Ok(()) = changes.changed() => app.announce(slot.id),
            _ = clock.tick() => match slot.work() {
                Activity::Waiting if last_event.elapsed() > MAX_WAIT => {
                    drop(slot.loaded().map(|session| session.send(Request::Interrupt)));
                }
                // Every handle and watcher holds the slot, so this means that nobody uses the session.
                Activity::Idle if Arc::strong_count(&slot) == 1 => {
                    let is_due = last_used.elapsed().as_secs() >= app.limits.idle_seconds;
                    if let Some(gate) = slot.gate.try_lock().ok().filter(|_| is_due && slot.work() == Activity::Idle) {
                        slot.unload(&gate).await;
                    }
                }
                _ => last_used = Instant::now(),
            },
        }
    }
}
