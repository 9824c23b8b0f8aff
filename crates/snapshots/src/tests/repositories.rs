//! Files that git holds, and branches.

use super::*;

/// A repository in which lair asks git first, however little there is to copy.
fn repository(files: &[(&str, &str)], set_up: &str) -> Work {
    let mut work = Work::with(files);
    work.snapshots.limits.without_git = 0;
    work.shell(&format!("git init -qb main; git add .; git commit -qm First; {set_up}"));
    // git and lair trust a file's times only if the index is newer.
    pause();
    work.shell("git update-index -q --refresh; touch .git/index");
    work
}

fn assert_comes_back(work: &Work, line: &str) {
    let before = work.state();
    let id = work.turn(|| work.shell(line));
    work.shell("git reflog expire --expire=now --all || true; git gc -q --prune=now || true");
    work.undo(id);
    assert_eq!(work.state(), before);
}

#[test]
fn unchanged_tracked_files_are_copied_only_once_they_change() {
    let work = repository(
        &[("a", "1"), ("deep/b", "2"), ("edited", "3")],
        "git rm -q --cached a; chmod 750 a; git add a",
    );
    work.write("edited", "4");
    work.write("untracked", "5");
    assert_eq!(work.undo(work.turn(|| work.shell("cat a"))), "");
    assert_eq!(work.copies(), 2);
    assert_eq!(work.undo(work.turn(|| work.shell("touch deep/b"))), "");
    assert_comes_back(&work, "rm -r *");
}

#[test]
fn a_command_that_destroys_gits_copies_is_undone() {
    let forget =
        "git rm -rqf .; git commit -q --amend --allow-empty -m None; git reflog expire --expire=now --all";
    for line in [format!("{forget}; git gc -q --prune=now"), "rm -rf .git *".to_owned()] {
        assert_comes_back(&repository(&[("a", "1"), ("deep/b", "2")], "git gc -q"), &line);
    }
}

#[test]
fn a_file_that_git_has_since_forgotten_is_copied() {
    let work = repository(&[("a", "1"), ("b", "2")], "");
    work.turn(|| {});
    work.shell("git rm -q --cached a; git commit -q --amend -m Less; git reflog expire --expire=now --all");
    work.shell("git gc -q --prune=now");
    assert_comes_back(&work, "rm a");
}

#[test]
fn converted_files_come_back_to_the_byte() {
    let attributes = "crlf eol=crlf\nauto text=auto\nrot filter=rot\nid ident\n";
    let files = [
        (".gitattributes", attributes),
        ("crlf", "a\nb\n"),
        ("auto", "a\r\nb\n"),
        ("rot", "abc"),
        ("id", "$Id$"),
    ];
    let filter = "git config filter.rot.clean 'tr bcd abc'; git config filter.rot.smudge 'tr abc bcd'";
    let work = repository(&files, &format!("{filter}; rm crlf rot id; git checkout -q crlf rot id"));
    assert_eq!([work.read("crlf"), work.read("rot")], ["a\r\nb\r\n", "bcd"]);
    assert_comes_back(&work, "rm *");

    for later in ["", "git config --unset core.autocrlf"] {
        let mixed = r"git config core.autocrlf input; printf '1\r\n2\n' > a; git add a";
        let work = repository(&[("a", "")], mixed);
        work.shell(later);
        assert_comes_back(&work, "rm a");
    }
}

#[test]
fn a_workspace_below_the_repositorys_top_uses_git_too() {
    let mut work = repository(&[("app/a", "1"), ("b", "2")], "");
    let limits = work.snapshots.limits;
    work.snapshots =
        Snapshots { limits, ..Snapshots::new(&work.root.join("data"), &work.path("app"), scope()) };
    work.turn(|| {});
    assert_eq!(work.copies(), 0);
    assert_comes_back(&work, "rm app/a");
}

const FEATURE: &str = "git switch -qc feature; echo feature > a; mkdir new; touch new/b; git add .; git commit -qm Next; git switch -q main";

#[test]
fn undo_puts_no_file_of_one_branch_on_another() {
    let work = repository(&[("a", "main\n"), ("same", "old")], FEATURE);
    let id = work.record(|recording| {
        work.tool_write(recording, "same", "carried over");
        command(recording, || work.shell("git switch -q feature"));
        work.tool_write(recording, "a", "edited");
    });
    assert_eq!(work.undo(id), "a Restored, same Restored, a OtherBranch, new OtherBranch, new/b OtherBranch");
    work.shell("test -z \"$(git status --porcelain)\"");
}

#[test]
fn a_turn_is_not_undone_on_a_branch_that_the_user_went_to() {
    let work = repository(&[("a", "main\n"), ("b", "")], FEATURE);
    let id =
        work.turn(|| work.shell("echo feature > a; git commit -qam Same; git rm -q b; git commit -qm Less"));
    work.shell("git switch -q feature; git rm -q b; echo more >> a; git commit -qam Own");
    assert_eq!(work.undo(id), "a OtherBranch, b OtherBranch");
}

#[test]
fn edits_that_were_committed_to_a_new_branch_are_undone() {
    let work = repository(&[("a", "old")], "");
    let id = work.record(|recording| {
        work.tool_write(recording, "a", "new");
        command(recording, || work.shell("git switch -qc fix; git commit -qam Fix"));
    });
    assert_eq!(work.undo(id), "a Restored");
}

#[test]
fn the_diff_only_names_what_commands_did_to_ignored_files() {
    let work = repository(&[(".gitignore", "*.log\ndist\n")], "");
    let id = work.record(|recording| {
        work.tool_write(recording, "tool.log", "");
        command(recording, || work.shell("mkdir dist; touch dist/a source"));
    });
    let mut shown = Vec::new();
    let gaps = work.snapshots.diff(&[id], |path, _, _| shown.push(path.to_owned())).unwrap();
    assert_eq!(shown, [work.path("source"), work.path("tool.log")]);
    assert_eq!(Vec::from_iter(gaps.paths), [(work.path("dist/a"), Gap::Ignored)]);
}

#[test]
fn a_branch_is_followed_in_a_nested_repository_and_without_a_name() {
    let work = Work::with(&[("api/a", "main\n")]);
    work.shell(&format!("cd api; git init -qb main; git add .; git commit -qm First; {FEATURE}"));
    work.undo(work.turn(|| work.shell("git -C api switch -q --detach feature")));
    work.shell("test -z \"$(git -C api status --porcelain)\"");
    assert_eq!(
        work.undo(work.turn(|| work.shell("cd api; echo > a; git commit -qam Next"))),
        "api/a Restored"
    );
}

#[test]
fn a_repository_that_an_approved_git_command_deletes_is_put_back() {
    let work = repository(&[("a", "1")], "git init -q sub; git -C sub commit -q --allow-empty -m Own");
    let repaired = |line: &str| {
        let mut recording = work.begin();
        recording.before_command(GitAccess::Write, || false).unwrap();
        work.shell(line);
        recording.after_command(GitAccess::Write).unwrap().len()
    };
    assert_eq!(repaired("git commit -q --allow-empty -m Second; git gc -q; mv sub moved"), 0);
    assert_eq!(repaired("find . -mindepth 1 -delete"), 2);
    work.shell("git fsck; git cat-file -e main~1:a; git -C moved log");
}
