//! The files in `rules` folders: instructions that hold everywhere, or only for some paths.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use lair_config::Host;
use lair_config::loose::{one_or_many, scalar};
use serde_json::Value;

use crate::{
    Scope, Source,
    discover::{self, Found, Kind},
    front_matter::Document,
};

/// For the rules that go into every request.
const MAX_BYTES: usize = 64 * 1024;

pub struct Rule {
    pub source: Source,
    body: String,
    /// Without any, it holds everywhere.
    paths: Option<GlobSet>,
    /// How far above the workspace its paths start.
    levels_up: usize,
}

impl Rule {
    pub(crate) fn load(host: &Host, workspace: &Path, warnings: &mut Vec<String>) -> Vec<Self> {
        let found = discover::find(Kind::Rules, host, workspace, warnings);
        let (mut rules, mut bytes, limit) = (Vec::new(), 0, MAX_BYTES / 1024);
        for Found { source, text, .. } in found {
            match Self::parse(source.clone(), &text) {
                Err(cause) => warnings.push(format!("{source} was skipped: {cause}")),
                Ok(rule) if !rule.is_for_all_paths() => rules.push(rule),
                Ok(rule) if bytes + rule.body.len() <= MAX_BYTES => {
                    bytes += rule.body.len();
                    rules.push(rule);
                }
                Ok(_) => warnings
                    .push(format!("{source} was skipped: rules without `paths` may have {limit} KiB in all")),
            }
        }
        rules
    }

    fn parse(source: Source, text: &str) -> Result<Self, String> {
        let document = Document::parse(text);
        let paths = document.get("paths").filter(|paths| !paths.is_null()).map(globs).transpose()?;
        let label = source.file.as_deref().filter(|_| source.scope == Scope::Project).unwrap_or_default();
        let levels_up = Path::new(label).iter().take_while(|part| *part == "..").count();
        Ok(Self { body: document.body.to_owned(), paths, levels_up, source })
    }

    pub fn is_for_all_paths(&self) -> bool {
        self.paths.is_none()
    }

    /// Whether it has paths, and this is one of them. Both are real paths.
    pub fn is_for(&self, workspace: &Path, path: &Path) -> bool {
        let base = workspace.ancestors().nth(self.levels_up).unwrap_or(workspace);
        path.strip_prefix(base)
            .is_ok_and(|path| self.paths.as_ref().is_some_and(|paths| paths.is_match(path)))
    }

    /// With a heading that names its file.
    pub fn text(&self) -> String {
        format!("# Instructions, from {}\n\n{}", self.source, self.body)
    }
}

/// A list, or one text with commas outside its braces.
fn globs(value: &Value) -> Result<GlobSet, String> {
    let texts: Option<Vec<_>> = one_or_many(value).iter().map(scalar).collect();
    let text = texts.ok_or("`paths` is not a list of patterns")?.join(",");
    let mut depth = 0;
    let is_gap = |letter: char| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth == 0
    };
    let glob = |pattern: &str| {
        GlobBuilder::new(pattern.trim().trim_start_matches("./")).literal_separator(true).build()
    };
    let globs: Result<Vec<_>, _> = text.split(is_gap).map(glob).collect();
    globs.and_then(GlobSet::new).map_err(|error| format!("in `paths`: {error}"))
}
