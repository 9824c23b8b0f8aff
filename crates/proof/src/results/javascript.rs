//! Jest, Vitest, Mocha, and the output for people that node:test prints.

use serde::Deserialize;

use super::{Results, Status, totals};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    full_name: String,
    status: String,
}

pub(super) fn is_file_name(name: &str) -> bool {
    pattern!(r"^(\./.*|\S+)\.[cm]?[jt]sx?$").is_match(name)
}

/// Vitest writes Jest's format. Without the reports, as when a script sets its own `NODE_OPTIONS`, there are only totals.
pub(super) fn jest(output: &str, reports: &[String]) -> Option<Results> {
    let reports = reports.iter().filter_map(|report| serde_json::from_str(report).ok());
    Results::sum(reports.map(reported)).or_else(|| {
        let summaries =
            pattern!(r"(?m)^(Tests: +| +Tests +)\d.*").find_iter(output).map(|line| line.as_str());
        Results::sum(summaries.map(|line| Results::default().with_totals(totals([line]))))
    })
}

fn reported(report: Report) -> Results {
    let mut results = Results::default();
    for file in report.test_results {
        results.is_broken |= file.status == "failed" && file.assertion_results.is_empty();
        for test in file.assertion_results {
            let name = format!("{} › {}", file.name.trim_start_matches("./"), test.full_name.trim());
            results.add(&name, Status::of(&test.status));
        }
    }
    results
}

pub(super) fn node_spec(output: &str) -> Option<Results> {
    // What follows the totals repeats the failures.
    let end = pattern!(r"(?m)^ℹ tests \d+$").find_iter(output).last()?.start();
    let (mut results, mut suites) = (Results::default(), Vec::new());
    let line = pattern!(r"(?m)^( *)([▶✔✖﹣⚠]) (.+?)(?: \([\d.]+ms\))?( # .*)?$");
    for found in line.captures_iter(&output[..end]) {
        let (place, name) = ((found[1].len(), found[3].to_owned()), &found[3]);
        match &found[2] {
            _ if suites.pop_if(|open| *open == place).is_some() => {}
            "▶" => suites.push(place),
            mark if is_file_name(name) => results.is_broken |= mark == "✖",
            _ if found.get(4).is_some() => results.add(name, Status::Skipped),
            "✔" => results.add(name, Status::Passed),
            "✖" => results.add(name, Status::Failed),
            _ => results.add(name, Status::Skipped),
        }
    }
    Some(results)
}

pub(super) fn mocha(output: &str) -> Option<Results> {
    let summary = pattern!(r"(?m)^  \d+ passing \(.*\)(\n  \d+ (pending|failing))*").find(output)?;
    let mut results = Results::default();
    let line = pattern!(r"(?m)^  +([✔✓]|\d+\)) (.+?)(?: \(\d+ms\))?$");
    for found in line.captures_iter(&output[..summary.start()]) {
        results.add(&found[2], if found[1].ends_with(')') { Status::Failed } else { Status::Passed });
    }
    Some(results.with_totals(totals([summary.as_str()])))
}
