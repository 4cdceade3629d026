//! A genetic algorithm (Siedlecki and Sklansky 1989) over subsets of one size.

use super::stochastic::Explorer;
use super::{About, LINEAR, Needs, Problem, Sizing, Spec, Trace};
use crate::criterion::Id;
use crate::stats::best_first;
use anyhow::Result;

pub const SPEC: Spec = Spec {
    about: About {
        name: "genetic",
        purpose: "Breed subsets by selection, crossover and mutation, always keeping the best",
        example: "fsel genetic fixtures/houses.csv -c r2 -k 4 --evaluations 2000",
        cost: "`--evaluations` subsets",
        misses: "Among thousands of columns a random gene seldom helps. Use `--screen`.",
    },
    criterion: LINEAR,
    needs: Needs::Subsets,
    sizing: Sizing::UpFront,
    run,
};

/// Small enough that even the least default budget, 300 subsets, lasts several generations.
const POPULATION: usize = 48;
/// The best few pass on unchanged, so that no generation loses the best subset.
const ELITE: usize = 4;
/// One child in this many mutates even if it is new, since crossover alone brings in no new feature.
const MUTATION: usize = 3;

fn run(problem: &Problem, trace: &mut Trace) -> Result<()> {
    let (mut explorer, first) = Explorer::start(problem, trace)?;
    let mut population = vec![first];
    population.resize_with(POPULATION, || explorer.any_subset());
    loop {
        let order = best_first(&explorer.scores(&population)?);
        if explorer.progress() >= 1.0 {
            return Ok(());
        }
        let mut next: Vec<Vec<Id>> = order[..ELITE].iter().map(|&at| population[at].clone()).collect();
        while next.len() < POPULATION {
            // Each parent is the better of two drawn at random.
            let [mother, father] =
                [(); 2].map(|()| &population[order[explorer.draw(POPULATION).min(explorer.draw(POPULATION))]]);
            let shared = mother.iter().copied().filter(|id| father.contains(id)).collect();
            let mut child = explorer.filled(shared, &[mother.as_slice(), father].concat());
            if explorer.draw(MUTATION) == 0 || explorer.is_known(&child) {
                child = explorer.neighbour(&child);
            }
            next.push(child);
        }
        population = next;
    }
}
