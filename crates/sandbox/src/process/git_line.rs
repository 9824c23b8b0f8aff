//! What a shell line asks of git, as far as its words tell.

use std::path::{Path, PathBuf};

/// Subcommands that work without writing to the repository.
const READING: &[&str] = &[
    "apply",
    "archive",
    "blame",
    "cat-file",
    "check-ignore",
    "clone",
    "describe",
    "diff",
    "for-each-ref",
    "grep",
    "help",
    "init",
    "log",
    "ls-files",
    "ls-remote",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-ref",
    "status",
    "version",
];

/// Subcommands that write to the repository, but put none of its files in the work tree. Any other may, as an alias can.
const RECORDING: &[&str] = &[
    "add", "branch", "clean", "commit", "config", "fetch", "gc", "mv", "notes", "push", "remote", "rm", "tag",
];

/// Whether the line has git write to a repository.
pub(super) fn writes(line: &str) -> bool {
    commands(line).any(|words| subcommand(&words).is_some() && !reads(&words))
}

/// Whether the line may have git put files in the work tree.
pub(super) fn checks_out(line: &str) -> bool {
    commands(line).any(|words| {
        subcommand(&words).is_some_and(|name| !reads(&words) && !RECORDING.contains(&name))
            || words.starts_with(&["gh", "pr", "checkout"])
            || words.first() == Some(&"jj")
    })
}

fn reads(words: &[&str]) -> bool {
    let looks_at_stash = words.windows(2).any(|pair| matches!(pair, ["stash", "list" | "show"]));
    looks_at_stash || subcommand(words).is_some_and(|name| READING.contains(&name))
}

/// The files whose stored content the line asks for by name, as in `git show HEAD:PATH` or `git blame HEAD PATH`.
pub(super) fn stored_files(line: &str) -> impl Iterator<Item = &str> {
    commands(line).flat_map(|words| {
        let (is_reading, is_blame) = (reads(&words), subcommand(&words) == Some("blame"));
        let named = words.into_iter().filter_map(move |word| match word.rsplit_once(':') {
            // A pathspec such as `:!PATH` leaves the file out.
            Some((_, path)) => (is_reading && !path.starts_with(['!', '^'])).then_some(path),
            None => is_blame.then_some(word),
        });
        named.map(|path| path.trim_matches(['"', '\'']))
    })
}

/// The first of `repositories` that the line would delete whole. An approval to write to git is meant for commits,
/// and is often remembered.
pub(super) fn deleted<'a>(line: &str, repositories: &'a [PathBuf], workspace: &Path) -> Option<&'a PathBuf> {
    let commands: Vec<_> = commands(line).collect();
    let targets: Vec<_> = commands.iter().flat_map(|words| removed_folders(words)).collect();
    let cleans_nested = commands.iter().any(|words| {
        let forces = words.iter().filter(|word| word.starts_with('-')).map(|word| word.matches('f').count());
        subcommand(words) == Some("clean") && forces.sum::<usize>() > 1
    });
    repositories.iter().filter(|git| git.is_dir() && git.starts_with(workspace)).find(|git| {
        let is_nested = git.parent() != Some(workspace);
        let vital = [git.join("objects"), git.join("refs")];
        let is_hit = |target: &&str| match *target {
            "" | "." | ".*" | ".[!.]*" => true,
            "*" => is_nested,
            _ => vital.iter().flat_map(|path| path.ancestors()).any(|path| path.ends_with(target)),
        };
        targets.iter().any(is_hit) || cleans_nested && is_nested
    })
}

/// The operands of `rm -r`. A folder's whole content counts as the folder.
fn removed_folders<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let Some((&"rm", rest)) = words.split_first() else { return Vec::new() };
    let (options, operands): (Vec<&str>, Vec<&str>) = rest.iter().partition(|word| word.starts_with('-'));
    let is_recursive =
        options.iter().any(|it| *it == "--recursive" || !it.starts_with("--") && it.contains(['r', 'R']));
    let plain = |operand: &'a str| {
        let operand = operand.trim_matches(['"', '\'']).trim_start_matches("./");
        operand.strip_suffix("/*").unwrap_or(operand)
    };
    operands.into_iter().filter(|_| is_recursive).map(plain).collect()
}

fn commands(line: &str) -> impl Iterator<Item = Vec<&str>> {
    line.split([';', '|', '&', '(', ')', '`', '\n']).map(|command| command.split_whitespace().collect())
}

fn subcommand<'a>(words: &[&'a str]) -> Option<&'a str> {
    let is_git = |word: &&str| word.trim_start_matches(['"', '\'']).rsplit('/').next() == Some("git");
    let mut rest = words.iter().copied().skip_while(|word| !is_git(word)).skip(1);
    loop {
        match rest.next()? {
            "-C" | "-c" | "--git-dir" | "--work-tree" => drop(rest.next()),
            option if option.starts_with('-') => {}
            name => return Some(name.trim_end_matches(['"', '\''])),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_checks_out_counts() {
        for (line, expected) in [
            ("echo > .mcp.json; git add -A && git commit -m 'git switch'", false),
            ("git clean -fdx", false),
            ("git stash list | grep wip", false),
            ("git switch next 2>&1 | tail -3", true),
            ("git fetch && git merge origin/main", true),
            ("git -C sub co next", true),
        ] {
            assert_eq!(checks_out(line), expected, "{line}");
        }
    }
}
