//! A team with more and more workers and tasks.

use crate::{Setup, report::Report};

pub fn compare(_setup: &Setup, _report: &mut Report) {}
