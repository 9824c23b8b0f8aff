//! One reader of a session's events, across any number of loads and unloads.

use std::collections::VecDeque;

use lair_protocol::{Event, Record};
use lair_runtime::{Events, Session};
use tokio::sync::watch;

use super::{Handle, others::POLL};
use crate::error::Result;

const PAGE: u32 = 128;

pub struct Watch {
    handle: Handle,
    loads: watch::Receiver<Option<Session>>,
    live: Option<Events>,
    backlog: VecDeque<Record>,
    /// The last stored event that was handed out.
    seq: u64,
}

impl Handle {
    /// The stored events that follow `after`, then the reply so far, and then everything as it happens.
    pub fn watch(&self, after: u64) -> Result<Watch> {
        let seq = after.min(self.app.runtime.store().get(self.id())?.last_seq);
        let mut watch = self.watch_from(seq, None);
        watch.join();
        Ok(watch)
    }

    /// Goes on after the stored event `seq`, with the reader that is there if the session is loaded.
    pub(super) fn watch_from(&self, seq: u64, live: Option<Events>) -> Watch {
        let loads = self.slot.session.subscribe();
        Watch { handle: self.clone(), loads, live, backlog: VecDeque::new(), seq }
    }
}

impl Watch {
    /// `None` when the server stops, and an error when the session is deleted. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Record>> {
        loop {
            let record = match (self.backlog.pop_front(), &mut self.live) {
                (Some(record), _) => Some(record),
                (None, Some(events)) => tokio::select! {
                    biased;
                    record = events.next() => record?,
                    () = self.handle.app.stopped.cancelled() => return Ok(None),
                },
                (None, None) if self.handle.app.stopped.is_cancelled() => return Ok(None),
                (None, None) => {
                    self.read_log().await?;
                    continue;
                }
            };
            match record {
                None => self.join(),
                Some(Record { event: Event::SessionStarted { .. }, .. }) => {}
                Some(record) => {
                    self.seq = record.seq.unwrap_or(self.seq);
                    return Ok(Some(self.handle.screened(record)));
                }
            }
        }
    }

    fn join(&mut self) {
        self.live = self.loads.borrow_and_update().as_ref().map(|session| session.events(self.seq));
    }

    /// Reads a page of the log, joins the session if it has been loaded, or waits a moment for either.
    async fn read_log(&mut self) -> Result<()> {
        self.join();
        if self.live.is_some() {
            return Ok(());
        }
        if self.handle.app.runtime.store().get(self.handle.id())?.last_seq > self.seq {
            self.backlog = self.handle.log(self.seq, PAGE)?.into();
        } else {
            let _ = tokio::time::timeout(POLL, self.loads.changed()).await;
        }
        Ok(())
    }
}
