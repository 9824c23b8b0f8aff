//! Copies out of git the files that a command has changed, so that undo needs nothing from the repository later.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
};

use super::{Git, joined};
use crate::{
    Error,
    model::{File, Item, Tracked},
    vault::Vault,
};

impl Git {
    /// Keeps the repository's objects in `pinned`, a repository of hard links, where no command can remove them.
    /// It fails if the two are on different file systems.
    pub fn pin(&self, pinned: &Path) -> io::Result<()> {
        let unknown = || io::Error::other("git does not say where its objects are");
        let objects = self.own_path("objects").ok_or_else(unknown)?;
        let format = self.ask(&["rev-parse", "--show-object-format"], &[]).ok_or_else(unknown)?;
        fs::create_dir_all(pinned.join("refs"))?;
        fs::write(pinned.join("HEAD"), "ref: refs/heads/none\n")?;
        let settings = b"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ";
        fs::write(pinned.join("config"), [&settings[..], &format].concat())?;
        link_all(&objects, &pinned.join("objects"))
    }

    /// Turns each `Tracked` item into a stored file. One whose blob is gone stays as it is.
    pub fn copy_out(
        &self,
        vault: &Vault,
        pinned: Option<&Path>,
        items: &mut [&mut Item],
    ) -> Result<(), Error> {
        for git_folder in [None].into_iter().chain(pinned.map(Some)) {
            let mut wanted: Vec<_> =
                items.iter_mut().filter(|item| matches!(item, Item::Tracked(_))).collect();
            let Some(mut command) = self.command(&["cat-file", "--batch"]).filter(|_| !wanted.is_empty())
            else {
                break;
            };
            let blobs = wanted.iter().filter_map(|item| as_tracked(item)).map(|file| file.blob.as_bytes());
            let input = joined(blobs, b'\n');
            let Ok(mut child) = command.envs(git_folder.map(|folder| ("GIT_DIR", folder))).spawn() else {
                break;
            };
            let Some((mut stdin, stdout)) = child.stdin.take().zip(child.stdout.take()) else { break };
            let copied = std::thread::scope(|scope| {
                scope.spawn(move || stdin.write_all(&input));
                let mut output = BufReader::new(stdout);
                wanted.iter_mut().try_for_each(|item| copy_next(&mut output, vault, item))
            });
            let _ = child.wait();
            copied?;
        }
        Ok(())
    }
}

fn as_tracked(item: &Item) -> Option<&Tracked> {
    if let Item::Tracked(tracked) = item { Some(tracked) } else { None }
}

/// Reads `BLOB blob SIZE`, the content and a line break, or else `BLOB missing`.
fn copy_next(output: &mut impl BufRead, vault: &Vault, item: &mut Item) -> Result<(), Error> {
    let mut header = String::new();
    let _ = output.read_line(&mut header);
    let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
    let Some((size, tracked)) = size.zip(as_tracked(item)) else { return Ok(()) };
    let mut content = output.by_ref().take(size);
    let chunks = vault.put_content(&mut content)?;
    if let Some(chunks) = chunks.filter(|_| content.limit() == 0 && size == tracked.size) {
        *item = Item::File(File { mode: tracked.mode, chunks, is_shared: false });
    }
    let _ = output.read_line(&mut header);
    Ok(())
}

fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, from, to) = (entry.file_type()?, entry.path(), to.join(entry.file_name()));
        let linked = match kind {
            _ if kind.is_dir() => link_all(&from, &to),
            _ if kind.is_file() => fs::hard_link(&from, &to),
            _ => Ok(()),
        };
        // git may be tidying up at the same time.
        linked.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}
