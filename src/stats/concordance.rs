//! Harrell's C: among the pairs of rows where one is known to have had its event first, the share in which that
//! row has the higher risk.

use super::order::{rising, ties};

#[derive(Default)]
pub struct Pairs {
    pub comparable: f64,
    /// Pairs with the same risk count half.
    pub discordant: f64,
}

/// Sums of weights by rank, each prefix in `log n` steps (Fenwick 1994).
struct Prefixes(Vec<f64>);

impl Prefixes {
    fn add(&mut self, rank: usize, weight: f64) {
        let mut at = rank + 1;
        while at < self.0.len() {
            self.0[at] += weight;
            at += at & at.wrapping_neg();
        }
    }

    fn below(&self, mut rank: usize) -> f64 {
        let mut sum = 0.0;
        while rank > 0 {
            sum += self.0[rank];
            rank &= rank - 1;
        }
        sum
    }
}

/// A row that is censored at the time of another's event has outlived it. Two events at one time are no pair.
pub fn pairs(times: &[f64], events: &[u32], risks: &[f64], weight: impl Fn(usize) -> f64) -> Pairs {
    let mut ranks = vec![0; risks.len()];
    for (rank, tied) in ties(risks, &rising(risks)).enumerate() {
        tied.iter().for_each(|&row| ranks[row as usize] = rank);
    }
    let (mut later, mut pairs) = (Prefixes(vec![0.0; risks.len() + 1]), Pairs::default());
    let mut latest_first = rising(times);
    latest_first.reverse();
    for tied in ties(times, &latest_first) {
        let rows = |event: u32| tied.iter().map(|&row| row as usize).filter(move |&row| events[row] == event);
        rows(0).for_each(|row| later.add(ranks[row], weight(row)));
        let all = later.below(risks.len());
        for row in rows(1) {
            let lower = (later.below(ranks[row]) + later.below(ranks[row] + 1)) / 2.0;
            pairs.comparable += weight(row) * all;
            pairs.discordant += weight(row) * (all - lower);
        }
        rows(1).for_each(|row| later.add(ranks[row], weight(row)));
    }
    pairs
}
