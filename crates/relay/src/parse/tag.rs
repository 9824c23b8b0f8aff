//! One tag, however a chat, a browser or an editor has dressed it.

/// No tag is longer. The bound keeps a huge line from being scanned again for each bracket in it.
const MAX_TAG_BYTES: usize = 8_000;

/// Nor has any more attributes.
const MAX_ATTRIBUTES: usize = 12;

const DOUBLE_QUOTES: &[char] = &['"', '“', '”', '„', '‟', '«', '»', '＂', '″'];
const SINGLE_QUOTES: &[char] = &['\'', '‘', '’', '‚', '`'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    CreateFile,
    EditFile,
    ReplaceText,
    /// Parts the old text from the new in a `REPLACE_TEXT` block.
    With,
    DeleteFile,
    ReadFile,
    Search,
    RunCommand,
    Tool,
    Message,
    Done,
}

const NAMES: [(Kind, &str); 11] = [
    (Kind::CreateFile, "CREATE_FILE"),
    (Kind::EditFile, "EDIT_FILE"),
    (Kind::ReplaceText, "REPLACE_TEXT"),
    (Kind::With, "WITH"),
    (Kind::DeleteFile, "DELETE_FILE"),
    (Kind::ReadFile, "READ_FILE"),
    (Kind::Search, "SEARCH"),
    (Kind::RunCommand, "RUN_COMMAND"),
    (Kind::Tool, "TOOL"),
    (Kind::Message, "MESSAGE"),
    (Kind::Done, "DONE"),
];

impl Kind {
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(kind, _)| *kind == self).map_or("", |(_, name)| name)
    }

    pub fn has_body(self) -> bool {
        !matches!(self, Self::With | Self::DeleteFile | Self::ReadFile | Self::Search)
    }

    /// A quick test that `line` passes if it begins with such a tag, or has a closing one.
    pub fn may_be_in(self, line: &str) -> bool {
        let initial = line.as_bytes().iter().find(|byte| byte.is_ascii_alphabetic());
        initial.is_some_and(|initial| self.name().as_bytes()[0] == initial.to_ascii_uppercase())
            || line.contains('/')
    }

    /// Whether its body goes into a file.
    pub fn holds_content(self) -> bool {
        matches!(self, Self::CreateFile | Self::EditFile | Self::ReplaceText)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub kind: Kind,
    pub is_closing: bool,
    /// Names are in lower case, with underscores.
    pub attributes: Vec<(String, String)>,
}

impl Tag {
    /// The tag that `text` begins with, and what follows it.
    pub fn read(text: &str) -> Option<(Self, &str)> {
        let bracket = text.trim_start_matches(is_dressing);
        let inside = bracket.strip_prefix(['[', '［'])?;
        let window = &inside[..inside.floor_char_boundary(MAX_TAG_BYTES)];
        let slash = window.trim_start_matches(is_dressing);
        let name = slash.strip_prefix('/').unwrap_or(slash).trim_start_matches(is_dressing);
        let (kind, mut rest) = kind_at(name)?;
        let (before, written) = (&text[..text.len() - bracket.len()], &name[..name.len() - rest.len()]);

        let mut tag = Self { kind, is_closing: slash.starts_with('/'), attributes: Vec::new() };
        loop {
            rest = rest.trim_start_matches(is_between_attributes);
            if let Some(after) = rest.strip_prefix([']', '］']) {
                let after = &inside[window.len() - after.len()..];
                // A bracket that a parenthesis follows is a Markdown link.
                return (!after.starts_with('(')).then_some((tag, after));
            }
            let (key, value, after) = attribute(rest).filter(|_| tag.attributes.len() < MAX_ATTRIBUTES)?;
            let is_escaped = before.ends_with('\\') || written.contains("\\_");
            tag.attributes.push((key, if is_escaped { unescape(value) } else { value.to_owned() }));
            rest = after;
        }
    }

    /// What is left of an opening tag that is beyond repair. Only a name with an underscore is surely no prose.
    pub fn remains(line: &str) -> Option<Self> {
        let name = line.trim_start_matches(is_dressing).strip_prefix('[')?;
        let (kind, rest) = kind_at(name.trim_start_matches(is_dressing))?;
        let is_command = name[..name.len() - rest.len()].contains('_') && !rest.starts_with("](");
        is_command.then_some(Self { kind, is_closing: false, attributes: Vec::new() })
    }

    /// The tag whose name `line` breaks off in.
    pub fn begun(line: &str) -> Option<Self> {
        let start = line.trim_matches(is_dressing).strip_prefix('[')?.replace('\\', "").to_uppercase();
        let (kind, _) = NAMES.iter().find(|(_, name)| name.starts_with(&start) || start.starts_with(name))?;
        let is_open = !start.contains(']') && !matches!(kind, Kind::Done | Kind::With);
        is_open.then_some(Self { kind: *kind, is_closing: false, attributes: Vec::new() })
    }

