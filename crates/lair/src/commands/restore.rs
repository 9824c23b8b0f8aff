//! `lair restore`

use std::{path::PathBuf, sync::Arc};

use lair_runtime::Host;
use lair_snapshots::{Author, Saved};
use lair_terminal::{self as terminal, describe};

use crate::{flags::WorkspaceFlags, outcome::Failure, output};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a folder from which files were removed
    path: PathBuf,
    /// Show the saved versions, and change nothing
    #[arg(long)]
    list: bool,
    /// The version with this number in the list [default: the newest that differs from the file]
    #[arg(long, value_name = "N", conflicts_with = "list")]
    version: Option<usize>,
    #[command(flatten)]
    place: WorkspaceFlags,
}

pub fn run(args: Args, host: Arc<Host>) -> Result<(), Failure> {
    let folder = args.place.workspace(&host)?;
    let runtime = crate::runtime::open(host)?;
    let name = terminal::one_line(&args.path.to_string_lossy(), usize::MAX);
    if args.list {
        let versions = runtime.saved_versions(&folder, &args.path)?;
        let (rows, none) = (versions.iter().enumerate().map(row), format!("No version of {name} is saved."));
        return output::table(["VERSION", "SEEN", "SIZE", ""], rows, &none);
    }
    terminal::print(&match &runtime.restore(&folder, &args.path, args.version)?[..] {
        [only] if only.path.file_name() == args.path.file_name() => {
            format!("Restored {name} as it was at {}.", terminal::local_time(only.at))
        }
        [_] => format!("Restored 1 file in {name}."),
        files => format!("Restored {} files in {name}.", files.len()),
    })
}

fn row((index, version): (usize, &Saved)) -> [String; 4] {
    let fate = match version.displaced_by {
        _ if version.is_on_disk => "on disk now",
        Author::Turn(_) => "replaced by a turn",
        Author::Undo => "replaced by undo",
        Author::Redo => "replaced by redo",
        Author::Restore => "replaced by restore",
        Author::Unknown => "",
    };
    [(index + 1).to_string(), terminal::local_time(version.at), describe::size(version.size), fate.to_owned()]
}
