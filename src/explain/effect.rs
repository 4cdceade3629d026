//! The target by a column's bins or labels.

use super::response::Ratio;
use super::words::rounded;
use crate::prepare::bins::{Bins, Levels};
use crate::prepare::{Feature, View};
use crate::result::{Level, Response};
use crate::stats::{best_first, finite, ratio_or_zero, tail};
use crate::table::{Column, Kind};
use anyhow::Result;

const MOST_BINS: usize = 6;
const ROWS_PER_BIN: usize = 20;
const MOST_LABELS: usize = 10;
/// A label in fewer rows is pooled with the other rare ones.
const LEAST_ROWS: u32 = 5;
/// Differences between levels count from this p-value.
const LEVEL: f64 = 0.01;
/// A trend may step back by this many standard errors and still be one.
const WOBBLE: f64 = 2.0;

pub struct Effect {
    pub response: Response,
    pub levels: Vec<Level>,
    pub shape: Shape,
}

/// The numbers are places in [`Effect::levels`].
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// No more differences than chance gives.
    Flat,
    /// Most of the differences are between the missing cells and the rest, whose value this is.
    InGaps {
        filled: f64,
    },
    Trend {
        first: usize,
        last: usize,
    },
    Uneven {
        lowest: usize,
        highest: usize,
    },
}

/// A column's rows in a few levels. The missing cells are the last, and any level may be empty.
struct Grouping {
    codes: Vec<u8>,
    labels: Vec<String>,
    is_ordered: bool,
}

impl Grouping {
    fn of_numbers(values: &[f64], kind: Kind) -> Self {
        let n_bins = (values.len() / ROWS_PER_BIN).clamp(2, MOST_BINS);
        let bins = Bins::quantiles(values, std::slice::from_ref(&(0..values.len())), None, n_bins, MOST_LABELS);
        let bins = without_thin_bins(bins, values);
        let codes = bins.apply(values).codes;
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); bins.cuts.len() + 1];
        for (&code, &value) in codes.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
            let (low, high) = &mut ends[usize::from(code)];
            (*low, *high) = (low.min(value), high.max(value));
        }
        // As many digits as it takes to tell the bins apart.
        let lows: Vec<f64> = ends.iter().map(|end| end.0).filter(|low| low.is_finite()).collect();
        let tells_apart =
            |digits: &usize| lows.windows(2).all(|pair| rounded(pair[0], *digits) != rounded(pair[1], *digits));
        let digits = (3..15).find(tells_apart).unwrap_or(15);
        let spell = |value: f64| match chrono::DateTime::from_timestamp(value as i64, 0) {
            Some(moment) if kind == Kind::Date => moment.date_naive().to_string(),
            _ => rounded(value, digits),
        };
        let label = |&(low, high): &(f64, f64)| match (spell(low), spell(high)) {
            (low, high) if low == high => low,
            (low, high) => format!("{low} to {high}"),
        };
        Self { codes, labels: ends.iter().map(label).collect(), is_ordered: true }
    }

    fn of_labels(values: &[f64], names: &[String]) -> Self {
        let present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let levels = Levels::fit(&present, names.len(), MOST_LABELS, LEAST_ROWS);
        let (mut codes, pooled) = (levels.apply(values).codes, levels.counts.len() - 1);
        let mut labels = vec!["(other labels)"; pooled + 1];
        for (code, &value) in codes.iter_mut().zip(values) {
            if value.is_nan() {
                *code = pooled as u8 + 1;
            } else if usize::from(*code) < pooled {
                labels[usize::from(*code)] = &names[value as usize];
            }
        }
        Self { codes, labels: labels.into_iter().map(str::to_owned).collect(), is_ordered: false }
    }
}

/// Joins each bin that has too few rows to a neighbour, since its value would be chance. Two bins always stay.
fn without_thin_bins(mut bins: Bins, values: &[f64]) -> Bins {
    let mut sizes = vec![0; bins.cuts.len() + 2];
    bins.apply(values).codes.into_iter().for_each(|code| sizes[usize::from(code)] += 1);
    sizes.pop();
    while let Some(thinnest) = (0..sizes.len()).min_by_key(|&bin| sizes[bin])
        && sizes[thinnest] < ROWS_PER_BIN.min(values.len() / 10)
        && sizes.len() > 2
    {
        let joins_lower = thinnest + 1 == sizes.len() || thinnest > 0 && sizes[thinnest - 1] < sizes[thinnest + 1];
        let cut = thinnest - usize::from(joins_lower);
        bins.cuts.remove(cut);
        sizes[cut] += sizes.remove(cut + 1);
    }
    bins
}

/// A ratio's sums over some rows.
#[derive(Clone, Copy, Default)]
struct Sums {
    amount: f64,
    base: f64,
    rows: usize,
}

impl Sums {
    fn value(self) -> f64 {
        ratio_or_zero(self.amount, self.base)
    }

    fn plus(self, other: &Self) -> Self {
        Self { amount: self.amount + other.amount, base: self.base + other.base, rows: self.rows + other.rows }
    }
}

/// One ratio by level.
struct Breakdown {
    levels: Vec<Sums>,
    overall: f64,
    /// The variance of the value of some rows, times their base.
    variance: f64,
}

