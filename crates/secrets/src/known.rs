//! The values that are known to be secret, each with a mask of its own.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use aho_corasick::{AhoCorasick, MatchKind};
use lair_protocol::mask;

use crate::Found;

#[derive(Default)]
pub(crate) struct Known {
    /// Values that are never masked.
    pub public: HashSet<String>,
    masks: HashMap<String, Arc<str>>,
    /// How many values have each first mask. Two never share one, so that a mask can be turned back.
    counts: HashMap<String, usize>,
    /// Made when it is needed, and dropped when a value is added.
    matcher: Option<Arc<Matcher>>,
}

pub(crate) struct Matcher {
    automaton: Option<AhoCorasick>,
    masks: Vec<Arc<str>>,
    pub longest: usize,
    pub has_spaces: bool,
}

impl Known {
    pub fn insert(&mut self, name: &str, value: &str) {
        if !self.masks.contains_key(value) {
            let count = self.counts.entry(mask::named(name, 1)).or_default();
            *count += 1;
            self.masks.insert(value.to_owned(), mask::named(name, *count).into());
            self.matcher = None;
        }
    }

    pub fn matcher(&mut self) -> Arc<Matcher> {
        self.matcher.get_or_insert_with(|| Arc::new(Matcher::new(&self.masks))).clone()
    }
}

impl Matcher {
    fn new(masks: &HashMap<String, Arc<str>>) -> Self {
        let (values, masks): (Vec<_>, Vec<_>) =
            masks.iter().map(|(value, mask)| (value, mask.clone())).unzip();
        // Building fails only beyond two thousand million states.
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values).ok();
        Self {
            automaton: if values.is_empty() { None } else { build() },
            masks,
            longest: values.iter().map(|value| value.len()).max().unwrap_or(0),
            has_spaces: values.iter().any(|value| value.contains([' ', '\t'])),
        }
    }

    /// Text may be masked twice, so a value that is part of a mask's name is no match.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let mut masks = mask::find_all(text).peekable();
        let matches = self.automaton.iter().flat_map(|automaton| automaton.find_iter(text));
        let outside_masks = matches.filter(|found| {
            while masks.next_if(|mask| mask.end <= found.start()).is_some() {}
            masks.peek().is_none_or(|mask| found.start() < mask.start || mask.end < found.end())
        });
        outside_masks
            .map(|found| Found { range: found.range(), mask: self.masks[found.pattern()].clone() })
            .collect()
    }
}
