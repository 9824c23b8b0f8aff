use crate::*;

fn error_for(text: &str) -> String {
    let scratch = Scratch::new();
    scratch.write(USER, text);
    scratch.error().replace("home/lair/config.toml", "FILE")
}

#[test]
fn a_misspelt_key_names_its_file_its_line_and_the_nearest_key() {
    for (text, line, meant) in [
        ("# mine\nmodle = 'a'", 2, "model"),
        ("maxSteps = 5", 1, "max_steps"),
        ("[sandbox]\n\nnetwrok = true", 3, "sandbox.network"),
        ("[sandbx]\nmode = 'off'", 1, "sandbox"),
        ("[providers.box]\nbaseurl = 'http://a'", 2, "providers.box.base_url"),
        ("[providers.box]\nurl = 'http://a'", 2, "providers.box.base_url"),
        ("[sandbox]\nmode = 'off'\nverify = 'make'", 3, "verify"),
        ("network = true", 1, "sandbox.network"),
        ("[[hooks]]\non = 'turn_end'\ncomand = 'a'", 3, "hooks.command"),
    ] {
        let error = error_for(text);
        assert!(error.starts_with(&format!("FILE:{line}: there is no setting")), "{error}");
        assert_has(&error, &format!("Did you mean `{meant}`?"));
    }
}

#[test]
fn a_wrong_value_says_what_is_wanted() {
    for (text, wanted) in [
        ("max_steps = 0", "`max_steps` must be a whole number, at least 1"),
        ("max_steps = 1.5", "must be a whole number"),
        ("max_cost = nan", "`max_cost` must be a number"),
        ("max_cost = '-1'", "`max_cost` must be a number"),
        ("sandbox.mode = 'workspce'", "Did you mean \"workspace\"?"),
        ("sandbox = 'off'", "`sandbox` must be a table, with settings such as `sandbox.mode`"),
        ("base_url = 'localhost:8000'", "starts with http://"),
        ("model = ['a']", "`model` must be one line of text"),
        ("rules.deny = [['a']]", "`rules.deny` has an item"),
        ("[[hooks]]\non = 'turn_end'", "lacks `command`"),
        ("providers.a.headers.X = \"a\\r\\nHost: b\"", "must be one line of text"),
        ("verify = “make”", "curly quotes"),
        ("relay.inbox = \"C:\\Users\\me\"", "backslash"),
        ("```toml\nmodel = 'a'\n```", "code fence"),
        ("<<<<<<< HEAD", "merge conflict"),
        ("version = 2\nnew_thing = 1", "written by a newer lair"),
    ] {
        assert_has(&error_for(text), wanted);
    }
}

#[test]
fn a_limit_that_is_not_a_number_is_not_taken_for_no_limit() {
    let mut scratch = Scratch::new();
    scratch.flags.max_cost = Some(f64::NAN);
    assert_has(&scratch.error(), "--max-cost: `max_cost` must be a number");
}

#[test]
fn an_error_never_quotes_a_key() {
    let toml =
        ["api_key = KEY", "api_key = 'KEY", "api_kye = 'KEY'", "enabled = 'KEY'", "api_key = ['KEY']", "KEY"];
    let json = [r#"{"ApiKey": "KEY}"#, r#"{"ApiKey": KEY}"#, r#"{"ApiKey" "KEY"}"#, r#"{"Enabled": "KEY"}"#];
    let toml = toml.map(|line| format!("[providers.a]\n{line}"));
    let json = json.map(|object| format!(r#"{{"Agent": {{"Providers": {{"a": {object} }}}}}}"#));
    for text in toml.iter().chain(&json) {
        let mut scratch = Scratch::new();
        scratch.pass("settings", text.replace("KEY", KEY));
        let error = scratch.error();
        assert!(error.starts_with("settings:") && !error.contains(KEY), "{error}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let scratch = Scratch::new();
    for bytes in saved_forms("# Zoë's\nverify = '''\necho café\nmake'''\n\n[sandbox]\nnetwork = true\n") {
        scratch.write(USER, bytes);
        assert_eq!(scratch.settings().verify.unwrap(), "echo café\nmake");
        assert_has(&scratch.shown(), "sandbox.network = true (home/lair/config.toml:7)");
    }
}

#[test]
fn utf16_without_a_mark_is_named_as_the_likely_cause() {
    let scratch = Scratch::new();
    scratch.write(USER, "undo = false".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_has(&scratch.error(), "config.toml: it has zero bytes");
    assert_has(&scratch.error(), "UTF-16 without a byte order mark");
}

#[test]
fn a_named_file_that_is_missing_huge_deep_or_foreign_is_refused() {
    let mut scratch = Scratch::new();
    scratch.flags.config_file = Some(scratch.path("absent.toml"));
    assert_has(&scratch.error(), "absent.toml, which does not exist");
    scratch.flags.config_file = Some(scratch.path("work"));
    assert_has(&scratch.error(), "not a regular file");
    scratch.pass("huge.toml", "#".repeat(2 << 20));
    assert_has(&scratch.error(), "larger than 1 MiB");
    scratch.pass("deep.toml", format!("model = {}", "[".repeat(100_000)));
    assert_has(&scratch.error(), "not valid TOML");
    scratch.pass("deep.json", r#"{"a":"#.repeat(100_000));
    assert_has(&scratch.error(), "not valid JSON");
    scratch.pass("package.json", r#"{"name": "app"}"#);
    assert_has(&scratch.error(), "no appsettings.json");
}

#[test]
fn a_project_with_thousands_of_ignored_keys_gets_few_warnings() {
    let scratch = Scratch::new();
    let lines =
        |field: &'static str| (0..2000).map(move |number| format!("providers.p{number}.{field} = 'a'\n"));
    scratch.write(SHARED, lines("api_key_id").collect::<String>());
    scratch.write(LOCAL, lines("api_key").collect::<String>());
    assert_has(&scratch.warnings(), "and 1992 more");
    assert_eq!(scratch.load().warnings.len(), 21);
}

#[test]
fn a_rule_copied_from_a_web_page_has_plain_spaces() {
    let scratch = Scratch::new();
    scratch.write(USER, "rules.deny = ['git\u{a0}push\u{a0}*']");
    assert_eq!(scratch.settings().rules.deny, ["git push *"]);
}