    /// The tag that is all of `line`.
    pub fn alone(line: &str) -> Option<Self> {
        Self::read(line).filter(|(_, rest)| is_bare(rest)).map(|(tag, _)| tag)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn closes(&self, kind: Kind) -> bool {
        self.is_closing && self.kind == kind
    }
}

/// Whether `text` is nothing but space and emphasis.
pub(super) fn is_bare(text: &str) -> bool {
    text.chars().all(is_dressing)
}

/// `line` without the mark of a heading or a list item.
pub(super) fn without_marker(line: &str) -> &str {
    let line = line.trim_start_matches(is_space);
    let after_number = line.trim_start_matches(|character: char| character.is_ascii_digit());
    match after_number.strip_prefix(['.', ')']) {
        Some(rest) if after_number.len() < line.len() => rest,
        _ => line.trim_start_matches(['#', '-', '+', '•']),
    }
}

/// What comes before the closing tag of `kind`, if `line` ends with one.
pub(super) fn before_closing(line: &str, kind: Kind) -> Option<&str> {
    if !line.contains('/') {
        return None;
    }
    let (before, tag) = line.split_at(line.rfind(['[', '［'])?);
    Tag::alone(tag).filter(|tag| tag.closes(kind))?;
    // Only emphasis that is closed after the tag belongs to it: `ls *[/RUN_COMMAND]` keeps its star.
    let tag = tag.trim_end();
    let before = if tag.ends_with("\\]") { before.strip_suffix('\\').unwrap_or(before) } else { before };
    Some(before.strip_suffix(&tag[tag.trim_end_matches(is_emphasis).len()..]).unwrap_or(before))
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

pub(super) fn is_dressing(character: char) -> bool {
    is_space(character) || is_emphasis(character)
}

/// What Markdown puts around a tag.
fn is_emphasis(character: char) -> bool {
    matches!(character, '*' | '_' | '`' | '\\')
}

/// The command whose name `text` begins with, and what follows it.
fn kind_at(text: &str) -> Option<(Kind, &str)> {
    let initial = text.as_bytes().first()?.to_ascii_uppercase();
    let mut candidates = NAMES.iter().filter(|(_, name)| name.as_bytes()[0] == initial);
    candidates.find_map(|(kind, name)| Some((*kind, after_name(text, name)?)))
}

/// What follows `name` at the start of `text`, in any letter case and however its words are joined.
fn after_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let rest = name.split('_').try_fold(text, |text, word| {
        let text = text.trim_start_matches(|character| is_dressing(character) || character == '-');
        text.split_at_checked(word.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(word))
            .map(|(_, rest)| rest)
    })?;
    let goes_on = rest.trim_start_matches(['_', '\\']).starts_with(char::is_alphanumeric);
    (!goes_on).then_some(rest)
}

fn is_between_attributes(character: char) -> bool {
    is_dressing(character) || matches!(character, ',' | '/')
}

fn is_in_key(character: char) -> bool {
    matches!(character, 'a'..='z' | 'A'..='Z' | '_' | '-' | '\\')
}

/// The `key="value"` that `text` begins with, and what follows it.
fn attribute(text: &str) -> Option<(String, &str, &str)> {
    let after_key = text.trim_start_matches(is_in_key);
    let value = after_key.trim_start_matches(is_dressing).strip_prefix('=')?.trim_start_matches(is_space);
    let key = text[..text.len() - after_key.len()].replace('\\', "").replace('-', "_").to_lowercase();
    let (value, rest) = quoted(value).or_else(|| {
        let end = value.find(|character| is_space(character) || character == ']')?;
        let (value, rest) = value.split_at(end);
        // A quote that nothing closes is forgiven only at the tag's end, so it is searched for once.
        if value.starts_with(DOUBLE_QUOTES) || value.starts_with(SINGLE_QUOTES) {
            rest.trim_start_matches(is_space).strip_prefix(']')?;
        }
        Some((value.trim_end_matches('\\').trim_matches(DOUBLE_QUOTES).trim_matches(SINGLE_QUOTES), rest))
    })?;
    Some((key, value, rest))
}

/// A value may hold quotes of its own, so it ends at the first one that the tag can go on from.
fn quoted(text: &str) -> Option<(&str, &str)> {
    if let Some(entity) = ["&quot;", "\\\""].into_iter().find(|entity| text.starts_with(entity)) {
        return text[entity.len()..].split_once(entity);
    }
    let (quotes, inside) = [DOUBLE_QUOTES, SINGLE_QUOTES]
        .into_iter()
        .find_map(|quotes| Some((quotes, text.strip_prefix(quotes)?)))?;
    inside.match_indices(quotes).find_map(|(index, quote)| {
        let rest = &inside[index + quote.len()..];
        let next = rest.trim_start_matches(is_between_attributes);
        let after_key = next.trim_start_matches(is_in_key);
        let is_key =
            after_key.len() < next.len() && after_key.trim_start_matches(is_dressing).starts_with('=');
        let is_end = next.strip_prefix([']', '］']).is_some_and(|after| !after.starts_with(quote));
        (is_key || is_end).then_some((&inside[..index], rest))
    })
}

/// Undoes Markdown's escapes.
pub(crate) fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && next.is_ascii_punctuation());
        plain.push(escaped.unwrap_or(character));
    }
    plain
}
