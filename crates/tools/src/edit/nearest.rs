//! After a miss, finds the lines that the model most likely meant.

use std::ops::Range;

/// Only so many lines of the wanted text are compared, which keeps a miss in a large file quick.
const COMPARED_LINES: usize = 24;

/// Below this average likeness, showing the best place would mislead.
const LEAST_LIKENESS: f32 = 0.35;

/// The lines of `text` (counted from 0) that are most like `wanted`.
pub(super) fn lines(text: &str, wanted: &str) -> Option<Range<usize>> {
    let wanted_lines: Vec<&str> = wanted.trim().lines().collect();
    let pattern: Vec<Pairs> = wanted_lines.iter().take(COMPARED_LINES).map(|line| Pairs::of(line)).collect();
    let weight: u32 = pattern.iter().map(|pairs| pairs.count).sum();
    let mut scores = vec![0.0; text.lines().count()];
    for (index, line) in text.lines().enumerate() {
        let pairs = Pairs::of(line);
        for (offset, wanted) in pattern.iter().enumerate().take(index + 1) {
            scores[index - offset] += wanted.likeness(&pairs) * wanted.count as f32;
        }
    }
    let (start, score) = scores.iter().enumerate().rev().max_by(|a, b| a.1.total_cmp(b.1))?;
    (*score > LEAST_LIKENESS * weight as f32).then_some(start..start + wanted_lines.len())
}

/// The pairs of neighbouring bytes in a line, hashed into a set of bits.
struct Pairs {
    bits: [u128; 4],
    count: u32,
}

impl Pairs {
    fn of(line: &str) -> Self {
        let mut bits = [0_u128; 4];
        for pair in line.trim().as_bytes().windows(2) {
            let hash = (usize::from(pair[0]) * 61 + usize::from(pair[1])) % 512;
            bits[hash / 128] |= 1 << (hash % 128);
        }
        Self { bits, count: bits.iter().map(|word| word.count_ones()).sum() }
    }

    /// From 0 to 1. What `other` has in addition counts little, as a model may quote part of a line.
    fn likeness(&self, other: &Self) -> f32 {
        let shared: u32 = self.bits.iter().zip(other.bits).map(|(a, b)| (a & b).count_ones()).sum();
        shared as f32 / (self.count.max(1) as f32 + 0.25 * (other.count - shared) as f32)
    }
}
