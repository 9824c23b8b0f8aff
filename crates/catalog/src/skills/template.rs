//! Putting values into a skill's text.

const FREE_TEXT: &str = "$ARGUMENTS";
/// A template that takes only some words may leave out others, so the text is added whole too.
const WORD: &str = "$N";
const NOT_GIVEN: &str = "(not given)";

/// The user's free text, and its words as a shell would part them.
pub(super) struct Arguments<'a> {
    text: &'a str,
    words: Vec<String>,
    /// Each inline command that has been run, with its output.
    outputs: &'a [(String, String)],
}

/// A command in a skill's text, as in !`git status`, whose output takes its place.
pub struct InlineCommand {
    pub written: String,
    /// The user's words reach it as variables, so that they stay text.
    pub line: String,
    pub variables: Vec<(String, String)>,
}

pub(super) fn inline_commands(template: &str, text: &str) -> Vec<InlineCommand> {
    let words = Arguments::parted(text).words.into_iter().take(10).enumerate();
    let mut variables: Vec<_> = words.map(|(index, word)| (format!("ARGUMENT_{index}"), word)).collect();
    let starts = template
        .match_indices("!`")
        .filter(|(start, _)| !template[..*start].ends_with(|last: char| !last.is_whitespace()));
    let written: Vec<_> = starts.filter_map(|(start, _)| Some(inline(&template[start..])?.0)).collect();
    let count = variables.len();
    variables.push(("ARGUMENTS".to_owned(), text.to_owned()));
    let with_variables = |line: String, index: usize| {
        let variable = format!("${{ARGUMENT_{index}}}");
        // In single quotes, `$1` is awk's or sed's own.
        let parts = line.split('\'').enumerate().map(|(place, part)| match place % 2 {
            0 => part
                .replace(&format!("{FREE_TEXT}[{index}]"), &variable)
                .replace(&format!("${index}"), &variable),
            _ => part.to_owned(),
        });
        parts.collect::<Vec<_>>().join("'")
    };
    let command = |written: &str| InlineCommand {
        line: (0..count).fold(written.to_owned(), with_variables),
        written: written.to_owned(),
        variables: variables.clone(),
    };
    written.into_iter().map(command).collect()
}

/// The inline command that `rest` begins with, and the text after it.
fn inline(rest: &str) -> Option<(&str, &str)> {
    rest.strip_prefix("!`")?
        .split_once('`')
        .filter(|(line, _)| !line.trim().is_empty() && !line.contains('\n'))
}

fn output<'a>(rest: &'a str, arguments: &'a Arguments<'a>) -> Found<'a> {
    let (line, after) = inline(rest)?;
    let (_, output) = arguments.outputs.iter().find(|(written, _)| written == line)?;
    Some(("!", output, after))
}

impl<'a> Arguments<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text, words: Vec::new(), outputs: &[] }
    }

    fn parted(text: &'a str) -> Self {
        // An apostrophe in prose opens a quote that never closes, and `#12` is a ticket, not a comment.
        let words = shlex::split(&text.replace('#', "\u{1}")).filter(|_| !text.contains(['\\', '\u{1}']));
        let words = words.map(|words| words.iter().map(|word| word.replace('\u{1}', "#")).collect());
        Self {
            text,
            words: words.unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect()),
            outputs: &[],
        }
    }
}

/// What has no place in the template is added at its end.
pub(super) fn fill(
    template: &str,
    values: &[(&str, Option<String>)],
    text: &str,
    outputs: &[(String, String)],
) -> String {
    let arguments = Arguments { outputs, ..Arguments::parted(text) };
    let (mut filled, placed) = substitute(template, values, &arguments);
    for (name, value) in values.iter().filter(|(name, _)| !placed.contains(name)) {
        filled.extend(value.iter().map(|value| format!("\n\n{name}: {value}")));
    }
    if !text.is_empty() && !placed.contains(&FREE_TEXT) {
        filled += &format!("\n\nThe user adds: {text}");
    }
    filled
}

