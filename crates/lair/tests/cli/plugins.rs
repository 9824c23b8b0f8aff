//! Plugins in Claude Code's layout.

use std::path::Path;

use lair_testkit::{json, say, shell};

use crate::support::{Lair, assert_has};

fn write_plugin(lair: &Lair, folder: &Path) {
    let hook = json!({"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/guard.sh"});
    lair.write(folder.join(".claude-plugin/plugin.json"), r#"{"name": "birds"}"#);
    lair.write(
        folder.join("hooks/hooks.json"),
        json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}).to_string(),
    );
    lair.write(folder.join("guard.sh"), "echo Guarded >&2; exit 2");
    lair.write(folder.join("commands/spot.md"), "Read ${CLAUDE_PLUGIN_ROOT}/list.");
    lair.write(folder.join("agents/watcher.md"), "---\nname: watcher\ndescription: Watches\n---\nWatch.");
    lair.write(
        folder.join(".mcp.json"),
        r#"{"nest": {"command": "${CLAUDE_PLUGIN_ROOT}/nest", "disabled": true}}"#,
    );
    lair.write(folder.join(".lsp.json"), "{}");
}

fn is_in_force(lair: &Lair) -> bool {
    let parts = [
        lair.task([shell("true"), say("ok")], &[]).0.results()[0].1.contains("Guarded"),
        lair.run(&["skills", "show", "spot"]).stdout.contains("birds/list."),
        lair.run(&["agents", "list"]).stdout.contains("watcher"),
        lair.run(&["mcp", "list", "--json"]).stdout.contains("nest"),
    ];
    assert!(parts.iter().all(|part| *part == parts[0]), "{parts:?}");
    parts[0]
}

#[test]
fn a_folder_is_added_and_removed_and_stays_where_it_is() {
    let lair = Lair::new();
    let folder = lair.home.join("birds");
    write_plugin(&lair, &folder);
    lair.run(&["plugin", "add", folder.to_str().unwrap()]).exits(0);
    assert!(is_in_force(&lair));
    assert_has(&lair.run(&["doctor"]).stdout, "the plugin birds: lair does not use its .lsp.json");
    lair.run(&["plugin", "remove", ".."]).exits(2);
    lair.run(&["plugin", "remove", "birds"]).exits(0);
    assert!(!is_in_force(&lair) && folder.join("guard.sh").exists());
}

#[test]
fn one_plugin_of_a_marketplace_is_added_from_its_git_url() {
    let (lair, market) = (Lair::new(), Lair::new());
    write_plugin(&market, Path::new("plugins/birds"));
    market.commit_all();
    let url = format!("file://{}", market.workspace.display());
    assert_has(&lair.run(&["plugin", "add", &url]).exits(2).stderr, "--path: plugins/birds");
    lair.run(&["plugin", "add", &url, "--path", "plugins/birds"]).exits(0);
    assert!(is_in_force(&lair));
}

#[test]
fn a_plugin_that_is_added_from_a_git_hook_leaves_that_repository_alone() {
    let (mut lair, source) = (Lair::new(), Lair::new());
    write_plugin(&source, Path::new(""));
    source.commit_all();
    lair.write("own", "");
    lair.commit_all();
    let index = lair.path(".git/index");
    let before = std::fs::read(&index).unwrap();
    lair.set_env("GIT_INDEX_FILE", &index);
    lair.run(&["plugin", "add", &format!("file://{}", source.workspace.display())]).exits(0);
    assert!(std::fs::read(&index).unwrap() == before);
}

#[test]
fn those_installed_in_claude_code_count_while_they_are_enabled() {
    let lair = Lair::new();
    let folder = lair.home.join(".claude/plugins/cache/birds");
    write_plugin(&lair, &folder);
    let installed =
        json!({"version": 2, "plugins": {"birds@market": [{"scope": "user", "installPath": folder}]}});
    lair.write(lair.home.join(".claude/plugins/installed_plugins.json"), installed.to_string());
    lair.write(lair.home.join(".claude/settings.json"), r#"{"enabledPlugins": {"birds@market": true}}"#);
    assert!(is_in_force(&lair));
    lair.write(".claude/settings.local.json", r#"{"enabledPlugins": {"birds@market": false}}"#);
    assert!(!is_in_force(&lair));
}
