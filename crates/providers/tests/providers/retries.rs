//! Trying again, giving way, falling back, and the cap on requests under way.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, SystemTime},
};

use lair_protocol::ProviderErrorKind as Kind;
use lair_providers::Effort;
use lair_testkit::{Model, Step, assert_has, call, json, raw, say, status, wait_for, with};
use tokio::task::JoinSet;

use crate::support::{PROVIDERS, Talk, client, config, image};

fn busy() -> Step {
    status(503, "Busy").header("retry-after", 0)
}

fn refuse(message: &str) -> Step {
    status(400, json!({"error": {"message": message}}))
}

fn patient(provider: &str, server: &Model) -> Talk {
    let mut config = config(provider, server);
    config.max_retries = 2;
    Talk::new(config)
}

#[tokio::test]
async fn a_cut_or_empty_stream_is_asked_for_again_and_leaves_nothing_behind() {
    let mut cases = JoinSet::new();
    let half = say("Half").and_call("f", json!({})).cut();
    for (provider, first) in
        PROVIDERS.map(|provider| (provider, half.clone())).into_iter().chain([("vllm", raw(""))])
    {
        cases.spawn(async move {
            let server = Model::new([first, say("Whole")]);
            let mut talk = patient(provider, &server);
            let reply = talk.ask().await.unwrap();
            assert_eq!(
                (reply.text.as_str(), reply.calls.len(), talk.told.len()),
                ("Whole", 0, 1),
                "{provider}"
            );
            assert_eq!(server.request(0).body, server.request(1).body);
        });
    }
    cases.join_all().await;
}

#[tokio::test]
async fn silence_before_or_within_a_reply_times_out() {
    for step in [say("Half").stall(), say("Late").after(Duration::from_secs(30))] {
        let server = Model::new([step]);
        let mut config = config("vllm", &server);
        config.idle_timeout = Duration::from_millis(50);
        let error = Talk::new(config).ask().await.unwrap_err();
        assert_eq!(error.kind, Kind::Unavailable);
        assert_has(&error.message, "it sent nothing for 0.05 s");
    }
}

#[tokio::test]
async fn a_closed_reply_counts_whatever_becomes_of_the_connection() {
    let body = raw(lair_testkit::Dialect::Chat.render(&say("Whole")));
    for step in [body.clone().stall(), body.cut()] {
        assert_eq!(crate::support::answer("vllm", step).await.unwrap().text, "Whole");
    }
}

#[tokio::test]
async fn the_wait_is_the_one_that_the_server_asks_for() {
    let limited = || status(429, "Slow down");
    let in_body = json!({"error": {"message": "Slow down", "details": [{"retryDelay": "0.1s"}]}});
    for (step, wait) in [
        (limited().header("retry-after", 0.1), "0.1"),
        (limited().header("retry-after", 60).header("retry-after-ms", 100), "0.1"),
        (limited().header("retry-after", httpdate::fmt_http_date(SystemTime::UNIX_EPOCH)), "0.0"),
        (status(429, in_body), "0.1"),
    ] {
        let server = Model::new([step, say("Done.")]);
        let mut talk = patient("vllm", &server);
        talk.ask().await.unwrap();
        assert_has(&talk.told[0], &format!("answered 429: Slow down. Retry 1 of 2 in {wait} s."));
    }
}

#[tokio::test]
async fn retries_end_when_they_are_spent_or_the_server_says_so() {
    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    for (step, requests) in [
        (busy(), 3),
        (busy().header("x-should-retry", false), 1),
        (status(429, "").header("retry-after", tomorrow), 1),
    ] {
        let server = Model::new([step]);
        assert!(patient("vllm", &server).ask().await.unwrap_err().kind.is_transient());
        assert_eq!(server.request_count(), requests);
    }
}

#[tokio::test]
async fn a_setting_that_the_model_refuses_is_left_out_from_then_on() {
    for (provider, message, field) in [
        ("anthropic", "adaptive thinking is not supported on this model", "thinking"),
        ("openai", "Unsupported parameter: 'temperature'", "temperature"),
        ("openai", "Encrypted content is not supported with this model.", "include"),
        ("ollama", "\"m\" does not support thinking", "think"),
        ("vllm", "Unknown field: stream_options", "stream_options"),
        ("vllm", "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", "max_tokens"),
    ] {
        let server = Model::new([refuse(message), say("Done.")]);
        let mut config = config(provider, &server);
        (config.effort, config.temperature, config.max_output_tokens) =
            (Some(Effort::Low), Some(0.5), Some(99));
        let mut talk = Talk::new(config);
        talk.ask().await.unwrap();
        talk.ask().await.unwrap();
        let sent: Vec<_> =
            server.requests().iter().map(|request| request.json().get(field).is_some()).collect();
        assert_eq!((sent, talk.told.len()), (vec![true, false, false], 1), "{message}");
    }
}

