//! The statuses that lair exits with.

use std::process::ExitCode;

use lair_protocol::Ending;

pub const FAILED: u8 = 1;
pub const BAD_USAGE: u8 = 2;
pub const LIMIT_REACHED: u8 = 3;
pub const INTERRUPTED: u8 = 130;

pub fn status_of(ending: Ending) -> ExitCode {
    match ending {
        Ending::Done => ExitCode::SUCCESS,
        Ending::MaxSteps | Ending::MaxCost | Ending::Loop => LIMIT_REACHED.into(),
        Ending::Interrupted => INTERRUPTED.into(),
        _ => FAILED.into(),
    }
}
