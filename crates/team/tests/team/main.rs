//! The scheduler and the merge queue, on a real repository, with an executor that needs no model.
#![allow(clippy::unwrap_used)]

mod controls;
mod property;
mod support;
