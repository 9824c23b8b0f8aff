use lair_protocol::{Ending, Event, Reply, ToolResult, Usage};

use crate::support::*;

#[tokio::test]
async fn each_event_counts_once_with_subagents_and_after_deletion() {
    let world = World::new("");
    let (owner, meter) = (world.user("a").await.owner, &world.accounts.meter);
    let usage = Usage { input_tokens: 100, output_tokens: 10, cost_usd: Some(0.5), ..Usage::default() };
    let reply = || Event::AssistantMessage(Reply { usage, ..Reply::default() });
    let result = |name: &str, is_error| {
        Event::ToolResult(ToolResult { name: name.into(), is_error, ..Default::default() })
    };
    let chat = world.chat(&owner).unwrap();
    let mut log = world.store.claim(chat).unwrap();
    log.append(&vec![result("read_file", false); 100]).unwrap();
    log.append(&[reply(), Event::turn_finished(Ending::Done, String::new(), usage)]).unwrap();
    assert_eq!(meter.usage(&owner).unwrap().input_tokens, 100);

    let mut child = world.store.create_child(chat, &world.scratch.workspace).unwrap();
    child.append(&[reply(), result("delegate", true)]).unwrap();
    log.append(&[Event::SubagentFinished { call_id: "c".into(), usage }, reply()]).unwrap();
    drop((log, child));
    meter.tally(&owner).unwrap();
    world.store.delete(chat).unwrap();

    let total = meter.usage(&owner).unwrap();
    assert_eq!((total.requests, total.input_tokens, total.output_tokens, total.cost_usd), (3, 300, 30, 1.5));
    let tools: Vec<_> = total.tools.iter().map(|tool| (&*tool.name, tool.calls, tool.errors)).collect();
    assert_eq!(tools, [("read_file", 100, 0), ("delegate", 1, 1)]);
    assert_eq!(meter.usage("user:b").unwrap(), Default::default());
}
