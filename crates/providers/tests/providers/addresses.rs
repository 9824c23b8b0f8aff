//! Base URLs as people write them, and the headers that go to them.

use lair_providers::{Dialect, Effort, ModelConfig, ProviderRow};
use lair_testkit::{Model, assert_has, json, say};

use crate::support::{KEY, Talk, client, config, image};

const GEMINI: &str = "/v1beta/models/m:streamGenerateContent?alt=sse";

async fn path(provider: &str, given: &str, version: Option<&str>) -> String {
    let server = Model::new([say("Done.")]);
    let mut config = config(provider, &server);
    (config.base_url, config.api_version) = (Some(server.url() + given), version.map(Into::into));
    assert_eq!(Talk::new(config).ask().await.unwrap().text, "Done.");
    server.request(0).path
}

#[tokio::test]
async fn a_base_url_or_a_full_endpoint_leads_to_the_same_place() {
    for (provider, expected, ways) in [
        ("vllm", "/v1/chat/completions", &["", "/", "/v1/", "/v1/chat/completions"][..]),
        ("openai-compatible", "/x/chat/completions?tenant=a", &["/x?tenant=a"]),
        ("openai", "/v1/responses", &["/v1", "/v1/responses/"]),
        ("openai", "/v1/chat/completions", &["/v1/chat/completions"]),
        ("llamacpp", "/v1/messages", &["/v1/messages"]),
        ("claude", "/v1/messages", &["", "/v1", "/v1/messages"]),
        ("gemini", "/v1/me/google/v1beta/models/m:streamGenerateContent?alt=sse", &["/v1/me/google/"]),
        ("gemini", "/google/v1/models/m:streamGenerateContent?alt=sse", &["/google/v1"]),
        ("gemini", GEMINI, &["", "/v1beta", "/v1beta/models", "/v1beta/models/other:generateContent"]),
        ("ollama", "/api/chat", &["", "/v1", "/api", "/api/chat"]),
    ] {
        for given in ways {
            assert_eq!(path(provider, given, None).await, expected, "{provider} at {given:?}");
        }
    }
}

#[tokio::test]
async fn azure_works_in_both_url_styles() {
    let deployment = "/openai/deployments/m/chat/completions?api-version=2024-10-21";
    for (given, version, expected) in [
        ("/", None, "/openai/v1/responses"),
        ("/openai", Some("v1"), "/openai/v1/responses"),
        ("/openai/v1/", Some("2024-10-21"), "/openai/v1/responses"),
        ("", Some("2025-04-01-preview"), "/openai/responses?api-version=2025-04-01-preview"),
        ("", Some("2024-10-21"), deployment),
        ("/openai/deployments/m", Some("2024-10-21"), deployment),
        (deployment, Some("2025-04-01-preview"), deployment),
    ] {
        assert_eq!(path("azureopenai", given, version).await, expected, "{given:?} {version:?}");
    }
}

#[tokio::test]
async fn ollama_host_needs_no_scheme() {
    let server = Model::new([say("Done.")]);
    for host in ["127.0.0.1", "0.0.0.0", ""] {
        let mut config = config("ollama", &server);
        config.base_url = Some(server.url().replace("http://127.0.0.1", host));
        assert_eq!(Talk::new(config).ask().await.unwrap().text, "Done.");
    }
}

#[tokio::test]
async fn a_models_name_cannot_change_the_url() {
    let server = Model::new([say("Done.")]);
    let mut config = config("gemini", &server);
    config.model = "../a?b#c".into();
    Talk::new(config).ask().await.unwrap();
    assert_eq!(server.request(0).path, GEMINI.replace("/m:", "/..%2Fa%3Fb%23c:"));
}

#[tokio::test]
async fn the_key_goes_in_one_header_which_the_user_may_replace() {
    for (provider, key, own, expected) in [
        ("azure", Some(" k\n"), None, &["api-key: k"][..]),
        ("azure", Some("eyJa.b.c"), None, &["authorization: Bearer eyJa.b.c"]),
        ("vllm", Some("k"), Some("Basic abc"), &["authorization: Basic abc"]),
        ("vllm", None, None, &[]),
    ] {
        let server = Model::new([say("Done.")]);
        let mut config = config(provider, &server);
        config.key = key.map(Into::into);
        config.headers.extend(own.map(|value| ("Authorization".into(), value.into())));
        Talk::new(config).ask().await.unwrap();
        let sent = server
            .request(0)
            .headers
            .into_iter()
            .filter(|(name, _)| name == "api-key" || name == "authorization");
        assert_eq!(sent.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn copilot_is_told_who_started_a_request_and_of_images() {
    let server = Model::new([lair_testkit::call("f", json!({}))]);
    let mut talk = Talk::new(config("copilot", &server));
    talk.step().await;
    talk.step().await;
    talk.say("Look.", &[image("pixels")]);
    talk.step().await;
    let requests = server.requests();
    let sent: Vec<_> =
        requests.iter().map(|r| (r.header("x-initiator"), r.header("copilot-vision-request"))).collect();
    assert_eq!(sent, [(Some("user"), None), (Some("agent"), None), (Some("user"), Some("true"))]);
}

#[test]
fn settings_that_cannot_work_are_refused_without_being_quoted() {
    let refusal = |change: fn(&mut ModelConfig)| {
        let mut config = ModelConfig::new(ProviderRow::new("mine", Dialect::Chat), "m");
        config.base_url = Some("http://localhost".into());
        change(&mut config);
        let message = client().provider(config, Vec::new()).err().unwrap().to_string();
        assert!(!message.contains(KEY), "{message}");
        message
    };
    assert_has(&refusal(|config| config.base_url = None), "base_url (in a terminal: pass --base-url URL");
    assert_has(&refusal(|config| config.base_url = Some(KEY.into())), "base URL of mine is not valid");
    assert_has(&refusal(|config| config.base_url = Some("file:///a".into())), "is not valid");
    assert_has(&refusal(|config| config.key = Some(format!("{KEY}\r\nx: y").into())), "line break");
    assert_has(&refusal(|config| config.headers.push(("a b".into(), KEY.into()))), "not a header's name");
    assert_has(&refusal(|config| config.model.clear()), "-m mine/MODEL");
}

#[test]
fn names_in_settings_are_read_in_any_case_or_the_choices_are_listed() {
    assert_eq!(("Gemini".parse(), "off".parse()), (Ok(Dialect::Gemini), Ok(Effort::None)));
    assert_eq!(ProviderRow::find("GitHubCopilot").unwrap().id, "copilot");
    assert_has(
        &"gpt".parse::<Dialect>().unwrap_err().to_string(),
        "chat, responses, anthropic, gemini, ollama",
    );
}
