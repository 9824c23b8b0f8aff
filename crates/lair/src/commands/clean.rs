//! `lair clean`

use std::sync::Arc;

use lair_runtime::Host;
use lair_terminal::{self as terminal, describe};

use crate::outcome::Failure;

pub fn run(host: Arc<Host>) -> Result<(), Failure> {
    let freed = crate::runtime::open(host)?.clean(&std::env::current_dir().unwrap_or_default())?;
    if freed.is_empty() {
        return terminal::print("There is nothing to free.");
    }
    let rows = freed.iter().map(|freed| {
        let project = freed.project.as_ref().map_or("unknown".to_owned(), |path| path.display().to_string());
        [freed.kind.to_owned(), describe::size(freed.bytes), project]
    });
    terminal::print_table(["REMOVED", "SIZE", "PROJECT"], rows)?;
    terminal::print(&format!("Freed {}.", describe::size(freed.iter().map(|freed| freed.bytes).sum())))
}
