//! Undo takes back the turn's own changes, and no others.

use super::*;

#[test]
fn what_changes_between_commands_is_not_the_turns() {
    let lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
    let work = Work::with(&[("shared", lines), ("mine", "old")]);
    let replace = |from, to| work.read("shared").replace(from, to);
    let id = work.record(|recording| {
        work.tool_write(recording, "shared", &replace('1', "tool"));
        command(recording, || work.write("made", ""));
        work.write("shared", replace('5', "user"));
        work.write("mine", "user");
        command(recording, || work.write("shared", replace('9', "command")));
        work.write("late", "user");
    });
    assert_eq!(work.undo(id), "made Removed, shared Merged");
    assert_eq!(work.read("shared"), lines.replace('5', "user"));
}

#[test]
fn a_file_that_the_user_saves_in_mid_turn_is_saved_before_the_next_command() {
    let work = Work::with(&[]);
    let id = work.record(|recording| {
        command(recording, || {});
        work.write("new/mine", "user");
        command(recording, || work.remove("new"));
    });
    work.undo(id);
    assert_eq!(work.read("new/mine"), "user");
}

#[test]
fn only_what_commands_changed_is_doubtful_and_can_be_kept() {
    let work = Work::with(&[("tool", "old"), ("both", "old")]);
    let id = work.record(|recording| {
        ["tool", "both"].iter().for_each(|name| work.tool_write(recording, name, "tool"));
        command(recording, || work.shell("echo > both; mkdir new; touch new/file"));
    });
    assert_eq!(work.snapshots.doubtful(&[id]).unwrap(), [work.path("both"), work.path("new/file")]);
    work.snapshots.restore(&[id], Direction::Undo, |path| path.ends_with("file")).unwrap();
    assert_eq!(["tool", "both", "new/file"].map(|name| work.read(name)), ["old", "old", ""]);
}

#[test]
fn a_file_tool_beside_a_running_command_is_counted_once() {
    let work = Work::with(&[("a", "old")]);
    let id = work.record(|recording| {
        recording.before_command(GitAccess::Read, || false).unwrap();
        work.write("a", "command");
        work.tool_write(recording, "a", "tool");
        work.tool_write(recording, "b", "tool");
        recording.after_command(GitAccess::Read).unwrap();
    });
    assert_eq!(work.snapshots.doubtful(&[id]).unwrap(), [work.path("a")]);
    assert_eq!([work.undo(id), work.read("a")], ["a Restored, b Removed", "old"]);
}

#[test]
fn one_session_does_not_undo_the_work_of_another() {
    let work = Work::with(&[]);
    let (mut still_open, mut short) = (work.begin(), None);
    let long = work.turn(|| {
        work.write("long", "1");
        short = Some(work.turn(|| work.write("short", "2")));
        work.tool_write(&mut still_open, "open", "3");
    });
    assert_eq!(work.undo(long), "long Removed, open OtherSession, short OtherSession");
    assert_eq!(work.undo(short.unwrap()), "short Removed");
}

#[test]
fn a_session_in_a_folder_above_or_below_keeps_its_work() {
    let outer = Work::with(&[("shop/app", "")]);
    let inner = Snapshots::new(&outer.root.join("data"), &outer.path("shop"), scope());
    for (waiting, working) in [(&outer.snapshots, &inner), (&inner, &outer.snapshots)] {
        let (mut long, mut short) = (waiting.begin(|| false).unwrap(), working.begin(|| false).unwrap());
        command(&mut long, || _ = command(&mut short, || outer.write("shop/theirs", "theirs")));
        waiting.restore(&[long.id()], Direction::Undo, |_| false).unwrap();
        assert_eq!(outer.read("shop/theirs"), "theirs");
        outer.remove("shop/theirs");
    }
}

#[test]
fn another_sessions_undo_is_not_the_turns_doing() {
    let work = Work::with(&[("a", "old")]);
    let earlier = work.turn(|| work.write("a", "new"));
    let waiting = work.turn(|| _ = work.undo(earlier));
    assert_eq!([work.undo(waiting), work.read("a")], ["a OtherSession", "old"]);
}

#[test]
fn after_a_crash_only_what_changed_before_it_is_undone() {
    let work = Work::with(&[("a", "old"), ("b", "old"), ("docs/c", "")]);
    let mut recording = work.begin();
    recording.before_command(GitAccess::Read, || false).unwrap();
    let id = recording.id();
    work.write("a", "turn");
    drop(recording);
    let died = SystemTime::now();
    pause();
    work.write("b", "user");
    work.shell("mv docs manual");
    let pulse = fs::File::open(id.pulse_file(&work.snapshots.folder)).unwrap();
    pulse.set_modified(died - pulse::SLACK).unwrap();
    let resumed = work.turn(|| work.write("a", "resumed"));
    assert!(work.play(&[id, resumed], Direction::Undo).starts_with("a Restored, b AfterCrash"));
    assert_eq!(["docs", "manual/c"].map(|name| work.path(name).exists()), [false, true]);
    assert_eq!([work.read("a"), work.read("b")], ["old", "user"]);
}

#[test]
fn a_crash_while_the_model_thinks_claims_nothing() {
    let work = Work::with(&[("a", "old"), ("b", "old")]);
    let mut recording = work.begin();
    command(&mut recording, || work.write("a", "turn"));
    work.write("b", "user");
    let id = recording.id();
    drop(recording);
    assert_eq!([work.undo(id), work.read("b")], ["a Restored", "user"]);
}
