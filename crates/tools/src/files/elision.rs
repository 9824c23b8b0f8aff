//! Noticing a comment such as `// ... rest unchanged` where code should be. Saving it would delete that code.

use std::collections::HashSet;

use lair_protocol::text::shorten;

const COMMENT_MARKS: [&str; 11] = ["\"\"\"", "//", "#", "/*", "{/*", "* ", "<!--", "--", ";", "%", "' "];
const MAX_WORDS: usize = 16;

/// A remark that ends with one of these, or says little else, speaks of code that is not there.
const SURE_SIGNS: [&str; 14] = [
    "for brevity",
    "rest of file",
    "rest of code",
    "rest unchanged",
    "rest same",
    "existing code",
    "previous code",
    "original code",
    "same as before",
    "remain unchanged",
    "remains unchanged",
    "remain same",
    "remains same",
    "stays same",
];
/// A remark with a word of each kind says "the other things, as they were".
const OTHERS: [&str; 9] =
    ["rest", "remainder", "remaining", "existing", "other", "previous", "original", "else", "more"];
const AS_THEY_WERE: [&str; 8] =
    ["unchanged", "omitted", "same", "here", "before", "keep", "truncated", "snip"];

/// So many changed lines say nothing of a placeholder elsewhere in the file.
const FEW_LINES: usize = 3;

/// How plainly a line stands for others.
#[derive(Clone, Copy)]
enum Sign {
    /// `// ... existing code ...`
    Plain,
    /// `// the helpers remain unchanged`, which an ordinary comment might say too.
    Likely,
    /// `...`, which is also Python's empty body.
    Faint,
}

/// Refuses `new` if it loses lines of `old`, and has a placeholder that `old` lacks.
pub(super) fn check(old: &str, new: &str) -> Result<(), String> {
    let placeholders: Vec<_> = outside_fences(new).filter_map(|line| Some((line, sign(line)?))).collect();
    if placeholders.is_empty() {
        return Ok(());
    }
    let (old_lines, mut new_lines) = (distinct_lines(old), distinct_lines(new));
    let placeholders: Vec<_> =
        placeholders.into_iter().filter(|(line, _)| !old_lines.contains(line)).collect();
    placeholders.iter().for_each(|(line, _)| _ = new_lines.remove(line));
    let (dropped, added) =
        (old_lines.difference(&new_lines).count(), new_lines.difference(&old_lines).count());
    let is_suspect = |sign| match sign {
        Sign::Plain => dropped > added.min(FEW_LINES) || 2 * dropped >= old_lines.len().max(1),
        Sign::Likely => dropped > added,
        Sign::Faint => 2 * dropped > old_lines.len() && 2 * (new_lines.len() + 1) < old_lines.len(),
    };
    match placeholders.into_iter().find(|(_, sign)| is_suspect(*sign)) {
        Some((line, _)) => Err(format!(
            "{:?} looks like a placeholder, and saving it would delete the lines that it stands for. \
             Write them out, or edit only the part that changes. If the line is meant as it is, leave it out, \
             and add it afterwards by replacing text.",
            shorten(line, 100)
        )),
        None => Ok(()),
    }
}

fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// A sample in a document may well leave things out.
fn outside_fences(text: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    text.lines().map(str::trim).filter(move |line| {
        is_inside ^= line.starts_with("```");
        !is_inside
    })
}

/// What a comment, or a line in brackets or after an ellipsis, says.
fn remark(line: &str) -> Option<&str> {
    let comment = COMMENT_MARKS.iter().find_map(|mark| line.strip_prefix(mark));
    let aside = || {
        let inside = [('(', ')'), ('[', ']'), ('<', '>')]
            .iter()
            .find_map(|&(a, b)| line.strip_prefix(a)?.strip_suffix(b))?;
        // `[...rest]` and `(first, ...rest)` are code.
        let is_word = |word: &str| inside.trim_matches('.') == word;
        let is_prose = inside.contains(' ') && !inside.contains([',', '"', '\'', '=', ':', '(', '[']);
        (is_prose || ["", "unchanged", "truncated"].into_iter().any(is_word)).then_some(inside)
    };
    let trailing = (line == "..." || line.starts_with("... ") || line.starts_with('…')).then_some(line);
    let after_code =
        || [" # ...", " // ..."].iter().find_map(|mark| line.find(mark)).map(|start| &line[start..]);
    comment.or_else(aside).or(trailing).or_else(after_code)
}

