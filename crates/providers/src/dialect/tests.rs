//! Properties of decoding that hold in every dialect.

use std::sync::Mutex;

use lair_protocol::{Progress, Reply};
use lair_testkit::{Dialect as Scripted, Step, json, say};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use super::{Decoding, Dialect};
use crate::failure::Failure;

const DIALECTS: [(Dialect, Scripted); 5] = [
    (Dialect::Chat, Scripted::Chat),
    (Dialect::Responses, Scripted::Responses),
    (Dialect::Anthropic, Scripted::Anthropic),
    (Dialect::Gemini, Scripted::Gemini),
    (Dialect::Ollama, Scripted::Ollama),
];
/// Characters of every UTF-8 length, and whatever has a meaning in JSON or in an event stream.
const TEXT: &str = "([aé語🦀 \"\\\\{}:\r\n\u{2028}\u{feff}]|data: |\\[DONE\\]){0,12}";

/// The outcome, and the text that was shown on the way.
fn decode<'a>(
    dialect: Dialect,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> (Result<Reply, Failure>, String) {
    let shown = Mutex::new(String::new());
    let progress = |progress: Progress<'_>| {
        if let Progress::Text(text) = progress {
            shown.lock().unwrap().push_str(text);
        }
    };
    let mut decoding = Decoding::new(dialect, &progress);
    let outcome =
        chunks.into_iter().try_for_each(|chunk| decoding.feed(chunk)).and_then(|()| decoding.finish());
    (outcome, shown.into_inner().unwrap())
}

fn pieces<'a>(body: &'a [u8], cuts: &[Index]) -> Vec<&'a [u8]> {
    let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(body.len() + 1)).chain([0, body.len()]).collect();
    ends.sort_unstable();
    ends.windows(2).map(|pair| &body[pair[0]..pair[1]]).collect()
}

fn step(text: &str, reasoning: &str, values: &[String]) -> Step {
    values
        .iter()
        .fold(say(text).reasoning(reasoning), |step, value| step.and_call("tool", json!({"key": value})))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_stream_reads_the_same_however_it_is_cut(
        (text, reasoning, values) in (TEXT, TEXT, vec(TEXT, 0..3)),
        ending in select(&["\n", "\r\n", "\r"]),
        cuts in vec(any::<Index>(), 0..20),
    ) {
        for (dialect, scripted) in DIALECTS {
            let body = String::from_utf8(scripted.render(&step(&text, &reasoning, &values))).unwrap();
            let body = body.replace('\n', ending).into_bytes();
            let whole = decode(dialect, [&body[..]]);
            prop_assert_eq!(&decode(dialect, pieces(&body, &cuts)), &whole);
            prop_assert_eq!(&decode(dialect, body.chunks(1)), &whole);

            let (reply, shown) = (whole.0.unwrap(), whole.1);
            let read: Vec<_> = reply.calls.iter().filter_map(|call| call.text("key")).collect();
            prop_assert_eq!((&reply.text, &shown, &reply.reasoning), (&text, &text, &reasoning));
            prop_assert_eq!(&read, &values);
        }
    }

    #[test]
    fn a_stream_that_ends_early_is_retried_or_has_all_its_content(
        (text, values) in (TEXT, vec(TEXT, 1..3)),
        ends in vec(any::<Index>(), 8),
    ) {
        for (dialect, scripted) in DIALECTS {
            let body = scripted.render(&step(&text, "hm", &values));
            let whole = decode(dialect, [&body[..]]).0.unwrap();
            for end in &ends {
                match decode(dialect, [&body[..end.index(body.len())]]).0 {
                    Ok(reply) => prop_assert_eq!((&reply.text, &reply.calls), (&whole.text, &whole.calls)),
                    Err(failure) => prop_assert!(failure.retry, "{:?}", failure),
                }
            }
        }
    }

    #[test]
    fn a_damaged_stream_also_reads_the_same_however_it_is_cut(
        damage in vec((any::<Index>(), any::<u8>()), 1..4),
        cuts in vec(any::<Index>(), 0..20),
    ) {
        for (dialect, scripted) in DIALECTS {
            let mut body = scripted.render(&step("some text", "hm", &["value".to_owned()]));
            for (position, byte) in &damage {
                *position.get_mut(&mut body) = *byte;
            }
            prop_assert_eq!(decode(dialect, pieces(&body, &cuts)), decode(dialect, [&body[..]]));
        }
    }
}

#[test]
fn every_way_of_framing_an_event_is_read() {
    let event = r#"{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}"#;
    let (start, end) = event.split_at(11);
    for body in [
        format!("data:{event}"),
        format!("\u{feff}data: {event}   \r\n\r\n"),
        format!(": keep-alive\n\nretry: 5\nid: 1\ndata: ping\n\ndata:\n\nevent: chunk\ndata: {event}\n\n"),
        format!("data: {start}\r\ndata: {end}\r\n\r\n"),
        format!("data: {{\"choices\":[]}}\ndata: {event}\ndata: [DONE]\n"),
        format!("data: {event}\n\ndata: [DONE]\n\ndata: {event}\n\ndata: {{broken\n\n"),
        format!("{event}\n"),
        format!("[{start}\n\n  {end}\n]"),
    ] {
        assert_eq!(decode(Dialect::Chat, body.as_bytes().chunks(1)).0.unwrap().text, "hi", "{body:?}");
    }
}

#[test]
fn half_a_character_costs_only_that_character() {
    let content = r"\udd80 \ud83e\udd80 \\ud83e \ud83e";
    let body = format!(r#"{{"choices":[{{"message":{{"content":"{content}"}}}}]}}"#);
    assert_eq!(decode(Dialect::Chat, [body.as_bytes()]).0.unwrap().text, "\u{fffd} 🦀 \\ud83e \u{fffd}");
}

#[test]
fn a_broken_event_fails_the_reply_instead_of_leaving_a_hole() {
    let body = "data: {\"choices\": oops}\n\ndata: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n";
    let failure = decode(Dialect::Chat, [body.as_bytes()]).0.unwrap_err();
    assert!(failure.retry && failure.cause.contains("broken JSON"), "{failure:?}");
}

#[test]
fn a_server_that_never_stops_meets_a_limit() {
    let megabyte = "x".repeat(1 << 20);
    let text = format!("data: {}\n\n", json!({"choices": [{"delta": {"content": megabyte}}]}));
    let call = format!("{}\n", json!({"message": {"tool_calls": [{"function": {"name": "tool"}}]}}));
    for (dialect, chunk, limit) in [
        (Dialect::Chat, &megabyte, "event is larger than the limit of 16 MiB"),
        (Dialect::Chat, &text, "reply is larger than the limit of 16 MiB"),
        (Dialect::Ollama, &call, "more than 4096 parts"),
    ] {
        let failure = decode(dialect, std::iter::repeat(chunk.as_bytes())).0.unwrap_err();
        assert!(!failure.retry && failure.cause.contains(limit), "{failure:?}");
    }
}
