//! Findings and `lair report`.

use lair_testkit::{Step, call, json};
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{assess, scan, stand_in};
use crate::support::{Lair, assert_has};

const BANNER: &str = "``` <script>alert(1)</script> ![x](http://127.0.0.1/x) | &lt;";

fn scanner() -> Lair {
    let mut lair = Lair::new();
    stand_in(&mut lair, "nmap", &format!("printf '\\033[32m22/tcp\\033[0m   open\\n'; echo '{BANNER}'"));
    lair
}

pub fn finding(title: &str, severity: &str, target: &str, evidence: &str) -> serde_json::Value {
    json!({"title": title, "severity": severity, "target": target, "evidence": evidence, "remedy": "Close it."})
}

fn record(title: &str, severity: &str, target: &str, evidence: &str) -> Step {
    call("generate_report", json!({"findings": [finding(title, severity, target, evidence)]}))
}

#[test]
fn a_finding_is_tied_to_the_run_that_showed_it_or_is_not_taken() {
    let lair = scanner();
    let steps = [
        scan("127.0.0.1"),
        scan("127.0.0.2"),
        record("Invented", "high", "127.0.0.1", "22/tcp open\n23/tcp open"),
        record("Elsewhere", "high", "127.0.0.3", "22/tcp open"),
        record("SSH", "high", "127.0.0.1:22", "22/tcp open"),
        record("SSH", "info", "127.0.0.1:22", "22/tcp open"),
        record("Mistaken", "low", "127.0.0.2", "22/tcp open"),
        call(
            "generate_report",
            json!({"findings": [finding("Grave", "critical", "127.0.0.2", "open")], "withdraw": ["Mistaken"]}),
        ),
    ];
    let results = assess(&lair, steps, &["--scope", "127.0.0.2"]).results();
    assert_has(&results[2].1, "no one run has printed");
    assert_has(&results[3].1, "had another target");

    let report = lair.run(&["report", "--json"]).exits(0).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let findings: Vec<_> = findings.map(|it| json!([it["title"], it["severity"], it["run"]])).collect();
    assert_eq!(findings, [json!(["Grave", "critical", 2]), json!(["SSH", "info", 1])]);
}

#[test]
fn what_a_target_or_a_model_wrote_stays_text() {
    let lair = scanner();
    let summary = format!("# Heading\n- item\n1. item\n{BANNER}");
    let findings = [finding(BANNER, "low", "127.0.0.1", BANNER)];
    let generate = call("generate_report", json!({"findings": findings, "summary": summary}));
    assess(&lair, [scan("127.0.0.1"), scan(BANNER), generate], &[]);

    let markdown = lair.run(&["report"]).exits(0).stdout.clone();
    let events: Vec<_> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
    let count = |is_it: fn(&Event<'_>) -> bool| events.iter().filter(|event| is_it(event)).count();
    assert_eq!(
        count(|it| matches!(it, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }))),
        0
    );
    assert_eq!(count(|it| matches!(it, Event::Start(Tag::Heading { .. }))), 7, "{markdown}");
    assert_eq!(count(|it| matches!(it, Event::Start(Tag::List(_)))), 3, "{markdown}");
    assert!(events.contains(&Event::Text(format!("{BANNER}\n").into())));
    for part in ["## Summary", "## Scope", "## Findings", "## Recommendations", "Of 2 tool calls, 1 failed"] {
        assert_has(&markdown, part);
    }

    lair.run(&["report", "-o", "report.html"]).exits(0);
    assert_has(
        &lair.read("report.html"),
        "&lt;script&gt;alert(1)&lt;/script&gt; ![x](http://127.0.0.1/x) | &amp;lt;",
    );
    assert!(!lair.read("report.html").contains("<script"));
    lair.run(&["report", "-o", "report.html"]).exits(1);
}

#[test]
fn a_session_without_runs_has_no_report() {
    let lair = scanner();
    assess(&lair, [], &[]);
    assert_has(&lair.run(&["report"]).exits(2).stderr, "nothing to report");
}
