use std::sync::Arc;

use async_trait::async_trait;
use lair_runtime::{Error, protocol::*};
use tokio::sync::Barrier;

use crate::support::{Stage, prompt, until};

enum TestTool {
    /// Returns only when another call of it is running too.
    Meet(Barrier),
    /// Never returns, and ignores an interrupt.
    Hang,
    Confirm,
}

#[async_trait]
impl Tool for TestTool {
    fn spec(&self) -> ToolSpec {
        let name = match self {
            Self::Meet(_) => "meet",
            Self::Hang => "hang",
            Self::Confirm => "confirm",
        };
        ToolSpec {
            name: name.into(),
            description: String::new(),
            parameters: serde_json::json!({"type": "object"}),
            ..ToolSpec::default()
        }
    }

    fn is_read_only(&self) -> bool {
        true
    }

    async fn needs(&self, _: &Arguments) -> Vec<Permission> {
        if matches!(self, Self::Confirm) { vec![Permission::Tool("confirm".into())] } else { Vec::new() }
    }

    async fn run(&self, _: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        context.output(Stream::Stdout, "started");
        match self {
            Self::Meet(barrier) => _ = barrier.wait().await,
            Self::Hang => std::future::pending().await,
            Self::Confirm => {}
        }
        Ok(ToolOutput::text("ran"))
    }
}

fn stage() -> Stage {
    Stage::new(vec![
        Arc::new(TestTool::Meet(Barrier::new(2))),
        Arc::new(TestTool::Hang),
        Arc::new(TestTool::Confirm),
    ])
}

fn opened(event: Event) -> Option<String> {
    if let Event::RequestOpened { request_id, .. } = event { Some(request_id) } else { None }
}

#[tokio::test]
async fn read_only_calls_run_side_by_side_and_a_message_follows_their_results() {
    let mut stage = stage();
    let turn = stage.session.send(prompt("task"));
    stage.request().await;
    assert_eq!(stage.session.send(prompt("and this")).await.unwrap(), None);
    stage.reply("working", &["meet", "meet"]);
    assert_eq!(stage.request().await, ["task", "working", "ran", "ran", "and this"]);

    stage.session.send(prompt("one more thing")).await.unwrap();
    stage.reply("done", &[]);
    assert_eq!(stage.request().await.last().unwrap(), "one more thing");
    stage.reply("really done", &[]);
    assert_eq!(turn.await.unwrap(), Some(Ending::Done));
}

#[tokio::test]
async fn an_interrupt_ends_a_tool_that_ignores_it_and_keeps_what_was_typed() {
    let mut stage = stage();
    let mut events = stage.session.events(0);
    let turn = stage.session.send(prompt("task"));
    stage.request().await;
    stage.reply("working", &["hang"]);
    until(&mut events, |event| matches!(event, Event::ToolOutput { .. }).then_some(())).await;

    assert!(matches!(stage.session.send(Request::Compact).await, Err(Error::Busy)));
    stage.session.send(prompt("wait")).await.unwrap();
    stage.session.send(Request::Interrupt).await.unwrap();
    assert_eq!(turn.await.unwrap(), Some(Ending::Interrupted));
    assert!(stage.session.status().is_unfinished && !stage.session.status().is_busy);

    let _turn = stage.session.send(Request::Continue);
    let history = stage.request().await;
    assert!(history[2].starts_with("Interrupted") && history[3] == "wait", "{history:?}");
}

#[tokio::test]
async fn only_an_answer_to_the_open_request_counts_and_only_once() {
    let mut stage = stage();
    let mut events = stage.session.events(0);
    let _turn = stage.session.send(prompt("task"));
    stage.request().await;
    stage.reply("working", &["confirm", "confirm"]);

    let request_id = until(&mut events, opened).await;
    let approve = |request_id: &str| {
        let answer = Answer::Approve { remember: Remember::Session };
        stage.session.send(Request::Answer { request_id: request_id.into(), answer })
    };
    assert!(approve("another").await.is_err());
    approve(&request_id).await.unwrap();
    assert!(approve(&request_id).await.is_err());
    assert_eq!(stage.request().await[2..], ["ran", "ran"]);
}

#[tokio::test]
async fn a_session_waits_exactly_while_its_events_say_so() {
    let mut stage = stage();
    let mut events = stage.session.events(0);
    let _turn = stage.session.send(prompt("task"));
    stage.request().await;
    assert_eq!(stage.session.activity(), Activity::Running);
    stage.reply("working", &["confirm"]);

    let request_id = until(&mut events, opened).await;
    assert_eq!(stage.session.activity(), Activity::Waiting);

    stage.session.send(Request::Answer { request_id, answer: Answer::Deny { reason: None } }).await.unwrap();
    until(&mut events, |event| matches!(event, Event::RequestAnswered { .. }).then_some(())).await;
    assert_eq!(stage.session.activity(), Activity::Running);
}

#[tokio::test]
async fn a_turn_that_cannot_be_taken_over_keeps_its_own_usage() {
    let stage = Stage::new(Vec::new());
    let session = &stage.session;
    std::fs::create_dir_all(session.workspace().join("full/inner")).unwrap();
    let usage = Usage { output_tokens: 5, ..Usage::default() };
    let turn = vec![
        Event::TurnStarted { resumed: false },
        Event::UserMessage(UserMessage::new("Go")),
        Event::AssistantMessage(Reply { usage, ..Reply::default() }),
        Event::turn_finished(Ending::Done, String::new(), usage),
    ];
    for _ in 0..2 {
        let mut events = session.events(session.last_seq());
        session.adopt(turn.clone(), vec![("full".into(), None)]).await.unwrap_err();
        loop {
            if let Event::TurnFinished { reason, usage: spent, .. } =
                events.next().await.unwrap().unwrap().event
            {
                assert_eq!((reason, spent), (Ending::Failed, usage));
                break;
            }
        }
    }
}
