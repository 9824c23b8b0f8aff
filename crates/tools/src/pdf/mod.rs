//! The pages of a PDF as text, and scanned ones as pictures. This runs in a decoder's process.

mod page;

use hayro_interpret::{
    InterpreterCache,
    hayro_syntax::{LoadPdfError, Pdf},
};
use lair_protocol::{Image, MAX_RESULT_BYTES};
use serde::{Deserialize, Serialize};

const MAX_PAGES: usize = 20;
const MAX_PICTURES: usize = 5;

/// Pages are counted from 1, and the last is included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wanted {
    pub first: usize,
    pub last: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Excerpt {
    /// The pages in the whole document.
    pub count: usize,
    /// From the first that was wanted, as many as one result could hold.
    pub pages: Vec<Page>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Page {
    pub text: String,
    /// Of a page without text: the picture that covers most of it.
    pub scan: Option<Image>,
}

/// `request` is a [`Wanted`], and the answer an [`Excerpt`] or an error, both as JSON.
pub(crate) fn decode(request: &str, bytes: Vec<u8>) -> Vec<u8> {
    let wanted = serde_json::from_str(request).map_err(|error| error.to_string());
    serde_json::to_vec(&wanted.and_then(|wanted| excerpt(bytes, wanted))).unwrap_or_default()
}

fn excerpt(bytes: Vec<u8>, Wanted { first, last }: Wanted) -> Result<Excerpt, String> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => "it is locked with a password",
        LoadPdfError::Invalid => "it begins like a PDF, but is damaged",
    })?;
    let cache = InterpreterCache::new();
    let mut pages: Vec<Page> = Vec::new();
    for source in pdf.pages().iter().take(last).skip(first.saturating_sub(1)).take(MAX_PAGES) {
        let is_full = pages.iter().map(|page| page.text.len()).sum::<usize>() > MAX_RESULT_BYTES
            || pages.iter().filter(|page| page.scan.is_some()).count() == MAX_PICTURES;
        if is_full {
            break;
        }
        pages.push(page::read(source, &cache));
    }
    Ok(Excerpt { count: pdf.pages().len(), pages })
}