fn sign(line: &str) -> Option<Sign> {
    let remark = remark(line)?.to_lowercase().replace('…', "...");
    let words = remark.split(|character: char| !character.is_alphanumeric() && character != '_');
    let words: Vec<_> = words.filter(|word| !["", "the", "your", "is"].contains(word)).collect();
    let has = |kind: &[&str]| words.iter().any(|word| kind.contains(word));
    let remark = remark.trim_matches(|character| " \t/*#-<>()[]{}\"".contains(character));
    let opens_with_others = words.iter().take(2).any(|word| OTHERS.contains(word));
    // A sentence that merely mentions "the existing code" is an ordinary comment.
    let text = words.join(" ");
    let is_said = |sign: &&str| text.ends_with(sign) || text.starts_with(sign) && words.len() <= 6;
    match words.last() {
        _ if words.len() > MAX_WORDS => None,
        None if !remark.starts_with("...") => None,
        None => Some(if line.starts_with(['.', '…', '[', '(']) { Sign::Faint } else { Sign::Likely }),
        Some(_) if remark.starts_with("...") => (has(&OTHERS) || has(&AS_THEY_WERE)).then_some(Sign::Plain),
        Some(last) if SURE_SIGNS.iter().any(is_said) => {
            let is_all = AS_THEY_WERE.contains(last) || SURE_SIGNS.iter().any(|sign| text.ends_with(sign));
            Some(if opens_with_others && is_all { Sign::Plain } else { Sign::Likely })
        }
        Some(last) => {
            let trails_off = remark.ends_with("...");
            let is_kept = AS_THEY_WERE.contains(last) || words[0] == "keep" && words.len() <= 3;
            let is_likely = opens_with_others && (is_kept || trails_off)
                || remark.contains("...") && has(&["unchanged", "omitted"])
                || trails_off && words[0] == "same"
                || text == "unchanged";
            is_likely.then_some(Sign::Likely)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "def a():\n    return 1\n\ndef b():\n    return 2\n";

    #[test]
    fn a_placeholder_for_dropped_lines_is_refused() {
        for line in [
            "# ... rest of the file unchanged ...",
            "// ... existing code ...",
            "/* rest of the code remains the same */",
            "<!-- other sections unchanged -->",
            "# (remaining functions omitted for brevity)",
            "[... the rest stays as it is]",
            "// Rest of your code here",
            "… same as above",
            "// ...existing code...",
            "// other methods...",
            "pass  # ... rest unchanged",
            "<rest of file unchanged>",
            "# ... 28 more functions ...",
            "# Rest of the file stays as it is",
            "# keep the existing functions",
            "{/* ... */}",
        ] {
            assert!(check(OLD, &format!("def a():\n    return 3\n{line}\n")).is_err(), "{line}");
        }
    }

    #[test]
    fn ordinary_code_and_comments_pass() {
        for line in [
            "    ...",
            "...rest,",
            "[first, ...rest]",
            "(...rest)",
            "'Loading the rest...',",
            "* @param {...string} rest the other names",
            "// format(...) gives the same text",
            "# Wait here...",
            "```js\n// ... existing code ...\n```",
            "# Loading...",
            "# The rest of the line is a comment",
            "// Reuse the existing code path when the cache is warm",
            "print('... rest unchanged')",
        ] {
            assert_eq!(check(OLD, &format!("def a():\n    return 3\n{line}\n")), Ok(()), "{line}");
        }
    }

    #[test]
    fn a_remark_in_a_file_that_does_not_shrink_passes() {
        for line in [
            "# The order stays the same",
            "# The rest of the file is generated",
            "* Existing callers remain unchanged",
            "# ... other cases",
        ] {
            assert_eq!(check(OLD, &format!("{line}\n{}", OLD.replace('1', "3"))), Ok(()), "{line}");
        }
    }

    #[test]
    fn new_lines_do_not_hide_a_plain_placeholder() {
        let new: String = (0..20).map(|number| format!("x{number} = 0\n")).collect();
        assert!(check(OLD, &format!("{new}# ... existing code ...\n")).is_err());
    }

    #[test]
    fn a_placeholder_that_costs_nothing_or_was_there_passes() {
        let note = "# ... existing code ...\n";
        assert_eq!(check(OLD, &format!("{OLD}{note}")), Ok(()));
        assert_eq!(check(&format!("{OLD}{note}"), note), Ok(()));
    }
}
