//! The other way round: from a command line that a client wrote to the call that it means.
//!
//! The line itself never runs. The call is checked like any other, and its line is built anew, so the template's
//! fixed arguments are there whether or not the client wrote them.

use lair_catalog::{CommandTool, Piece, ToolParameter, ValueKind, Word};
use lair_protocol::Arguments;
use serde_json::Value;

/// The arguments of the call of `tool` that `words` spell, in any order. `None` if a word is not in the template,
/// or a required parameter is missing.
pub fn recognise(tool: &CommandTool, mut words: &[String]) -> Option<Arguments> {
    let (mut unused, mut arguments): (Vec<_>, _) = (tool.template.iter().collect(), Arguments::new());
    while !words.is_empty() {
        let fits =
            unused.iter().enumerate().filter_map(|(index, piece)| Some((index, read(tool, piece, words)?)));
        // What the template spells out comes before a place that takes any word.
        let (index, reading) = fits.min_by_key(|(index, _)| takes_any_word(tool, unused[*index]))?;
        unused.remove(index);
        arguments.extend(reading.values);
        words = &words[reading.length..];
    }
    for parameter in tool.parameters.iter().filter(|parameter| parameter.is_required) {
        if !arguments.contains_key(&parameter.name) {
            let ValueKind::Choice(choices) = &parameter.kind else { return None };
            let (silent, _) = choices.iter().find(|(_, words)| words.is_empty())?;
            arguments.insert(parameter.name.clone(), silent.as_str().into());
        }
    }
    Some(arguments)
}

#[derive(Default)]
struct Reading {
    values: Arguments,
    length: usize,
}

fn takes_any_word(tool: &CommandTool, piece: &Piece) -> bool {
    matches!(piece.0.first(), Some(Word::Value { before, parameter, .. })
        if before.is_empty() && tool.parameters[*parameter].kind.is_free())
}

/// Reads `piece` from the start of `words`.
fn read(tool: &CommandTool, piece: &Piece, words: &[String]) -> Option<Reading> {
    let mut reading = Reading::default();
    for word in &piece.0 {
        let rest = &words[reading.length..];
        reading.length += match word {
            Word::Fixed(text) => (rest.first()? == text).then_some(1)?,
            Word::Value { before, parameter, after } => {
                let parameter = &tool.parameters[*parameter];
                let bare = rest.iter().map_while(|word| word.strip_prefix(before)?.strip_suffix(after));
                let is_value =
                    |word: &&str| !(before.is_empty() && parameter.kind.is_free() && word.starts_with('-'));
                let (value, length) = value(parameter, &bare.take_while(is_value).collect::<Vec<_>>())?;
                reading.values.insert(parameter.name.clone(), value);
                length
            }
        };
    }
    Some(reading).filter(|reading| reading.length > 0)
}

/// The value that `words` start with, and how many of them it takes.
fn value(parameter: &ToolParameter, words: &[&str]) -> Option<(Value, usize)> {
    let spell = |wanted: &[String]| {
        !wanted.is_empty() && words.get(..wanted.len()).is_some_and(|start| start == wanted)
    };
    let item = |word: &&str| match parameter.kind {
        ValueKind::Integer { .. } => word.parse::<u64>().ok().map(Value::from),
        _ => Some(Value::from(*word)),
    };
    match &parameter.kind {
        ValueKind::Switch(flag) => spell(flag).then_some((true.into(), flag.len())),
        ValueKind::Choice(choices) => {
            let longest =
                choices.iter().filter(|(_, words)| spell(words)).max_by_key(|(_, words)| words.len());
            longest.map(|(name, words)| (name.as_str().into(), words.len()))
        }
        _ if parameter.is_list => {
            let items: Vec<_> = words.iter().map_while(item).collect();
            let length = items.len();
            (length > 0).then(|| (items.into(), length))
        }
        _ => Some((item(words.first()?)?, 1)),
    }
}
