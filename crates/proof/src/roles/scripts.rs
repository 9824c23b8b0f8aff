//! Follows the command through the scripts behind it, as they were before the change.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use super::{content, names};

const MAKEFILES: [&str; 4] = ["Makefile", "makefile", "GNUmakefile", "justfile"];

/// What the command reaches.
#[derive(Default)]
pub(super) struct Scripts {
    pub files: BTreeSet<PathBuf>,
    pub words: BTreeSet<String>,
    /// The files that it runs and that are no checks, but programs under test.
    pub programs: BTreeSet<PathBuf>,
    followed: BTreeSet<(PathBuf, String)>,
}

/// Gives a file's text before the change.
type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

impl Scripts {
    /// Paths are relative to the top of the project, and the command starts in `folder`.
    pub fn behind(command: &str, folder: &Path, read: Read<'_>) -> Self {
        let mut scripts = Self::default();
        scripts.follow(command, folder, read);
        scripts
    }

    fn follow(&mut self, text: &str, start: &Path, read: Read<'_>) {
        let mut folder = start.to_owned();
        for command in pattern!(r"\n|&&|\|\||;").split(text).filter(|line| !line.trim().starts_with('#')) {
            let words = words_of(command);
            if let [cd, place] = &words[..]
                && cd == "cd"
            {
                folder = resolve(&folder, place);
            }
            for word in &words {
                let module = format!("{word}.py");
                let places =
                    [&folder, start, Path::new("")].map(|it| [resolve(it, word), resolve(it, &module)]);
                let found =
                    places.into_iter().flatten().find_map(|path| read(&path).map(|text| (path, text)));
                let Some((path, text)) = found.filter(|_| is_run(command, word)) else { continue };
                if !is_script(&path, &text, command, word, read) {
                    self.programs.extend((!matches!(&*words[0], "." | "source")).then_some(path));
                } else if self.files.insert(path.clone()) && is_shell(&path, &text) {
                    self.follow(&text, &folder, read);
                }
            }
            let place =
                words.windows(2).find(|pair| matches!(&*pair[0], "-C" | "--prefix" | "--cwd" | "--dir"));
            self.follow_tasks(&words, &place.map_or(folder.clone(), |pair| resolve(&folder, &pair[1])), read);
        }
    }

    /// Follows the scripts of `package.json` and the targets of a makefile that these words name.
    fn follow_tasks(&mut self, words: &[String], folder: &Path, read: Read<'_>) {
        let alias = words.iter().any(|word| word == "t").then(|| "test".to_owned());
        for word in words.iter().chain(&alias) {
            self.words.insert(word.clone());
            if self.followed.insert((folder.to_owned(), word.clone())) {
                let package = read(&folder.join("package.json")).and_then(|text| npm_scripts(&text, word));
                let makefile = MAKEFILES.iter().find_map(|name| read(&folder.join(name)));
                for text in package.into_iter().chain(makefile.map(|text| make_rule(&text, word))) {
                    self.follow(&text, folder, read);
                }
            }
        }
    }
}

fn words_of(command: &str) -> Vec<String> {
    // A script's own folder, in the usual spellings, is left for `resolve` to try the likely places.
    let command = pattern!(r#"\$\(dirname [^)]*\)"?/|\$\{?\w+\}?"?/"#).replace_all(command, "");
    let words = command.split(|letter: char| letter.is_whitespace() || "\"'`()<>|@=".contains(letter));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn resolve(folder: &Path, word: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in Path::new(word).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            Component::Normal(name) => path.push(name),
            _ => {}
        }
    }
    path
}

/// Whether the command runs the file, and does not just hand it to a program.
fn is_run(command: &str, word: &str) -> bool {
    let start = pattern!(
        r"(^|[\s@/(])(\.|source|(ba|z|da)?sh|python[\d.]*|node|tsx|ruby|perl|php|exec|run)\s+(-\S+\s+)*\S*$|^[\s@-]*(\w+=\S*\s+)*\S*$"
    );
    start.is_match(command.split_once(word).unwrap_or_default().0)
}

/// Whether a file that the command runs judges the code. If the command judges what it prints, it is the code.
fn is_script(path: &Path, text: &str, command: &str, word: &str, read: Read<'_>) -> bool {
    let (before, after) = command.split_once(word).unwrap_or_default();
    let is_judged =
        pattern!(r"\|\s*(grep|diff|cmp|jq)\b").is_match(after) || pattern!(r"[<$]\([^)]*$").is_match(before);
    if !is_shell(path, text) {
        let starts_runner =
            pattern!(r#"\.discover\(|pytest\.main\(|"-m", *"(pytest|unittest)""#).is_match(text);
        let is_module = |name| {
            ["py", "js", "mjs"].iter().any(|it| read(&path.with_file_name(name).with_extension(it)).is_some())
        };
        let checks_other_code = content::asserts(text) && content::imported(text).any(is_module);
        return starts_runner
            || names::is_check(path) && !is_judged
            || checks_other_code && !has_functions(text);
    }
    let starts_runner = pattern!(
        r"(?m)^[^#]*\b(pytest|-m unittest|(cargo|go|npm|yarn|pnpm|dotnet|make|mvnw?|gradlew?) (run )?(test|check)|nextest|jest|vitest|mocha|node --test|test_\w+\.\w+|\w+[._]test\.\w+|assert)\b"
    );
    let compares = pattern!(r#"\|\s*(grep -q|diff|cmp)|(\[|test) +"?\$\(.*\)"? +(=|-eq)"#);
    starts_runner.is_match(text)
        || !is_judged && (names::is_check(path) || after.trim().is_empty() && compares.is_match(text))
}

/// A program may assert too. One that has functions of its own is taken for a program.
fn has_functions(text: &str) -> bool {
    pattern!(r"(?m)^(export )?(def|function|class) (\w+)")
        .captures_iter(text)
        .any(|found| !pattern!(r"(?i)^(main$|test|check|verify|validate)").is_match(&found[3]))
}

fn is_shell(path: &Path, text: &str) -> bool {
    pattern!(r"\.(ba|z)?sh$").is_match(names::name(path))
        || pattern!(r"^#!.*\b(ba|z|da)?sh\b").is_match(text)
        || path.extension().is_none() && !text.starts_with("#!")
}

fn npm_scripts(package: &str, name: &str) -> Option<String> {
    let package: serde_json::Value = serde_json::from_str(package.trim_start_matches('\u{feff}')).ok()?;
    let script = |prefix| package["scripts"][format!("{prefix}{name}")].as_str();
    Some(["pre", "", "post"].into_iter().filter_map(script).collect::<Vec<_>>().join("\n"))
}

/// A target's prerequisites and recipe.
fn make_rule(makefile: &str, target: &str) -> String {
    let rules = pattern!(r"(?m)^([^\s#=:][^=:\n]*):(.*\n?(?:[ \t].*\n?)*)").captures_iter(makefile);
    rules
        .filter(|rule| rule[1].split_whitespace().any(|it| it == target))
        .map(|rule| rule[2].to_owned())
        .collect()
}
