//! Dividing something scarce among callers, so that none can take it from the others.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use crate::access::Caller;

/// Whether a caller who holds `own` of the `used` places may have one more.
///
/// A caller may hold only as many as remain free. So one gets at most half, the next a quarter, and a newcomer finds
/// room. A sixteenth is kept for the operator.
pub(crate) fn has_room(limit: usize, used: usize, own: usize, caller: &Caller) -> bool {
    let reserve = if limit < 4 { 0 } else { limit.div_ceil(16) };
    if caller.is_operator() { used < limit } else { own + used + reserve < limit }
}

pub struct Shares {
    limit: usize,
    held: Arc<Mutex<Held>>,
}

#[derive(Default)]
struct Held {
    all: usize,
    by_owner: HashMap<String, usize>,
}

/// One place, until it is dropped.
pub struct Share {
    held: Arc<Mutex<Held>>,
    owner: String,
}

impl Shares {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, held: Arc::default() }
    }

    pub fn take(&self, caller: &Caller) -> Option<Share> {
        let mut held = self.held.lock();
        let own = held.by_owner.get(&caller.owner).copied().unwrap_or(0);
        has_room(self.limit, held.all, own, caller).then(|| {
            held.all += 1;
            held.by_owner.insert(caller.owner.clone(), own + 1);
            Share { held: self.held.clone(), owner: caller.owner.clone() }
        })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut held = self.held.lock();
        held.all -= 1;
        if let Some((owner, own @ 2..)) = held.by_owner.remove_entry(&self.owner) {
            held.by_owner.insert(owner, own - 1);
        }
    }
}
