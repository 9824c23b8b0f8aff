//! The many ways in which Chat Completions servers cut tool calls into fragments.

use lair_testkit::{chat_chunk, chat_stream, json};

use crate::support::{answer, calls};

/// The calls that come of fragments of index, id, name and arguments. Empty ones are sent, as servers do.
async fn read(fragments: &[(Option<u64>, &str, &str, &str)]) -> Vec<String> {
    let chunks = fragments.iter().map(|(index, id, name, arguments)| {
        let fragment = json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
        chat_chunk(json!({"tool_calls": [fragment]}), None)
    });
    // `stop` rather than `tool_calls`, which must make no difference.
    calls(&answer("vllm", chat_stream(chunks.chain([chat_chunk(json!({}), Some("stop"))]))).await.unwrap())
}

const OPEN: &str = r#"{"n":"#;
const WHOLE: &str = r#"{"n":1}"#;
const BOTH: [&str; 2] = [r#"a f {"n":1}"#, r#"b g {"n":2}"#];

#[tokio::test]
async fn interleaved_fragments_are_matched_by_index_or_else_by_id() {
    let (zero, one) = (Some(0), Some(1));
    assert_eq!(
        read(&[(zero, "a", "f", OPEN), (one, "b", "g", OPEN), (zero, "", "", "1}"), (one, "", "", "2}")])
            .await,
        BOTH
    );
    assert_eq!(
        read(&[(None, "a", "f", OPEN), (None, "b", "g", OPEN), (None, "a", "", "1}"), (None, "b", "", "2}")])
            .await,
        BOTH
    );
}

#[tokio::test]
async fn a_new_id_starts_a_call_when_the_index_is_missing_or_always_the_same() {
    for index in [None, Some(0), Some(u64::MAX)] {
        let fragments =
            [(index, "a", "f", OPEN), (index, "", "", "1}"), (index, "b", "g", OPEN), (index, "", "", "2}")];
        assert_eq!(read(&fragments).await, BOTH);
    }
}

#[tokio::test]
async fn an_index_on_only_some_fragments_is_enough() {
    assert_eq!(read(&[(Some(0), "a", "f", OPEN), (None, "", "", "1}")]).await, BOTH[..1]);
    assert_eq!(read(&[(None, "a", "f", OPEN), (Some(0), "", "", "1}")]).await, BOTH[..1]);
    assert_eq!(read(&[(None, "a", "f", OPEN), (Some(0), "a", "", "1}")]).await, BOTH[..1]);
}

#[tokio::test]
async fn calls_with_neither_index_nor_id_are_told_apart_by_their_names() {
    let fragments =
        [(None, "", "f", OPEN), (None, "", "", "1}"), (None, "", "f", WHOLE), (None, "", "g", "")];
    assert_eq!(read(&fragments).await, [r#" f {"n":1}"#, r#" f {"n":1}"#, " g {}"]);
    assert_eq!(read(&[(None, "", "f", ""), (None, "", "g", "")]).await, [" f {}", " g {}"]);
}

#[tokio::test]
async fn a_repeated_id_is_passed_on_for_the_loop_to_replace() {
    for second in [Some(0), Some(1)] {
        assert_eq!(read(&[(Some(0), "a", "f", WHOLE), (second, "a", "f", WHOLE)]).await, [BOTH[0]; 2]);
    }
}

#[tokio::test]
async fn an_id_may_come_late_or_change_with_every_fragment() {
    assert_eq!(read(&[(Some(0), "", "f", OPEN), (Some(0), "a", "", "1}")]).await, BOTH[..1]);
    assert_eq!(
        read(&[(Some(0), "a", "f", OPEN), (Some(0), "x", "", "1}"), (Some(0), "y", "", "")]).await,
        BOTH[..1]
    );
}

#[tokio::test]
async fn a_name_may_come_late_in_pieces_or_again() {
    for (first, second) in [("", "find"), ("fi", "nd"), ("find", "find"), ("find", "")] {
        for index in [None, Some(0)] {
            assert_eq!(
                read(&[(index, "a", first, OPEN), (index, "a", second, "1}")]).await,
                [r#"a find {"n":1}"#]
            );
        }
    }
}

#[tokio::test]
async fn empty_arguments_are_none_and_broken_ones_are_marked() {
    let fragments = [(Some(0), "a", "f", ""), (Some(1), "b", "g", OPEN), (Some(2), "c", "h", "[1]")];
    assert_eq!(read(&fragments).await, ["a f {}", "b g !", "c h !"]);
}

#[tokio::test]
async fn placeholders_are_not_taken_for_content() {
    assert_eq!(
        read(&[(Some(0), "a", "f", "{}"), (Some(0), "", "", WHOLE), (Some(1), "", "", "")]).await,
        BOTH[..1]
    );
}

#[tokio::test]
async fn arguments_may_come_already_parsed() {
    let fragment = json!({"id": "a", "function": {"name": "f", "arguments": {"n": 1}}});
    let reply = answer("vllm", chat_stream([chat_chunk(json!({"tool_calls": [fragment]}), None)])).await;
    assert_eq!(calls(&reply.unwrap()), BOTH[..1]);
}
