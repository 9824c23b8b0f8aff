//! What a file's path says about its role. It only decides which version a run gets: the runs decide the verdict.

use std::path::Path;

/// A file of test cases, which a runner can be told to run alone.
pub(crate) fn holds_cases(path: &Path) -> bool {
    pattern!(r"^test\w*\.py$|_test\.(py|go)$|[.-](test|spec)\.[cm]?[jt]sx?$").is_match(name(path))
}

pub(crate) fn is_test(path: &Path) -> bool {
    let file = pattern!(
        r"^tests?([._-]|$)|^test(utils?|helpers?|lib)\.|[._-](tests?|spec)\.\w+$|[a-z](Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|fs|swift|php)$|\.(snap|ambr|golden|bats|t)$"
    );
    let folder = pattern!(
        r"^(?i:tests?|testdata|test[_-]\w+|\w+[_.-]tests?|__(tests|fixtures|snapshots|mocks)__|testFixtures|e2e)$"
    );
    file.is_match(name(path)) || folders(path).any(|name| folder.is_match(name))
}

/// A file that says which tests or checks run, and how.
pub(crate) fn is_setting(path: &Path) -> bool {
    let file = pattern!(
        r"(?x)^(conftest|noxfile|(site|user)customize)\.py$ | ^\.?(pytest|tox|mypy|ruff|nextest|clippy)\.(ini|toml)$
        | ^(jest|vitest|ava|karma|playwright|cypress|eslint)[.-](conf|config|setup|workspace)\b | ^setupTests\.
        | ^\.(mocharc|taprc|nycrc|c8rc|coveragerc|flake8|rspec|eslintrc|eslintignore|npmrc)\b | ^phpunit\.xml
        | \.runsettings$ | ^(junit-platform\.properties|testng\.xml|mocha\.opts|maven\.config)$"
    );
    file.is_match(name(path)) || path.ends_with(".cargo/config.toml") || path.ends_with(".cargo/config")
}

/// A name such as `api_spec.py`, which has a test's ending but may be a part of the program.
pub(crate) fn may_be_source(path: &Path) -> bool {
    pattern!(r"_(tests?|spec)\.(py|[jt]s|rb)$").is_match(name(path)) && !is_test(&path.with_file_name("file"))
}

/// Whether a path has a word that people give to fixtures and helpers. Programs use these words too.
pub(crate) fn suggests_tests(path: &Path) -> bool {
    let word = pattern!(
        r"(?i)(^|[._-])(fixtures?|expected|expect|golden|cases|snapshots?|helpers?|mocks?|specs?|testing|asserts?|assertions|support|harness)($|[._-])"
    );
    stem(path).into_iter().chain(folders(path)).any(|name| word.is_match(name))
}

pub(crate) fn is_code(path: &Path) -> bool {
    pattern!(r"\.(py|[cm]?[jt]sx?|rs|go|java|kt|cs|rb|php|c|cc|cpp|h|sh|swift|scala|pl|lua|exs?)$")
        .is_match(name(path))
}

/// A file that says how to build, or a program with no ending. Tests mention these too.
pub(crate) fn is_manifest(path: &Path) -> bool {
    pattern!(r"^(package\.json|pom\.xml|CMakeLists\.txt|requirements.*|[^.]+)$|\.(toml|cfg|lock|mod|gradle|kts|mk)$").is_match(name(path))
}

pub(crate) fn is_prose(path: &Path) -> bool {
    pattern!(r"\.(md|rst|adoc)$|^(README|CHANGE|LICEN[SC]E|AUTHORS|NEWS)").is_match(name(path))
}

/// Whether a script's name says that it checks something.
pub(crate) fn is_check(path: &Path) -> bool {
    pattern!(r"(?i)(^|[._-])((run)?tests?|checks?|verify|ci|lint|smoke|grade|judge)($|[._-])")
        .is_match(name(path))
}

pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub(crate) fn stem(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()
}

fn folders(path: &Path) -> impl Iterator<Item = &str> {
    path.parent().into_iter().flatten().filter_map(|name| name.to_str())
}
