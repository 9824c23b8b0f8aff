//! Accounts against stand-ins for an issuer, GitHub and IntaSend, with a clock that the tests move.

#![allow(clippy::unwrap_used)]

mod billing;
mod quotas;
mod settings;
mod sign_in;
mod support;
mod tokens;
mod usage;
