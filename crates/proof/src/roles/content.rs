//! What a file's text says about its role.

use lair_protocol::text::diff::{self, DiffTag};

pub(super) fn defines_tests(text: &str) -> bool {
    pattern!(r#"(?m)^\s*((async )?def test\w*\(|(test|it|describe)\(['"`]|@Test\b)"#).is_match(text)
        && asserts(text)
}

pub(super) fn asserts(text: &str) -> bool {
    pattern!(r"(?m)^[^#/\n]*(\bassert\b|\bassert[A-Z_]|\bexpect\()|require\(.(node:)?assert").is_match(text)
}

pub(super) fn imports_runner(text: &str) -> bool {
    pattern!(r#"(?m)^(import|from) (pytest|unittest)\b|['"](node:test|vitest|chai|@jest/globals)['"]"#)
        .is_match(text)
}

/// The names in the lines that import something.
pub(super) fn imported(text: &str) -> impl Iterator<Item = &str> {
    let lines =
        pattern!(r#"(?m)^\s*(import|from|use|using|#include|source|\.) .*|(require|import)\(.*|from ['"].*"#)
            .find_iter(text);
    lines.flat_map(|line| {
        line.as_str().split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
    })
}

/// Whether `new` is `old` with whole tests of new names put in. The old ones are then as they were.
pub(super) fn only_gains_tests(old: &str, new: &str) -> bool {
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let is_filled = |line: &&str| !line.trim().is_empty();
    diff::steps(&old_lines, &new_lines, None).iter().map(|step| step.as_tag_tuple()).all(
        |(tag, before, added)| {
            let above = old_lines[..before.start].iter().copied().rfind(is_filled);
            let below = old_lines[before.start..].iter().copied().find(is_filled);
            let added = Vec::from_iter(new_lines[added].iter().copied().filter(is_filled));
            tag == DiffTag::Equal
                || tag == DiffTag::Insert
                    && above.is_none_or(|line| !line.trim_start().starts_with(['@', '#']))
                    && are_new_tests(&added, below.map_or(0, indentation), old)
        },
    )
}

/// `next` is the indentation of the line after them, which must not become a part of the last.
fn are_new_tests(lines: &[&str], next: usize, old: &str) -> bool {
    let depth = lines.first().map_or(0, |line| indentation(line));
    let head = pattern!(
        r#"^\s*((async )?def test\w*\(|func Test\w+\(|(test|it)\((['"`].*['"`]),|#\[test\]$|fn \w+\(\) \{)"#
    );
    let is_own = |line: &&str| {
        let is_head =
            head.find(line).is_some_and(|it| it.as_str().contains('#') || !old.contains(it.as_str().trim()));
        indentation(line) > depth
            || indentation(line) == depth && (is_head || pattern!(r"^\s*\}\)?;?$").is_match(line))
    };
    let begins_a_test =
        lines.first().is_some_and(|line| head.is_match(line) && !line.trim_start().starts_with("fn"));
    begins_a_test && next <= depth && lines.iter().all(is_own) && !lines.concat().contains("TestMain")
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::only_gains_tests;

    #[test]
    fn only_whole_new_tests_leave_the_old_ones_as_they_were() {
        let old = "class T:\n    def test_a(self):\n        assert a\n";
        let test = |name| format!("    def {name}(self):\n        assert b\n");
        assert!(only_gains_tests(old, &format!("{old}\n{}", test("test_b"))));
        for new in [
            format!("{old}{}", test("test_a")),
            format!("{old}{}", test("setUp")),
            format!("{old}{}del T.test_a\n", test("test_b")),
            old.replace("        assert", "        return\n        assert"),
            old.replace("        assert", "        pass\n    def test_b(self):\n        assert"),
        ] {
            assert!(!only_gains_tests(old, &new), "{new}");
        }
    }
}
