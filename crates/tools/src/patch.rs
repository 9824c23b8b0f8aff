//! Reads the patch format that OpenAI's models are trained on. It has no line numbers: a change is found by the lines
//! around it.

use std::{iter::Peekable, path::Path, vec};

use lair_protocol::text::shorten;

pub(crate) const GRAMMAR: &str = r#"start: "*** Begin Patch\n" (add | delete | update)+ "*** End Patch" "\n"?
add: "*** Add File: " TEXT "\n" ("+" TEXT? "\n")*
delete: "*** Delete File: " TEXT "\n"
update: "*** Update File: " TEXT "\n" ("*** Move to: " TEXT "\n")? line* "*** End of File\n"?
line: ("@@" | " " | "-" | "+") TEXT? "\n"
TEXT: /[^\n]+/"#;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";

/// What a patch does to one file.
#[derive(Debug, PartialEq)]
pub(crate) struct Section<'a> {
    pub path: &'a str,
    pub change: Change<'a>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Change<'a> {
    Add(String),
    Delete,
    Update { move_to: Option<&'a str>, chunks: Vec<Chunk<'a>> },
}

/// Lines to replace, with their unchanged neighbours on both sides.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Chunk<'a> {
    /// Lines that come before it in the file, such as that of its class and then that of its method.
    pub anchors: Vec<&'a str>,
    pub old: Vec<&'a str>,
    pub new: Vec<&'a str>,
    pub ends_file: bool,
}

/// Each with its number.
type Lines<'a> = Peekable<vec::IntoIter<(&'a str, usize)>>;

/// The error is for the model to read.
pub(crate) fn parse(patch: &str) -> Result<Vec<Section<'_>>, String> {
    let mut lines =
        patch.trim_start_matches('\u{FEFF}').lines().zip(1..).collect::<Vec<_>>().into_iter().peekable();
    let (mut sections, mut is_open, mut delimiter) = (Vec::new(), false, "");
    while let Some((line, number)) = lines.next() {
        let trimmed = line.trim();
        if let Some(section) = section(trimmed, &mut lines) {
            sections.push(section.map_err(|fault| format!("line {number}, {fault}"))?);
            is_open = true;
        } else if [BEGIN, END].contains(&trimmed) {
            is_open = trimmed == BEGIN;
        } else if let Some(word) = here_document(trimmed).filter(|_| !is_open) {
            delimiter = word;
        } else if !(trimmed.is_empty() || !is_open && (trimmed == delimiter || trimmed.starts_with("```"))) {
            return Err(format!(
                "line {number}, {:?}, is out of place. After \"{BEGIN}\", each file begins with \"*** Add File: \", \
                 \"*** Update File: \" or \"*** Delete File: \". Each added line starts with +, each removed one with -, \
                 and each unchanged one with a space",
                shorten(line, 100)
            ));
        }
    }
    match (is_open, sections.is_empty()) {
        (true, _) => Err(format!("it does not end with the line \"{END}\", and so may be cut short")),
        (_, true) => Err("it names no file".to_owned()),
        _ => Ok(sections),
    }
}

/// The patch with `folder` before each of its relative paths, or `None` if it is malformed.
pub(crate) fn rooted(patch: &str, folder: &str) -> Option<String> {
    let mut rooted = patch.to_owned();
    for Section { path, change } in parse(patch).ok()?.iter().rev() {
        let move_to = if let Change::Update { move_to, .. } = change { *move_to } else { None };
        for path in move_to.into_iter().chain([*path]).filter(|path| !path.starts_with("~/")) {
            // The paths are slices of the patch, so a line of content that looks like a header is left alone.
            let start = path.as_ptr().addr() - patch.as_ptr().addr();
            rooted.replace_range(start..start + path.len(), Path::new(folder).join(path).to_str()?);
        }
    }
    Some(rooted)
}

/// The word that ends the here-document, if the line is such as `apply_patch <<'EOF'`.
fn here_document(line: &str) -> Option<&str> {
    let (program, word) = line.split_once("<<")?;
    ["", "apply_patch", "applypatch"]
        .contains(&program.trim())
        .then(|| word.trim_matches([' ', '-', '\'', '"']))
}

/// `None` unless `header` begins a section.
fn section<'a>(header: &'a str, lines: &mut Lines<'a>) -> Option<Result<Section<'a>, &'static str>> {
    let (action, path) = header.strip_prefix("*** ")?.split_once(" File:")?;
    let change = match action {
        "Add" => Change::Add(
            body(lines, &['+']).iter().flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"]).collect(),
        ),
        "Delete" => Change::Delete,
        "Update" => update(lines),
        _ => return None,
    };
    // Any other line is out of place, which is the better thing to say.
    let is_at_header = lines.peek().is_none_or(|(line, _)| line.starts_with("***"));
    Some(match &change {
        _ if path.trim().is_empty() => Err("which should name a file, names none"),
        Change::Update { move_to: None, chunks } if chunks.is_empty() && is_at_header => {
            Err("which updates a file, has no changes below it")
        }
        _ => Ok(Section { path: path.trim(), change }),
    })
}

/// The next lines that start with one of `signs`. Models often leave the sign off an empty line.
fn body<'a>(lines: &mut Lines<'a>, signs: &[char]) -> Vec<&'a str> {
    let belongs = |(line, _): &(&str, usize)| line.is_empty() || line.starts_with(signs);
    let mut body: Vec<_> = std::iter::from_fn(|| lines.next_if(belongs)).map(|(line, _)| line).collect();
    while body.pop_if(|line| line.is_empty()).is_some() {}
    body
}

fn update<'a>(lines: &mut Lines<'a>) -> Change<'a> {
    let after = |lines: &mut Lines<'a>, start: &str| {
        lines.next_if(|(line, _)| line.starts_with(start)).map(|(line, _)| line[start.len()..].trim())
    };
    let (move_to, mut chunks) = (after(lines, "*** Move to:"), Vec::new());
    loop {
        let left = lines.len();
        let anchors = std::iter::from_fn(|| after(lines, "@@")).filter(|anchor| !anchor.is_empty());
        let mut chunk = Chunk { anchors: anchors.collect(), ..Chunk::default() };
        // A backslash begins diff's remark on a missing newline.
        for line in body(lines, &[' ', '-', '+', '\\']).into_iter().filter(|line| !line.starts_with('\\')) {
            let text = line.get(1..).unwrap_or_default();
            chunk.old.extend((!line.starts_with('+')).then_some(text));
            chunk.new.extend((!line.starts_with('-')).then_some(text));
        }
        chunk.ends_file = after(lines, "*** End of File").is_some();
        if lines.len() == left {
            return Change::Update { move_to, chunks };
        }
        chunks.extend((!chunk.old.is_empty() || !chunk.new.is_empty()).then_some(chunk));
    }
}
