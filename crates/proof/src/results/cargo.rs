//! `cargo test` and nextest.

use super::{Results, Status, totals};

pub(super) fn read(output: &str) -> Option<Results> {
    // nextest shows the output of each test that fails, and that has the other format in it.
    let runs = pattern!(r"(?ms)^ +Starting \d+ tests? across .*?^ +Summary \[[^\n]*");
    let by_nextest = runs.find_iter(output).map(|run| nextest(run.as_str()));
    Results::sum(by_nextest.chain(libtest(&runs.replace_all(output, ""))))
}

fn nextest(run: &str) -> Results {
    let mut results = Results::default();
    let line = pattern!(
        r"(?m)^ +(?:TRY \d+ )?(PASS|LEAK|FAIL|TIMEOUT|SIG[A-Z]+|ABORT) \[[^\]]*\] (?:\([^)]*\) )?(.+)$"
    );
    for found in line.captures_iter(run) {
        // A later try replaces an earlier one.
        results.named.remove(found[2].trim());
        results.add(
            &found[2],
            if matches!(&found[1], "PASS" | "LEAK") { Status::Passed } else { Status::Failed },
        );
    }
    results.with_totals(totals(run.lines().last()))
}

fn libtest(output: &str) -> Option<Results> {
    let begun = pattern!(r"(?m)^running \d+ tests?$").find_iter(output).count();
    let summaries: Vec<_> =
        pattern!(r"(?m)^test result: .*").find_iter(output).map(|it| it.as_str()).collect();
    let mut results = Results { is_cut_short: begun > summaries.len(), ..Results::default() };
    for found in
        pattern!(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b").captures_iter(output)
    {
        results.add(&found[1], Status::of(&found[2]));
    }
    // With `--quiet`, only failures are named.
    for found in pattern!(r"(?m)^---- (.+) stdout ----$").captures_iter(output) {
        if results.failed().all(|name| !found[1].starts_with(name.as_str())) && !found[1].contains("(line ") {
            results.add(&found[1], Status::Failed);
        }
    }
    (begun > 0 || !summaries.is_empty()).then(|| results.with_totals(totals(summaries)))
}
