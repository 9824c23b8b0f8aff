//! Examples in doc comments, which runners run as tests. Each belongs to the item that it shows.

use std::ops::Range;

/// The comments that hold an example, each with the name of its item.
type Find = fn(&str) -> Vec<(&str, Range<usize>)>;

/// `code`, with the comments of `tests` on the items that have an example in both.
pub(super) fn swap(code: &str, tests: &str, find: Find) -> String {
    let (mut swapped, mut theirs) = (code.to_owned(), find(tests));
    for (item, place) in find(code).into_iter().rev() {
        if let Some(index) = theirs.iter().rposition(|(other, _)| *other == item) {
            swapped.replace_range(place, &tests[theirs.remove(index).1]);
        }
    }
    swapped
}

pub(super) fn in_rust(text: &str) -> Vec<(&str, Range<usize>)> {
    let comments = pattern!(r"(?m)((?:^[ \t]*//!.*\n)+)|((?:^[ \t]*///.*\n)+)(?:[ \t]*#\[.*\n)*([^<({\n]*)");
    let found = comments.captures_iter(text).filter_map(|found| {
        Some((found.get(3).map_or("", |item| item.as_str()), found.get(1).or(found.get(2))?.range()))
    });
    found.filter(|(_, place)| text[place.clone()].contains("```")).collect()
}

pub(super) fn in_python(text: &str) -> Vec<(&str, Range<usize>)> {
    let strings = pattern!(r#"(?:\b(?:def|class) +(\w+)[^"']*?:\s*r?)?("""(?s:.*?)"""|'''(?s:.*?)''')"#);
    let found = strings
        .captures_iter(text)
        .filter_map(|found| Some((found.get(1).map_or("", |item| item.as_str()), found.get(2)?.range())));
    found.filter(|(_, place)| text[place.clone()].contains(">>> ")).collect()
}
