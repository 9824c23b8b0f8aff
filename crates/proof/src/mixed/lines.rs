//! Build files and scripts, in which certain lines choose and run the tests.

use std::collections::BTreeSet;

use regex::Regex;

use super::{Piece, Reach, join};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Script,
    Make,
    Ini,
    /// Gradle's and Vite's, with a block in braces.
    Braces,
    Maven,
    CMake,
    /// A document with examples for Python's doctest.
    Prose,
}

impl Kind {
    pub fn of(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "makefile" | "gnumakefile" | "justfile" => Self::Make,
            name if name.ends_with(".mk") => Self::Make,
            "setup.cfg" => Self::Ini,
            name if name.starts_with("build.gradle") || name.starts_with("vite.config.") => Self::Braces,
            "pom.xml" => Self::Maven,
            "cmakelists.txt" => Self::CMake,
            name if [".md", ".rst"].iter().any(|ending| name.ends_with(ending)) => Self::Prose,
            _ => return None,
        })
    }
}

pub(super) fn splice(kind: Kind, code: &str, tests: &str, reach: &Reach) -> String {
    let [whole_code, whole_tests] = [code, tests].map(|text| format!("{}\n", text.trim_end_matches('\n')));
    let [ours, mut theirs] = [&whole_code, &whole_tests].map(|text| pieces(kind, text, reach));
    // A line that differs only by a new source file or a library builds the code, whatever else it does.
    for line in theirs.iter_mut().filter(|line| line.is_test) {
        let is_same =
            |own: &&Piece<'_>| without_sources(own.text, reach) == without_sources(line.text, reach);
        if ours.iter().all(|own| own.text != line.text)
            && let Some(own) = ours.iter().find(is_same)
        {
            (line.key, line.text) = (own.key, own.text);
        }
    }
    let joined = join(&ours, &theirs);
    if joined == whole_code { code.to_owned() } else { joined }
}

fn without_sources<'a>(line: &'a str, reach: &Reach) -> Vec<&'a str> {
    let is_source = |word: &&str| {
        let stem = word.rsplit('/').next().and_then(|name| name.split_once('.')).map(|(stem, _)| stem);
        pattern!(r"^(-l[a-z]\w*|-[IL]\S+|-pthread|\\)$").is_match(word)
            || stem.is_some_and(|it| reach.new_sources.contains(it))
    };
    line.split_whitespace().filter(|word| !is_source(word)).collect()
}

fn pieces<'a>(kind: Kind, text: &'a str, reach: &Reach) -> Vec<Piece<'a>> {
    // A backslash joins a line with the next.
    let lines: Vec<_> = pattern!(r"(?:.*\\\n)*.*\n").find_iter(text).map(|line| line.as_str()).collect();
    let marks = match kind {
        Kind::Script => vec![true; lines.len()],
        Kind::Make => in_make(&lines, reach),
        Kind::Ini => {
            let sections =
                pattern!(r"(?m)^\[(tool:pytest|coverage:\w+|flake8|mypy.*)\].*\n(?:(?:[^\[\n].*)?\n)*");
            matched(text, &lines, sections)
        }
        Kind::Prose => matched(text, &lines, pattern!(r"(?m)^[ \t]*>>> .*\n(?:[ \t]*[^\s`].*\n)*")),
        Kind::Braces => in_braces(&lines),
        Kind::Maven => {
            let settings = pattern!(
                r"<plugin>\s*(?:<groupId>[^<]*</groupId>\s*)?<artifactId>maven-(?:surefire|failsafe)(?s:.*?)</plugin>|<(?:skipTests|maven\.test\.|surefire\.|test>|testSourceDirectory>).*"
            );
            matched(text, &lines, settings)
        }
        Kind::CMake => {
            let calls = pattern!(
                r"(?i)\b(?:add_test|set_tests_properties|enable_testing|\w+_discover_tests)\s*\([^)]*\)"
            );
            matched(text, &lines, calls)
        }
    };
    lines.into_iter().zip(marks).map(|(text, is_test)| Piece { key: text, text, is_test }).collect()
}

/// For each line, whether a match touches it.
fn matched(text: &str, lines: &[&str], pattern: &Regex) -> Vec<bool> {
    let places: Vec<_> = pattern.find_iter(text).map(|found| found.range()).collect();
    let mut end = 0;
    let is_touched = |line: &&str| {
        end += line.len();
        places.iter().any(|place| place.start < end && end - line.len() < place.end)
    };
    lines.iter().map(is_touched).collect()
}

fn in_braces(lines: &[&str]) -> Vec<bool> {
    let opens = pattern!(r#"^\s*(test\s*:?\s*\{|test\.\w+|tasks\.(test\b|(withType|named)\W+[Tt]est\b))"#);
    let mut depth = 0;
    let is_inside = |line: &&str| {
        let is_inside = depth > 0 || opens.is_match(line);
        if is_inside {
            depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
        }
        is_inside
    };
    lines.iter().map(is_inside).collect()
}

/// The rules that run tests, the variables that only they use, and whatever changes how make treats a failure.
fn in_make(lines: &[&str], reach: &Reach) -> Vec<bool> {
    let (mut is_in_rule, mut is_first) = (false, true);
    let is_in_test_rule = |line: &&str| {
        if let Some(rule) = pattern!(r"^([^\s#=:][^=:]*):($|[^=])").captures(line) {
            let is_default = !rule[1].starts_with('.') && std::mem::take(&mut is_first);
            let runs_tests = |target: &str| {
                pattern!(r"^(tests?|check|verify|lint|ci)\b|[-_]tests?$").is_match(target)
                    || reach.words.contains(target)
                        && !matches!(target, "all" | "build")
                        && !target.contains('.')
            };
            is_in_rule = rule[1].split_whitespace().any(runs_tests) || is_default && line.contains("test");
        } else if !line.starts_with([' ', '\t', '\n', '#']) {
            is_in_rule = false;
        }
        is_in_rule
    };
    let in_rules: Vec<_> = lines.iter().map(is_in_test_rule).collect();
    let mut marks: Vec<_> =
        lines.iter().zip(in_rules).map(|(line, is_in_rule)| is_in_rule || judges(line)).collect();
    // A variable may be made of others.
    loop {
        let used = lines.iter().zip(&marks).filter(|(_, is_test)| **is_test);
        let used = used.flat_map(|(line, _)| pattern!(r"\$[({](\w+)").captures_iter(line));
        let used: BTreeSet<_> = used.map(|found| found[1].to_owned()).collect();
        let builds = pattern!(r"^(CC|CXX|C\w*FLAGS|LD\w*|LIBS|\w*(SRC|SOURCE|OBJ|HEADER)\w*)$");
        let sets_one = |line: &str| {
            let assigned = pattern!(r"^(?:export +|override +)?(\w+) *[:?+]*=").captures(line);
            assigned.is_some_and(|found| used.contains(&found[1]) && !builds.is_match(&found[1]))
        };
        let Some(next) = (0..lines.len()).find(|&index| !marks[index] && sets_one(lines[index])) else {
            return marks;
        };
        marks[next] = true;
    }
}

/// Whether a line runs a test in whichever rule, or changes what counts as a failure.
fn judges(line: &str) -> bool {
    pattern!(r"^(\.IGNORE|\.SHELLFLAGS|\.DEFAULT_GOAL|SHELL|MAKEFLAGS|export PYTEST)|-DNDEBUG").is_match(line)
        || pattern!(r"^\t[@-]*(\./\S*test|(python[\d.]*|node|(ba)?sh) .*test|pytest|(cargo|go|npm) test)")
            .is_match(line)
}
