#![allow(clippy::unwrap_used)]

mod dates;
mod modes;
mod records;
mod support;
mod tools;
