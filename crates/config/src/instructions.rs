//! What a repository tells agents in its AGENTS.md or CLAUDE.md.

use std::io;
use std::path::Path;

use crate::{decode_text, files};

const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// For one file. The text goes into every request.
const MAX_BYTES: usize = 32 * 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instructions {
    /// Ready to follow an agent's prompt, with a heading that names each file. Empty if there is none.
    pub text: String,
    /// The files that it came from, relative to the workspace.
    pub files: Vec<String>,
    /// Files that were skipped or cut short, and why.
    pub warnings: Vec<String>,
}

/// Reads the instructions of each folder from the repository's root down to the workspace.
pub fn project_instructions(workspace: &Path) -> Instructions {
    let mut instructions = Instructions::default();
    let Ok(workspace) = workspace.canonicalize() else { return instructions };
    let root = workspace.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&workspace);
    let folders: Vec<_> = workspace.ancestors().take_while(|folder| folder.starts_with(root)).collect();
    for (levels_up, folder) in folders.into_iter().enumerate().rev() {
        for name in NAMES {
            let label = "../".repeat(levels_up) + name;
            match read(root, folder, name) {
                Ok(text) if text.is_empty() => {}
                Ok(text) => {
                    instructions.add(&label, &text);
                    break;
                }
                Err(error) => instructions.warnings.push(format!("{label} was skipped: {error}")),
            }
        }
    }
    instructions
}

impl Instructions {
    fn add(&mut self, label: &str, text: &str) {
        if !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.files.push(label.to_owned());
        let kept = &text[..text.floor_char_boundary(MAX_BYTES)];
        self.text.push_str(&format!("# The project's instructions, from {label}\n\n{kept}"));
        if kept.len() < text.len() {
            self.text.push_str(&format!("\n\n[Cut short here. The rest is in {label}.]"));
            self.warnings
                .push(format!("{label} is long: the model gets only its first {} KiB", MAX_BYTES / 1024));
        }
    }
}

fn read(root: &Path, folder: &Path, name: &str) -> io::Result<String> {
    let Some(real) = files::resolve_within(root, &folder.join(name))? else { return Ok(String::new()) };
    // The repository may be a whole home folder, and `.env` lies inside most.
    let is_env_file = real.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".env"));
    if real.extension().is_none_or(|extension| extension != "md")
        && (is_env_file || !real.starts_with(folder))
    {
        return Err(io::Error::other("it is a link to a file that is not Markdown"));
    }
    // Enough to see that the text is too long, also in UTF-16 with CRLF.
    let text = decode_text(&files::read_start(&real, 4 * MAX_BYTES as u64 + 8)?);
    // A stray zero byte is damage; many are a binary file.
    if text.matches('\0').count() > 8 {
        return Err(io::Error::other("it is not text"));
    }
    Ok(text.trim().replace('\0', ""))
}
