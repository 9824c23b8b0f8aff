//! How often a model may try again after a tool has failed, before the user has had a say.

use std::collections::HashMap;

use parking_lot::Mutex;

/// A tool's name and its targets: one host that is down must not hold up the work on others.
pub(super) type Attempt = (String, Vec<String>);

pub struct Retries {
    limit: u32,
    user_messages: Box<dyn Fn() -> usize + Send + Sync>,
    /// How many messages the user had sent, and the failures in a row since.
    failures: Mutex<(usize, HashMap<Attempt, u32>)>,
}

impl Retries {
    /// `user_messages` counts what the user has said so far. Whenever that changes, all failures are forgotten.
    pub fn new(limit: u32, user_messages: impl Fn() -> usize + Send + Sync + 'static) -> Self {
        Self { limit, user_messages: Box::new(user_messages), failures: Mutex::default() }
    }

    pub(super) fn check(&self, attempt: &Attempt) -> Result<(), String> {
        if self.update(attempt, |count| count) <= self.limit {
            return Ok(());
        }
        Err(format!("{} has failed, and may not run again until the user has replied. {PROPOSE}", attempt.0))
    }

    pub(super) fn succeeded(&self, attempt: &Attempt) {
        self.update(attempt, |_| 0);
    }

    /// Returns what the model is to do next.
    pub(super) fn failed(&self, attempt: &Attempt) -> String {
        match (self.limit + 1).saturating_sub(self.update(attempt, |count| count + 1)) {
            0 => format!("Do not run it again. {PROPOSE}"),
            left => format!("If you can correct the cause, try again. Retries left: {left}."),
        }
    }

    fn update(&self, attempt: &Attempt, change: impl FnOnce(u32) -> u32) -> u32 {
        let (now, mut failures) = ((self.user_messages)(), self.failures.lock());
        if failures.0 != now {
            *failures = (now, HashMap::new());
        }
        let count = failures.1.entry(attempt.clone()).or_default();
        *count = change(*count);
        *count
    }
}

const PROPOSE: &str = "Tell the user the cause, and propose a fix.";
