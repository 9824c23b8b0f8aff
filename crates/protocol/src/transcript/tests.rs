use serde_json::{Value, json};

use super::*;

fn log(events: Value) -> Vec<Record> {
    let events: Vec<Event> = serde_json::from_value(events).unwrap();
    events.into_iter().zip(1..).map(|(event, seq)| Record { event, seq: Some(seq) }).collect()
}

fn replay(events: Value) -> Transcript {
    Transcript::replay(&mut Fold::default(), &log(events), &[])
}

fn calls(transcript: &Transcript) -> Vec<&Call> {
    let items = transcript.items.iter();
    items.filter_map(|item| if let Item::Call(call) = item { Some(&**call) } else { None }).collect()
}

fn call(id: &str) -> Value {
    json!({"type": "tool_call", "call_id": id, "name": "tool", "arguments": {}})
}

fn approval(call_id: &str) -> Value {
    json!({"type": "request_opened", "request_id": "r", "call_id": call_id, "kind": "approval", "permissions": []})
}

fn said(text: &str) -> Value {
    json!({"type": "user_message", "text": text})
}

#[test]
fn a_call_that_waits_is_neither_done_nor_asked_twice_after_a_restart() {
    let resumed = json!({"type": "turn_started", "resumed": true});
    let transcript = replay(json!([call("a"), call("b"), approval("a"), resumed, approval("a")]));
    let shown: Vec<_> = calls(&transcript).iter().map(|call| (call.status, call.exchanges.len())).collect();
    assert_eq!(shown, [(CallStatus::Waiting, 1), (CallStatus::Queued, 0)]);
    assert_eq!(transcript.waiting.unwrap().action.unwrap().call.call_id, "a");
}

#[test]
fn a_denial_differs_from_a_failure() {
    let denial = json!({"type": "request_answered", "request_id": "r", "answer": {"kind": "deny"}});
    let failure = |id| json!({"type": "tool_result", "call_id": id, "is_error": true, "content": ""});
    let transcript = replay(json!([call("a"), call("b"), approval("a"), denial, failure("a"), failure("b")]));
    let statuses: Vec<_> = calls(&transcript).iter().map(|call| call.status).collect();
    assert_eq!((statuses, transcript.waiting), (vec![CallStatus::Denied, CallStatus::Failed], None));
}

#[test]
fn a_reply_comes_as_text_once_whether_or_not_it_was_streamed() {
    let (delta, reply) =
        (json!({"type": "text_delta", "text": "Hi"}), json!({"type": "assistant_message", "text": "Hi"}));
    for events in [json!([delta, reply]), json!([reply])] {
        let mut fold = Fold::default();
        let updates = log(events).into_iter().flat_map(|record| fold.apply(&record.event));
        assert_eq!(updates.filter(|update| matches!(update, Update::Text { .. })).count(), 1);
    }
}

#[test]
fn undo_and_redo_nest_and_undone_turns_still_cost() {
    let reply = json!({"type": "assistant_message", "text": "", "usage": {"output_tokens": 1}});
    let rewound = |to_seq, redo| json!({"type": "rewound", "to_seq": to_seq, "redo": redo});
    let transcript = replay(json!([
        said("a"),
        said("b"),
        said("c"),
        reply,
        rewound(2, false),
        rewound(1, false),
        rewound(5, true),
    ]));
    assert_eq!((transcript.items.len(), transcript.undone, transcript.usage.output_tokens), (2, 1, 1));
}

#[test]
fn only_the_first_message_of_a_new_turn_opens_it() {
    let start = |resumed| json!({"type": "turn_started", "resumed": resumed});
    let (new, go) = (start(false), said("Go"));
    let undo = json!({"type": "rewound", "to_seq": 5, "redo": false});
    let transcript = replay(json!([new, go, go, start(true), go, new, go, undo, new, new, go]));
    assert_eq!(transcript.openers, [(0, 1), (3, 3)].into());
}

#[test]
fn an_approval_says_whether_it_needs_the_operator() {
    for (permissions, needs) in [(json!([{"tool": "a"}]), false), (json!(["large_write", "network"]), true)] {
        let mut request = approval("a");
        request["permissions"] = permissions;
        assert_eq!(replay(json!([call("a"), request])).waiting.unwrap().needs_operator, needs);
    }
}

#[test]
fn live_events_return_to_their_places() {
    let notice = Event::Notice { level: crate::NoticeLevel::Warning, text: "Mind".into() };
    let output = Event::ToolOutput { call_id: "a".into(), stream: crate::Stream::Stdout, text: "50%".into() };
    let records = log(json!([said("one"), call("a")]));
    let transcript = Transcript::replay(&mut Fold::default(), &records, &[(1, notice), (2, output)]);
    assert!(matches!(transcript.items[1], Item::Notice { .. }));
    assert_eq!(calls(&transcript)[0].output, "50%");
}

#[test]
fn exported_text_cannot_break_out_of_its_place() {
    assert_eq!(fenced("text", "a\n```\n<b>\n"), "````text\na\n```\n<b>\n````");
    let named = json!({"type": "tool_call", "call_id": "a", "name": "x\n# <b>", "arguments": {}});
    let document = Passage::join(&replay(json!([said("```\n# Mine"), named])).passages("*T*", ""));
    for part in ["# \\*T\\*\n", "> ```\n> # Mine\n", "### x \\# \\<b\\> (no result yet)"] {
        assert!(document.contains(part), "{document}");
    }
}
