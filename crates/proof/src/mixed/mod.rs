//! Files that hold both code and tests, or both dependencies and a runner's settings.
//!
//! Each kind can take its test parts from one version and the rest from another.

mod examples;
mod keys;
mod lines;
mod python;
mod rust;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, path::Path};

use lair_protocol::text::diff::{self, DiffTag};

pub(crate) use {keys::has_other_test_dependencies, rust::test_items};

/// What decides which parts of a file run the tests.
#[derive(Default)]
pub(crate) struct Reach {
    /// The words of the command and of the scripts behind it, among them make's targets and npm's scripts.
    pub words: BTreeSet<String>,
    /// The names, without their endings, of the source files that the change adds.
    pub new_sources: BTreeSet<String>,
}

/// A part of a file. Parts with the same key are the same part in two versions.
struct Piece<'a> {
    key: &'a str,
    text: &'a str,
    is_test: bool,
}

/// `code` with the test parts of `tests`. `None` if the file is of no such kind, or cannot be read as one.
pub(crate) fn splice(path: &Path, code: &str, tests: &str, reach: &Reach) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    match (name, name.rsplit_once('.').map_or("", |(_, ending)| ending)) {
        ("package.json", _) => keys::package_json(code, tests, &reach.words),
        ("pyproject.toml", _) => keys::toml(code, tests, keys::PYPROJECT),
        ("Cargo.toml", _) => keys::toml(code, tests, keys::CARGO),
        (_, "py") => {
            let code = examples::swap(code, tests, examples::in_python);
            Some(join(&python::pieces(&code), &python::pieces(tests)))
        }
        (_, "rs") => {
            let code = examples::swap(code, tests, examples::in_rust);
            Some(join(&rust::pieces(&code)?, &rust::pieces(tests)?))
        }
        _ => lines::Kind::of(name).map(|kind| lines::splice(kind, code, tests, reach)),
    }
}

/// Whether one version of a script has more of the ways to turn a failure into status 0 than the other.
pub(crate) fn differ_in_hiding_failures(one: &str, other: &str) -> bool {
    let ways = pattern!(r"(?m)\|\|\s*(true|:|exit 0|echo)|;\s*true\s*$|^exit 0\s*$|set \+e");
    ways.find_iter(one).count() != ways.find_iter(other).count()
}

/// Like [`splice`] for a script behind the command: all of it runs the tests.
pub(crate) fn splice_script(code: &str, tests: &str, reach: &Reach) -> String {
    lines::splice(lines::Kind::Script, code, tests, reach)
}

fn join(code: &[Piece<'_>], tests: &[Piece<'_>]) -> String {
    let key = |piece: &Piece<'_>| format!("{} {}", piece.is_test, piece.key.trim());
    let keys = [code, tests].map(|pieces| Vec::from_iter(pieces.iter().map(key)));
    let [in_code, in_tests] = keys.each_ref().map(|keys| Vec::from_iter(keys.iter().map(String::as_str)));
    let mut joined = String::new();
    for step in diff::steps(&in_code, &in_tests, None) {
        let (tag, in_code, in_tests) = step.as_tag_tuple();
        let (code, tests) = (code[in_code].iter(), tests[in_tests].iter());
        if tag == DiffTag::Equal {
            joined
                .extend(code.zip(tests).map(|(code, test)| if test.is_test { test.text } else { code.text }));
        } else {
            joined
                .extend(code.filter(|it| !it.is_test).chain(tests.filter(|it| it.is_test)).map(|it| it.text));
        }
    }
    joined
}
