use lair_config::{Instructions, project_instructions};

use crate::*;

fn instructions(scratch: &Scratch) -> Instructions {
    project_instructions(&scratch.path("work"))
}

#[test]
fn agents_md_comes_before_claude_md_however_it_was_saved() {
    let scratch = Scratch::new();
    assert_eq!(instructions(&scratch), Instructions::default());
    scratch.write("work/CLAUDE.md", "Spaces.");
    assert_has(&instructions(&scratch).text, "from CLAUDE.md\n\nSpaces.");
    for bytes in saved_forms("Tabs.\nSay “café”.\n") {
        scratch.write("work/AGENTS.md", bytes);
        assert_eq!(
            instructions(&scratch).text,
            "# The project's instructions, from AGENTS.md\n\nTabs.\nSay “café”."
        );
    }
}

#[test]
fn a_subfolder_also_gets_its_repositorys_instructions_but_none_from_above_that() {
    let scratch = Scratch::new();
    scratch.write("AGENTS.md", "Outside.");
    scratch.write("work/.git/HEAD", "");
    scratch.write("work/docs/rules.md", "Root.");
    scratch.link("work/AGENTS.md", "work/docs/rules.md");
    scratch.write("work/app/AGENTS.md", "App.");
    let text = project_instructions(&scratch.path("work/app")).text;
    assert_eq!(text.lines().filter(|line| line.ends_with('.')).collect::<Vec<_>>(), ["Root.", "App."]);
}

#[test]
fn a_link_to_a_secret_and_a_special_file_are_skipped() {
    for target in ["outside.md", "work/.env", "work/.git/config", "work/socket.md"] {
        let scratch = Scratch::new();
        if target.contains("socket") {
            std::os::unix::net::UnixListener::bind(scratch.path(target)).unwrap();
        } else {
            scratch.write(target, KEY);
        }
        scratch.link("work/AGENTS.md", target);
        let instructions = instructions(&scratch);
        assert_eq!(instructions.text, "", "{target}");
        assert_has(&instructions.warnings[0], "AGENTS.md was skipped");
    }
}

#[test]
fn a_long_file_is_cut_and_both_model_and_user_are_told() {
    let scratch = Scratch::new();
    scratch.write("work/AGENTS.md", "€".repeat(1 << 20));
    let Instructions { text, warnings, .. } = instructions(&scratch);
    assert!(text.len() < 33_000 && text.ends_with("€\n\n[Cut short here. The rest is in AGENTS.md.]"));
    assert_has(&warnings[0], "first 32 KiB");
}

#[test]
fn a_file_that_is_not_text_is_skipped_with_the_likely_cause() {
    let scratch = Scratch::new();
    scratch.write("work/AGENTS.md", "T\0a\0b\0s\0");
    assert_eq!(instructions(&scratch).text, "");
    assert_has(&instructions(&scratch).warnings[0], "UTF-16 without a byte order mark");
}
