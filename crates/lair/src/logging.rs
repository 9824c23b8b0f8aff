//! The diagnostic log, which `LAIR_LOG` turns on.

use std::{fs::File, io, os::unix::fs::OpenOptionsExt};

use lair_runtime::Host;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{
    Layer,
    filter::{Targets, filter_fn},
    fmt::{self, writer::BoxMakeWriter},
    layer::SubscriberExt,
};

use crate::outcome::Failure;

/// Where the log goes.
#[derive(PartialEq)]
pub enum Destination {
    Stderr,
    /// A server logs its own failures there even without `LAIR_LOG`.
    ServerStderr,
    /// The chat draws on the terminal, so a line on standard error would tear its screen.
    File,
}

pub fn start(host: &Host, destination: Destination) -> Result<(), Failure> {
    let wanted = match host.var("LAIR_LOG").filter(|filter| !filter.trim().is_empty()) {
        Some(filter) => filter.trim().parse().map_err(|error| {
            Failure::usage(format!(
                "LAIR_LOG is not a filter such as `debug` or `lair_providers=debug`: {error}"
            ))
        })?,
        None if destination == Destination::ServerStderr => Targets::new().with_default(LevelFilter::ERROR),
        None => return Ok(()),
    };
    let writer = match destination {
        Destination::File => BoxMakeWriter::new(open_file(host)?),
        _ => BoxMakeWriter::new(io::stderr),
    };
    // Libraries log headers, URLs and bodies, which may hold keys. Only lair's own lines are known not to.
    let is_ours = filter_fn(|line| line.target().starts_with("lair"));
    let lines = fmt::layer().with_ansi(false).with_writer(writer).with_filter(wanted).with_filter(is_ours);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines))
        .map_err(Failure::failed)
}

fn open_file(host: &Host) -> Result<File, Failure> {
    lair_host::files::create_private_dir(host.data_dir())?;
    let path = host.data_dir().join("lair.log");
    let file = File::options().append(true).create(true).mode(0o600).open(&path);
    file.map_err(|error| Failure::failed(format!("cannot write the log {}: {error}", path.display())))
}
