//! Other programs' protocols, each a translation of the hub's sessions.

mod dracode;
mod exec;

use crate::router::Routes;

/// A request reaches these with a caller.
pub(crate) fn routes() -> Routes {
    Routes::new().merge(dracode::routes())
}

/// These find out for themselves who calls.
pub(crate) fn public_routes() -> Routes {
    Routes::new().merge(exec::public_routes())
}
