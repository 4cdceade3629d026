//! The lasso on each half of some random splits of the rows.

use crate::control::Control;
use crate::criterion::Id;
use crate::learner::lasso::{Effort, Form, Lasso, Loss, Problem, Smooth, Squared};
use crate::prepare::folds::shuffled_units;
use crate::prepare::{Feature, View};
use crate::stats::{best_first, ratio_or_zero};
use anyhow::Result;

/// Each is two halves. A frequency is then known to about 0.07.
const SPLITS: u64 = 25;
/// The penalty falls by this factor at a time, until it is this many standard errors of a slope of noise.
const STRIDE: f64 = 0.7;
const NOISE: f64 = 1.5;
/// As the classes come apart each solution gets dearer, and no more features enter. These are shares of the first
/// penalty.
const SMOOTH_END: f64 = 0.05;
const SQUARED_END: f64 = 1e-4;
/// Only which features are in matters. Among near-copies an exact solution took a hundred times as long.
const ROUGH: Effort = Effort { tolerance: 0.02, expansions: 4, sweeps: 10 };
/// The most rows times outputs of a half. An effect that all the rows can show still recurs in so many.
const MOST_SCORES: usize = 1500;
const FEWEST_SAMPLED: usize = 300;

/// The rising rows of each half. A split deals whole units, and each stratum evenly.
pub fn halves(view: &View) -> Result<Vec<Vec<u32>>> {
    let (strata, mut halves) = (view.target.strata(), Vec::new());
    for split in 0..SPLITS {
        let (mut sides, mut dealt) = ([Vec::new(), Vec::new()], foldhash::HashMap::<u32, usize>::default());
        for unit in shuffled_units(view, (2 << 32) + split)? {
            // A stratum starts on the smaller side, so that many small ones still split evenly.
            let turn = dealt.entry(strata[unit[0] as usize]).or_insert(usize::from(sides[1].len() < sides[0].len()));
            sides[*turn % 2].extend(unit);
            *turn += 1;
        }
        halves.extend(sides.map(|rows| thinned(view, rows)));
    }
    Ok(halves)
}

/// The first of `rows`, with as many from a rare class as from a common one, in rising order.
fn thinned(view: &View, mut rows: Vec<u32>) -> Vec<u32> {
    let (classes, most) = (&view.target.classes, (MOST_SCORES / view.target.outputs()).max(FEWEST_SAMPLED));
    if rows.len() > most {
        let mut room = vec![most.div_ceil(classes.iter().filter(|class| !class.is_empty()).count()); classes.len()];
        rows.retain(|&row| {
            let room = &mut room[classes.partition_point(|class| class.end <= row as usize)];
            std::mem::replace(room, room.saturating_sub(1)) > 0
        });
    }
    rows.sort_unstable();
    rows
}

/// The `most` features that the lasso on `half` weighs most, where its penalty has fallen to the level of noise or
/// has let that many in. `spread` is the root mean square of a row's gradient before any has entered.
pub fn picks(mut half: View, most: usize, spread: f64) -> Result<Vec<Feature>> {
    let Problem { form, covariates } = Problem::new(&mut half)?;
    let kept = (0..half.features.len()).filter(|&id| half.data.kept.contains(&half.features[id])).collect();
    let noise = NOISE * spread / (half.n_rows() as f64).sqrt();
    let descent = Descent { n_features: half.features.len(), covariates, kept, most, noise, control: &half.control };
    let ids = match form {
        Form::Squared(gram) => descent.run(Squared::new(&gram, &half.control), SQUARED_END),
        Form::Smooth(matrix, loss) => descent.run(Smooth::new(&matrix, &*loss), SMOOTH_END),
    };
    Ok(ids?.into_iter().map(|id| half.features[id]).collect())
}

struct Descent<'c> {
    n_features: usize,
    covariates: Option<usize>,
    kept: Vec<Id>,
    most: usize,
    noise: f64,
    control: &'c Control,
}

impl Descent<'_> {
    fn run(&self, loss: impl Loss, end: f64) -> Result<Vec<Id>> {
        let mut lasso = Lasso::new(loss, self.covariates.as_slice(), self.control)?;
        let before = if self.covariates.is_some() { lasso.explained() } else { 0.0 };
        if !self.kept.is_empty() {
            lasso.free(&self.kept, self.control)?;
        }
        lasso.effort = ROUGH;
        let first = lasso.next_entry();
        let (mut lambda, mut active) = (first, Vec::new());
        while active.len() < self.most {
            let unexplained = ratio_or_zero(1.0 - lasso.explained(), 1.0 - before).max(0.0);
            let floor = (self.noise * unexplained.sqrt()).max(end * first);
            // The floor sinks as the fit improves, and is not worth following for less than a tenth.
            if floor >= 0.9 * lambda {
                break;
            }
            lambda = (STRIDE * lambda).max(floor);
            lasso.solve(lambda, self.control)?;
            active = (0..self.n_features).filter(|id| lasso.is_active(*id) && !self.kept.contains(id)).collect();
        }
        let sizes: Vec<f64> = active.iter().map(|&id| lasso.size(id)).collect();
        Ok(best_first(&sizes).into_iter().take(self.most).map(|at| active[at]).collect())
    }
}
