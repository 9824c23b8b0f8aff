//! Connects a team to Temporal. That needs a build with the `cluster` feature.

use std::sync::Arc;

use lair_team::Connector;

use crate::outcome::Failure;

#[cfg(feature = "cluster")]
pub fn connector() -> Result<Arc<dyn Connector>, Failure> {
    Ok(Arc::new(lair_cluster::Temporal))
}

#[cfg(not(feature = "cluster"))]
pub fn connector() -> Result<Arc<dyn Connector>, Failure> {
    Err(not_built())
}

#[cfg(not(feature = "cluster"))]
pub fn not_built() -> Failure {
    Failure::usage(
        "this lair was built without the `cluster` feature. Install it again with `--features cluster`, \
         as in `cargo install --locked --path crates/lair --features cluster`",
    )
}
