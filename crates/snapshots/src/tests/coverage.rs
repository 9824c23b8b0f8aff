//! What is saved, what is guarded instead, and what is left to tools.

use super::*;

#[test]
fn ignored_files_are_covered() {
    let work = Work::with(&[(".gitignore", ".env\ndata/\n"), (".env", "k"), ("data/a", "a")]);
    work.shell("git init -q; git add .");
    let before = work.state();
    let id = work.turn(|| work.shell("git clean -fdxq"));
    assert_eq!(work.undo(id), ".env Restored, data Restored, data/a Restored");
    assert_eq!(work.state(), before);
}

#[test]
fn folders_that_tools_rebuild_are_not_copied() {
    let rebuilt =
        ["node_modules/a", "out/CACHEDIR.TAG", "my-env/pyvenv.cfg", "java/target/a", "cmake/CMakeCache.txt"];
    let own = [
        "target/a",
        "build/a",
        "java/pom.xml",
        "app/pyvenv.cfg",
        "app/main.py",
        "c/CMakeCache.txt",
        "c/CMakeLists.txt",
        "t/node_modules/a",
    ];
    let work = Work::with(&[]);
    rebuilt.iter().chain(&own).for_each(|name| work.write(name, name));
    work.shell("git init -q; git add t; printf 'java/target\\ncmake' > .git/info/exclude");
    let id = work.turn(|| work.shell("rm -r *"));
    work.undo(id);
    assert_eq!(own.map(|name| work.read(name)), own);
    assert_eq!(work.copies(), own.len() as i64);
}

#[test]
fn a_folder_stays_covered_whatever_a_command_puts_in_it() {
    let work = Work::with(&[("src/a", "old")]);
    let id = work.record(|recording| {
        command(recording, || work.shell("touch src/CACHEDIR.TAG src"));
        command(recording, || work.write("src/a", "new"));
    });
    assert_eq!(work.undo(id), "src/CACHEDIR.TAG Removed, src/a Restored");
}

#[test]
fn a_file_tool_is_covered_anywhere_and_needs_no_scan() {
    let work = Work::with(&[("../library/a", "old"), ("node_modules/b", "older"), ("unread", "x")]);
    let id = work.record(|recording| {
        work.tool_write(recording, work.root.join("library/a"), "new");
        work.tool_write(recording, "node_modules/b", "new");
    });
    work.undo(id);
    assert_eq!([work.read("../library/a"), work.read("node_modules/b")], ["old", "older"]);
    assert_eq!(work.copies(), 3);
}

#[test]
fn commands_are_covered_in_each_writable_folder() {
    let mut work = Work::with(&[("../all/a", "old"), ("../all/work/b", "old"), ("../all/work/c/d", "old")]);
    let writable = ["all", "all/work/c"].map(|name| work.root.join(name)).into();
    work.snapshots =
        Snapshots::new(&work.root.join("data"), &work.root.join("all/work"), Scope { writable, ..scope() });
    let id = work.turn(|| work.shell("cd ../all; rm -r a work/*"));
    work.undo(id);
    assert_eq!(["a", "work/b", "work/c/d"].map(|name| work.read(&format!("../all/{name}"))), ["old"; 3]);
}

#[test]
fn a_file_moved_out_of_a_rebuilt_folder_is_not_removed() {
    let work = Work::with(&[("node_modules/a", "the only copy"), ("b", "covered")]);
    // Not every file system knows when a file was made.
    let knows_age = fs::metadata(work.path("b")).unwrap().created().is_ok();
    pause();
    let id = work.turn(|| work.shell("mv node_modules/a a; mv b c; touch -t 200001010000 unpacked"));
    let undone = work.undo(id);
    assert!(undone.contains("b Restored, c Removed, unpacked Removed"), "{undone}");
    assert_eq!((undone.ends_with("a MovedIn"), work.path("a").exists()), (knows_age, knows_age));
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let work = Work::with(&[("a", "old")]);
    let modified = fs::metadata(work.path("a")).unwrap().modified().unwrap();
    // Once so soon that the clock may not have ticked, and once when the stamp is trusted.
    for pause in [0, 60] {
        std::thread::sleep(std::time::Duration::from_millis(pause));
        let id = work.turn(|| {
            work.write("a", "new");
            fs::File::open(work.path("a")).unwrap().set_modified(modified).unwrap();
        });
        assert_eq!(work.undo(id), "a Restored");
    }
}

#[test]
fn later_commands_are_followed_through_moves_links_and_floods_of_events() {
    let work = Work::with(&[("a/b/c", "old"), ("d", "old"), ("e", "old"), ("f", "old")]);
    let before = work.state();
    let flood = || {
        let files = ["x", "y"].map(|name| fs::File::create(work.path(name)).unwrap());
        // The kernel joins equal events that follow each other, and keeps 16,384 by default.
        (0..17_000).for_each(|turn| files[turn % 2].set_len(1).unwrap());
        work.write("f", "new");
    };
    let id = work.record(|recording| {
        for line in [
            "mv a z",
            "echo 1 > z/b/c",
            "mkdir -p n/e/w",
            "touch n/e/w/f",
            "ln d l; echo 2 > l",
            "ln e m",
            "echo 3 > m",
        ] {
            command(recording, || work.shell(line));
        }
        command(recording, flood);
    });
    let after = work.state();
    work.undo(id);
    assert_eq!(work.state(), before);
    work.redo(id);
    assert_eq!(work.state(), after);
}

