//! Other programs' protocols, each a translation of the hub's sessions.

mod ai_sdk;
mod classmate;
mod dracode;
mod exec;
mod ui;

use crate::router::Routes;

/// A request reaches these with a caller.
pub(crate) fn routes() -> Routes {
    Routes::new().merge(ai_sdk::routes()).merge(classmate::routes()).merge(dracode::routes())
}

/// These find out for themselves who calls.
pub(crate) fn public_routes() -> Routes {
    Routes::new().merge(classmate::public_routes()).merge(exec::public_routes())
}
