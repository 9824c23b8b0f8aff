//! The other way round: from a command line that a client wrote to the call that it means.
//!
//! The line itself never runs. The call is checked like any other, and its line is built anew, so the template's
//! fixed arguments are there whether or not the client wrote them.

use lair_catalog::{CommandTool, Piece, ToolParameter, ValueKind, Word};
use lair_config::TargetForm;
use lair_protocol::Arguments;
use serde_json::Value;

/// The arguments of the call of `tool` that `words` spell, in any order. `None` if a word is not in the template,
/// or a required parameter is missing.
pub fn recognise(tool: &CommandTool, words: &[String]) -> Option<Arguments> {
    let (mut unused, mut arguments): (Vec<_>, _) = (tool.template.iter().collect(), Arguments::new());
    let mut words = words.to_vec();
    while let Some((first, rest)) = words.split_first() {
        let fit = |words: Vec<String>| {
            let fits = unused
                .iter()
                .enumerate()
                .filter_map(|(index, piece)| Some((index, read(tool, piece, &words)?)));
            // What the template spells out comes before a place that takes any word.
            let (index, reading) = fits.min_by_key(|(_, reading)| reading.takes_any_word)?;
            Some((index, reading.values, words[reading.length..].to_vec()))
        };
        let (index, values, left) = respellings(tool, first, rest).into_iter().find_map(fit)?;
        unused.remove(index);
        arguments.extend(values);
        words = left;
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

/// A line that the tool takes, with examples for its required values.
pub fn example(tool: &CommandTool) -> String {
    let word = |word: &Word| match word {
        Word::Fixed(text) => text.clone(),
        Word::Value { before, parameter, after } => {
            format!("{before}{}{after}", sample(&tool.parameters[*parameter]))
        }
    };
    let needed =
        tool.template.iter().filter(|piece| piece.parameters().any(|it| tool.parameters[it].is_required));
    let words = needed.flat_map(|piece| &piece.0).map(word).filter(|word| !word.is_empty());
    [tool.program.clone()].into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

fn sample(parameter: &ToolParameter) -> String {
    match &parameter.kind {
        ValueKind::Target { forms } if forms.contains(&TargetForm::Host) => "192.0.2.10".to_owned(),
        ValueKind::Target { forms } if forms.contains(&TargetForm::Url) => "http://192.0.2.10/".to_owned(),
        ValueKind::Target { forms } if forms.contains(&TargetForm::HostPort) => "192.0.2.10:443".to_owned(),
        ValueKind::Target { .. } => "192.0.2.0/28".to_owned(),
        ValueKind::Choice(choices) => choices.first().map(|(_, words)| words.join(" ")).unwrap_or_default(),
        ValueKind::Integer { min, .. } => min.max(&1).to_string(),
        _ => parameter.name.to_uppercase(),
    }
}

/// The line as it is, and then with its first option in each other form that means the same: under the template's own
/// name for it, and with its value joined to it or apart.
fn respellings(tool: &CommandTool, first: &str, rest: &[String]) -> Vec<Vec<String>> {
    let line = |start: &[&str], rest: &[String]| {
        start.iter().map(|it| (*it).to_owned()).chain(rest.to_vec()).collect()
    };
    let own = |option| {
        let known = tool.spellings.iter().find(|(_, others)| others.iter().any(|other| other == option));
        known.map_or(option, |(own, _)| own.as_str())
    };
    let mut lines = vec![line(&[first], rest)];
    if first.starts_with('-') {
        lines.push(line(&[own(first)], rest));
        lines.extend(
            rest.split_first().map(|(value, rest)| line(&[&format!("{}={value}", own(first))], rest)),
        );
        let short =
            first.split_at_checked(2).filter(|(_, value)| !first.starts_with("--") && !value.is_empty());
        for (option, value) in first.split_once('=').into_iter().chain(short) {
            lines.extend([
                line(&[own(option), value], rest),
                line(&[&format!("{}={value}", own(option))], rest),
            ]);
        }
    }
    lines
}

#[derive(Default)]
struct Reading {
    values: Arguments,
    length: usize,
    takes_any_word: bool,
}

/// Reads `piece` from the start of `words`.
fn read(tool: &CommandTool, piece: &Piece, words: &[String]) -> Option<Reading> {
    let mut reading = Reading::default();
    let may_be_left_out =
        |option| tool.spellings.get(option).is_some_and(|others| others.iter().any(String::is_empty));
    for word in &piece.0 {
        let rest = &words[reading.length..];
        reading.length += match word {
            Word::Fixed(text) if rest.first() == Some(text) => 1,
            Word::Fixed(text) => may_be_left_out(text).then_some(0)?,
            Word::Value { before, parameter, after } => {
                let parameter = &tool.parameters[*parameter];
                let bare = rest.iter().map_while(|word| word.strip_prefix(before)?.strip_suffix(after));
                let is_value =
                    |word: &&str| !(before.is_empty() && parameter.kind.is_free() && word.starts_with('-'));
                let (value, length) = value(parameter, &bare.take_while(is_value).collect::<Vec<_>>())?;
                reading.values.insert(parameter.name.clone(), value);
                reading.takes_any_word |=
                    reading.length == 0 && before.is_empty() && parameter.kind.is_free();
                length
            }
        };
    }
    Some(reading).filter(|reading| reading.length > 0)
}

/// The value that `words` start with, and how many of them it takes.
fn value(parameter: &ToolParameter, words: &[&str]) -> Option<(Value, usize)> {
    let spell = |wanted: &[String]| {
        // An option's letter case matters, but not that of a plain word such as `mx`.
        let is_same = |(given, own): (&&str, &String)| {
            given == own || !own.starts_with('-') && given.eq_ignore_ascii_case(own)
        };
        !wanted.is_empty()
            && words.get(..wanted.len()).is_some_and(|start| start.iter().zip(wanted).all(is_same))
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
