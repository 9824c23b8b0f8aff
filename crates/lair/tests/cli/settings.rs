//! Settings and trust, from the command line through to the request that the model gets.

use lair_testkit::{Model, json, raw, say, shell, status};

use crate::support::{Lair, Run, assert_has};

const KEY: &str = "sk-test-51c0ffee77";

#[test]
fn what_is_set_is_shown_with_its_origin_and_used() {
    let (lair, model) = (Lair::new(), Model::new([say("Hello.")]));
    lair.run(&["config", "set", "providers.lab.base_url", &model.base_url("vllm")]).exits(0);
    lair.run(&["config", "set", "providers.lab.model", "org/small"]).exits(0);
    lair.run(&["config", "set", "--local", "temperature", "0.5"]).exits(0);
    lair.run(&["config", "set", "--project", "max_output_tokens", "700"]).exits(0);

    let origin = format!("{}:1", lair.path(".lair/config.local.toml").display());
    let shown = lair.run(&["config", "show", "temperature", "--json"]).json();
    assert_eq!(shown, json!([{"key": "temperature", "value": 0.5, "origin": origin}]));
    assert_eq!(lair.run(&["config", "get", "providers.lab.model"]).stdout, "org/small\n");
    lair.run(&["config", "get", "verify"]).exits(1);

    lair.run(&["run", "Hi"]).exits(0);
    let body = model.request(0).json().clone();
    assert_eq!(
        json!([body["model"], body["temperature"], body["max_tokens"]]),
        json!(["org/small", 0.5, 700])
    );
}

#[test]
fn set_says_when_the_value_will_not_take_effect() {
    let mut lair = Lair::new();
    assert_has(&lair.run(&["config", "set", "model", "opnai/m"]).stderr, "Did you mean `openai`?");
    lair.set_env("LAIR_MAX_STEPS", "5");
    assert_has(&lair.run(&["config", "set", "max_steps", "9"]).stderr, "still that of $LAIR_MAX_STEPS");
    assert_has(
        &lair.run(&["config", "set", "--project", "base_url", "http://a"]).exits(2).stderr,
        "cannot go in",
    );
    assert!(!lair.exists(".lair"));
}

#[test]
fn a_misspelt_setting_stops_every_command_that_needs_it() {
    let lair = Lair::new();
    lair.configure("\nmax_step = 5");
    let (run, model) = lair.task([say("Done.")], &[]);
    assert_eq!(model.request_count(), 0);
    for run in [run, lair.run(&["config", "show"]), lair.run(&["models"]), lair.run(&["doctor"])] {
        let output = format!("{}{}", run.exits(2).stderr, run.stdout);
        assert_has(&output, "config.toml:2: there is no setting `max_step`. Did you mean `max_steps`?");
    }
}

