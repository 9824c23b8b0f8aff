use std::os::unix::fs::PermissionsExt;

use lair_config::{set_value, unset_value};

use crate::*;

#[test]
fn comments_layout_and_line_endings_stay() {
    for ending in ["\n", "\r\n"] {
        let scratch = Scratch::new();
        let before = "# Mine\nmodel   = 'a/1'  # cheap\n\n# Careful\n[sandbox]\nmode = \"off\"\n";
        let file = scratch.write(USER, before.replace('\n', ending));
        set_value(&file, "model", "b/2").unwrap();
        set_value(&file, "max_steps", "50").unwrap();
        set_value(&file, "sandbox.writable", "['/a', '/b']").unwrap();
        let after = "# Mine\nmodel   = \"b/2\"  # cheap\nmax_steps = 50\n\n# Careful\n[sandbox]\nmode = \"off\"\n\
                     writable = [\"/a\", \"/b\"]\n";
        assert_eq!(scratch.read(USER), after.replace('\n', ending));
    }
}

#[test]
fn a_files_opening_comment_stays_on_top() {
    let scratch = Scratch::new();
    let file = scratch.write(USER, "# Mine\n");
    set_value(&file, "model", "a/1").unwrap();
    assert_eq!(scratch.read(USER), "# Mine\nmodel = \"a/1\"\n");
    assert!(unset_value(&file, "model").unwrap());
    assert_eq!(scratch.read(USER), "# Mine\n");
}

#[test]
fn what_is_set_reads_back_as_it_was_given() {
    let scratch = Scratch::new();
    let command = "[ -f \"a b\" ] && echo 'x\\y' # ${z}\nmake";
    set_value(&scratch.path(USER), "verify", command).unwrap();
    set_value(&scratch.path(USER), "models.openai/gpt-6.2.input_price", "1.5").unwrap();
    set_value(&scratch.path(USER), "rules.deny", "git push *").unwrap();
    let settings = scratch.settings();
    assert_eq!(settings.verify.unwrap(), command);
    assert_eq!(settings.models["openai/gpt-6.2"].input_price, Some(1.5));
    assert_eq!(settings.rules.deny, ["git push *"]);
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("home/lair"), mode(USER)), (0o700, 0o600));
}

#[test]
fn a_refused_change_leaves_the_file_alone() {
    let scratch = Scratch::new();
    for (text, key, value, problem) in [
        ("", "modle", "a", "Did you mean `model`?"),
        ("", "max_steps", "many", "must be a whole number"),
        ("", "sandbox", "off", "`sandbox` is a table"),
        ("", "providers.openai.api_key", KEY, "does not write a key"),
        ("", "providers.box.headers.Authorization", KEY, "does not write a key"),
        ("model = 'a", "max_steps", "5", "not valid TOML"),
        ("version = 2", "max_steps", "5", "newer lair"),
    ] {
        let error = set_value(&scratch.write(USER, text), key, value).unwrap_err().to_string();
        assert_has(&error, problem);
        assert!(!error.contains(KEY));
        assert_eq!(scratch.read(USER), text);
    }
}

#[test]
fn a_misspelt_key_can_be_unset() {
    let scratch = Scratch::new();
    let file = scratch.write(USER, "modle = 'a'\nmax_steps = 5\n");
    assert!(unset_value(&file, "modle").unwrap());
    assert!(!unset_value(&file, "sandbox.mode").unwrap());
    assert_eq!(scratch.read(USER), "max_steps = 5\n");
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let scratch = Scratch::new();
    let target = scratch.write("dotfiles/lair.toml", "");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o644)).unwrap();
    scratch.link(USER, "dotfiles/lair.toml");
    set_value(&scratch.path(USER), "max_steps", "5").unwrap();
    assert_eq!(scratch.read("dotfiles/lair.toml"), "max_steps = 5\n");
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o644);
}

#[test]
fn changes_made_side_by_side_all_stay() {
    let scratch = Scratch::new();
    let file = &scratch.path(USER);
    std::thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || set_value(file, &format!("providers.p{number}.model"), "m").unwrap());
        }
    });
    assert_eq!(scratch.settings().providers.len(), 8);
}

#[test]
fn dotted_keys_and_inline_tables_are_edited_in_their_own_style() {
    let scratch = Scratch::new();
    let file =
        scratch.write(USER, "sandbox = { mode = 'off' }\nrules.ask = [\n  'a',\n]\nproviders.a.model = 'm'");
    set_value(&file, "sandbox.network", "true").unwrap();
    set_value(&file, "providers.b.model", "n").unwrap();
    assert!(unset_value(&file, "sandbox.mode").unwrap() && unset_value(&file, "rules.ask").unwrap());
    let settings = scratch.settings();
    assert!(settings.sandbox.network && settings.rules.ask.is_empty() && settings.providers.len() == 2);
    assert!(scratch.read(USER).starts_with("sandbox = { network = true }\nproviders.a.model = 'm'\n"));
}

#[test]
fn one_item_joins_a_list_and_a_whole_list_replaces_it() {
    let scratch = Scratch::new();
    let file = scratch.write(USER, "rules.deny = 'a' # never\n");
    for item in ["b", "a"] {
        set_value(&file, "rules.deny", item).unwrap();
    }
    assert_eq!(scratch.read(USER), "rules.deny = ['a', \"b\"] # never\n");
    set_value(&file, "rules.deny", "['c']").unwrap();
    assert_eq!(scratch.settings().rules.deny, ["c"]);
}
