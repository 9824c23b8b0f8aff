//! Every test works on files and servers of its own, with a scratch home and an environment built from nothing.
#![allow(clippy::unwrap_used)]
#![cfg_attr(not(target_os = "linux"), allow(unused, reason = "the tests for each back end use GNU's tools"))]

/// Runs each `async fn(Fixture)` on every Linux back end. A machine that lacks one fails the test, so all are
/// ignored unless asked for, as they are in CI.
macro_rules! on_each_backend {
    ($($test:ident),* $(,)?) => {
        on!(bubblewrap, ignore = "needs bubblewrap", $($test),*);
        on!(namespaces, ignore = "needs user namespaces", $($test),*);
        on!(landlock, ignore = "needs Landlock 9", $($test),*);
    };
}

/// Also runs them by default, on the better of lair's own back ends that this machine allows.
macro_rules! on_any_machine {
    ($($test:ident),* $(,)?) => {
        on_each_backend!($($test),*);
        on!(built_in, cfg(test), $($test),*);
    };
}

macro_rules! on {
    ($fixture:ident, $attribute:meta, $($test:ident),*) => {
        #[cfg(target_os = "linux")]
        mod $fixture {
            $(#[tokio::test]
            #[$attribute]
            async fn $test() {
                super::$test(crate::fixture::Fixture::$fixture()).await;
            })*
        }
    };
}

mod backends;
mod changes;
mod commands;
#[cfg(target_os = "linux")]
mod confined;
mod container;
mod files;
mod fixture;
mod git;
mod guards;
mod hints;
mod home;
mod limits;
mod macos;
mod sockets;
mod trusted;
