//! agentful Studio's skills, which say in Markdown sections what others say in front matter.

use super::parameters::{Parameter, ParameterKind, is_name};
use crate::SkillOutput;

/// From bullets such as ``- `focus` - What to look for (optional, default: all)``.
pub(super) fn parameters(body: &str) -> Vec<Parameter> {
    section(body, "parameters").filter_map(parameter).collect()
}

/// Only a section that begins by naming a format counts: most are prose about the answer.
pub(super) fn output(body: &str) -> SkillOutput {
    let first =
        section(body, "output").find(|line| !line.trim().is_empty()).unwrap_or_default().to_lowercase();
    let mut words = first.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    match words.find(|word| !["a", "an", "format", "returns", "type"].contains(word)) {
        Some("json") => SkillOutput::Json,
        Some("artifact") => SkillOutput::File,
        _ => SkillOutput::Text,
    }
}

fn section<'a>(body: &'a str, title: &str) -> impl Iterator<Item = &'a str> {
    let is_title = move |line: &str| {
        line.starts_with("##") && line.trim_matches(['#', ' ', ':', '\t']).eq_ignore_ascii_case(title)
    };
    body.lines().skip_while(move |line| !is_title(line)).skip(1).take_while(|line| !line.starts_with('#'))
}

fn parameter(line: &str) -> Option<Parameter> {
    let (name, rest) = line
        .strip_prefix(['-', '*', '+'])?
        .trim_start_matches([' ', '*'])
        .strip_prefix('`')?
        .split_once('`')?;
    let mut parameter = Parameter { name: is_name(name).then(|| name.to_owned())?, ..Parameter::default() };
    let mut description = rest.to_owned();
    for group in rest.split('(').skip(1).filter_map(|part| Some(part.split_once(')')?.0)) {
        let mut is_note = false;
        for note in group.split([',', ';']).map(str::trim) {
            is_note |= parameter.take_note(note);
        }
        if is_note {
            description = description.replace(&format!("({group})"), "");
        }
    }
    parameter.description =
        description.trim_start_matches([' ', '*', '-', '–', '—', ':']).trim_end().to_owned();
    Some(parameter)
}

impl Parameter {
    /// Says whether the words were about the parameter's type, need or default.
    fn take_note(&mut self, note: &str) -> bool {
        if let Some((_, default)) =
            note.split_once(':').filter(|(word, _)| word.eq_ignore_ascii_case("default"))
        {
            self.default = Some(default.trim().trim_matches(['`', '"', '\'']).to_owned());
        } else if let Some(kind) = ParameterKind::parse(note) {
            self.kind = kind;
        } else if note.eq_ignore_ascii_case("required") {
            self.required = true;
        } else {
            return note.eq_ignore_ascii_case("optional");
        }
        true
    }
}
