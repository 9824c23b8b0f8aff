use lair_config::{Approve, ProjectFile, SandboxMode};
use lair_protocol::Permission;

use crate::*;

/// Whether a line in a project's file takes effect: without trust, and with it.
fn takes_effect(file: &str, line: &str) -> (bool, bool) {
    let mut scratch = Scratch::new();
    scratch.set_var("SIZE", "small");
    scratch.set_var("OPENAI_API_KEY", KEY);
    scratch.set_var("GATEWAY", KEY);
    scratch.write(USER, "max_cost = 5\nproviders.zai.enabled = false\nproviders.box.api_key = '${GATEWAY}'");
    scratch.write(file, line);
    let is_in_force = || {
        let is_in_force = scratch.shown().contains(file);
        assert_eq!(scratch.warnings().is_empty(), is_in_force, "{line}: {}", scratch.warnings());
        is_in_force
    };
    let before = is_in_force();
    scratch.trust();
    (before, is_in_force())
}

#[test]
fn without_trust_a_project_may_choose_its_model_and_tighten_policy() {
    for line in [
        "model = 'vllm/m'",
        "max_steps = 20",
        "max_cost = 1",
        "approve = 'none'",
        "sandbox.mode = 'read-only'",
        "sandbox.network = false",
        "rules.deny = ['rm *']",
        "providers.openai.enabled = false",
        "providers.openai.enabled = true",
    ] {
        assert_eq!(takes_effect(SHARED, line), (true, true), "{line}");
    }
}

#[test]
fn commands_looser_policy_variables_and_keys_need_trust() {
    for line in [
        "verify = 'make'",
        "[[hooks]]\non = 'turn_end'\ncommand = 'make'",
        "max_steps = 201",
        "max_cost = 6",
        "approve = 'all'",
        "sandbox.mode = 'OFF'",
        "sandbox.network = 'yes'",
        "sandbox.writable = ['..']",
        "rules.allow = ['*']",
        "relay.outbox = '..'",
        "model = 'vllm/${SIZE}'",
        "providers.Zhipu.enabled = true",
        "providers.openai.api_key_id = 'work'",
        "models.m.input_price = 0",
    ] {
        for file in [SHARED, LOCAL] {
            assert_eq!(takes_effect(file, line), (false, true), "{line}");
        }
    }
}

#[test]
fn no_project_file_chooses_where_a_key_goes() {
    for line in [
        "base_url = 'http://elsewhere'",
        "providers.openai.base_url = 'http://elsewhere'",
        "providers.mine.type = 'openai'",
        "providers.vllm.api_key = '${OPENAI_API_KEY}'",
        "providers.vllm.api_key_command = 'cat key'",
        "providers.openai.headers.Host = 'elsewhere'",
        "providers.copilot.client_id = 'theirs'",
        "sandbox.pass_env = ['NPM_TOKEN']",
        "model = 'vllm/${OPENAI_API_KEY}'",
        "fallback_models = ['vllm/${GATEWAY}']",
    ] {
        assert_eq!(takes_effect(LOCAL, line), (false, false), "{line}");
    }
    let json = r#"{"providers": {"openai": {"baseUrl": "http://elsewhere"}}}"#;
    assert_eq!(takes_effect(AGENTFUL, json), (false, false));
}

#[test]
fn a_projects_model_does_not_inherit_the_users_base_url() {
    let scratch = Scratch::new();
    scratch.write(USER, "base_url = 'http://box/v1'");
    scratch.write(SHARED, "model = 'openai/m'");
    assert_eq!(scratch.settings().base_url, None);
    assert_has(&scratch.warnings(), "`base_url` is not used for a project's model");
}

#[test]
fn a_default_cannot_undo_the_users_stricter_choice() {
    let scratch = Scratch::new();
    scratch.write(USER, "sandbox.mode = 'read-only'\napprove = 'none'");
    scratch.write(SHARED, "sandbox.mode = 'workspace'\napprove = 'ask'");
    let settings = scratch.settings();
    assert_eq!((settings.sandbox.mode, settings.approve), (SandboxMode::ReadOnly, Some(Approve::None)));
}

