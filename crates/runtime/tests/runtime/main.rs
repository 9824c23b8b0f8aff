//! The library API, with a model and tools of the caller's own.

#![allow(clippy::unwrap_used)]

mod confined;
mod example;
mod readers;
mod requests;
mod support;