#[tokio::test]
async fn an_objection_to_something_that_was_not_sent_is_final() {
    let server = Model::new([refuse("Bad temperature, signature, image and effort")]);
    assert_eq!(patient("vllm", &server).ask().await.unwrap_err().kind, Kind::Rejected);
    assert_eq!(server.request_count(), 1);
}

#[tokio::test]
async fn a_refused_image_does_not_end_the_session_or_bar_later_ones() {
    let server = Model::new([refuse("Could not process image"), say("Done.")]);
    let mut talk = patient("anthropic", &server);
    for data in ["broken", "intact"] {
        talk.say("Look.", &[image(data)]);
        talk.step().await;
    }
    let last = server.request(2);
    assert_eq!(["broken", "left out", "intact"].map(|part| last.text().contains(part)), [false, true, true]);
}

#[tokio::test]
async fn a_model_that_is_known_to_read_no_images_gets_none() {
    let server = Model::new([say("Done.")]);
    let mut config = config("deepseek", &server);
    config.model = "deepseek-v4-pro".into();
    let mut talk = Talk::new(config);
    talk.say("Look.", &[image("pixels")]);
    talk.step().await;
    assert!(!server.request(0).text().contains("pixels"));
    assert_eq!(talk.told, ["deepseek/deepseek-v4-pro takes no images, so they are left out."]);
}

#[tokio::test]
async fn a_template_that_wants_strict_turns_gets_them() {
    let server = Model::new([status(500, "Conversation roles must alternate"), say("Done.")]);
    let mut talk = patient("llamacpp", &server);
    talk.say("And this.", &[]);
    talk.step().await;
    let roles: Vec<_> = server.request(1).messages().iter().map(|message| message["role"].clone()).collect();
    assert_eq!(roles, ["system", "user", "assistant", "user"]);
}

#[tokio::test]
async fn a_fallback_takes_over_after_passing_failures_and_stays() {
    let servers = [busy(), busy(), call("f", json!({}))].map(|step| Model::new([step]));
    let mut first = config("openai", &servers[0]);
    first.max_retries = 1;
    let fallbacks = vec![config("gemini", &servers[1]), config("vllm", &servers[2])];
    let mut talk = Talk::with(client().provider(first, fallbacks).unwrap());
    talk.step().await;
    assert_eq!((talk.ask().await.unwrap().model.as_str(), talk.provider.model()), ("vllm/m", "openai/m"));
    assert_eq!(servers.each_ref().map(Model::request_count), [2, 1, 2]);
    assert_has(&talk.told.concat(), "gemini/m keeps failing, so vllm/m takes over.");
}

#[tokio::test]
async fn no_fallback_hides_a_wrong_key() {
    let servers = [status(401, ""), say("Done.")].map(|step| Model::new([step]));
    let provider =
        client().provider(config("openai", &servers[0]), vec![config("vllm", &servers[1])]).unwrap();
    assert_eq!(
        (Talk::with(provider).ask().await.unwrap_err().kind, servers[1].request_count()),
        (Kind::Auth, 0)
    );
}

#[tokio::test]
async fn the_models_of_one_provider_share_its_cap() {
    for (cap, at_once, requests) in [(Some(2), 2, 6), (None, 32, 32)] {
        let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
        let shared = counts.clone();
        let server = Model::new([with(move |_| {
            let [open, most] = &*shared;
            most.fetch_max(open.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            wait_for("the others", || most.load(Ordering::SeqCst) >= at_once);
            // Holding the request open gives one beyond the cap the chance to arrive, which must not happen.
            std::thread::sleep(Duration::from_millis(20));
            open.fetch_sub(1, Ordering::SeqCst);
            say("Done.")
        })]);
        let (client, mut talks) = (client(), JoinSet::new());
        for number in 0..requests {
            let mut config = config("vllm", &server);
            config.model = number.to_string();
            config.row.max_concurrent = cap.unwrap_or(config.row.max_concurrent);
            let mut talk = Talk::with(client.provider(config, Vec::new()).unwrap());
            talks.spawn(async move { talk.step().await });
        }
        talks.join_all().await;
        assert_eq!(counts[1].load(Ordering::SeqCst), at_once);
    }
}