#[test]
fn what_is_too_large_is_to_be_guarded_and_the_rest_is_saved() {
    let mut work = Work::with(&[("src/a", "old"), ("sub/deep/.git/HEAD", ""), ("sub/.jj/a", "")]);
    work.snapshots.limits = Limits { file: 50_000, scan: 100_000, ..LIMITS };
    work.write("src/film", vec![0; 50_001]);
    (0..40).for_each(|number| work.write(format!("data/raw/{}/{number}", number % 4), vec![0; 5_000]));
    assert_eq!(work.unsaved(), "data/raw src/film sub/.jj sub/deep/.git");
    let id = work.turn(|| work.shell("rm src/*"));
    assert_eq!(work.undo(id), "src/a Restored, src/film TooLarge");
}

#[test]
fn many_large_files_are_guarded_as_their_folder() {
    let mut work = Work::with(&[("a", "")]);
    work.snapshots.limits.file = 2;
    (0..300).for_each(|number| work.write(format!("films/{number}"), "large"));
    assert_eq!(work.unsaved(), "films");
}

#[test]
fn what_appears_during_a_turn_is_saved_up_to_a_higher_limit_and_guarded_beyond() {
    let mut work = Work::with(&[("grown", "old"), ("gone", "old")]);
    work.snapshots.limits = Limits { file: 5, displaced: 50_000, ..LIMITS };
    let id = work.record(|recording| {
        command(recording, || work.shell("rm gone; echo too large | tee grown > new; git init -q clone"));
        let unsaved = command(recording, || work.write("huge", vec![0; 50_001]));
        assert!(unsaved.files.is_empty() && unsaved.repositories.is_empty(), "{unsaved:?}");
        assert_eq!(command(recording, || {}).files, [work.path("huge")].into());
    });
    work.undo(id);
    assert_eq!(["gone", "grown", "new"].map(|name| work.read(name)), ["old", "old", "(none)"]);
    assert_eq!(["clone", "huge"].map(|name| work.path(name).exists()), [false, true]);
}

#[test]
fn a_small_repository_that_git_ignores_is_saved_instead_of_guarded() {
    let work = Work::with(&[(".gitignore", "tmp\n")]);
    work.shell("git init -q; git init -q tmp/fixture; git init -q own");
    assert_eq!(work.unsaved(), ".git own/.git");
    work.undo(work.turn(|| work.remove("tmp")));
    assert!(work.path("tmp/fixture/.git/HEAD").exists());
}

#[test]
fn a_folder_that_only_looks_like_a_tools_is_saved() {
    let own = ["app/build/release.sh", "inner/node_modules/a", "envoy/main.py", ".venv/src/lib/a"];
    let work = Work::with(&[("app/build.gradle", ""), ("envoy/pyvenv.cfg", ""), (".venv/pyvenv.cfg", "")]);
    own.iter().for_each(|name| work.write(name, name));
    work.shell("git init -q; git init -q inner; git -C inner add .");
    work.undo(work.turn(|| work.shell("rm -r app envoy .venv inner/node_modules")));
    assert_eq!(own.map(|name| work.read(name)), own);
}

#[test]
fn modes_that_lock_the_owner_out_are_undone() {
    let work = Work::with(&[("src/a", "1"), ("b", "2"), ("sealed/c", "3")]);
    work.chmod("sealed", 0o555);
    let before = work.state();
    work.undo(work.turn(|| work.shell("chmod 644 src; echo > b; chmod 200 b; echo > sealed/c")));
    assert_eq!(work.state(), before);
    work.chmod("sealed", 0o755);
}

#[test]
fn a_command_is_refused_where_too_little_can_be_saved() {
    let refusal =
        |work: &Work| work.begin().before_command(GitAccess::Read, || false).unwrap_err().to_string();
    let mut work = Work::with(&[]);
    (0..300).for_each(|number| work.write(number.to_string(), "large"));
    for limits in
        [Limits { entries: 299, ..LIMITS }, Limits { file: 2, ..LIMITS }, Limits { scan: 0, ..LIMITS }]
    {
        work.snapshots.limits = limits;
        assert!(refusal(&work).ends_with("holds too much to save"));
    }
    work.snapshots.scope.home = Some(work.path("me"));
    assert!(refusal(&work).contains("home folder"));
}

#[test]
fn what_is_hidden_is_never_copied() {
    let work = Work::with(&[("private/key", "secret")]);
    let _socket = std::os::unix::net::UnixListener::bind(work.path("socket")).unwrap();
    let id = work.record(|recording| {
        command(recording, || {});
        work.tool_write(recording, "private/key", "changed");
    });
    assert_eq!((work.undo(id).as_str(), work.copies()), ("", 0));
}

#[test]
fn a_repository_among_installed_packages_is_guarded() {
    let work = Work::with(&[
        ("composer.lock", ""),
        ("vendor/us/lib/.git/HEAD", ""),
        ("node_modules/@us/lib/.git/HEAD", ""),
    ]);
    work.record(|recording| {
        let unsaved = recording.before_command(crate::GitAccess::Read, || false).unwrap();
        assert_eq!(unsaved.repositories.len(), 2, "{:?}", unsaved.repositories);
    });
}
