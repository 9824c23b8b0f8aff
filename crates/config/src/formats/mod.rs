//! The file formats that settings come in.

mod agentful;
pub(crate) mod appsettings;
mod authentication;
pub(crate) mod claude;
mod json;
mod toml;

use std::path::Path;

use crate::settings::entry::Entry;
use crate::{Error, Host, Origin};

pub use self::json::object as read_json;
pub use self::toml::whole as read_toml_whole;
pub(crate) use self::toml::{parse as parse_toml, read as read_toml, value as toml_value};

/// Reads the file that `--config` names. Its content says which format it has.
pub(crate) fn read_any(
    host: &Host,
    file: &Path,
    text: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry>, Error> {
    if !is_json(file) && !text.trim_start().starts_with(['{', '/']) {
        return read_toml(file, text);
    }
    if text.trim().is_empty() {
        return Err(Error::invalid(&Origin::file(file, 1), "the file is empty"));
    }
    let leaves = json::read(file, text)?;
    if leaves.has("Agent") || leaves.has("Logging") || leaves.has("Authentication") {
        appsettings::read(host, leaves.values, warnings)
    } else if leaves.has("activeProviderId") || leaves.has("providers") || leaves.has("defaults") {
        agentful::read(leaves.values, warnings)
    } else {
        let problem =
            "this JSON has no \"Agent\" section, so it is no appsettings.json. lair's own settings are TOML";
        Err(Error::invalid(&Origin::file(file, 1), problem))
    }
}

pub(crate) fn is_json(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

pub(crate) fn read_agentful(
    file: &Path,
    text: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry>, Error> {
    agentful::read(json::read(file, text)?.values, warnings)
}

/// Turns places in a file's text into origins.
struct Lines<'a> {
    file: &'a Path,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn new(file: &'a Path, text: &str) -> Self {
        Self { file, starts: text.match_indices('\n').map(|(offset, _)| offset + 1).collect() }
    }

    fn at(&self, offset: usize) -> Origin {
        Origin::file(self.file, self.starts.partition_point(|start| *start <= offset) + 1)
    }
}

/// The likely cause of a syntax error at `offset`, as a sentence to append. It never quotes the line,
/// which may hold a key.
fn syntax_hint(text: &str, offset: usize) -> &'static str {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let line =
        before.rsplit('\n').next().unwrap_or_default().to_owned() + after.lines().next().unwrap_or_default();
    if line.contains(['“', '”', '‘', '’']) {
        ". The line has curly quotes: use straight ones"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{feff}']) {
        ". The line has an invisible character, such as a no-break space: type it again"
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
        ". The file has an unresolved merge conflict"
    } else if line.trim_start().starts_with("```") {
        ". The line is a Markdown code fence: remove it"
    } else if line.contains('\\') {
        ". In double quotes, a backslash is written \\\\"
    } else {
        ""
    }
}
