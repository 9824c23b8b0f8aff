//! `lair serve`, as its clients see it.

mod access;
pub mod accounts;
mod chats;
mod dracode;
mod dragon;
mod lifetime;
mod limits;
mod set_up;
mod settings;
mod sharing;
mod state;
pub mod support;
mod turns;
mod watching;
