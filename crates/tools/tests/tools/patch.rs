use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use lair_testkit::{assert_has, saved_forms};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::fixture::Fixture;

const TOOL: &str = "apply_patch";

pub fn patch(sections: &str) -> Value {
    json!({"patch": format!("*** Begin Patch\n{sections}\n*** End Patch\n")})
}

/// What `chunks` make of a file that holds `text`.
fn updated(text: &str, chunks: &str) -> Result<String, String> {
    let work = Fixture::new();
    work.write("a", text);
    work.call(TOOL, patch(&format!("*** Update File: a\n{chunks}")))?;
    Ok(String::from_utf8(work.read("a")).unwrap())
}

#[test]
fn gpt_models_from_the_fifth_on_prefer_patches() {
    for model in ["openai/gpt-5", "openrouter/openai/gpt-6.2-sol", "azure/GPT-10", "copilot/codex-mini"] {
        assert!(lair_tools::prefers_patches(model), "{model}");
    }
    for model in
        ["openai/gpt-4.1", "azure/gpt-35-turbo", "ollama/gpt-oss:20b", "gpt-5/m", "anthropic/claude-opus-5"]
    {
        assert!(!lair_tools::prefers_patches(model), "{model}");
    }
}

#[test]
fn one_patch_adds_updates_moves_and_deletes() {
    let work = Fixture::new();
    for name in ["kept", "run.sh", "gone"] {
        work.write(name, "one\ntwo\n");
    }
    fs::set_permissions(work.path("run.sh"), Permissions::from_mode(0o750)).unwrap();
    let sections = "*** Add File: new/b\n+first\n+\n+third\n*** Update File: kept\n@@\n one\n-two\n+2\n\
                    *** Update File: run.sh\n*** Move to: bin/run\n-one\n+1\n*** Delete File: gone";
    let output = work.call(TOOL, patch(sections)).unwrap();
    assert_eq!(
        output.content,
        "Created new/b (3 lines).\nEdited kept at line 2.\nEdited run.sh at line 1. Moved run.sh to bin/run.\nDeleted gone."
    );
    assert_has(
        &output.diff.unwrap(),
        "diff --git a/kept b/kept\n--- a/kept\n+++ b/kept\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
    );
    assert_eq!(
        ["new/b", "kept", "bin/run"].map(|name| work.read(name)),
        [&b"first\n\nthird\n"[..], b"one\n2\n", b"1\ntwo\n"]
    );
    assert_eq!(work.path("bin/run").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(!work.path("gone").exists() && !work.path("run.sh").exists());
}

#[test]
fn a_fault_in_any_section_leaves_every_file_as_it_was() {
    let work = Fixture::new();
    work.write("a", "one\n");
    work.write("b", "two\n");
    work.write("stale", "seen\n");
    work.ok("read_file", json!({"file_path": "stale"}));
    work.write("stale", "unseen\n");
    symlink("b", work.path("link")).unwrap();
    for (last, expected) in [
        ("*** Update File: b\n-twa\n+2", "chunk 1 were not found"),
        ("*** Update File: absent\n-x\n+y", "absent does not exist"),
        ("*** Delete File: absent", "absent does not exist"),
        ("*** Delete File: b\n*** Update File: b\n+3", "removed it earlier"),
        ("*** Delete File: link", "symbolic link"),
        ("*** Delete File: stale", "changed on disk"),
        ("*** Add File: stale\n+x", "changed on disk"),
        ("*** Add File: private/x\n+x", "does not allow"),
        ("*** Update File: b\n*** Move to: a", "exists already"),
        ("*** Update File: b\n@@\nbare", "line 9, \"bare\", is out of place"),
        ("*** Update File: b", "has no changes"),
        // This one shows only once the others have been written.
        ("*** Add File: new/inner\n+x", "cannot"),
    ] {
        let error = work
            .call(TOOL, patch(&format!("*** Update File: a\n-one\n+1\n*** Add File: new\n+x\n{last}")))
            .unwrap_err();
        assert!(error.starts_with("No file was changed") && error.contains(expected), "{error}");
        assert_eq!((work.read("a"), work.read("b")), (b"one\n".into(), b"two\n".into()), "{last}");
        assert!(!work.path("new").exists(), "{last}");
    }
    work.fails(TOOL, json!({"patch": "*** Begin Patch\n*** Add File: cut\n+half"}), "may be cut short");
    work.fails(TOOL, patch("*** Update File: a\n one"), "leave every file as it is");
}

#[test]
fn a_patch_that_is_taken_back_removes_only_the_folders_that_it_made() {
    let work = Fixture::new();
    fs::create_dir(work.path("empty")).unwrap();
    // The last file cannot be written, since the one before it has taken its folder's name.
    let paths = ["new/deep/a", "new/b", "empty/new/c", "file", "file/d"];
    let sections = paths.map(|path| format!("*** Add File: {path}\n+x"));
    work.fails(TOOL, patch(&sections.join("\n")), "No file was changed: cannot");
    assert!(!work.path("new").exists() && !work.path("empty/new").exists());
    assert!(work.path("empty").is_dir());
}

#[test]
fn a_file_keeps_its_mark_encoding_and_line_endings() {
    let (old, new) = ("Brand™ name\ntwo\nthree\nend\n", "Brand™ name\n2\né\n3\nend\n");
    for (before, after) in saved_forms(old).iter().zip(saved_forms(new)) {
        let work = Fixture::new();
        work.write("edited", before);
        work.write("rewritten", before);
        let added: String = new.lines().map(|line| format!("\n+{line}")).collect();
        let sections =
            "*** Update File: edited\n Brand™ name\n-two\n-three\n+2\n+é\n+3\n*** Delete File: rewritten";
        work.ok(TOOL, patch(&format!("{sections}\n*** Add File: rewritten{added}")));
        assert_eq!((work.read("edited"), work.read("rewritten")), (after.clone(), after));
    }
}

#[test]
fn a_chunk_goes_where_its_anchors_and_its_order_say() {
    let text = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n";
    let second = text[..text.len() - 2].to_owned() + "y\n";
    for chunks in [
        "@@ class B:\n-    x\n+    y",
        "@@ class B\n@@   def f():\n-    x\n+    y",
        "@@ class B:\n class B:\n   def f():\n-    x\n+    y",
        "@@\n class B:\n@@\n-    x\n+    y",
        "@@\n-    x\n+    y\n*** End of File",
        "@@ -4,3 +4,3 @@\n class B:\n   def f():\n-    x\n+    y\n ",
    ] {
        assert_eq!(updated(text, chunks).unwrap(), second, "{chunks}");
    }
    assert_has(&updated(text, "@@ class C:\n-    x\n+    y").unwrap_err(), "lines 3 and 6");
    assert_eq!(updated("a\nb\nc\n", "@@\n-c\n+3\n@@\n-a\n+1").unwrap(), "1\nb\n3\n");
    assert_eq!(updated("a\nb\nc\n", "@@\n-a\n+1\n b\n@@\n b\n-c\n+3").unwrap(), "1\nb\n3\n");
    assert_has(&updated("a\nb\n", "@@\n-a\n-b\n@@\n-b\n+2").unwrap_err(), "change the same lines");

    let work = Fixture::new();
    work.write("a", text);
    assert_has(&work.ok(TOOL, patch("*** Update File: a\n-    x\n+    y")), "would also fit at line 6");
}

#[test]
fn a_chunk_never_goes_to_another_function_than_its_anchors() {
    let text = "def total_tax():\n  x \n  tax\ndef total():\n  x\n";
    assert_has(&updated(text, "@@ def total():\n-  tax\n+  y").unwrap_err(), "only above it, at line 3");
    assert_eq!(
        updated(text, "@@ def total\n-  x\n+  y").unwrap(),
        text.replace("x\ndef total():\n  x", "x\ndef total():\n  y")
    );
    assert!(updated(text, "@@ def total_tax():\n-  x\n+  y").unwrap().ends_with("def total():\n  x\n"));
    assert_eq!(updated("a\nb\n", "@@ b\n-a\n+1\n b").unwrap(), "1\nb\n");
}

#[test]
fn new_lines_alone_follow_their_anchor_or_end_the_file() {
    assert_eq!(updated("a\nb\n", "@@ a\n+1").unwrap(), "a\n1\nb\n");
    assert_eq!(updated("a\nb\n", "@@\n+1").unwrap(), "a\nb\n1\n");
    assert_eq!(updated("a\r\nb", "@@\n b\n+1").unwrap(), "a\r\nb\r\n1");
    assert_eq!(updated("", "+1").unwrap(), "1\n");
    assert_has(&updated("a\n", "@@ z\n+1").unwrap_err(), "was not found");
}

#[test]
fn lines_that_are_quoted_loosely_keep_their_bytes() {
    let text = "if a:  \n\tsay(“hi”)\n\n\tb()\n";
    let chunks = " if a:\n     say(\"hi\")\n\n-    b()\n+    if c:\n+        d()";
    assert_eq!(updated(text, chunks).unwrap(), "if a:  \n\tsay(“hi”)\n\n\tif c:\n\t\td()\n");
}

#[test]
fn a_patch_may_come_wrapped() {
    let plain = "*** Begin Patch\n*** Add File: a\n+x\n\n*** End Patch";
    for wrapped in [
        format!("apply_patch <<'EOF'\n{plain}\nEOF\n"),
        format!("```\n{plain}\n```"),
        plain.replace('\n', "\r\n"),
    ] {
        let work = Fixture::new();
        work.ok(TOOL, json!({"patch": wrapped}));
        assert_eq!(work.read("a"), b"x\n");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    /// Few different lines make many places that look alike, and a chunk that quotes the whole file has only one.
    #[test]
    fn a_patch_of_the_whole_file_gives_its_new_side(lines in vec(("[ +-]", "|a|b| a"), 1..12), ending in "\n|\r\n") {
        let side = |other: &str| -> String {
            let own = lines.iter().filter(|(sign, _)| sign != other).map(|(_, line)| line.as_str());
            ["top"].into_iter().chain(own).flat_map(|line| [line, &ending]).collect()
        };
        prop_assume!(side("+") != side("-"));
        let chunk: String = lines.iter().map(|(sign, line)| format!("\n{sign}{line}")).collect();
        prop_assert_eq!(updated(&side("+"), &format!(" top{chunk}")), Ok(side("-")));
    }

    #[test]
    fn any_chunks_either_apply_or_are_refused(text in "(a?\r?\n){0,5}a?", chunks in "((@@|@@ a|[ +-]?|[ +-]a|\\*\\*\\* End of File)\n){1,8}") {
        if let Err(error) = updated(&text, &chunks) {
            prop_assert!(error.starts_with("No file was changed"), "{}", error);
        }
    }
}
