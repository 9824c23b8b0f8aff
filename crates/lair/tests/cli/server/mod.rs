//! `lair serve`, as its clients see it.

mod access;
mod accounts;
mod lifetime;
mod limits;
mod set_up;
pub mod support;
mod turns;
mod watching;
