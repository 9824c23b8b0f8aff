//! What is remembered of an approval, and which later calls that covers.
//!
//! Most permissions are remembered as they are. Leaving the sandbox is remembered only for commands like the one that
//! the user saw.

use std::path::Path;

use lair_protocol::{Action, Permission};

use super::script::{SHELLS, Script, WRAPPERS, program};

/// Their arguments say everything about what they do, so their name is no useful limit.
const GENERAL_PROGRAMS: &str = ". awk bun bunx cat chgrp chmod chown cp curl dd deno fish gawk install java kill ln \
    lua mv nc node npx osascript perl php pkill python rm rmdir rsync ruby scp sed shred source ssh su tar tee \
    truncate uvx wget";
/// Likewise for these subcommands, as in `npm exec` and `docker run`.
const GENERAL_SUBCOMMANDS: &str = "api compose config dlx eval exec run shell submodule tool x";

/// What an approval of `permissions` for this call gives to later calls.
pub(crate) fn for_call(action: &Action, permissions: &[Permission]) -> Vec<Permission> {
    let narrowed = |permission: &Permission| match permission {
        Permission::Unsandboxed => prefixes(action).unwrap_or_else(|| vec![this_call_only(action)]),
        permission => vec![permission.clone()],
    };
    permissions.iter().flat_map(narrowed).collect()
}

/// Whether earlier approvals, which `is_granted` knows, give this call what it needs.
pub(crate) fn cover(action: &Action, need: &Permission, is_granted: impl Fn(&Permission) -> bool) -> bool {
    match need {
        Permission::Unsandboxed => {
            let has_prefix = |words: &Vec<String>| {
                let starts = words.iter().take(2).take_while(|word| !word.contains(' ')).count();
                (1..=starts).any(|count| is_granted(&Permission::UnsandboxedPrefix(words[..count].join(" "))))
            };
            is_granted(&this_call_only(action))
                || commands(action).is_some_and(|commands| commands.iter().all(has_prefix))
        }
        Permission::Read(path) => {
            Path::new(path).ancestors().any(|path| is_granted(&Permission::Read(path.display().to_string())))
        }
        need => is_granted(need) || need.is_of_network() && is_granted(&Permission::Network),
    }
}

fn this_call_only(action: &Action) -> Permission {
    match action.description.command {
        Some(_) => Permission::UnsandboxedLine(action.description.subject.clone()),
        None => Permission::Tool(format!("{} outside the sandbox", action.call.name)),
    }
}

/// The words of each command, if the line certainly does nothing else.
fn commands(action: &Action) -> Option<Vec<Vec<String>>> {
    Script::parse(action.description.command.as_ref()?).certain_commands().map(<[_]>::to_vec)
}

/// `None` unless each command of the line has one.
fn prefixes(action: &Action) -> Option<Vec<Permission>> {
    let mut prefixes = Vec::new();
    for words in commands(action)? {
        let prefix = Permission::UnsandboxedPrefix(prefix(&words)?);
        if !prefixes.contains(&prefix) {
            prefixes.push(prefix);
        }
    }
    Some(prefixes)
}

/// The program, with its subcommand if it has one.
fn prefix(words: &[String]) -> Option<String> {
    let [name, second, ..] = words else { return None };
    let is_listed = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let bare = program(name);
    let unversioned = bare.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let is_general = [bare, unversioned].iter().any(|name| is_listed(GENERAL_PROGRAMS, name))
        || WRAPPERS.contains(&bare)
        || SHELLS.contains(&bare);
    // A subcommand may follow an option, as in `git -C web push`.
    if is_general || second.starts_with(['-', '+']) || is_listed(GENERAL_SUBCOMMANDS, second) {
        return None;
    }
    let is_subcommand = second.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && second.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_:".contains(letter));
    Some(if is_subcommand { format!("{name} {second}") } else { name.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(command: &str) -> Action {
        crate::policy::shell_action(command, None)
    }

    fn covers(approved: &Action, later: &Action) -> bool {
        let grants = for_call(approved, &[Permission::Unsandboxed]);
        cover(later, &Permission::Unsandboxed, |grant| grants.contains(grant))
    }

    #[test]
    fn a_prefix_covers_plain_commands_that_begin_with_it() {
        let approved = run("git add . && git commit -m 'One'");
        for later in ["git commit --amend", "git add a; git commit -m \"Two\" 2>&1"] {
            assert!(covers(&approved, &run(later)), "{later}");
        }
        for later in [
            "git push",
            "git commit-tree a",
            "git commit && rm -r ~",
            "git commit -m \"$(rm a)\"",
            "git commit > ~/.bashrc",
            "GIT_EDITOR=./x git commit",
            "./git commit",
            "'git commit' a",
        ] {
            assert!(!covers(&approved, &run(later)), "{later}");
        }
    }

    #[test]
    fn a_command_that_could_do_anything_covers_only_itself() {
        for (approved, later) in [
            ("bash build.sh", "bash other.sh"),
            ("python3.12 a.py", "python3.12 b.py"),
            ("sudo make install", "sudo make clean"),
            ("/bin/rm build", "/bin/rm build src"),
            ("git -C web status", "git -C web push"),
            ("docker run alpine", "docker run -v /:/host alpine"),
            ("make", "make clean"),
            ("echo $HOME", "echo $PATH"),
        ] {
            assert!(covers(&run(approved), &run(approved)), "{approved}");
            assert!(!covers(&run(approved), &run(later)), "{later}");
        }
        let elsewhere = crate::policy::shell_action("rm -r build", Some(".."));
        assert!(!covers(&run("rm -r build"), &elsewhere));
    }

    #[test]
    fn a_folder_covers_what_is_below_it() {
        let read = |path: &str| Permission::Read(path.to_owned());
        let is_covered = |path| cover(&run(""), &read(path), |grant| *grant == read("/home/notes"));
        assert_eq!(["/home/notes/a/b", "/home/notes2", "/home"].map(is_covered), [true, false, false]);
    }
}
