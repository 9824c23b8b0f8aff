//! lair's two front ends for a terminal: the chat, and the progress of one turn for `lair run`.

mod atif;
pub mod chat;
pub mod export;
pub mod headless;
mod relay;

use std::{fs::File, path::Path};

use lair_protocol::Image;
use lair_runtime::Error;

/// Reads a picture that the user has named.
pub fn read_image(path: &Path) -> Result<Image, Error> {
    let name = path.display().to_string();
    let file =
        File::open(path).map_err(|error| Error::usage(format!("cannot read the picture {name}: {error}")))?;
    lair_tools::read_picture(&name, file).map_err(Error::usage)
}
