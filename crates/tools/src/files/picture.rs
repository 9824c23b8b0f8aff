//! Pictures, which `read_file` hands to the model as they are.

use std::io::Read;

use base64::{Engine, prelude::BASE64_STANDARD};
use lair_protocol::{Image, ToolError, ToolOutput};

/// The strictest provider takes 5 MB of base64 and 8000 pixels a side. A picture that it refuses would
/// stay in the history, and fail every later request.
pub(super) const MAX_BYTES: u64 = 3_750_000;
const MAX_SIDE: usize = 8000;

/// How many bytes [`media_type`] needs.
pub(super) const SIGNATURE_BYTES: u64 = 12;

/// By content, as a name may lie.
pub(super) fn media_type(start: &[u8]) -> Option<&'static str> {
    match start {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

pub(super) fn show(name: &str, media_type: &str, bytes: &[u8]) -> Result<ToolOutput, ToolError> {
    let size = imagesize::blob_size(bytes).ok().filter(|size| size.width > 0 && size.height > 0);
    let size = size.ok_or_else(|| ToolError(format!("{name} begins like a picture, but is damaged.")))?;
    if bytes.len() as u64 > MAX_BYTES || size.width.max(size.height) > MAX_SIDE {
        return Err(too_large(name));
    }
    let image = Image { media_type: media_type.to_owned(), data: BASE64_STANDARD.encode(bytes) };
    Ok(ToolOutput::text(format!("{name} is a picture of {}x{} pixels.", size.width, size.height))
        .with_image(image))
}

/// A picture that the user attaches to a message, under the same checks as one that the model reads.
pub fn read_picture(name: &str, file: impl Read) -> Result<Image, ToolError> {
    let mut bytes = Vec::new();
    let read = file.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|error| ToolError(format!("cannot read the picture {name}: {error}")))?;
    let unknown = || ToolError(format!("{name} is not a PNG, JPEG, GIF or WebP picture."));
    show(name, media_type(&bytes).ok_or_else(unknown)?, &bytes)?.images.pop().ok_or_else(unknown)
}

pub(super) fn too_large(name: &str) -> ToolError {
    ToolError(format!(
        "{name} is too large a picture: the limits are {MAX_BYTES} bytes and {MAX_SIDE} pixels a side. \
         Make a smaller copy and read that."
    ))
}
