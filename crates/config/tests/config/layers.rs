use lair_config::{HookEvent, Host, Settings};

use crate::*;

#[test]
fn with_no_files_the_defaults_hold_and_nothing_is_created() {
    let scratch = Scratch::new();
    let defaults = Settings { folder: scratch.path("work"), ..Settings::default() };
    assert_eq!(format!("{:?}", scratch.settings()), format!("{defaults:?}"));
    assert!(!scratch.path("home").exists());
}

#[test]
fn each_layer_beats_the_one_before_and_is_named_as_the_origin() {
    let mut scratch = Scratch::new();
    scratch.write(USER, "model = 'user'");
    assert_has(&scratch.shown(), r#"model = "user" (home/lair/config.toml:1)"#);
    scratch.write(SHARED, "\nmodel = 'shared'");
    assert_has(&scratch.shown(), r#"model = "shared" (work/.lair/config.toml:2)"#);
    scratch.write(LOCAL, "model = 'local'");
    assert_has(&scratch.shown(), r#"model = "local" (work/.lair/config.local.toml:1)"#);
    scratch.write(AGENTFUL, r#"{"activeProviderId": "agentful"}"#);
    assert_has(&scratch.shown(), r#"model = "agentful" (work/.agentful/providers.json:1)"#);
    scratch.pass("more.toml", "model = 'named'");
    assert_has(&scratch.shown(), r#"model = "named" (more.toml:1)"#);
    scratch.set_var("LAIR_MODEL", "variable");
    assert_has(&scratch.shown(), r#"model = "variable" ($LAIR_MODEL)"#);
    scratch.flags.model = Some("flag".into());
    assert_has(&scratch.shown(), r#"model = "flag" (--model)"#);
    assert_eq!(scratch.settings().model.unwrap(), "flag");
}

#[test]
fn rules_and_hooks_add_up_while_fallbacks_replace() {
    let mut scratch = Scratch::new();
    scratch.write(
        USER,
        "fallback_models = ['a/1']\nrules.deny = ['rm *']\n[[hooks]]\non = 'turn_end'\ncommand = 'a'",
    );
    scratch.pass(
        "more.toml",
        "fallback_models = 'b/2'\nrules.deny = []\nhooks = [{on = 'after-tool', command = 'b'}]",
    );
    scratch.write(SHARED, "rules.deny = ['git push *']");
    let settings = scratch.settings();
    assert_eq!(settings.fallback_models, ["b/2"]);
    assert_eq!(settings.rules.deny, ["rm *", "git push *"]);
    let hooks: Vec<_> = settings.hooks.iter().map(|hook| (hook.on, hook.command.as_str())).collect();
    assert_eq!(hooks, [(HookEvent::TurnEnd, "a"), (HookEvent::AfterTool, "b")]);
}

#[test]
fn an_empty_value_clears_an_earlier_one() {
    let mut scratch = Scratch::new();
    scratch.write(USER, "verify = 'make test'");
    scratch.flags.verify = Some(String::new());
    assert_eq!(scratch.settings().verify, None);
}

#[test]
fn a_later_way_to_give_a_key_replaces_an_earlier_one() {
    let mut scratch = Scratch::new();
    scratch.write(USER, "providers.claude.api_key = 'old'");
    scratch.pass("more.toml", "providers.anthropic.api_key_command = 'pass show key'");
    let provider = &scratch.settings().providers["anthropic"];
    assert!(provider.api_key.is_none() && provider.api_key_command.is_some());
}

#[test]
fn variables_expand_once_and_commands_leave_them_to_the_shell() {
    let mut scratch = Scratch::new();
    scratch.set_var("SIZE", "${STEPS}");
    scratch.set_var("STEPS", "7");
    scratch
        .write(USER, "model = '${P:-vllm}/${SIZE}-$${X}-${'\nmax_steps = '${STEPS}'\nverify = 'echo ${f}'");
    let settings = scratch.settings();
    assert_eq!(settings.model.unwrap(), "vllm/${STEPS}-${X}-${");
    assert_eq!((settings.max_steps, settings.verify.unwrap().as_str()), (7, "echo ${f}"));
}

#[test]
fn an_unset_variable_is_an_error_unless_only_a_provider_or_a_replaced_value_needs_it() {
    let mut scratch = Scratch::new();
    scratch.write(USER, "model = '${MODEL}'\nproviders.azure.base_url = '${ENDPOINT}'");
    assert_has(&scratch.error(), "config.toml:1: `model` needs the variable MODEL, which is not set");
    scratch.flags.model = Some("vllm/m".into());
    assert_eq!(scratch.settings().providers["azure"].unset_vars["base_url"], "ENDPOINT");
}

#[test]
fn paths_start_at_the_file_or_the_home_folder() {
    let mut scratch = Scratch::new();
    scratch.pass("etc/more.toml", "sandbox.writable = ['out', '~/notes']");
    assert_eq!(scratch.settings().sandbox.writable, [scratch.path("etc/out"), scratch.path("home/notes")]);
}

#[test]
fn a_base_url_stays_with_the_model_that_it_came_with() {
    let mut scratch = Scratch::new();
    scratch.write(USER, "model = 'vllm/m'\nbase_url = 'http://box:8000/v1'");
    scratch.flags.model = Some("openai/m".into());
    assert_eq!(scratch.settings().base_url_model.unwrap(), "vllm/m");
    scratch.flags.base_url = Some("http://proxy/v1".into());
    assert_eq!(scratch.settings().base_url_model.unwrap(), "openai/m");
}

#[test]
fn no_secret_is_shown() {
    let mut scratch = Scratch::new();
    scratch.set_var("GATEWAY", KEY);
    scratch.write(
        USER,
        format!(
            "model = '${{GATEWAY}}'\nbase_url = 'https://me:{KEY}@host/v1?key={KEY}'\n[providers]\n\
             a.api_key = '{KEY}'\nb.api_key = '${{GATEWAY}}'\nc.api_key_command = 'echo {KEY}'\n\
             d.headers.X-Auth = 'Bearer {KEY}'\nf.api_key_command = '{KEY}'\ne.api_key = '${{UNSET:-{KEY}}}'"
        ),
    );
    let shown = scratch.shown();
    assert!(!shown.contains(KEY), "{shown}");
    assert_has(&shown, r#"providers.b.api_key = "${GATEWAY}""#);
    assert!(scratch.settings().secret_vars.contains("GATEWAY"));
}

#[test]
fn the_cache_lies_outside_lair_home_even_with_no_home_folder() {
    for vars in [&[("LAIR_HOME", "/srv/lair")][..], &[("LAIR_HOME", "/srv/lair"), ("HOME", "/home/me")]] {
        let host = Host::new(vars.iter().map(|(name, value)| (name.into(), value.into()))).unwrap();
        assert_eq!([host.config_dir(), host.data_dir()], ["/srv/lair"; 2]);
        assert!(!host.cache_dir().starts_with("/srv/lair"));
    }
    assert_has(&Host::new([]).unwrap_err().to_string(), "LAIR_HOME");
}

#[test]
fn every_key_is_described_and_reaches_the_settings() {
    let samples = ["1", "1000", "10000", "true", "http://host", "A", "[{on = 'turn_end', command = 'a'}]"];
    for setting in lair_config::setting_keys() {
        let scratch = Scratch::new();
        let is_set = |value| lair_config::set_value(&scratch.path(USER), &setting.key, value).is_ok();
        let choice = setting.holds.strip_prefix("one of ").and_then(|choices| choices.split(',').next());
        assert!(samples.into_iter().chain(choice).chain(["${HOME}"]).any(is_set), "{}", setting.key);
        assert_has(&scratch.shown(), "(home/lair/config.toml:");
        assert!(setting.description.ends_with('.'), "{} needs a doc comment", setting.key);
    }
}
