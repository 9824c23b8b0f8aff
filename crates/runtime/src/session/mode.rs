//! Whether a session plans or works, and how long its model thinks. A turn keeps the mode that it began with.

use lair_agent::Log;
use lair_config::{EFFORTS, SandboxMode};
use lair_protocol::{Event, Mode};

use super::Session;
use crate::Error;

impl Session {
    /// The mode that the next turn has. In a read-only sandbox it plans, whatever was chosen.
    pub fn mode(&self) -> Mode {
        let status = self.status();
        Mode { is_planning: status.is_read_only, ..status.mode }
    }

    /// It holds from the next turn. A session with a read-only sandbox refuses to work.
    pub fn set_mode(&self, mode: Mode) -> Result<(), Error> {
        let is_locked = self.services.settings.sandbox.mode == SandboxMode::ReadOnly;
        if is_locked && !mode.is_planning {
            return Err(Error::usage(
                "this session was opened with a read-only sandbox. Resume it without that",
            ));
        }
        // The sandbox's mode is not the user's choice of planning, which would outlast it.
        let is_planning = if is_locked { self.status().mode.is_planning } else { mode.is_planning };
        let mode = Mode { is_planning, ..mode };
        if mode.effort.as_deref().is_some_and(|effort| !EFFORTS.contains(&effort)) {
            return Err(Error::Usage(format!("an effort is one of {}", EFFORTS.join(", "))));
        }
        if mode.is_planning
            && self.services.settings.sandbox.mode == SandboxMode::Off
            && !self.services.sandbox.is_confined()
        {
            return Err(Error::usage("the sandbox is off, so nothing could keep a plan from changing files"));
        }
        if !self.is_mid_turn() {
            self.services.sandbox.set_planning(mode.is_planning);
        }
        *self.services.mode.lock() = mode;
        self.services.journal.changes.send_replace(());
        // A session without a message is not stored, and its first turn records the mode.
        if self.services.journal.is_stored() { self.store_mode() } else { Ok(()) }
    }

    /// Switches between planning, which is read-only, and working.
    pub fn set_planning(&self, is_planning: bool) -> Result<(), Error> {
        self.set_mode(Mode { is_planning, ..self.status().mode })
    }

    pub(super) fn store_mode(&self) -> Result<(), Error> {
        let (journal, mode) = (&self.services.journal, self.services.mode.lock().clone());
        let is_stored = journal.conversation().mode().unwrap_or_default() == mode;
        if is_stored { Ok(()) } else { Ok(journal.commit(vec![Event::ModeSet(mode)])?) }
    }
}
