//! Noticing a comment such as `// ... rest unchanged` where code should be. Saving it would delete that code.

use std::collections::HashSet;

use crate::text::shorten;

const COMMENT_MARKS: [&str; 10] = ["//", "#", "/*", "{/*", "*", "<!--", "--", ";", "%", "'"];
const MAX_WORDS: usize = 16;

/// Whatever else a remark says, these stand for code that is not there.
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
const OTHERS: [&str; 8] =
    ["rest", "remainder", "remaining", "existing", "other", "previous", "original", "else"];
const AS_THEY_WERE: [&str; 8] =
    ["unchanged", "omitted", "same", "here", "before", "keep", "truncated", "snip"];

/// Refuses `new` if it drops lines of `old`, and has a placeholder that `old` lacks.
pub(super) fn check(old: &str, new: &str) -> Result<(), String> {
    let mut placeholders = new.lines().map(str::trim).filter(|line| is_placeholder(line)).peekable();
    if placeholders.peek().is_none() {
        return Ok(());
    }
    let (old_lines, new_lines) = (distinct_lines(old), distinct_lines(new));
    let dropped = old_lines.difference(&new_lines).count();
    // A bare ellipsis is also Python's empty body, so it takes more than a changed line to suspect it.
    let is_suspect = |line: &&str| match line.contains(char::is_alphabetic) {
        true => dropped > 0,
        false => 2 * dropped > old_lines.len() && 2 * new_lines.len() < old_lines.len(),
    };
    match placeholders.filter(is_suspect).find(|line| !old_lines.contains(line)) {
        Some(line) => Err(format!(
            "{:?} looks like a placeholder, and saving it would delete the lines that it stands for. \
             Write them out, or edit only the part that changes.",
            shorten(line, 100)
        )),
        None => Ok(()),
    }
}

fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn is_placeholder(line: &str) -> bool {
    let is_comment = COMMENT_MARKS.iter().any(|mark| line.starts_with(mark));
    let is_aside = [('(', ')'), ('[', ']')].iter().any(|&(a, b)| line.starts_with(a) && line.ends_with(b));
    if !is_comment && !is_aside && !line.starts_with("... ") && !line.starts_with('…') && line != "..." {
        return false;
    }
    let line = line.to_lowercase();
    let words = line.split(|character: char| !character.is_alphanumeric() && character != '_');
    let words: Vec<_> = words.filter(|word| !["", "the", "your", "is"].contains(word)).collect();
    if words.len() > MAX_WORDS {
        return false;
    }
    let has = |kind: &[&str]| words.iter().any(|word| kind.contains(word));
    if line.contains("...") || line.contains('…') {
        return words.is_empty() || has(&OTHERS) || has(&AS_THEY_WERE);
    }
    // Without an ellipsis, a sentence that merely mentions "the existing code" is an ordinary comment.
    let text = words.join(" ");
    let is_sign = |sign: &&str| text.ends_with(sign) || text.starts_with(sign) && words.len() <= 5;
    let opens_with_others = words.iter().take(2).any(|word| OTHERS.contains(word));
    SURE_SIGNS.iter().any(is_sign)
        || text == "unchanged"
        || opens_with_others && words.last().is_some_and(|word| AS_THEY_WERE.contains(word))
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
        ] {
            assert!(check(OLD, &format!("def a():\n    return 3\n{line}\n")).is_err(), "{line}");
        }
    }

    #[test]
    fn ordinary_code_and_comments_pass() {
        for line in [
            "    ...",
            "...rest,",
            "# Loading...",
            "# The rest of the line is a comment",
            "// Reuse the existing code path when the cache is warm",
            "print('... rest unchanged')",
        ] {
            assert_eq!(check(OLD, &format!("def a():\n    return 3\n{line}\n")), Ok(()), "{line}");
        }
    }

    #[test]
    fn a_placeholder_that_costs_nothing_or_was_there_passes() {
        let note = "# ... existing code ...\n";
        assert_eq!(check(OLD, &format!("{OLD}{note}")), Ok(()));
        assert_eq!(check(&format!("{OLD}{note}"), note), Ok(()));
    }
}
