//! `web_fetch` and `web_search`.

use lair_testkit::{Model, Step, call, json, raw, say, status};

use crate::support::{Lair, Run, assert_has};

fn page(html: impl Into<Vec<u8>>) -> Step {
    raw(html).header("content-type", "text/html")
}

/// The results of fetching these paths of `site`, which is allowed.
fn fetched(site: &Model, requests: &[(&str, usize)]) -> Vec<(bool, String)> {
    let fetch = |(path, offset): &(&str, usize)| {
        call("web_fetch", json!({"url": site.url() + path, "offset": offset}))
    };
    let steps = requests.iter().map(fetch).chain([say("ok")]);
    Lair::new().task(steps, &["--allow-host", &site.url()]).0.exits(0).results()
}

#[test]
fn a_page_comes_as_markdown_in_parts_and_is_asked_for_once() {
    let lines: String = (0..4_000).map(|number| format!("<p>Paragraph {number}</p>")).collect();
    let site = Model::new([])
        .route("/guide", page(format!("<h1>Guide</h1><script>noise()</script><code>open()</code>{lines}")));
    let results = fetched(&site, &[("/guide", 0), ("/guide", 45_000), ("/guide", 900_000)]);
    assert!(results[0].1.starts_with("# Guide\n\n`open()`") && !results[0].1.contains("noise"));
    assert_has(&results[0].1, "[Go on with offset=");
    assert!(results[1].1.ends_with("Paragraph 3999") && results[2].1.contains("it ends at offset"));
    assert_eq!(site.other_requests().len(), 1);
}

#[test]
fn a_redirect_is_followed_only_within_its_host() {
    let other = Model::new([]);
    let site = Model::new([])
        .route("/old", status(301, "").header("location", "/new"))
        .route("/new", page("<p>Moved</p>"))
        .route("/loop", status(302, "").header("location", "/loop"))
        .route("/away", status(302, "").header("location", other.url() + "/there"));
    let results = fetched(&site, &[("/old", 0), ("/away", 0), ("/loop", 0)]);
    assert_eq!(results[0].1, "Moved");
    assert_has(&results[1].1, &format!("not followed: {}/there", other.url()));
    assert_has(&results[2].1, "more than 5 times");
    assert!(other.other_requests().is_empty());
}

#[test]
fn what_is_no_page_costs_only_its_call() {
    let site = Model::new([])
        .route("/large", page(vec![b'a'; 6 << 20]))
        .route("/binary", raw(vec![0, 159, 146, 150, 0, 1]).header("content-type", "image/png"))
        .route("/latin", page(b"<p>Die Gr\xf6\xdfe der Stra\xdfe f\xfcr B\xe4ren</p>".to_vec()));
    let results = fetched(&site, &[("/large", 0), ("/binary", 0), ("/missing", 0), ("/latin", 0)]);
    for (result, text) in results.iter().zip(["larger than 5 MiB", "no text (image/png)", "404", "Größe"]) {
        assert_has(&result.1, text);
    }
}

#[test]
fn a_fetch_needs_its_host_and_obeys_rules_on_it() {
    let (lair, site) = (Lair::new(), Model::new([]).route("/a", page("A")));
    let steps = || {
        [
            call("web_fetch", json!({"url": site.url() + "/a"})),
            call("web_fetch", json!({"url": "file:///etc/passwd"})),
            say("ok"),
        ]
    };
    let results = lair.task(steps(), &[]).0.results();
    assert_has(&results[0].1, "needs access to 127.0.0.1:");
    assert_has(&results[1].1, "starts with http");
    lair.configure("rules.deny = ['web_fetch(127.0.0.*)']");
    assert_has(&lair.task(steps(), &["--network"]).0.results()[0].1, "Denied by the user's rule");
    assert!(site.other_requests().is_empty());
    lair.configure("rules.allow = ['web_fetch(127.0.0.1)']");
    assert_eq!(lair.task(steps(), &[]).0.results()[0].1, "A");
}

#[test]
fn search_is_offered_only_with_a_searxng_or_a_provider_that_has_one() {
    let lair = Lair::new();
    assert!(!lair.task([say("ok")], &[]).1.request(0).tool_names().contains(&"web_search"));
    let found = json!({"results": [{"url": "https://example.com/heron", "title": "Herons", "content": "They wade."}]});
    let searxng = Model::new([]).route("/search", raw(found.to_string()));
    lair.configure(&format!("searxng_url = '{}'", searxng.url()));
    let (run, _) = lair.task([call("web_search", json!({"query": "herons & co"})), say("ok")], &[]);
    assert_eq!(run.results()[0].1, "Herons\nhttps://example.com/heron\nThey wade.");
    assert_has(&searxng.other_requests()[0].path, "?q=herons+%26+co&format=json");
}

#[test]
fn a_providers_search_is_a_request_of_its_own_whose_cost_counts() {
    let source = json!({"type": "web_search_result", "url": "https://example.com/heron", "title": "Herons"});
    let found = json!({"type": "message", "stop_reason": "end_turn", "content": [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": [source]},
        {"type": "text", "text": "They wade."},
    ], "usage": {"input_tokens": 7000, "output_tokens": 5, "server_tool_use": {"web_search_requests": 2}}});
    let model = Model::new([
        call("web_search", json!({"query": "herons"})),
        raw(format!("data: {found}\n\n")),
        say("ok"),
    ]);
    let mut lair = Lair::new();
    lair.set_env("ANTHROPIC_API_KEY", "made-up");
    let run = Run::of(lair.with_args(&["run", "Look.", "--json"]).args(model.flags("anthropic")));
    assert_eq!(run.exits(0).results()[0].1, "They wade.\n\nSources:\n- Herons: https://example.com/heron");
    assert_eq!(
        model.request(1).json()["tools"],
        json!([{"type": "web_search_20250305", "name": "web_search", "max_uses": 3}])
    );
    assert!(
        !model.request(1).text().contains("Look.") && !model.request(2).text().contains("server_tool_use")
    );
    let usage = &run.events("turn_finished")[0]["usage"];
    assert!(
        usage["input_tokens"].as_u64() > Some(7000) && usage["cost_usd"].as_f64() >= Some(0.02),
        "{usage}"
    );
}
