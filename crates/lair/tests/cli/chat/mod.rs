//! The interactive chat.

mod commands;
mod dragon;
mod first_start;
mod input;
mod relay;
pub mod screen;
mod steering;
mod terminal;
mod turns;

use lair_testkit::{Model, Step};

use self::screen::{IDLE, Screen};
use crate::support::Lair;

/// A chat that is ready for input, with a model that answers with `steps`.
pub fn chat(lair: &Lair, steps: impl IntoIterator<Item = Step>) -> (Screen, Model) {
    let model = Model::new(steps);
    let screen = Screen::start(lair.on(&model, &[]));
    screen.expect(IDLE);
    (screen, model)
}
