//! JUnit's XML files, as Maven, Gradle and many others write them, and the totals of `dotnet test`.

use lair_protocol::TestCounts;
use roxmltree::{Document, Node};

use super::{Results, Status};

pub(super) fn read(files: &[String]) -> Option<Results> {
    let documents = files.iter().filter_map(|text| Document::parse(text).ok());
    let reports = documents.filter(|it| it.root_element().tag_name().name().starts_with("testsuite"));
    Results::sum(reports.map(|document| cases(document.root_element())))
}

fn cases(root: Node<'_, '_>) -> Results {
    let mut results = Results::default();
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        let has = |tag| case.children().any(|child| child.has_tag_name(tag));
        let status = match (has("failure") || has("error"), has("skipped")) {
            (true, _) => Status::Failed,
            (false, true) => Status::Skipped,
            (false, false) => Status::Passed,
        };
        let parts = ["classname", "name"].into_iter().filter_map(|name| case.attribute(name));
        results.add(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("."), status);
    }
    results
}

pub(super) fn dotnet(output: &str) -> Option<Results> {
    let summary = pattern!(r"(?m)^(?:Passed|Failed)! +- Failed: +(\d+), Passed: +(\d+), Skipped: +(\d+)");
    Results::sum(summary.captures_iter(output).map(|found| {
        let [failed, passed, skipped] = [1, 2, 3].map(|index| found[index].parse().unwrap_or(0));
        Results::default().with_totals(TestCounts { passed, failed, skipped })
    }))
}
