//! `go test`, which lair has asked to be verbose.

use super::{Results, Status};

pub(super) fn read(output: &str) -> Option<Results> {
    let (mut results, mut pending) = (None, Vec::new());
    for line in output.lines() {
        if let Some(found) = pattern!(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$").captures(line) {
            pending.push((found[2].to_owned(), Status::of(&found[1])));
        } else if let Some(package) = pattern!(r"^(ok  |FAIL|\?   )\t(\S+)").captures(line) {
            let results =
                results.get_or_insert_with(|| Results { selects_names: true, ..Results::default() });
            results.is_broken |= line.ends_with(" failed]");
            // A failure in a package that passed was printed by a test, and is none of its own.
            let own =
                pending.drain(..).filter(|(_, status)| &package[1] == "FAIL" || *status != Status::Failed);
            own.for_each(|(name, status)| results.add(&format!("{} {name}", &package[2]), status));
        }
    }
    results
}
