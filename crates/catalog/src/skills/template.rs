//! Putting values into a skill's text.

const FREE_TEXT: &str = "$ARGUMENTS";
const NOT_GIVEN: &str = "(not given)";

/// What has no place in the template is added at its end.
pub(super) fn fill(template: &str, values: &[(&str, Option<String>)], text: &str) -> String {
    let (mut filled, placed) = substitute(template, values, text);
    for (name, value) in values.iter().filter(|(name, _)| !placed.contains(name)) {
        filled.extend(value.iter().map(|value| format!("\n\n{name}: {value}")));
    }
    if !text.is_empty() && !placed.contains(&FREE_TEXT) {
        filled += &format!("\n\nThe user adds: {text}");
    }
    filled
}

/// Replaces `{{name}}`, `$ARGUMENTS` and `$ARGUMENTS[N]` in one pass, so that a value is never read as a
/// placeholder. Also returns the names that it met.
pub(super) fn substitute<'a>(
    template: &'a str,
    values: &'a [(&str, Option<String>)],
    text: &'a str,
) -> (String, Vec<&'a str>) {
    let (mut filled, mut placed, mut rest) = (String::new(), Vec::new(), template);
    while let Some(start) = rest.find(['{', '$']) {
        filled += &rest[..start];
        rest = &rest[start..];
        match parameter(rest, values).or_else(|| free_text(rest, text)) {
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

fn free_text<'a>(rest: &'a str, text: &'a str) -> Found<'a> {
    let after = rest.strip_prefix(FREE_TEXT)?;
    let word = after.strip_prefix('[').and_then(|after| after.split_once(']')).and_then(|(index, after)| {
        Some((FREE_TEXT, text.split_whitespace().nth(index.parse().ok()?).unwrap_or_default(), after))
    });
    word.or(Some((FREE_TEXT, text, after)))
}

#[cfg(test)]
mod tests {
    use super::fill;

    #[test]
    fn a_value_stays_text_and_other_braces_stay_as_they_are() {
        let values = [("a", Some("{{b}} $ARGUMENTS".into())), ("b", Some("2".into())), ("c", None)];
        assert_eq!(
            fill("{{a}}|{{ b }}|{{c}}|{{d}}|{{{b}}}|$5|$ARGUMENTS[1]|$ARGUMENTS", &values, "x y"),
            "{{b}} $ARGUMENTS|2|(not given)|{{d}}|{2}|$5|y|x y"
        );
    }

    #[test]
    fn what_has_no_placeholder_is_not_lost() {
        let values = [("a", Some("1".into())), ("b", None)];
        assert_eq!(fill("Go.", &values, "quickly"), "Go.\n\na: 1\n\nThe user adds: quickly");
    }
}
