//! Cuts a Rust file into its items, and tells those that are compiled only for tests.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::Piece;

/// Where an item ends, and how it begins once its attributes are skipped.
struct Cut {
    end: usize,
    head: std::ops::Range<usize>,
    is_test: bool,
}

/// `None` if the brackets do not match.
pub(super) fn pieces(text: &str) -> Option<Vec<Piece<'_>>> {
    let mut cuts = Vec::new();
    let parsed = text.parse().map(|tokens| cut(tokens, &mut cuts));
    // The library keeps each text that it has parsed until it is told otherwise.
    proc_macro2::extra::invalidate_current_thread_spans();
    parsed.ok()?;
    cuts.push(Cut { end: text.len(), head: 0..0, is_test: false });
    let mut start = 0;
    let piece = |Cut { end, head, is_test }| {
        Some(Piece {
            key: text.get(head)?,
            text: text.get(std::mem::replace(&mut start, end)..end)?,
            is_test,
        })
    };
    cuts.into_iter().map(piece).collect()
}

/// The tests and their helpers, also from inside a module of tests.
pub(crate) fn test_items(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    for piece in pieces(text).into_iter().flatten().filter(|piece| piece.is_test) {
        let body = piece.text.split_once('{').and_then(|(_, rest)| rest.strip_suffix('}'));
        match body.filter(|_| piece.key.contains("mod ")).and_then(pieces) {
            Some(inner) => items.extend(inner.iter().filter(|it| it.key.contains("fn ")).map(|it| it.text)),
            None => items.push(piece.text),
        }
    }
    items
}

fn cut(tokens: TokenStream, cuts: &mut Vec<Cut>) {
    let (mut head, mut is_test, mut is_module) = (None, false, false);
    for token in tokens {
        let place = token.span().byte_range();
        let body = match &token {
            TokenTree::Punct(mark) if head.is_none() && matches!(mark.as_char(), '#' | '!') => continue,
            TokenTree::Group(attribute) if head.is_none() && attribute.delimiter() == Delimiter::Bracket => {
                is_test |= marks_a_test(&attribute.stream().to_string());
                continue;
            }
            // As after `use a::{b, c}`, where the braces have ended the item already.
            TokenTree::Punct(mark) if head.is_none() && mark.as_char() == ';' => {
                if let Some(last) = cuts.last_mut() {
                    last.end = place.end;
                }
                continue;
            }
            TokenTree::Punct(mark) if mark.as_char() == ';' => None,
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => Some(body),
            _ => {
                is_module |= matches!(&token, TokenTree::Ident(word) if word == "mod");
                head.get_or_insert(place.start);
                continue;
            }
        };
        let head = head.take().unwrap_or(place.start)..place.start;
        if let Some(body) = body.filter(|_| is_module && !is_test) {
            cuts.push(Cut { end: place.start + 1, head: head.clone(), is_test });
            cut(body.stream(), cuts);
        }
        cuts.push(Cut { end: place.end, head, is_test });
        (is_test, is_module) = (false, false);
    }
}

fn marks_a_test(attribute: &str) -> bool {
    let words: String = attribute.split_whitespace().collect();
    pattern!(r"^cfg\((all\((.*,)?)?test[,)]|^(\w+::)*(test|rstest|test_case|bench)($|\()").is_match(&words)
}
