//! What is stored about files. These types are the format on disk: a variant may be added at the end of an enum
//! with a new version of the database, and nothing else may change.

use std::{ffi::OsString, path::Path};

use serde::{Deserialize, Serialize};

use super::RecordingId;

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
    /// A file whose content git holds, so that no copy is needed until it changes.
    Tracked(Tracked),
    /// A file that is too large to copy. The stamp tells whether it has changed.
    Large {
        stamp: Stamp,
    },
}

/// A hash of a file's inode, size and times.
pub(super) type Stamp = [u8; 8];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tracked {
    pub mode: u32,
    pub size: u64,
    /// git's name for the content, in hexadecimal digits.
    pub blob: Box<str>,
}

impl Item {
    pub fn as_file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// Whether it is a file or a link, and can be put back from the database alone.
    pub fn is_saved(&self) -> bool {
        matches!(self, Self::File(_) | Self::Link { .. })
    }

    /// Why it cannot be put back, if it cannot.
    pub fn gap(&self) -> Option<Gap> {
        match self {
            Self::Uncovered(gap) => Some(*gap),
            Self::Large { .. } => Some(Gap::TooLarge),
            _ => None,
        }
    }

    pub fn chunks(&self) -> &[Hash] {
        self.as_file().map_or(&[], |file| &file.chunks)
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
    /// Only the first version of the database left ignored files out.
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
    /// A folder that a tool rebuilds.
    Rebuilt,
    /// `.git` or `.jj`.
    Repository,
    /// The change was made on another branch than the one that is checked out.
    OtherBranch,
}

/// One name in a folder's listing. Listings are sorted by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub name: OsString,
    pub item: Item,
    /// A folder's own listing.
    pub tree: Option<Hash>,
    pub stamp: Stamp,
    /// Whether the file was old enough that any further change must show in its stamp.
    pub is_settled: bool,
}

pub(super) fn find<'a>(entries: &'a [Entry], name: &std::ffi::OsStr) -> Option<&'a Entry> {
    entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name)).ok().map(|index| &entries[index])
}

/// What one step changed. Paths are absolute.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Changes {
    pub changes: Vec<Change>,
    pub gaps: Vec<(OsString, Gap)>,
    /// The workspace could not be saved, so what commands did is not known.
    pub is_partial: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Change {
    pub path: OsString,
    pub from: Item,
    pub to: Item,
    pub by_file_tool: bool,
}

impl Change {
    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }
}

impl From<Vec<Change>> for Changes {
    fn from(changes: Vec<Change>) -> Self {
        Self { changes, ..Self::default() }
    }
}

/// What git has checked out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Head {
    /// The branch's full name or, if there is none, the commit that was checked out last.
    pub branch: String,
    pub commit: String,
}

/// What a repository had checked out before and after a step.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Checkout {
    pub top: OsString,
    pub before: Head,
    pub after: Head,
}

/// The changes of one command, one file tool or one undo, or those that a scan came upon.
pub(super) struct Step {
    pub author: Author,
    pub began: i64,
    pub ended: i64,
    pub checkouts: Vec<Checkout>,
    pub changes: Changes,
}

impl Step {
    /// A step that ends now.
    pub fn new(author: Author, began: i64, changes: impl Into<Changes>) -> Self {
        Self { author, began, ended: super::now(), checkouts: Vec::new(), changes: changes.into() }
    }
}

/// Who changed a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Turn(RecordingId),
    /// The user, another program, or a command in the background.
    Unknown,
    Undo,
    Redo,
    Restore,
}

impl Author {
    pub(super) fn code(self) -> i64 {
        match self {
            Self::Turn(id) => id.0,
            Self::Unknown => 0,
            Self::Undo => -1,
            Self::Redo => -2,
            Self::Restore => -3,
        }
    }

    pub(super) fn from_code(code: i64) -> Self {
        let others = [Self::Unknown, Self::Undo, Self::Redo, Self::Restore];
        others.into_iter().find(|author| author.code() == code).unwrap_or(Self::Turn(RecordingId(code)))
    }
}
