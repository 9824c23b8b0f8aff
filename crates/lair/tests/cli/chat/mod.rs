//! The interactive chat.

mod commands;
mod dragon;
mod first_start;
mod input;
mod relay;
mod screen;
mod terminal;
mod turns;

use lair_testkit::{Model, Step};

use self::screen::{IDLE, Screen};
use crate::support::Lair;

/// A chat that is ready for input, with a model that answers with `steps`.
fn chat(lair: &Lair, steps: impl IntoIterator<Item = Step>) -> (Screen, Model) {
    let model = Model::new(steps);
    let screen = Screen::start(lair.on(&model, &[]));
    screen.expect(IDLE);
    (screen, model)
}

/// The content of a request's last message.
fn last_said(model: &Model, request: usize) -> String {
    let content = model.request(request).messages().last().unwrap()["content"].clone();
    content.as_str().map_or_else(|| content.to_string(), str::to_owned)
}
