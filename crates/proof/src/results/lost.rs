//! Finds the tests that ran once and no longer do.

use super::Results;

pub(crate) const CUT_SHORT: &str = "the rest of its tests, since the runner stops before its end";

/// The tests that one run had and another lacks.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Missing {
    /// Something kept these from running.
    pub lost: Vec<String>,
    /// These passed, and were made from the source, which has since renamed or dropped them.
    pub gone: Vec<String>,
}

impl Missing {
    /// `after` is `None` if the runner printed nothing that is known.
    pub fn between(before: &Results, after: Option<&Results>) -> Self {
        let silent = Results { is_cut_short: true, ..Results::default() };
        let after = after.unwrap_or(&silent);
        let (old, new) = (before.counts(), after.counts());
        let is_cut_short = after.is_cut_short && !before.is_cut_short;
        let has_shrunk = is_cut_short || new.ran() < old.ran() || new.skipped > old.skipped;
        let mut missing = Self::default();
        if after.unnamed.ran() == 0 {
            for (name, counts) in before.named.iter().filter(|(name, it)| after.of(name).ran() < it.ran()) {
                let (had, has) = (ran_in_family(before, name), ran_in_family(after, name));
                let is_only_gone = match counts.failed {
                    _ if is_cut_short || after.of(name).skipped > counts.skipped => false,
                    _ if after.successor(name, before).is_some() => true,
                    0 => !has_shrunk || has > 0 || is_example(name),
                    _ => has >= had,
                };
                if is_only_gone { &mut missing.gone } else { &mut missing.lost }.push(name.clone());
            }
        }
        let uncounted = old.ran().saturating_sub(new.ran());
        if missing == Self::default() && uncounted > 0 {
            missing.lost.push(format!("{uncounted} of {} tests, which the runner does not name", old.ran()));
        }
        // Tests that could not be loaded before must run now, not vanish.
        if missing.lost.is_empty() && (is_cut_short || before.is_broken && new.ran() == 0) {
            missing.lost.push(CUT_SHORT.to_owned());
        }
        missing
    }
}

impl Results {
    /// The new test with the same last name as an old one, as when its module has moved.
    pub fn successor(&self, name: &str, before: &Self) -> Option<&String> {
        let ending = &name[name.rfind("::")?..];
        let is_new = |other: &&String| {
            other.ends_with(ending) && self.of(other).ran() > 0 && before.of(other).ran() == 0
        };
        self.named.keys().find(is_new)
    }
}

fn ran_in_family(results: &Results, name: &str) -> u32 {
    let family = family_of(name);
    let candidates =
        results.named.range(family.to_owned()..).take_while(|(other, _)| other.starts_with(family));
    candidates.filter(|(other, _)| family_of(other) == family).map(|(_, counts)| counts.ran()).sum()
}

/// A test's name without its parameters. They often come from the source, or from chance.
fn family_of(name: &str) -> &str {
    pattern!(r"^(\S+ Test\w*)/|^([^\[]+)\[")
        .captures(name)
        .and_then(|found| found.get(1).or(found.get(2)))
        .map_or(name, |family| family.as_str())
}

/// An example in a doc comment goes with the function that it shows.
fn is_example(name: &str) -> bool {
    pattern!(r"^\S+\.(rs|md) - |\.py::\w+\.[\w.]+$").is_match(name)
}
