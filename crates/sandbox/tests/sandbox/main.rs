//! Every test works on files and servers of its own, with a scratch home and an environment built from nothing.
#![allow(clippy::unwrap_used)]

/// Runs each `async fn(Fixture)` on both Linux back ends.
macro_rules! on_each_backend {
    ($($test:ident),* $(,)?) => {
        #[cfg(target_os = "linux")]
        mod bubblewrap {
            $(#[tokio::test]
            #[ignore = "needs bubblewrap"]
            async fn $test() {
                super::$test(crate::fixture::Fixture::bubblewrap()).await;
            })*
        }
        #[cfg(target_os = "linux")]
        mod landlock {
            $(#[tokio::test]
            async fn $test() {
                if let Some(fixture) = crate::fixture::Fixture::landlock() {
                    super::$test(fixture).await;
                }
            })*
        }
    };
}

mod backends;
mod commands;
#[cfg(target_os = "linux")]
mod confined;
mod container;
mod files;
mod fixture;
mod git;
mod limits;
mod sockets;
mod trusted;