/// Replaces `{{name}}`, `$ARGUMENTS`, `$ARGUMENTS[N]` and `$N` in one pass, so that a value is never read as a
/// placeholder. Also returns the names that it met.
pub(super) fn substitute<'a>(
    template: &'a str,
    values: &'a [(&str, Option<String>)],
    arguments: &'a Arguments<'a>,
) -> (String, Vec<&'a str>) {
    let (mut filled, mut placed, mut rest) = (String::new(), Vec::new(), template);
    while let Some(start) = rest.find(['{', '$', '!']) {
        filled += &rest[..start];
        rest = &rest[start..];
        let found = parameter(rest, values).or_else(|| output(rest, arguments));
        match found.or_else(|| free_text(rest, arguments)).or_else(|| word(rest, arguments)) {
            Some((name, value, after)) => {
                placed.push(name);
                filled += value;
                rest = after;
            }
            None => {
                filled += &rest[..1];
                rest = &rest[1..];
            }
        }
    }
    filled += rest;
    (filled, placed)
}

/// A placeholder's name, its value, and the text after it.
type Found<'a> = Option<(&'a str, &'a str, &'a str)>;

/// Braces around anything but a parameter's name are the skill's own text, such as an example of a template.
fn parameter<'a>(rest: &'a str, values: &'a [(&str, Option<String>)]) -> Found<'a> {
    let inside = rest.strip_prefix("{{")?.trim_start_matches(' ');
    values.iter().find_map(|(name, value)| {
        let after = inside.strip_prefix(name)?.trim_start_matches(' ').strip_prefix("}}")?;
        Some((*name, value.as_deref().unwrap_or(NOT_GIVEN), after))
    })
}

fn free_text<'a>(rest: &'a str, Arguments { text, words, .. }: &'a Arguments<'a>) -> Found<'a> {
    let after = rest.strip_prefix(FREE_TEXT)?;
    let word = after.strip_prefix('[').and_then(|after| after.split_once(']')).and_then(|(index, after)| {
        Some((FREE_TEXT, words.get(index.parse::<usize>().ok()?).map_or("", String::as_str), after))
    });
    word.or(Some((FREE_TEXT, text, after)))
}

/// `$0` is the first word. Without that word, or in `$150` and `$1M`, it is a price or a script's own.
fn word<'a>(rest: &'a str, arguments: &'a Arguments<'a>) -> Found<'a> {
    let (digit, after) = rest.strip_prefix('$')?.split_at_checked(1)?;
    let goes_on =
        after.strip_prefix(['.', ',']).unwrap_or(after).starts_with(|next: char| next.is_ascii_digit());
    let word = arguments.words.get(digit.parse::<usize>().ok()?)?;
    (!goes_on && !after.starts_with(char::is_alphabetic)).then_some((WORD, word.as_str(), after))
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn a_value_stays_text_and_other_braces_stay_as_they_are() {
        let values = [("a", Some("{{b}} $ARGUMENTS".into())), ("b", Some("2".into())), ("c", None)];
        assert_eq!(
            fill("{{a}}|{{ b }}|{{c}}|{{d}}|{{{b}}}|$5|$ARGUMENTS[1]|$ARGUMENTS", &values, "x y", &[]),
            "{{b}} $ARGUMENTS|2|(not given)|{{d}}|{2}|$5|y|x y"
        );
    }

    #[test]
    fn words_are_numbered_from_0_and_may_be_quoted() {
        let filled = fill("$1, $0. $2 $150 $1M $0.50 $ARGUMENTS[1]", &[], "#12 'two words'", &[]);
        assert!(filled.starts_with("two words, #12. $2 $150 $1M $0.50 two words"), "{filled}");
        assert_eq!(fill("$0 $ARGUMENTS", &[], "it's late", &[]), "it's it's late");
    }

    #[test]
    fn what_has_no_placeholder_is_not_lost() {
        let values = [("a", Some("1".into())), ("b", None)];
        assert_eq!(fill("Go.", &values, "quickly", &[]), "Go.\n\na: 1\n\nThe user adds: quickly");
    }
}
