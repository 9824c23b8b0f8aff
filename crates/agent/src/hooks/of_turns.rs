//! The hooks at a session's start, for the user's messages, and those that only hear of something.

use std::sync::atomic::Ordering;

use lair_protocol::{UserMessage, text::clip, text::shorten};

use super::{Hook, Occasion};
use crate::{
    runner::CallScope,
    turn::{Halt, Turn},
};

const MAX_REMARK_BYTES: usize = 10_000;

impl Turn<'_> {
    pub(crate) async fn run_start_hooks(&self, is_resumed: bool) -> Result<(), Halt> {
        let hooks = &self.agent.runner.hooks;
        if hooks.has_started.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        for hook in &hooks.session_start {
            let response = self.calls.run_hook(hook, Occasion::SessionStart { is_resumed }).await?;
            response.objection.iter().for_each(|text| self.calls.warn_of(hook, text));
            if let Some(remark) = response.remark {
                self.tell_model(format!("A hook of the user's says:\n{}", clip(&remark, MAX_REMARK_BYTES)))?;
            }
        }
        Ok(())
    }

    /// The message with what its hooks add, or `None` if one objects or is interrupted.
    pub(crate) async fn run_message_hooks(&self, mut message: UserMessage) -> Option<UserMessage> {
        for hook in &self.agent.runner.hooks.message_sent {
            let response = self.calls.run_hook(hook, Occasion::Message(&message.text)).await;
            let (objection, remark) =
                response.map_or_else(|halt| (Some(halt.text), None), |it| (it.objection, it.remark));
            if let Some(objection) = objection {
                let start = shorten(&message.text, 80);
                self.calls.warn_of(hook, &format!("it has kept \"{start}\" from the model. {objection}"));
                return None;
            }
            message.notes.extend(remark.map(|remark| clip(&remark, MAX_REMARK_BYTES).into_owned()));
        }
        Some(message)
    }
}

impl CallScope<'_> {
    /// Runs hooks that have no say.
    pub(crate) async fn tell_hooks(&self, hooks: &[Hook], occasion: Occasion<'_>) {
        for hook in hooks {
            let Ok(response) = self.run_hook(hook, occasion).await else { return };
            response.objection.iter().for_each(|text| self.warn_of(hook, text));
        }
    }

    pub(crate) async fn notify(&self, is_waiting: bool, text: &str) {
        let mut text = text.to_owned();
        self.runner.secrets.mask(&mut text);
        let text = &shorten(&text, 200);
        self.tell_hooks(&self.root().runner.hooks.notification, Occasion::Notification { is_waiting, text })
            .await;
    }
}
