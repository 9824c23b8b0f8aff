//! The example does what it says, against a scripted model.

use lair_runtime::Host;
use lair_testkit::{Model, Scratch, call, json, say};

#[path = "../../examples/custom_tool.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod custom_tool;

async fn ask(model: &Model, question: &str) -> Result<String, String> {
    let scratch = Scratch::new(env!("CARGO_TARGET_TMPDIR"));
    let variables = [
        ("HOME".into(), scratch.home.clone().into()),
        ("LAIR_MODEL".into(), "vllm/m".into()),
        ("LAIR_BASE_URL".into(), model.base_url("vllm").into()),
    ];
    let answer = custom_tool::ask(Host::new(variables).unwrap(), &scratch.workspace, question).await;
    answer.map_err(|error| error.to_string())
}

#[tokio::test]
async fn the_model_gets_the_custom_tools_results_and_errors() {
    let calls = call("count_stock", json!({"part": "bolt"})).and_call("count_stock", json!({"part": "cog"}));
    let model = Model::new([calls, say("120 bolts.")]);
    assert_eq!(ask(&model, "How many bolts and cogs?").await.unwrap(), "120 bolts.");

    let request = model.request(1);
    let results = request.messages().iter().filter(|message| message["role"] == "tool");
    let results: Vec<_> = results.map(|message| message["content"].as_str().unwrap()).collect();
    assert_eq!(results[0], "120 in stock");
    assert!(results[1].contains(r#"The parts are ["bolt", "nut", "washer"]"#), "{results:?}");
}

#[tokio::test]
async fn a_turn_that_never_starts_is_an_error() {
    assert_eq!(ask(&Model::new([]), " ").await.unwrap_err(), "the message is empty");
}
