//! Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983) over subsets of one size.

use super::stochastic::Explorer;
use super::{About, LINEAR, Needs, Problem, Sizing, Spec, Trace};
use anyhow::Result;
use rand::RngExt;

pub const SPEC: Spec = Spec {
    about: About {
        name: "anneal",
        purpose: "Swap columns at random, accepting fewer setbacks as the temperature falls",
        example: "fsel anneal fixtures/houses.csv -c r2 -k 4 --seed 1",
        cost: "`--evaluations` subsets",
        misses: "Among thousands of columns a random swap seldom helps. Use `--screen`.",
    },
    criterion: LINEAR,
    needs: Needs::Subsets,
    sizing: Sizing::UpFront,
    run,
};

/// Chains that move in step, so that their subsets are scored side by side.
const CHAINS: usize = 8;
/// Shares of a typical loss, which is then accepted one time in seven at first, and never at the end.
const FIRST_TEMPERATURE: f64 = 0.5;
const LAST_TEMPERATURE: f64 = 0.01;
/// The typical loss is fixed after this many, so that only the schedule moves the temperature.
const LOSS_SAMPLE: usize = 100;

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let (mut explorer, first) = Explorer::start(problem, trace)?;
    let mut sets: Vec<_> =
        (0..CHAINS).map(|chain| if chain % 2 == 0 { first.clone() } else { explorer.any_subset() }).collect();
    let mut scores = explorer.scores(&sets)?;
    let mut losses = Vec::new();
    while explorer.progress() < 1.0 {
        let proposals: Vec<_> = sets.iter().map(|set| explorer.neighbour(set)).collect();
        let proposed = explorer.scores(&proposals)?;
        if losses.len() < LOSS_SAMPLE {
            let changes = scores.iter().zip(&proposed).map(|(old, new)| old - new);
            losses.extend(changes.filter(|loss| loss.is_finite() && *loss > 0.0));
            losses.sort_by(f64::total_cmp);
        }
        let typical = losses.get(losses.len() / 3).copied().unwrap_or(0.0);
        let temperature =
            typical * FIRST_TEMPERATURE * (LAST_TEMPERATURE / FIRST_TEMPERATURE).powf(explorer.progress());
        for (chain, (set, score)) in proposals.into_iter().zip(proposed).enumerate() {
            if score >= scores[chain] + temperature * (1.0 - explorer.random.random::<f64>()).ln() {
                sets[chain] = set;
                scores[chain] = score;
            }
        }
    }
    Ok(())
}
