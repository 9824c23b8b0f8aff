//! The Test Anything Protocol, as node:test, tape, Bats and others print it.

use super::{Results, Status, javascript::is_file_name};

pub(super) fn read(output: &str) -> Option<Results> {
    let plan = pattern!(r"(?m)^1\.\.(\d+)").captures_iter(output);
    let planned = plan.map(|found| found[1].parse().unwrap_or(0usize)).reduce(usize::saturating_add);
    if planned.is_none() && !pattern!(r"(?m)^TAP version \d+$").is_match(output) {
        return None;
    }
    let (mut results, mut outermost) = (Results::default(), 0);
    let line = pattern!(
        r"(?m)^( *)(not )?ok(?: (\d+))?(?: -)?(?: (.*?))??(?: +# *(?i:(skip|todo))\b.*| # time=.*)?$(\n +---\n(?: +duration_ms.*\n)? +type: 'suite')?"
    );
    for found in line.captures_iter(output) {
        outermost += usize::from(found[1].is_empty());
        let name = found.get(4).or(found.get(3)).map_or("", |name| name.as_str());
        let has_failed = found.get(2).is_some();
        match found.get(5) {
            _ if found.get(6).is_some() => {}
            // A file stands in for its tests when it has none, or cannot be loaded.
            _ if is_file_name(name) => results.is_broken |= has_failed,
            Some(_) => results.add(name, Status::Skipped),
            None => results.add(name, if has_failed { Status::Failed } else { Status::Passed }),
        }
    }
    results.is_cut_short = planned.is_none_or(|planned| outermost < planned);
    Some(results)
}
