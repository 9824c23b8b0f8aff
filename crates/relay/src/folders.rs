//! The outbox and the inbox.
//!
//! A reply is moved to the archive, under the number of the message that it answers, before it is read. If the log
//! shows that message as waiting while the archive has its reply, lair stopped in between, and reads it from there.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, Read, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use lair_protocol::RelayPart;

use crate::refusal::{MAX_REPLY_BYTES, Refusal};

/// Looking again and again also works on shared and mounted folders, which send no notifications.
const POLL: Duration = Duration::from_millis(50);
/// How long a file must have stayed as it is.
const SETTLE: Duration = Duration::from_millis(750);
/// Editors and browsers create a file well before they fill it.
const SETTLE_EMPTY: Duration = Duration::from_secs(10);

pub(crate) struct Folders {
    pub inbox: PathBuf,
    pub outbox: PathBuf,
    /// The start of the session's id, which begins each file's name.
    id: String,
    _lock: File,
}

/// A file in the inbox. The oldest comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    modified: SystemTime,
    path: PathBuf,
    size: u64,
}

impl Folders {
    /// Creates both folders, and keeps other sessions from the inbox.
    pub fn open(inbox: &Path, outbox: &Path, id: String) -> Result<Self, String> {
        let real = |folder: &Path| {
            create(folder).and_then(|()| folder.canonicalize()).map_err(failed("create", folder))
        };
        let (inbox, outbox) = (real(inbox)?, real(outbox)?);
        if inbox == outbox {
            return Err(format!(
                "the inbox and the outbox are both {}. Give each its own folder",
                inbox.display()
            ));
        }
        let lock = File::open(&inbox).map_err(failed("open", &inbox))?;
        // Any other error means a file system without locks.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(format!(
                "another session takes its replies from {}. Stop it, or name another folder with --inbox",
                inbox.display()
            ));
        }
        Ok(Self { inbox, outbox, id, _lock: lock })
    }

    pub fn name_parts(&self, number: u32, texts: Vec<String>) -> Vec<RelayPart> {
        let (stem, count) = (self.stem(number), texts.len());
        let width = count.to_string().len();
        let file = |part| match count {
            1 => format!("{stem}.txt"),
            _ => format!("{stem}_part{part:0width$}of{count}.txt"),
        };
        texts.into_iter().zip(1usize..).map(|(text, part)| RelayPart { file: file(part), text }).collect()
    }

    /// Writes those of a message's files that are not there. The first part comes last, so that whoever sees it
    /// finds them all.
    pub fn publish(&self, parts: &[RelayPart]) -> Result<(), String> {
        let mut files = parts.iter().rev().map(|part| (self.outbox.join(&part.file), &part.text));
        files.try_for_each(|(path, text)| if path.exists() { Ok(()) } else { write_whole(&path, text) })
    }

    /// Waits for the reply to message `number`, and archives it. It is safe to cancel.
    pub async fn receive(&self, number: u32) -> Result<Result<String, Refusal>, String> {
        let archived = self.archived(number, "reply");
        if !archived.exists() {
            self.archive(&self.settled().await?, &archived)?;
        }
        Ok(read(&archived))
    }

    /// Archives a reply that did not come through the inbox.
    pub fn keep(&self, number: u32, text: &str) -> Result<(), String> {
        write_whole(&self.archived(number, "reply"), text)
    }

    /// Takes the replies to a message that no longer waits out of the way, and says where they are.
    pub fn set_aside(&self, number: u32) -> Result<Vec<PathBuf>, String> {
        let mut unused: Vec<_> =
            Some(self.archived(number, "reply")).filter(|path| path.exists()).into_iter().collect();
        let names = (1..).map(|count| self.archived(number, &format!("unused{count}")));
        for (arrival, archived) in self.arrivals()?.iter().zip(names.filter(|path| !path.exists())) {
            self.archive(&arrival.path, &archived)?;
            unused.push(archived);
        }
        Ok(unused)
    }

    async fn settled(&self) -> Result<PathBuf, String> {
        let (mut before, mut since) = (None, Instant::now());
        loop {
            let next = self.arrivals()?.into_iter().next();
            match &next {
                Some(arrival) if next == before => {
                    // The clock of a shared folder may be ahead of ours.
                    let quiet = since.elapsed().max(arrival.modified.elapsed().unwrap_or_default());
                    let needed = if arrival.size == 0 { SETTLE_EMPTY } else { SETTLE };
                    if quiet >= needed {
                        return Ok(arrival.path.clone());
                    }
                }
                _ => (before, since) = (next, Instant::now()),
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Empty files come last, so that they hold up no other.
    fn arrivals(&self) -> Result<Vec<Arrival>, String> {
        let entries = create(&self.inbox)
            .and_then(|()| fs::read_dir(&self.inbox))
            .map_err(failed("read", &self.inbox))?;
        let arrival = |path: PathBuf| {
            let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
            Some(Arrival { modified: metadata.modified().ok()?, size: metadata.len(), path })
        };
        let paths = entries.flatten().map(|entry| entry.path());
        let mut arrivals: Vec<_> = paths.filter(|path| is_reply(path)).filter_map(arrival).collect();
        arrivals.sort_by(|a, b| (a.size == 0, a).cmp(&(b.size == 0, b)));
        Ok(arrivals)
    }

    fn archive(&self, file: &Path, archived: &Path) -> Result<(), String> {
        let folder = archived.parent().unwrap_or(&self.inbox);
        create(folder).and_then(|()| fs::rename(file, archived)).map_err(failed("archive", file))
    }

    fn archived(&self, number: u32, what: &str) -> PathBuf {
        self.inbox.join("processed").join(format!("{}_{what}.txt", self.stem(number)))
    }

    fn stem(&self, number: u32) -> String {
        format!("{}_seq{number:04}", self.id)
    }
}

/// Editors keep hidden drafts and locks beside a file.
fn is_reply(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    (name.ends_with(".txt") || name.ends_with(".md")) && !name.starts_with(['.', '~'])
}

fn read(path: &Path) -> Result<String, Refusal> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_REPLY_BYTES as u64 + 1).read_to_end(&mut bytes));
    match read {
        Ok(length) if length > MAX_REPLY_BYTES => Err(Refusal::TooLarge),
        Ok(_) => lair_protocol::text::decode(&bytes).map_err(|cause| Refusal::Unreadable(cause.to_string())),
        Err(error) => Err(Refusal::Unreadable(error.to_string())),
    }
}

/// The file appears whole, and replaces nothing.
fn write_whole(path: &Path, text: &str) -> Result<(), String> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        create(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(text.as_bytes())?;
        draft.persist_noclobber(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(failed("write", path))
}

fn create(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> String {
    move |error| {
        format!("cannot {action} {}: {error}. --inbox and --outbox name other folders", path.display())
    }
}
