use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::text::{Text, Unencodable};

fn edit_bytes(bytes: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>, String> {
    let text = Text::decode(bytes).unwrap();
    let secrets = FileSecrets::of(text.as_str(), &lair_secrets::Secrets::default());
    Ok(text.assemble(&replace(text.as_str(), old, new, all, &secrets)?.pieces).unwrap())
}

#[track_caller]
fn edit(text: &str, old: &str, new: &str) -> String {
    String::from_utf8(edit_bytes(text.as_bytes(), old, new, false).unwrap()).unwrap()
}

#[track_caller]
fn error(text: &str, old: &str) -> String {
    edit_bytes(text.as_bytes(), old, "replacement", false).unwrap_err()
}

#[test]
fn an_exact_match_wins_over_looser_ones() {
    assert_eq!(edit("a \nb\na\nb\n", "a\nb", "c"), "a \nb\nc\n");
}

#[test]
fn new_lines_end_like_their_neighbours() {
    assert_eq!(edit("a\r\nb\r\nc\r\n", "a\nb", "1\n2\n3"), "1\r\n2\r\n3\r\nc\r\n");
    assert_eq!(edit("a\r\nb\r\n", "b", "1\n2"), "a\r\n1\r\n2\r\n");
    assert_eq!(edit("a\r\nb", "b", "1\n2"), "a\r\n1\r\n2");
    assert_eq!(edit("a\r\nb\r\n", "\nb", "\n1\n2"), "a\r\n1\r\n2\r\n");
    assert_eq!(edit("a\nb\n", "a\r\nb", "1\r\n2"), "1\n2\n");
    assert_eq!(edit("a\rb\r", "a\nb", "1\n2\n3"), "1\r2\r3\r");
}

#[test]
fn mixed_endings_stay_as_they_were() {
    assert_eq!(edit("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nd"), "a\r\nB\nc\r\nd\n");
    assert_eq!(edit("a\r\nb\r\nc\n", "c", "1\n2"), "a\r\nb\r\n1\n2\n");
}

#[test]
fn the_end_of_the_file_stays_as_it_was() {
    assert_eq!(edit("a\nb", "a", "1"), "1\nb");
    assert_eq!(edit("a\nb\n\n", "a", "1"), "1\nb\n\n");
    assert_eq!(edit("a\nb", "b\n", "2\n3\n"), "a\n2\n3");
}

#[test]
fn a_line_that_is_only_quoted_keeps_its_bytes() {
    assert_eq!(edit("a  \nb\t\nc\n", "a\nb\nc", "a\nb\nC"), "a  \nb\t\nC\n");
    assert_eq!(edit("“a” – b…\nc\n", "\"a\" - b...\nc", "\"a\" - b...\nC"), "“a” – b…\nC\n");
}

#[test]
fn new_text_takes_the_files_indentation() {
    let nested = "    if a:\n        b\n";
    assert_eq!(
        edit(nested, "if a:\n    b", "if a:\n    if c:\n        d"),
        "    if a:\n        if c:\n            d\n"
    );
    assert_eq!(
        edit(nested, "  if a:\n    b", "  if c:\n    d\n      e\nf"),
        "    if c:\n        d\n            e\nf\n"
    );
    assert_eq!(edit("\tb\n", "  b", "  if a:\n    b\n\n  c"), "\tif a:\n\t\tb\n\n\tc\n");
    assert_eq!(edit("a {\n\tb\n}\n", "a {\n    b\n}", "a {\n    c\n        d\n}"), "a {\n\tc\n\t\td\n}\n");
    assert_eq!(edit("  x = f(\n      a)\n", "f(\n  a)", "g(\n  b)"), "  x = g(\n      b)\n");
}

#[test]
fn ignored_blanks_do_not_let_a_match_begin_or_end_inside_a_word() {
    assert!(error("max = 1\n", "  x = 1").contains("not found"));
    assert!(error("foobar\n", "foo ").contains("not found"));
    assert!(error("a\nb\n", "   ").contains("not found"));
}

#[test]
fn ambiguous_matches_are_listed_by_line() {
    assert!(error("x\ny\nx\n", "x").contains("2 places, at lines 1, 3."));
    assert!(error("aaa\n", "aa").contains("2 places, at line 1."));
    assert!(error("  a\n  b\n\ta\n\tb\n", "a\nb").contains("2 places, at lines 1, 3."));
    assert!(error(&"x\n".repeat(1000), "x").contains("over 30 places"));
}

#[test]
fn replace_all_takes_every_place_once() {
    assert_eq!(edit_bytes(b"aaaaa", "aa", "b", true).unwrap(), b"bba");
    assert_eq!(edit_bytes(b"a\nb\na\r\nb\r\n", "a\nb", "1\n2", true).unwrap(), b"1\n2\n1\r\n2\r\n");
}

#[test]
fn a_miss_shows_the_nearest_lines() {
    let text =
        "use std::io;\n\n\nfn total(items: &[u32]) -> u32 {\n    items.iter().sum()\n}\n\n\nfn main() {}\n";
    let message = error(text, "fn total(values: &[u32]) -> u32 {\n    values.iter().sum()");
    assert!(
        message.ends_with("\n3|\n4|fn total(items: &[u32]) -> u32 {\n5|    items.iter().sum()\n6|}"),
        "{message}"
    );
    assert!(error(text, "SELECT * FROM orders").contains("Nothing in the file is like it"));
    assert!(error(text, "9|fn main() {}").contains("Leave out the line numbers"));
    assert!(error("a\nreplacement\n", "original").contains("already at line 2"));
}

#[test]
fn text_that_the_encoding_cannot_hold_is_refused() {
    let text = Text::decode(b"caf\xE9\n").unwrap();
    assert_eq!(
        text.assemble(&overwrite(text.as_str(), "→")),
        Err(Unencodable { character: '→', encoding: "windows-1252" })
    );
}

#[test]
fn bytes_that_decode_to_nothing_survive() {
    let lone_surrogate = b"\xFF\xFEa\0\x00\xD8b\0!";
    assert_eq!(edit_bytes(lone_surrogate, "b", "c", false).unwrap(), b"\xFF\xFEa\0\x00\xD8c\0!");
    let damaged = b"\xEF\xBB\xBF\xC3\xA9\xE2\x82\x99\xE2\x82\nb\xFF";
    assert_eq!(
        edit_bytes(damaged, "b", "c", false).unwrap(),
        b"\xEF\xBB\xBF\xC3\xA9\xE2\x82\x99\xE2\x82\nc\xFF"
    );
}

#[test]
fn a_file_with_several_bytes_to_a_character_is_edited_in_its_own_encoding() {
    for (encoding, text, old, new) in [
        (encoding_rs::GBK, "// 这个函数读取配置文件，并检查每一行。\nint n;\n", "配置", "日志"),
        (encoding_rs::SHIFT_JIS, "// この関数は設定ファイルを表示します。\nint n;\n", "設定", "記録"),
    ] {
        let edited = edit_bytes(&encoding.encode(text).0, old, new, false).unwrap();
        assert_eq!(edited, *encoding.encode(&text.replace(old, new)).0);
    }
}

type Encode = fn(&str) -> Vec<u8>;

/// A byte order mark, and how the text after it is stored.
const FORMATS: [(&[u8], Encode); 4] = [
    (b"", |text| text.into()),
    (b"\xEF\xBB\xBF", |text| text.into()),
    (b"\xFF\xFE", |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
    (b"\xFE\xFF", |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn an_edit_changes_no_byte_outside_its_match(
        before in "([a-c é™“\t]{0,6}(\n|\r\n)){0,4}",
        after in "((\n|\r\n)[a-c é™“\t]{0,6}){0,4}",
        target in prop::sample::select(&["X 'Y'\nZ", "X 'Y'\r\nZ", "X 'Y' \nZ", "\tX 'Y'\n\t\tZ", "X ‘Y’\r\nZ"][..]),
        new in "[1-3 \n]{0,8}",
        (bom, encode) in prop::sample::select(&FORMATS[..]),
    ) {
        let (head, tail) = ([bom, &encode(&before)].concat(), encode(&after));
        let edited = edit_bytes(&[&head[..], &encode(target), &tail].concat(), "X 'Y'\nZ", &new, false).unwrap();
        let middle = edited.strip_prefix(&head[..]).and_then(|rest| rest.strip_suffix(&tail[..])).unwrap();
        let digits = |bytes: &[u8]| bytes.iter().copied().filter(u8::is_ascii_graphic).collect::<Vec<_>>();
        prop_assert_eq!(digits(middle), digits(new.as_bytes()));
    }

    #[test]
    fn any_bytes_around_a_match_are_kept(
        before in prop::collection::vec(0x30..=0xFF_u8, 0..24),
        after in prop::collection::vec(0x30..=0xFF_u8, 0..24),
    ) {
        let file = |middle: &str| [b" ", &before[..], middle.as_bytes(), &after].concat();
        prop_assert_eq!(edit_bytes(&file("    (!) "), "(!)", "#", false).unwrap(), file("    # "));
    }

    #[test]
    fn any_edit_gives_an_answer_and_a_repeat_of_the_old_text_changes_nothing(
        text in "[ab é…\t\r\n]{0,12}",
        old in "[ab é.\t\r\n]{1,5}",
        new in "[ab \t\r\n]{0,5}",
        all: bool,
    ) {
        let _ = edit_bytes(text.as_bytes(), &old, &new, all);
        if let Ok(same) = edit_bytes(text.as_bytes(), &old, &old, all) {
            prop_assert_eq!(String::from_utf8(same).unwrap(), text);
        }
    }
}
