//! Asking servers about their models, and GitHub for a token.

use std::sync::Mutex;

use lair_protocol::ProviderErrorKind as Kind;
use lair_testkit::{Model, Step, assert_has, json, raw, say, status, with};
use secrecy::ExposeSecret;
use serde_json::Value;

use crate::support::{KEY, Talk, client, config};

fn document(value: Value) -> Step {
    raw(value.to_string())
}

#[tokio::test]
async fn every_dialect_lists_its_models() {
    let gemini = json!({"models": [
        {"name": "models/a", "inputTokenLimit": 9, "supportedGenerationMethods": ["generateContent"]},
        {"name": "models/b", "supportedGenerationMethods": ["embedContent"]},
    ]});
    for (provider, path, list, window) in [
        ("vllm", "/v1/models", json!({"data": [{"id": "a", "max_model_len": 9}]}), Some(9)),
        ("openai", "/v1/models", json!({"data": [{"id": "a"}]}), None),
        ("anthropic", "/v1/models", json!({"data": [{"id": "a", "max_input_tokens": 9}]}), Some(9)),
        ("gemini", "/v1beta/models", gemini, Some(9)),
        ("ollama", "/api/tags", json!({"models": [{"name": "a"}]}), None),
    ] {
        let server = Model::new([]).route(path, document(list));
        let models = client().list_models(&config(provider, &server)).await.unwrap();
        let models: Vec<_> = models.iter().map(|model| (model.id.as_str(), model.context_window)).collect();
        assert_eq!(models, [("a", window)], "{provider}");
    }
}

#[tokio::test]
async fn pages_are_followed_until_the_cursor_repeats() {
    let pages = with(|request| {
        let id = if request.path.ends_with("/models") { "a" } else { "b" };
        document(json!({"data": [{"id": id}], "has_more": true, "last_id": id}))
    });
    let server = Model::new([]).route("/models", pages);
    let models = client().list_models(&config("anthropic", &server)).await.unwrap();
    assert_eq!((models.len(), server.other_requests().len()), (2, 3));
}

#[tokio::test]
async fn a_failed_listing_is_explained_without_the_key() {
    let server = Model::new([]).route("/models", status(401, format!("Bad {KEY}")));
    let error = client().list_models(&config("openai", &server)).await.unwrap_err();
    assert_has(&error.message, "answered 401: Bad [redacted]. Check OPENAI_API_KEY");
}

#[tokio::test]
async fn a_local_server_is_asked_for_its_window_once() {
    let trained = |tokens: u64| json!({"model_info": {"llama.context_length": tokens}});
    let old_llama = json!({"data": [{"id": "x.gguf", "owned_by": "llamacpp", "meta": {"n_ctx_train": 99}}]});
    for (provider, answer, window, requests) in [
        (
            "vllm",
            Some(json!({"data": [{"id": "x", "max_model_len": 1}, {"id": "m", "max_model_len": 2}]})),
            Some(2),
            1,
        ),
        ("llamacpp", Some(old_llama), Some(4096), 2),
        ("sglang", None, None, 1),
        ("ollama", Some(trained(8192)), Some(8192), 1),
        ("ollama", Some(trained(1 << 20)), Some(32_768), 1),
        ("ollama", Some(json!({"parameters": "stop \"x\"\nnum_ctx    65536"})), Some(65_536), 1),
        ("ollama", None, Some(32_768), 1),
        ("openai", None, None, 0),
    ] {
        let answer = answer.map_or(status(404, ""), document);
        let props = document(json!({"default_generation_settings": {"n_ctx": 4096}}));
        let server = Model::new([say("Done.")])
            .route("/models", answer.clone())
            .route("/show", answer)
            .route("/props", props);
        let mut talk = Talk::new(config(provider, &server));
        for _ in 0..2 {
            assert_eq!(talk.provider.limits().await.context_window, window, "{provider}");
            talk.step().await;
        }
        assert_eq!(server.other_requests().len(), requests, "{provider}");
        if provider == "ollama" {
            assert_eq!(server.request(0).json()["options"]["num_ctx"].as_u64(), window);
        }
    }
}

#[tokio::test]
async fn an_override_or_the_table_saves_the_question() {
    let server = Model::new([]);
    let (mut overridden, mut known) = (config("ollama", &server), config("openai-compatible", &server));
    (overridden.context_window, known.model) = (Some(128_000), "gpt-4o".into());
    for config in [overridden, known] {
        assert_eq!(Talk::new(config).provider.limits().await.context_window, Some(128_000));
    }
    assert!(server.other_requests().is_empty());
}

#[tokio::test]
async fn copilot_speaks_to_each_model_in_its_dialect() {
    let limits = json!({"limits": {"max_prompt_tokens": 9}});
    let list = json!({"data": [{"id": "m", "supported_endpoints": ["/responses"], "capabilities": limits}]});
    for (model, path, window) in [
        ("m", "/responses", Some(9)),
        ("claude-x", "/v1/messages", None),
        ("gemini-x", "/chat/completions", None),
    ] {
        let server = Model::new([say("Done.")]).route("/models", document(list.clone()));
        let mut config = config("copilot", &server);
        config.model = model.into();
        let mut talk = Talk::new(config);
        talk.step().await;
        assert_eq!(
            (server.request(0).path.as_str(), talk.provider.limits().await.context_window),
            (path, window)
        );
        assert_eq!(server.request(0).header("authorization"), Some(format!("Bearer {KEY}").as_str()));
    }
}

fn github(lifetime: u64, polls: Vec<Step>) -> Model {
    let code = json!({
        "device_code": "device", "user_code": "AB-12", "verification_uri": "https://github.example/device",
        "interval": 0, "expires_in": lifetime,
    });
    let polls = Mutex::new(polls.into_iter());
    let next = with(move |_| polls.lock().unwrap().next().unwrap());
    Model::new([]).route("/login/device/code", document(code)).route("/login/oauth/access_token", next)
}

#[tokio::test]
async fn the_device_flow_waits_for_the_user() {
    let polls = vec![
        document(json!({"error": "authorization_pending"})),
        status(502, ""),
        document(json!({"error": "slow_down", "interval": 0})),
        document(json!({"access_token": "token"})),
    ];
    let server = github(900, polls);
    let login = client().device_login(&server.url(), "my-app").await.unwrap();
    assert_eq!(
        (login.user_code.as_str(), login.verification_uri.as_str()),
        ("AB-12", "https://github.example/device")
    );
    assert_eq!(login.wait().await.unwrap().expose_secret(), "token");
    let requests = server.other_requests();
    assert!(requests.iter().all(|request| request.json()["client_id"] == "my-app"));
    assert_eq!(requests[4].json()["device_code"], "device");
}

#[tokio::test]
async fn the_device_flow_ends_when_it_is_denied_or_expires() {
    for (lifetime, cause) in [(900, "access_denied"), (0, "the code expired")] {
        let server = github(lifetime, vec![document(json!({"error": "access_denied"}))]);
        let error = client().device_login(&server.url(), "my-app").await.unwrap().wait().await.unwrap_err();
        assert_eq!(error.kind, Kind::Auth);
        assert_has(&error.message, cause);
    }
    let server = Model::new([]);
    let error = client().device_login(&server.url(), "unknown-app").await.err().unwrap();
    assert_has(&error.message, "Check the client id");
}
