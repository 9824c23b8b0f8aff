//! How far a handful of tasks can be trusted.

/// The normal distribution has 95% within this many deviations.
const Z: f64 = 1.959_964;

/// Wilson's 95% interval of a rate, which holds up for few tasks and at the ends.
pub(super) fn interval(rate: f64, tasks: usize) -> [f64; 2] {
    if tasks == 0 {
        return [0.0, 1.0];
    }
    let (count, square) = (tasks as f64, Z * Z);
    let middle = (rate * count + square / 2.0) / (count + square);
    let reach = Z * (rate * (1.0 - rate) * count + square / 4.0).sqrt() / (count + square);
    [(middle - reach).max(0.0), (middle + reach).min(1.0)]
}

/// The sign test: how often two equal variants would split the tasks on which they differ at least this unevenly.
pub(super) fn chance(wins: usize, losses: usize) -> f64 {
    let count = wins + losses;
    // In logarithms, since a half to the power of a thousand tasks is no longer a number.
    let (mut term, mut tail) = (-(count as f64) * std::f64::consts::LN_2, 0.0);
    for taken in 0..=wins.min(losses) {
        tail += term.exp();
        term += ((count - taken) as f64 / (taken + 1) as f64).ln();
    }
    (2.0 * tail).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        let shown = |rate, tasks| format!("{:.3?}", interval(rate, tasks));
        assert_eq!(shown(0.5, 10), "[0.237, 0.763]");
        assert_eq!(shown(1.0, 20), "[0.839, 1.000]");
        assert_eq!(shown(0.0, 1), "[0.000, 0.793]");
    }

    #[test]
    fn six_wins_without_a_loss_are_the_fewest_that_are_not_noise() {
        let chances =
            [(0, 0), (5, 0), (0, 6), (8, 2), (1000, 1000)].map(|(wins, losses)| chance(wins, losses));
        assert_eq!(format!("{chances:.6?}"), "[1.000000, 0.062500, 0.031250, 0.109375, 1.000000]");
    }
}
