//! Compares this selection with an earlier one, on the same folds.

use crate::judge::{Curves, Estimate};
use crate::prepare::Feature;
use crate::result::{Against, Exclusion, Reason, Selection};
use crate::selector::{HeldOut, Outcome};
use crate::stats::{ratio_or_zero, tail};
use crate::table::Kind;
use crate::table::names::Lookup;
use anyhow::{Result, ensure};

/// The earlier set is clearly worse if a one-sided t test over the folds says so at this level, and it trails by
/// this share of the new one's lead over the baseline.
const LEVEL: f64 = 0.01;
const SHARE_OF_LEAD: f64 = 0.03;

pub fn compare(outcome: &Outcome, HeldOut { judge, tallies, .. }: &HeldOut, old: &Selection) -> Result<Against> {
    let data = judge.view.data;
    let lookup = Lookup::new(data.table.names());
    let target = data.target_column.map(|column| &data.table.names()[column]);
    ensure!(
        old.target.as_ref().is_none_or(|name| lookup.get(name) == data.target_column),
        "--against: that result predicts `{}`, not `{}`; give the same --target",
        old.target.as_deref().unwrap_or_default(),
        target.map_or("", |name| name)
    );
    let (mut features, mut missing, mut retyped) = (Vec::new(), Vec::new(), Vec::new());
    for name in &old.selected {
        let find = |name: &String| lookup.get(name).filter(|&column| Some(column) != data.target_column);
        let feature = match old.products.iter().find(|product| product.name == *name) {
            Some(product) => {
                find(&product.factors[0]).zip(find(&product.factors[1])).map(|(a, b)| Feature::Product(a, b))
            }
            None => find(name).map(Feature::Column),
        };
        if let Some(Feature::Column(column)) = feature
            && data.load(column)?.kind != old.input.types.get(name).copied().unwrap_or(Kind::Number)
        {
            retyped.push(name.clone());
        }
        match feature.filter(|&feature| !matches!(data.exclusion(feature), Some(Exclusion::Nested | Exclusion::Empty)))
        {
            Some(feature) => features.push(feature),
            None => missing.push(name.clone()),
        }
    }
    let (then, now) = (data.spelled_out(features.iter().copied()), data.spelled_out(outcome.selected.iter().copied()));
    let only_in = |these: &[String], those: &[String]| {
        these.iter().filter(|name| !those.contains(name)).cloned().collect::<Vec<_>>()
    };
    let (added, dropped) = (only_in(&now, &then), [only_in(&then, &now), missing.clone()].concat());

    let before = Curves::of_one(judge, judge.score_set(&features)?);
    // The new set was chosen on these very rows, so it is the choosing that is scored, fold by fold.
    let after = if added.is_empty() && dropped.is_empty() { &before } else { tallies };
    let Estimate { score: lead, error } =
        judge.estimate(&judge.all_folds(), |folds| judge.pooled(after, folds) - judge.pooled(&before, folds));
    let (old_score, new_score) = (judge.summarise(&before).score, judge.summarise(after).score);
    let df = (judge.n_folds() - 1).max(1) as f64;
    let is_sure =
        tail::ln_f(ratio_or_zero(df * error * error, df * error * error + lead * lead), 1.0, df) < (2.0 * LEVEL).ln();
    let worse =
        outcome.reason != Reason::NoSignal && is_sure && lead > SHARE_OF_LEAD * (new_score - judge.baseline()).abs();
    Ok(Against { added, dropped, retyped, missing, old_score, new_score, error, worse })
}