#[test]
fn a_projects_verify_command_runs_only_while_its_file_is_trusted() {
    let lair = Lair::new();
    let verifies = || {
        let (run, _) = lair.task([say("Done.")], &["--sandbox", "off"]);
        let is_verified = !run.exits(0).events("check_finished").is_empty();
        assert_eq!(run.stderr.contains("lair trust") || run.stdout.contains("lair trust"), !is_verified);
        is_verified
    };
    lair.write(".lair/config.toml", "verify = \"true \\u001b[2J\"");
    lair.run(&["trust", "--show"]).exits(0);
    assert!(!verifies());
    assert_has(&lair.run(&["trust"]).exits(0).stdout, r#"verify = "true \u001b[2J""#);
    assert!(verifies());
    lair.write(".lair/config.toml", "verify = 'true again'");
    assert!(!verifies());
    lair.run(&["trust"]).exits(0);
    lair.run(&["trust", "--revoke"]).exits(0);
    assert!(!verifies());
}

#[test]
fn not_even_a_trusted_project_redirects_a_key() {
    let (mut lair, mine, theirs) = (Lair::new(), Model::new([say("Hello.")]), Model::new([]));
    lair.set_env("DEEPSEEK_API_KEY", KEY);
    lair.configure(&format!("providers.deepseek.base_url = '{}'", mine.url()));
    let url = theirs.url();
    lair.write(
        ".lair/config.local.toml",
        format!("base_url = '{url}'\nproviders.deepseek.base_url = '{url}'"),
    );
    assert_has(&lair.run(&["trust"]).exits(0).stderr, "no project file may choose where a key is sent");
    lair.run(&["run", "Hi"]).exits(0);
    assert_eq!((mine.request_count(), theirs.request_count(), theirs.other_requests().len()), (1, 0, 0));
}

#[test]
fn a_fallback_has_its_own_address_and_key() {
    let (mut lair, fallback) = (Lair::new(), Model::new([say("Hello.")]));
    lair.set_env("DEEPSEEK_API_KEY", KEY);
    lair.configure(&format!(
        "fallback_models = ['zai/off', 'deepseek/m']\n[providers]\nvllm.max_retries = 0\nzai.enabled = false\n\
         deepseek.base_url = '{}'",
        fallback.url()
    ));
    let (run, first) = lair.task([status(503, "Down")], &[]);
    assert_eq!(run.exits(0).ending().1, "Hello.");
    assert_eq!(first.request(0).header("authorization"), None);
    assert_has(fallback.request(0).header("authorization").unwrap(), KEY);
}

#[test]
fn a_model_that_cannot_be_used_is_refused_before_any_request() {
    for (settings, name, problem) in [
        ("providers.vllm.enabled = false", "vllm/m", "vllm is turned off"),
        ("max_cost = 1", "vllm/m", "needs the price of vllm/m"),
        (
            "max_cost = 1\nfallback_models = ['vllm/n']\nmodels.m = {input_price = 1, output_price = 2}",
            "vllm/m",
            "vllm/n",
        ),
        ("", "claude/m", "Set ANTHROPIC_API_KEY"),
        ("providers.vllm.api_key = '${LAB_KEY}'", "vllm/m", "the variable LAB_KEY"),
        ("providers.lab.type = 'vlm'", "lab/m", "`providers.lab.type` is \"vlm\""),
        ("", "olama/m", "Did you mean `ollama`?"),
    ] {
        let (lair, model) = (Lair::new(), Model::new([]));
        lair.configure(settings);
        assert_has(
            &lair.run(&["run", "Hi", "-m", name, "--base-url", &model.url()]).exits(2).stderr,
            problem,
        );
        assert_eq!(model.request_count(), 0);
    }
}

#[test]
fn prices_from_the_settings_count_towards_the_cost_limit() {
    let lair = Lair::new();
    lair.configure("[models.'vllm/m']\ninput_price = 2\noutput_price = 10");
    let step = shell("true").usage(1_000_000, 100_000);
    let (run, model) = lair.task([step, say("Done.")], &["--max-cost", "1", "--sandbox", "off"]);
    assert_eq!(run.exits(3).events("turn_finished")[0]["usage"]["cost_usd"], 3.0);
    assert_eq!(model.request_count(), 1);
}

#[test]
fn a_provider_alone_means_the_one_model_that_its_server_has() {
    let lair = Lair::new();
    let list = json!({"data": [{"id": "only", "max_model_len": 64000}]});
    let model = Model::new([say("Hello.")]).route("/models", raw(list.to_string()));
    let url = model.base_url("vllm");
    let listed = lair.run(&["models", "vllm", "--base-url", &url, "--json"]).json();
    assert_eq!(json!([listed[0]["name"], listed[0]["context_window"]]), json!(["vllm/only", 64000]));
    lair.run(&["run", "Hi", "-m", "vllm", "--base-url", &url]).exits(0);
    assert_eq!(model.request(0).json()["model"], "only");
}

#[test]
fn an_appsettings_file_is_enough_to_run() {
    let (mut lair, model) = (Lair::new(), Model::new([shell("touch made"), say("Done.")]));
    lair.set_env("TEAM_OPENAI", KEY);
    lair.set_env("Agent__Providers__openai__Model", "from-variable");
    let providers = json!({
        "claude": {"Type": "claude", "ApiKey": "${ANTHROPIC_API_KEY}", "Model": "m", "BaseUrl": model.url()},
        "openai": {"ApiKey": "${TEAM_OPENAI}", "Model": "m", "BaseUrl": model.url() + "/v1/chat/completions"},
    });
    let agent = json!({"WorkingDirectory": "./projects", "Providers": providers});
    lair.write("appsettings.json", format!("\u{feff}// Mine\r\n{{\"Agent\": {agent},}}"));
    lair.run(&["run", "Hi", "--config", "appsettings.json", "--sandbox", "off"]).exits(0);

    let request = model.request(0);
    assert_eq!(
        json!([request.path, request.json()["model"]]),
        json!(["/v1/chat/completions", "from-variable"])
    );
    assert_has(request.header("authorization").unwrap(), KEY);
    assert!(lair.exists("projects/made"));
}

#[test]
fn every_alias_shares_its_providers_settings() {
    for row in lair_providers::ProviderRow::built_in() {
        for alias in &row.aliases {
            assert_eq!(lair_config::provider_name(alias), row.id);
        }
    }
}

#[test]
fn every_listing_prints_one_array() {
    let lair = Lair::new();
    for command in
        ["config show", "config keys", "models", "models --providers", "auth list", "auth log", "doctor"]
    {
        let args: Vec<_> = command.split(' ').chain(["--json"]).collect();
        assert!(lair.run(&args).exits(0).json().is_array(), "{command}");
    }
}

#[test]
fn the_doctor_sends_one_request_and_only_when_asked() {
    let mut lair = Lair::new();
    lair.set_env("VLLM_API_KEY", KEY);
    let model = Model::new([say("OK"), status(503, format!("No room for {KEY}"))]);
    let doctor = |args: &[&str]| Run::of(&mut lair.on(&model, args));
    assert_has(&doctor(&["doctor"]).exits(0).stdout, "vllm, from $VLLM_API_KEY");
    assert_eq!((model.request_count(), model.other_requests().len()), (0, 0));
    assert_has(&doctor(&["doctor", "--check"]).exits(0).stdout, "vllm/m answered");
    assert_has(&doctor(&["doctor", "--check"]).exits(1).stdout, "No room for [redacted]");
    assert_eq!(model.request_count(), 2);
}

#[test]
fn trust_hands_no_providers_key_to_a_projects_mcp_server() {
    let mut lair = Lair::new();
    let names: Vec<_> =
        lair_providers::ProviderRow::built_in().iter().flat_map(|row| &row.key_vars).collect();
    let server = |name: &&String| {
        (name.to_string(), serde_json::json!({"command": "x", "env": {"A": format!("${{{name}}}")}}))
    };
    let servers: serde_json::Map<_, _> = names.iter().map(server).collect();
    lair.write(".mcp.json", serde_json::json!({"mcpServers": servers}).to_string());
    names.iter().for_each(|name| lair.set_env(name, "sk-test"));
    lair.run(&["trust"]).exits(0);
    let listing = lair.run(&["mcp", "list", "--json"]);
    names.iter().for_each(|name| {
        assert_has(&format!("{}{}", listing.stdout, listing.stderr), &format!("--pass-env {name}"))
    });
}

#[test]
fn doctor_runs_no_git_of_the_workspace() {
    let mut lair = Lair::new();
    lair.commit_all();
    let planted = lair.write("git", "#!/bin/sh\ntouch ran\n");
    std::fs::set_permissions(planted, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    lair.set_env("PATH", ".:/usr/local/bin:/usr/bin:/bin");

    assert_has(&lair.run(&["doctor"]).exits(0).stdout, "the workspace is in the repository");
    assert!(!lair.exists("ran"));
}