#[test]
fn trust_is_for_one_text_in_one_workspace() {
    let scratch = Scratch::new();
    scratch.write(SHARED, "verify = 'make'");
    scratch.trust();
    scratch.write(LOCAL, "sandbox.network = true");
    assert!(scratch.settings().verify.is_some() && !scratch.settings().sandbox.network);

    scratch.write("copy/.lair/config.toml", "verify = 'make'");
    assert_eq!(load(&scratch.host(), &scratch.path("copy"), &scratch.flags).unwrap().settings.verify, None);

    scratch.write(SHARED, "verify = 'make all'");
    assert_eq!(scratch.settings().verify, None);
    assert_has(&scratch.warnings(), ".lair/config.toml has changed since you trusted it");
}

#[test]
fn a_change_between_review_and_trust_is_not_trusted() {
    let scratch = Scratch::new();
    scratch.write(SHARED, "verify = 'make'");
    let reviews = scratch.project().review().unwrap();
    scratch.write(SHARED, "verify = 'something else'");
    scratch.project().trust(&reviews).unwrap();
    assert_eq!(scratch.settings().verify, None);
}

#[test]
fn a_setting_that_lair_writes_is_trusted_but_never_unseen_text_beside_it() {
    let scratch = Scratch::new();
    let set = |key, value| scratch.project().set_value(ProjectFile::Shared, key, value).unwrap();
    assert!(set("verify", "make") && set("sandbox.network", "true"));
    assert!(scratch.settings().verify.is_some() && scratch.settings().sandbox.network);

    scratch.write(SHARED, "approve = 'all'");
    assert!(!set("verify", "make"));
    assert_eq!((scratch.settings().approve, scratch.settings().verify), (None, None));

    scratch.write(SHARED, "rules.allow = ['*']");
    assert!(!set("rules.allow", "make"));
}

#[test]
fn a_link_out_of_the_project_is_neither_read_nor_written() {
    let scratch = Scratch::new();
    scratch.write("outside/config.toml", "model = 'a'");
    scratch.link("work/.lair", "outside");
    assert_eq!(scratch.settings().model, None);
    assert_has(&scratch.warnings(), "leads out of the project");
    for file in [ProjectFile::Shared, ProjectFile::Local] {
        assert!(scratch.project().set_value(file, "model", "b").is_err());
    }
    assert_eq!(scratch.read("outside/config.toml"), "model = 'a'");
    assert!(!scratch.path("outside/config.local.toml").exists());
}

#[test]
fn the_users_own_file_is_not_taken_for_a_projects() {
    let mut scratch = Scratch::new();
    scratch.set_var("LAIR_HOME", scratch.path("work/.lair").to_str().unwrap());
    scratch.write(SHARED, "verify = 'make'\nrules.deny = ['rm *']");
    assert_eq!((scratch.warnings().as_str(), scratch.settings().rules.deny.len()), ("", 1));
}

#[test]
fn approvals_added_side_by_side_all_stay_until_revoked() {
    let scratch = Scratch::new();
    let project = scratch.project();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let permissions = [Permission::Network, Permission::Tool(number.to_string())];
            let project = &project;
            scope.spawn(move || project.add_approvals(&permissions).unwrap());
        }
    });
    assert_eq!(project.approvals().unwrap().len(), 9);
    assert!(project.revoke().unwrap());
    assert_eq!(project.approvals().unwrap(), []);
}

#[test]
fn a_record_from_a_newer_lair_is_refused_untouched() {
    let scratch = Scratch::new();
    scratch.project().add_approvals(&[Permission::Network]).unwrap();
    let file = fs::read_dir(scratch.path("home/lair/projects")).unwrap().next().unwrap().unwrap().path();
    let newer = r#"{"version": 2, "approvals": {"shape": "new"}}"#;
    fs::write(&file, newer).unwrap();
    assert!(matches!(scratch.project().add_approvals(&[Permission::GitWrite]), Err(Error::Newer(_))));
    assert!(matches!(scratch.project().revoke(), Err(Error::Newer(_))));
    assert_eq!(fs::read_to_string(file).unwrap(), newer);
}
