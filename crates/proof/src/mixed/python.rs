//! Cuts a Python file into its statements at the top level, and tells the tests that lie among its code.

use super::Piece;

pub(super) fn pieces(text: &str) -> Vec<Piece<'_>> {
    let statement =
        pattern!(r"(?m)(?:^@.*\n)*^([^\s#)\]}].*\n?)(?:(?:[ \t#)\]}].*)?\n|[ \t].*)*|(?:.*\n|.+)");
    let piece = |found: regex::Captures<'_>| {
        let (whole, head) = (found.get_match().range(), found.get(1).map_or(0..0, |head| head.range()));
        let (key, text) = (&text[head], &text[whole]);
        let may_be_test =
            pattern!(r"^((async )?def test|class (Test|\w+\(.*TestCase)|assert\b)").is_match(key);
        Piece { key, text, is_test: may_be_test && text.contains("assert") }
    };
    statement.captures_iter(text).map(piece).collect()
}
