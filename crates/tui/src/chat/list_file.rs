//! A private list of texts on disk, one JSON object a line, which several chats may add to at once.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// When the file grows beyond this size, its older half is dropped.
const MAX_BYTES: usize = 2 << 20;

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    #[serde(default)]
    text: String,
}

pub struct ListFile {
    pub path: PathBuf,
}

impl ListFile {
    /// Returns the texts, oldest first. A damaged line is skipped.
    pub fn read(&self) -> io::Result<Vec<String>> {
        let (mut file, mut bytes) = (self.open()?, Vec::new());
        file.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let mut entries: Vec<Entry> = text
            .lines()
            .filter_map(|line| serde_json::from_str(line.trim_start_matches('\u{feff}')).ok())
            .collect();
        if entries.iter().any(|entry| entry.version > VERSION) {
            return Err(io::Error::other("a newer lair wrote it"));
        }
        // Lines that are added later must follow a whole line.
        let is_clean = text.as_bytes() == bytes && (text.is_empty() || text.ends_with('\n'));
        if bytes.len() > MAX_BYTES {
            entries.drain(..entries.len() / 2);
        }
        if bytes.len() > MAX_BYTES || !is_clean {
            let lines: String = entries.iter().map(lair_terminal::json_line).collect();
            file.set_len(0)?;
            file.write_all(lines.as_bytes())?;
        }
        Ok(entries.into_iter().map(|entry| entry.text).collect())
    }

    /// Call it only after [`read`](Self::read) has accepted the file.
    pub fn add(&self, text: &str) -> io::Result<()> {
        let line = lair_terminal::json_line(&Entry { version: VERSION, text: text.to_owned() });
        self.open()?.write_all(line.as_bytes())
    }

    fn open(&self) -> io::Result<File> {
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(&self.path)?;
        file.lock().map(|()| file)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_torn_line_costs_only_itself_and_a_newer_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = ListFile { path: folder.path().join("list") };
        fs::write(&file.path, "\u{feff}{\"version\":1,\"text\":\"a\"}\r\n{\"version\":1,\"te").unwrap();
        assert_eq!(file.read().unwrap(), ["a"]);
        file.add("b\nc").unwrap();
        assert_eq!(file.read().unwrap(), ["a", "b\nc"]);

        fs::write(&file.path, "{\"version\":2}").unwrap();
        assert!(file.read().is_err());
        assert_eq!(fs::read_to_string(&file.path).unwrap(), "{\"version\":2}");
    }
}
