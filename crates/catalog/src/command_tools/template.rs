//! A command line with places for values. A template that would let a value act as an option is refused.

use serde_json::Value;

use super::{ToolParameter, ValueKind, is_name, parameter::arguments};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "fish", "ksh", "zsh"];

/// Words that stand or fall together: they are left out if a parameter in them has no value.
#[derive(Clone, Debug)]
pub struct Piece(pub Vec<Word>);

#[derive(Clone, Debug)]
pub enum Word {
    Fixed(String),
    /// `parameter` is an index into the tool's.
    Value {
        before: String,
        parameter: usize,
        after: String,
    },
}

impl Piece {
    pub fn parameters(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|word| match word {
            Word::Fixed(_) => None,
            Word::Value { parameter, .. } => Some(*parameter),
        })
    }
}

impl Word {
    pub(super) fn written(&self, parameters: &[ToolParameter]) -> String {
        match self {
            Self::Fixed(text) => text.clone(),
            Self::Value { before, parameter, after } => {
                format!("{before}{{{}}}{after}", parameters[*parameter].name)
            }
        }
    }
}

/// The program, and what follows it.
pub(super) fn read(
    command: Vec<Value>,
    parameters: &[ToolParameter],
) -> Result<(String, Vec<Piece>), String> {
    let mut items = command.into_iter();
    let program = match items.next() {
        Some(Value::String(program)) if !program.is_empty() && !program.contains('{') => program,
        _ => return Err("`command` must start with a program's name, which no parameter can give".to_owned()),
    };
    if program.contains(' ') && !program.contains('/') {
        return Err("no shell splits `command`, so write each argument as an item of its own".to_owned());
    }
    let piece = |item| {
        let words =
            arguments(item).ok_or("each item of `command` must be text in quotes, or a list of such")?;
        words.iter().map(|text| word(text, parameters)).collect::<Result<_, _>>().map(Piece)
    };
    let template = items.map(piece).collect::<Result<Vec<_>, String>>()?;
    let is_used = |index| template.iter().flat_map(Piece::parameters).any(|used| used == index);
    if let Some(index) = (0..parameters.len()).find(|index| !is_used(*index)) {
        return Err(format!("`command` has no {{{}}}", parameters[index].name));
    }
    if has_value_as_script(&program, &template) {
        return Err(
            "a value in a shell's script would run as code. Pass it after the script, as \"$1\"".to_owned()
        );
    }
    if template.iter().any(|piece| may_drop_target(piece, parameters)) {
        return Err("a target cannot share an inner list with a parameter that may have no value".to_owned());
    }
    Ok((program, template))
}

fn word(text: &str, parameters: &[ToolParameter]) -> Result<Word, String> {
    let (before, name, after) = split(text).ok_or_else(|| format!("{text:?} has more than one parameter"))?;
    let Some(name) = name else { return Ok(Word::Fixed(before)) };
    let parameter = parameters.iter().position(|parameter| parameter.name == name);
    let parameter = parameter.ok_or_else(|| {
        format!("`command` has {{{name}}}, but there is no [parameters.{name}]. For plain braces, write {{{{{name}}}}}")
    })?;
    let is_whole = before.is_empty() && after.is_empty();
    let is_after_equals = before.ends_with('=') && after.is_empty();
    match &parameters[parameter].kind {
        ValueKind::Switch(_) if !is_whole => Err(format!("{{{name}}} must be an argument of its own")),
        // Text around a target would make it another host than the one that was checked.
        ValueKind::Target { .. } if !is_whole && !is_after_equals => Err(format!(
            "the target {{{name}}} must be an argument of its own, or end one as in --url={{{name}}}"
        )),
        ValueKind::Text { .. } | ValueKind::Path if before.starts_with('-') && !before.contains('=') => Err(
            format!("in {text:?}, the value could spell an option. Write two arguments, or put = between"),
        ),
        _ => Ok(Word::Value { before, parameter, after }),
    }
}

/// The text before `{name}`, the name and the text after it. `{{name}}` is plain text, as are braces around
/// anything but a name. `None` if there are two.
fn split(mut text: &str) -> Option<(String, Option<&str>, String)> {
    let (mut before, mut name, mut after) = (String::new(), None, String::new());
    while let Some(first) = text.chars().next() {
        let between =
            |open, close| text.strip_prefix(open)?.split_once(close).filter(|(inner, _)| is_name(inner));
        let plain = if name.is_none() { &mut before } else { &mut after };
        text = if let Some((inner, rest)) = between("{{", "}}") {
            plain.extend(["{", inner, "}"]);
            rest
        } else if let Some((inner, rest)) = between("{", "}") {
            name.replace(inner).is_none().then_some(rest)?
        } else {
            plain.push(first);
            &text[first.len_utf8()..]
        };
    }
    Some((before, name, after))
}

/// Also behind another program, as in `env sh -c`.
fn has_value_as_script(program: &str, template: &[Piece]) -> bool {
    let program = Word::Fixed(program.to_owned());
    let words: Vec<_> = [&program].into_iter().chain(template.iter().flat_map(|piece| &piece.0)).collect();
    let is_shell = |text: &str| text.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name));
    let mut places = words.iter().enumerate();
    places
        .any(|(at, word)| matches!(word, Word::Fixed(text) if is_shell(text)) && runs_value(&words[at + 1..]))
}

/// With `c` among a shell's options, the first argument that is no option is its script.
fn runs_value(arguments: &[&Word]) -> bool {
    let (mut arguments, mut has_script) = (arguments.iter(), false);
    while let Some(word) = arguments.next() {
        match word {
            Word::Fixed(option) if option.starts_with("--") => {}
            Word::Fixed(letters) if letters.starts_with(['-', '+']) => {
                has_script |= letters.contains('c');
                // This skips the value of an option, as in `-o pipefail`.
                if letters.ends_with(['o', 'O']) {
                    arguments.next();
                }
            }
            Word::Fixed(_) => return false,
            Word::Value { .. } if has_script => return true,
            Word::Value { .. } => {}
        }
    }
    false
}

/// A group is left out whole, and a program without its target may fall back on a host that nobody checked.
fn may_drop_target(piece: &Piece, parameters: &[ToolParameter]) -> bool {
    let own = || piece.parameters().map(|index| &parameters[index]);
    own().any(|it| matches!(it.kind, ValueKind::Target { .. })) && own().any(|it| !it.is_required)
}
