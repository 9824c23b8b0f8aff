//! Many sessions on one server.

use crate::{Setup, report::Report};

pub fn compare(_setup: &Setup, _report: &mut Report) {}