impl Breakdown {
    fn new(ratio: &Ratio, grouping: &Grouping) -> Self {
        let mut levels = vec![Sums::default(); grouping.labels.len() + 1];
        let rows = || grouping.codes.iter().map(|&code| usize::from(code)).zip(ratio.amounts.iter().zip(&ratio.bases));
        rows().for_each(|(code, (&amount, &base))| levels[code] = levels[code].plus(&Sums { amount, base, rows: 1 }));
        let all = levels.iter().fold(Sums::default(), Sums::plus);
        let squares: f64 = rows().map(|(_, (amount, base))| (amount - all.value() * base).powi(2)).sum();
        Self { levels, overall: all.value(), variance: ratio_or_zero(squares, all.base) }
    }

    /// How far some groups of rows lie from the overall value.
    fn chi2(&self, groups: &[Sums]) -> f64 {
        let squares = groups.iter().map(|group| group.base * (group.value() - self.overall).powi(2)).sum();
        finite(ratio_or_zero(squares, self.variance))
    }

    /// `shown` are the levels that have rows.
    fn shape(&self, shown: &[Sums], is_ordered: bool) -> Shape {
        let (gaps, chi2) = (self.levels[self.levels.len() - 1], self.chi2(shown));
        let filled = &shown[..shown.len() - usize::from(gaps.rows > 0)];
        if filled.is_empty() || tail::ln_chi2(chi2, shown.len() as f64 - 1.0) > LEVEL.ln() {
            return Shape::Flat;
        }
        let all_filled = filled.iter().fold(Sums::default(), Sums::plus);
        if self.chi2(&[all_filled, gaps]) > chi2 / 2.0 {
            return Shape::InGaps { filled: finite(all_filled.value()) };
        }
        let values: Vec<f64> = filled.iter().map(|level| level.value()).collect();
        let (order, last) = (best_first(&values), filled.len() - 1);
        let rise = values[last] - values[0];
        let keeps_on = |pair: &[Sums]| {
            let error = (self.variance / pair[0].base + self.variance / pair[1].base).sqrt();
            (pair[1].value() - pair[0].value()) * rise.signum() > -WOBBLE * error
        };
        let spans_most = rise.abs() > 0.75 * (values[order[0]] - values[order[last]]);
        if is_ordered && spans_most && filled.windows(2).all(keeps_on) {
            return Shape::Trend { first: 0, last };
        }
        let common: Vec<usize> = order.iter().copied().filter(|&at| filled[at].rows >= LEAST_ROWS as usize).collect();
        let named = if common.len() > 1 { common } else { order };
        Shape::Uneven { lowest: named[named.len() - 1], highest: named[0] }
    }
}

/// The effect of one column or product on whichever of the `ratios` it moves most. `view` has all the rows.
pub fn effect(view: &View, feature: Feature, ratios: &[Ratio]) -> Result<Effect> {
    let column = match feature {
        Feature::Column(index) => view.data.load(index)?,
        _ => Column::of(Kind::Number, view.parts(feature)?.remove(0).values),
    };
    let grouping = match column.labels.as_slice() {
        [] => Grouping::of_numbers(&column.values, column.kind),
        labels => Grouping::of_labels(&column.values, labels),
    };
    let breakdowns: Vec<Breakdown> = ratios.iter().map(|ratio| Breakdown::new(ratio, &grouping)).collect();
    let best = best_first(&breakdowns.iter().map(|found| found.chi2(&found.levels)).collect::<Vec<_>>())[0];
    let (found, Ratio { name, is_share, .. }) = (&breakdowns[best], &ratios[best]);

    let mut codes: Vec<usize> = (0..found.levels.len()).filter(|&code| found.levels[code].rows > 0).collect();
    if !grouping.is_ordered {
        // The pooled labels and the missing cells stay last.
        let rank = |code: usize| (code + 2).saturating_sub(grouping.labels.len());
        codes.sort_by(|&a, &b| rank(a).cmp(&rank(b)).then(found.levels[b].value().total_cmp(&found.levels[a].value())));
    }
    // Allowing for covariates can take a share past its ends.
    let bounded = |value: f64| if *is_share { value.clamp(0.0, 1.0) } else { finite(value) };
    let commonest = commonest_classes(view, &grouping);
    let level = |&code: &usize| Level {
        label: grouping.labels.get(code).cloned().unwrap_or_else(|| "(missing)".to_owned()),
        rows: found.levels[code].rows,
        value: bounded(found.levels[code].value()),
        missing: code == grouping.labels.len(),
        commonest: commonest.get(code).map(|&class| view.data.labels[class].clone()),
    };
    Ok(Effect {
        response: Response { name: name.clone(), overall: finite(found.overall), is_share: *is_share },
        levels: codes.iter().map(level).collect(),
        shape: found.shape(&codes.iter().map(|&code| found.levels[code]).collect::<Vec<_>>(), grouping.is_ordered),
    })
}

/// For each level, where there are more than two classes.
fn commonest_classes(view: &View, grouping: &Grouping) -> Vec<usize> {
    if view.target.n_classes() <= 2 {
        return Vec::new();
    }
    let mut weights = vec![vec![0.0; view.target.n_classes()]; grouping.labels.len() + 1];
    let of_rows = view.relative_weights();
    for (class, rows) in view.target.classes.iter().enumerate() {
        rows.clone().for_each(|row| weights[usize::from(grouping.codes[row])][class] += f64::from(of_rows[row]));
    }
    weights.iter().map(|weights| best_first(weights)[0]).collect()
}
