//! Worktrees that can build.

use lair_testkit::{json, say};

use super::*;
use crate::support::assert_has;
use crate::support::with_toolchains;

/// Each task's command must succeed, which its last word shows.
fn building(command: impl Fn(&str) -> String + Send + Sync + 'static) -> Model {
    model(move |turn| match turn.step {
        0 => shell(format!("set -e; {}; touch {}.built", command(turn.name), turn.name)),
        _ => say(turn.last),
    })
}

#[test]
fn setup_has_the_network_and_ignored_files_are_copied_in_but_never_committed() {
    let lair = Lair::new();
    lair.write(".gitignore", ".env\nbuild/\n");
    lair.commit_all();
    lair.write(".env", "MODE=test");
    let model = model(|turn| {
        turn.runs(format!("cat build/ready build/cache > {0}; git log -1 --format=%s >> {0}; echo warm > build/cache; echo build/ > .gitignore", turn.name))
    });
    let server = Model::new([]).route("/package", lair_testkit::raw("fetched\n"));
    let port = server.url().rsplit(':').next().unwrap().to_owned();
    let fetch = format!(
        "exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET /package HTTP/1.1\\r\\n\\r\\n' >&3 && grep -m1 fetched <&3"
    );
    let setup = format!("mkdir -p build; ({fetch}) > build/ready");
    let verify = format!("grep -q MODE .env && grep -q fetched build/ready && ! ({fetch})");
    let plan = [task("a", json!({})), task("b", json!({"depends_on": ["a"]}))];
    Run::of(team_run(&lair, &model, &plan, &verify).args(["--setup", &setup, "--copy", ".env"])).exits(0);
    assert_eq!(landed(&lair), ".gitignore a b");
    assert_eq!(lair.git(&["show", "lair/demo:b"]), "fetched\nwarm\nDo a");
}

#[test]
#[ignore = "needs the cargo registry"]
fn a_rust_project_with_a_dependency_is_built_and_tested() {
    let lair = with_toolchains();
    lair.write(
        "Cargo.toml",
        "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nitoa = '1'\n[workspace]\n",
    );
    lair.write("src/lib.rs", "pub fn show(n: u8) -> String { itoa::Buffer::new().format(n).into() }\n");
    lair.write(".gitignore", "/target\n/Cargo.lock\n");
    lair.commit_all();
    let model = building(|name| {
        let expected = if name == "wrong" { "8" } else { "7" };
        let test = format!("#[test] fn {name}() {{ assert_eq!(app::show(7), \"{expected}\") }}");
        format!("mkdir -p tests; echo '{test}' > tests/{name}.rs; cargo test --offline --no-run")
    });
    let flags = ["--setup", "cargo fetch", "--workers", "2", "--attempts", "1"];
    let run = Run::of(
        team_run(&lair, &model, &tasks(&["one", "two", "wrong"]), "cargo test --offline").args(flags),
    );
    assert_has(&run.exits(1).stdout, "--test wrong");
    assert_eq!(
        landed(&lair),
        ".gitignore Cargo.toml one.built src/lib.rs tests/one.rs tests/two.rs two.built"
    );
}

#[test]
#[ignore = "needs npm and its registry"]
fn a_node_project_with_a_dependency_is_built_and_tested() {
    let lair = with_toolchains();
    let manifest = json!({"scripts": {"test": "node --test"}, "dependencies": {"is-number": "7.0.0"}});
    lair.write("package.json", manifest.to_string());
    lair.write(".gitignore", "node_modules\n");
    Run::of(lair.command("npm").args(["install", "--package-lock-only", "--no-audit"])).exits(0);
    lair.commit_all();
    let model = building(|name| {
        let change = if name == "two" {
            "npm pkg set scripts.test='node --no-warnings --test'"
        } else {
            "npm pkg set private=true --json"
        };
        format!("echo 'require(\"assert\")(require(\"is-number\")(7))' > {name}.test.js; {change}; npm test")
    });
    let plan = [task("one", json!({})), task("two", json!({"depends_on": ["one"]}))];
    let run = Run::of(team_run(&lair, &model, &plan, "npm test").args(["--setup", "npm ci --no-audit"]));
    assert!(!run.exits(0).stdout.contains("which the check depends on"), "{}", run.stdout);
    assert_eq!(
        landed(&lair),
        ".gitignore one.built one.test.js package-lock.json package.json two.built two.test.js"
    );
}
