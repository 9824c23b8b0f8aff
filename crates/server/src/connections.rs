//! The open connections. One that no known caller is using gives way to a new one, so idle ones shut nobody out.

use std::{
    collections::BTreeMap,
    net::IpAddr,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub(crate) struct Connections(Mutex<Open>);

#[derive(Default)]
struct Open {
    next: u64,
    /// The oldest first.
    all: BTreeMap<u64, Entry>,
}

struct Entry {
    claim: Weak<()>,
    evicted: CancellationToken,
}

/// It counts against the limit for as long as it lives, so a WebSocket keeps it.
pub(crate) struct Connection {
    pub peer: IpAddr,
    pub evicted: CancellationToken,
    number: u64,
    list: Arc<Connections>,
}

/// Keeps a connection from being evicted.
pub(crate) type Claim = Arc<()>;

impl Connections {
    /// `None` if `limit` connections are open, and each is claimed.
    pub fn admit(self: &Arc<Self>, peer: IpAddr, limit: usize) -> Option<Arc<Connection>> {
        let mut open = self.0.lock();
        if open.all.len() >= limit {
            let (&oldest, _) = open.all.iter().find(|(_, entry)| entry.claim.strong_count() == 0)?;
            open.all.remove(&oldest)?.evicted.cancel();
        }
        let (number, evicted) = (open.next, CancellationToken::new());
        open.next += 1;
        open.all.insert(number, Entry { claim: Weak::new(), evicted: evicted.clone() });
        Some(Arc::new(Connection { peer, evicted, number, list: self.clone() }))
    }
}

impl Connection {
    pub fn claim(&self) -> Claim {
        let claim = Arc::new(());
        if let Some(entry) = self.list.0.lock().all.get_mut(&self.number) {
            entry.claim = Arc::downgrade(&claim);
        }
        claim
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.list.0.lock().all.remove(&self.number);
    }
}
