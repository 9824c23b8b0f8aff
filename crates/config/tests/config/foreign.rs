use lair_keys::{KeyStore, Keys};
use secrecy::ExposeSecret;

use crate::*;

const DRACODE: &str = r#"{
  // Edited by hand
  "Logging": { "LogLevel": { "Default": "Warning" } },
  "Agent": {
    "provider": "claude",
    "WorkingDirectory": ".\\projects",
    "Verbose": true,
    "Tasks": [],
    "Providers": {
      "claude": { "Type": "claude", "apiKey": "${TEAM_CLAUDE}", "Model": "small", "BaseUrl": "" },
      /* Not set up yet */
      "azureopenai": { "Endpoint": "${AZURE_URL}", "Deployment": "prod", "Model": "large", "ApiKey": null, },
    },
  },
}"#;

#[test]
fn dracodes_file_is_read_however_it_was_saved() {
    let mut scratch = Scratch::new();
    scratch.set_var("TEAM_CLAUDE", KEY);
    for bytes in saved_forms(DRACODE) {
        scratch.pass("app/appsettings.json", bytes);
        let settings = scratch.settings();
        assert_eq!(scratch.warnings(), "");
        assert_eq!(settings.model.unwrap(), "claude");
        assert_eq!(settings.workspace.unwrap(), scratch.path("app/projects"));
        assert_eq!(settings.providers["anthropic"].api_key.as_ref().unwrap().expose_secret(), KEY);
        assert_eq!(settings.providers["azure"].model.as_deref(), Some("prod"));
        assert_has(&scratch.shown(), r#"providers.anthropic.model = "small" (app/appsettings.json:10)"#);
    }
}

#[test]
fn coding_agents_file_brings_its_folders_and_limits() {
    let mut scratch = Scratch::new();
    let agent = r#""InboxDir": "in", "OutboxDir": "out", "SessionsDir": "s", "CommandTimeoutSeconds": "45""#;
    scratch.pass(
        "app/appsettings.json",
        format!(r#"{{"Agent": {{{agent}}}, "Agent:MaxOutputLength": 900000}}"#),
    );
    let settings = scratch.settings();
    assert_eq!(
        [settings.relay.inbox.unwrap(), settings.relay.outbox.unwrap()],
        ["app/in", "app/out"].map(|name| scratch.path(name))
    );
    assert_eq!((settings.shell.timeout_seconds, settings.shell.max_output_bytes), (45, 51_200));
}

#[test]
fn dotnet_variables_override_that_file_and_no_other() {
    let mut scratch = Scratch::new();
    scratch.set_var("AGENT__commandTimeoutSeconds", "60");
    scratch.set_var("Agent__Providers__claude__ApiKey", KEY);
    assert_eq!(scratch.settings().shell.timeout_seconds, 120);
    scratch.pass("appsettings.json", DRACODE);
    assert_has(&scratch.shown(), "shell.timeout_seconds = 60 ($AGENT__commandTimeoutSeconds)");
    assert!(scratch.settings().providers["anthropic"].api_key.is_some() && !scratch.shown().contains(KEY));
    assert!(scratch.settings().secret_vars.contains("Agent__Providers__claude__ApiKey"));
}

#[test]
fn an_unknown_key_in_another_programs_file_is_a_warning() {
    let mut scratch = Scratch::new();
    scratch.pass("appsettings.json", "{\"Agent\": {\n\"CommandTimeoutSecond\": 5}}");
    assert_has(&scratch.warnings(), "appsettings.json:2: `Agent.CommandTimeoutSecond`");
    assert_has(&scratch.warnings(), "Did you mean `CommandTimeoutSeconds`?");
}

#[test]
fn agentfuls_file_selects_a_key_only_when_trusted_and_stored() {
    let scratch = Scratch::new();
    scratch.write(
        AGENTFUL,
        r#"{"activeProviderId": "openai", "defaults": {"temperature": 0.2, "maxTokens": 900},
            "providers": {"openai": {"enabled": true, "defaultModel": "m", "apiKeyId": "openai.apiKey.1"}}}"#,
    );
    let key_id = || scratch.settings().providers["openai"].api_key_id.clone();
    let settings = scratch.settings();
    assert_eq!((settings.temperature, settings.max_output_tokens, key_id()), (Some(0.2), Some(900), None));
    scratch.trust();
    assert_has(&scratch.warnings(), "lair has no key with this id");
    Keys::new(&scratch.host()).save("openai", "openai.apiKey.1", KeyStore::File, &KEY.into()).unwrap();
    assert_eq!(key_id().unwrap(), "openai.apiKey.1");
}

#[test]
fn dracodes_tokens_keep_their_names_and_addresses() {
    let mut scratch = Scratch::new();
    scratch.set_var("BOUND", "second");
    let bindings =
        r#"[{"Token": "${BOUND}", "AllowedIps": ["127.0.0.2", "127.1.0.0/16"]}, {"Token": "unbound"}]"#;
    let mut tokens = |plain: &str| {
        let text = format!(r#"{{"Authentication": {{"Tokens": {plain}, "TokenBindings": {bindings}}}}}"#);
        scratch.pass("appsettings.json", text);
        assert_has(&scratch.warnings(), "has no `AllowedIps`");
        assert!(!scratch.shown().contains("first"));
        let tokens = scratch.settings().server.tokens.into_iter();
        tokens
            .map(|(name, it)| (it.token.unwrap().expose_secret().to_owned(), (name, it.addresses)))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let (before, after) = (tokens(r#"["first"]"#), tokens(r#"["another", "first"]"#));
    assert_eq!(Vec::from_iter(before.keys()), ["first", "second"]);
    assert_eq!(before["second"].1, ["127.0.0.2", "127.1.0.0/16"]);
    assert_eq!(before["first"], after["first"]);
}

#[test]
fn a_tokens_unset_variable_costs_only_that_token() {
    let mut scratch = Scratch::new();
    scratch.pass("appsettings.json", r#"{"Authentication": {"Tokens": ["good"], "TokenBindings": [
        {"Token": "${NOT_SET}", "AllowedIps": ["10.0.0.1"]}, {"Token": "bound", "AllowedIps": ["${NOWHERE}"]}]}}"#);
    let server = scratch.settings().server;
    assert_eq!((server.tokens.len(), server.skipped_tokens.len(), server.unset_variable), (1, 2, None));
    assert_has(&server.skipped_tokens.concat(), "needs the variable NOT_SET");
}
