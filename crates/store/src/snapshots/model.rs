//! What is stored about files. These types are the format on disk: changing one needs a new version.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

/// The start of a BLAKE3 hash.
pub(super) type Hash = [u8; 20];

pub(super) fn hash(bytes: &[u8]) -> Hash {
    let whole = blake3::hash(bytes);
    std::array::from_fn(|index| whole.as_bytes()[index])
}

/// What a path holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Item {
    Absent,
    File(File),
    Link {
        target: OsString,
    },
    Folder {
        mode: u32,
    },
    /// Something of which there is no copy.
    Uncovered(Gap),
}

impl Item {
    pub fn as_file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }
}

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub(super) struct File {
    pub mode: u32,
    pub chunks: Vec<Hash>,
    /// It has further hard links. Gaining or losing one is no change to this path.
    pub is_shared: bool,
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.mode == other.mode && self.chunks == other.chunks
    }
}

/// Why a change cannot be undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gap {
    Ignored,
    TooLarge,
    Unreadable,
    /// A socket, pipe or device.
    Special,
    /// Another session changed the path at the same time.
    OtherSession,
    /// The path changed after the recording's process had died.
    AfterCrash,
    /// The file was moved here from a place that is not covered, so undo would remove the only copy.
    MovedIn,
}

/// One name in a folder's listing. Listings are sorted by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub name: OsString,
    pub item: Item,
    /// A folder's own listing.
    pub tree: Option<Hash>,
    /// A hash of a file's inode, size and times.
    pub stamp: [u8; 8],
    /// Whether the file was old enough that any further change must show in its stamp.
    pub is_settled: bool,
}

pub(super) fn find<'a>(entries: &'a [Entry], name: &std::ffi::OsStr) -> Option<&'a Entry> {
    entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name)).ok().map(|index| &entries[index])
}

/// All that happened during one recording. Paths are absolute.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Changes {
    pub changes: Vec<Change>,
    pub gaps: Vec<(OsString, Gap)>,
    /// The workspace was too large, so this holds only what file tools did.
    pub is_partial: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Change {
    pub path: OsString,
    pub from: Item,
    pub to: Item,
    pub by_file_tool: bool,
}
