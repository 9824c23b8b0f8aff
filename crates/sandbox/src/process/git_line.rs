//! What a shell line asks of git, as far as its words tell.

use std::path::{Path, PathBuf};

use crate::policy::Checkout;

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

/// Subcommands that stop rather than overwrite uncommitted work, unless they are given one of the options below.
const CAREFUL: &[&str] =
    &["checkout", "cherry-pick", "fetch", "merge", "pull", "rebase", "revert", "stash", "switch"];
const DISCARDING: &[&str] = &["--abort", "--discard-changes", "--force", "--skip"];

/// What is put after git to shorten or label its output.
const HARMLESS: &[&str] = &["echo", "grep", "head", "tail", "true"];

/// Whether the line has git write to a repository.
pub(super) fn writes(line: &str) -> bool {
    commands(line).any(|words| subcommand(&words).is_some_and(|name| !READING.contains(&name)))
}

pub(super) fn checkout(line: &str) -> Checkout {
    let checks_out = |words: Vec<&str>| {
        subcommand(&words).is_some_and(|name| !READING.contains(&name) && !RECORDING.contains(&name))
            || words.starts_with(&["gh", "pr", "checkout"])
            || words.first() == Some(&"jj")
    };
    let line = line.replace("2>&1", "");
    if !commands(&line).any(checks_out) {
        Checkout::Nothing
    } else if !line.contains(['>', '$', '`', '\\']) && commands(&line).all(|words| loses_nothing(&words)) {
        Checkout::WholeTree
    } else {
        Checkout::Workspace
    }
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

/// Whether it can be trusted with files that undo does not cover.
fn loses_nothing(words: &[&str]) -> bool {
    let is_risky = |word: &&str| {
        let word = word.trim_matches(['"', '\'']);
        let is_forcing = word.starts_with('-') && !word.starts_with("--") && word.contains('f');
        let leads_out = word.starts_with(['/', ':', '~']) || word.split('/').any(|part| part == "..");
        is_forcing || leads_out || DISCARDING.contains(&word) || word.starts_with("--output")
    };
    match words {
        ["git", name, rest @ ..] => {
            (CAREFUL.contains(name) || ["diff", "log", "status"].contains(name)) && !rest.iter().any(is_risky)
        }
        [program, ..] => HARMLESS.contains(program),
        [] => true,
    }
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
    fn a_line_gets_no_more_than_its_checkout_needs() {
        for (line, expected) in [
            ("echo > .mcp.json; git add -A && git commit -m 'git switch'", Checkout::Nothing),
            ("git clean -fdx", Checkout::Nothing),
            ("git switch next 2>&1 | tail -3", Checkout::WholeTree),
            ("git fetch && git merge origin/main", Checkout::WholeTree),
            ("git -C sub co next", Checkout::Workspace),
            ("git reset --hard", Checkout::Workspace),
            ("git switch -qf next", Checkout::Workspace),
            ("git checkout -- ../other", Checkout::Workspace),
            ("git pull && rm -rf ../other", Checkout::Workspace),
        ] {
            assert_eq!(checkout(line), expected, "{line}");
        }
    }
}
