//! Information from counts, and the amount of it that chance alone gives.
//!
//! For cells `z` against classes `y`, `n · I(z; y) = Σ N ln N − Σ over z of (r ln r − r · H(y))`, where `N` runs
//! over the joint counts and `r` over the cells' sizes. When the classes are shuffled, each `N` is hypergeometric,
//! so the expected excess of a cell depends on its size alone. A table by size therefore gives the mean over all
//! permutations, at any number of levels and classes, for one more look-up a cell.

use super::significance::Test;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Estimator {
    #[default]
    Corrected,
    Plugin,
}

pub fn n_ln_n(n: f64) -> f64 {
    if n > 0.0 { n * n.ln() } else { 0.0 }
}

/// The factor that turns a sum over `n_rows` rows, in nats, into bits per row.
#[inline]
pub fn bits_per_nat(n_rows: usize) -> f64 {
    1.0 / (n_rows as f64 * std::f64::consts::LN_2)
}

/// Treats information below rounding error as zero.
#[inline]
pub fn bits(value: f64) -> f64 {
    if value < super::ROUNDING_ERROR { 0.0 } else { value }
}

/// `n ln n` for every count up to `n_rows`.
pub fn n_ln_n_table(n_rows: usize) -> Vec<f64> {
    (0..=n_rows).map(|n| n_ln_n(n as f64)).collect()
}

/// The entropy of `counts` in nats, times their total.
pub fn total_entropy(counts: &[u32]) -> f64 {
    let total: f64 = counts.iter().copied().map(f64::from).sum();
    n_ln_n(total) - counts.iter().map(|&count| n_ln_n(f64::from(count))).sum::<f64>()
}

/// Where a class expects more rows of a cell than this, two terms of a series are within 0.002 nats.
const SMALL_COUNT: f64 = 8.0;
/// With [`SMALL_COUNT`] rows expected, no more than this many turn up.
const SUPPORT: usize = 40;

/// The information, in nats times rows, that a cell of each size is expected to show when the classes are shuffled.
#[derive(Clone, Debug, Default)]
pub struct Chance {
    n_rows: f64,
    /// The leading term, `(classes − 1) / 2`, falls by this much for each row left to other cells.
    slope: f64,
    /// What the leading term misses, by size. The last entry, 0, serves all larger cells.
    rest: Vec<f64>,
    /// Where rows have weights: how much of a size is one row. The fields above are in rows.
    per_row: Option<f64>,
}

impl Chance {
    pub fn new(class_sizes: &[u32], n_ln_n: &[f64]) -> Self {
        let mut sizes: Vec<usize> = class_sizes.iter().filter(|&&size| size > 0).map(|&size| size as usize).collect();
        sizes.sort_unstable();
        let n_rows: usize = sizes.iter().sum();
        if sizes.len() < 2 {
            return Self { rest: vec![0.0], ..Self::default() };
        }
        let n = n_rows as f64;
        let slope = (sizes.len() - 1) as f64 / 2.0 / (n - 1.0);
        let mut rest = vec![0.0; n_rows.min((4.0 * SMALL_COUNT * n / sizes[0] as f64) as usize) + 2];
        let last = rest.len() - 1;
        rest[0] = -slope * n;
        for equal in sizes.chunk_by(|a, b| a == b) {
            let (size, p) = (equal[0] as f64, equal[0] as f64 / n);
            let ln_p = p.ln();
            let mut drawn = [0.0; SUPPORT + 1];
            drawn[0] = 1.0;
            for (r, rest) in rest.iter_mut().enumerate().take(last).skip(1) {
                let (cell, left) = (r as f64, (n - r as f64) / (n - 1.0));
                let excess = if cell * p <= SMALL_COUNT || n_rows <= SUPPORT {
                    let (top, per_row) = (r.min(SUPPORT).min(equal[0]), 1.0 / (n - cell + 1.0));
                    let mut expected = 0.0;
                    for k in (1..=top).rev() {
                        let joins = |k: usize| (size - k as f64) * per_row;
                        drawn[k] = drawn[k] * (1.0 - joins(k)) + drawn[k - 1] * joins(k - 1);
                        expected += drawn[k] * n_ln_n[k];
                    }
                    drawn[0] *= 1.0 - size * per_row;
                    expected - p * (n_ln_n[r] + cell * ln_p) - left * (1.0 - p) / 2.0
                } else {
                    let (thirds, fourths) = ((1.0 - 2.0 * p) * (1.0 - 2.0 * cell / n), (1.0 - p) * left);
                    left * (1.0 - p) * (fourths / 4.0 - thirds / 6.0) / (cell * p)
                };
                *rest += excess * equal.len() as f64;
            }
        }
        Self { n_rows: n, slope, rest, per_row: None }
    }

    /// For sizes of which `per_row` make one row.
    pub fn scaled(class_sizes: &[u32], per_row: f64, n_ln_n: &[f64]) -> Self {
        // Under one a row, the sizes are so large that only the leading term is left.
        let in_rows = |&size: &u32| (f64::from(size) / per_row.max(1.0)).round().max(size.min(1).into()) as u32;
        let sizes: Vec<u32> = class_sizes.iter().map(in_rows).collect();
        Self { per_row: (per_row != 1.0).then_some(per_row), ..Self::new(&sizes, n_ln_n) }
    }

    pub fn is_scaled(&self) -> bool {
        self.per_row.is_some()
    }

    /// The sum of the leading terms of `n_cells` cells that share all the rows.
    pub fn leading(&self, n_cells: usize) -> f64 {
        self.slope * self.n_rows * (n_cells as f64 - 1.0) * self.per_row.unwrap_or(1.0)
    }

    /// What each cell adds to that, by its size in rows. The last entry serves all larger cells.
    pub fn rest(&self) -> &[f64] {
        &self.rest
    }

    /// What a cell of this size adds.
    #[inline]
    pub fn rest_of(&self, size: u32) -> f64 {
        let entry = |rows: usize| self.rest[rows.min(self.rest.len() - 1)];
        let Some(per_row) = self.per_row else { return entry(size as usize) };
        let rows = f64::from(size) / per_row.max(1.0);
        per_row * (entry(rows as usize) * (1.0 - rows.fract()) + entry(rows as usize + 1) * rows.fract())
    }

    /// The expected `n · I` of cells with these sizes.
    pub fn expected(&self, sizes: impl IntoIterator<Item = u32>) -> f64 {
        let (n_cells, rest) = sizes.into_iter().fold((0, 0.0), |(n, rest), size| (n + 1, rest + self.rest_of(size)));
        self.leading(n_cells) + rest
    }
}

/// The G-test of independence, summed over any number of strata.
#[derive(Clone, Copy, Debug, Default)]
pub struct GTest {
    /// `n · I` in nats, which is half of G.
    pub information: f64,
    /// Its mean when the classes are shuffled within each stratum.
    pub expected: f64,
    pub df: f64,
    /// What `information` would lose if its most surprising count were half a row nearer to the expected one.
    half_row: f64,
}

/// Pearson's chi-square overstates a few rows that all fall in one class, once that has less than about this share.
const RARE_SHARE: f64 = 0.25;

impl GTest {
    /// Pearson's test of `table`, checked by the G-test if a class is rare or one level fills most rows. One row of a
    /// rare class in a thin cell is enough to make chi-square huge, and G hardly moves.
    pub fn check(pearson: Test, table: &[u32], levels: usize, chance: &Chance) -> Test {
        let (by_class, by_level) = margins(table, levels);
        let n_rows = f64::from(by_class.iter().sum::<u32>());
        let has_rare_class = by_class.iter().any(|&size| size > 0 && f64::from(size) < RARE_SHARE * n_rows);
        let is_mostly_one_level = by_level.iter().any(|&size| f64::from(size) > (1.0 - RARE_SHARE) * n_rows);
        if !has_rare_class && !is_mostly_one_level {
            return pearson;
        }
        let mut likelihood = Self::default();
        likelihood.add(table, levels, chance);
        pearson.checked_by(likelihood.corrected())
    }

    /// Adds one stratum's table, laid out as `[class][level]`. `chance` is for that stratum's class sizes.
    pub fn add(&mut self, table: &[u32], levels: usize, chance: &Chance) {
        let (by_class, by_level) = margins(table, levels);
        let within: f64 = table.chunks(levels).map(total_entropy).sum();
        self.information += (total_entropy(&by_level) - within).max(0.0);
        self.df += degrees_of_freedom(&by_class, &by_level);
        self.half_row = self.half_row.max(half_row(table, &by_class, &by_level));
        self.expected += chance.expected(by_level);
    }

    /// For counts of which `per_row` make one effective row, and whose variance is `excess` times what that implies.
    pub fn of_effective_rows(self, per_row: f64, excess: f64) -> Self {
        Self { information: self.information / (per_row * excess), expected: self.expected / per_row, ..self }
    }

    /// The textbook test.
    pub fn plain(&self) -> Test {
        Test::of_chi2(2.0 * self.information, self.df)
    }

    /// Small expected counts inflate G, so it is rescaled to have its degrees of freedom as its mean. They also make
    /// it move in steps, so it loses half of one, as in Yates' correction.
    pub fn corrected(&self) -> Test {
        let inflation = super::ratio_or_zero(2.0 * self.expected, self.df).max(1.0);
        Test::of_chi2(2.0 * (self.information - self.half_row).max(0.0) / inflation, self.df)
    }
}

/// A row is worth `ln(count / expected)` to its cell, so half a row is half of that, taken a quarter of a row along.
fn half_row(table: &[u32], by_class: &[u32], by_level: &[u32]) -> f64 {
    let n_rows = f64::from(by_class.iter().sum::<u32>());
    let mut largest_ratio = 1.0f64;
    for (counts, &class) in table.chunks(by_level.len()).zip(by_class) {
        for (&count, &level) in counts.iter().zip(by_level) {
            let (count, expected) = (f64::from(count), f64::from(class) * f64::from(level) / n_rows);
            let ratio = if count > expected { (count - 0.25) / expected } else { expected / (count + 0.25) };
            largest_ratio = largest_ratio.max(ratio);
        }
    }
    largest_ratio.ln() / 2.0
}

/// The row and column totals of a table with `width` columns.
pub fn margins(table: &[u32], width: usize) -> (Vec<u32>, Vec<u32>) {
    let rows = table.chunks(width).map(|row| row.iter().sum()).collect();
    (rows, (0..width).map(|column| table[column..].iter().step_by(width).sum()).collect())
}

/// Of a contingency table with these margins, leaving out its empty rows and columns.
pub fn degrees_of_freedom(rows: &[u32], columns: &[u32]) -> f64 {
    let free = |totals: &[u32]| totals.iter().filter(|&&total| total > 0).count().saturating_sub(1);
    (free(rows) * free(columns)) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use statrs::distribution::{Discrete, Hypergeometric};

    #[test]
    fn chance_equals_the_hypergeometric_expectation() {
        for classes in [vec![4u32, 4], vec![1, 2, 30], vec![19; 26], vec![3, 600], vec![250, 250]] {
            let n: u32 = classes.iter().sum();
            let chance = Chance::new(&classes, &n_ln_n_table(n as usize));
            for cells in [vec![n / 2, n - n / 2], vec![1; n as usize], vec![0, 3, n / 3, n - 3 - n / 3]] {
                let mut exact = total_entropy(&classes);
                for &cell in &cells {
                    exact -= n_ln_n(f64::from(cell));
                    for &class in &classes {
                        let law = Hypergeometric::new(n.into(), class.into(), cell.into()).unwrap();
                        let possible = (cell + class).saturating_sub(n)..=cell.min(class);
                        exact += possible.map(|k| law.ln_pmf(k.into()).exp() * n_ln_n(k.into())).sum::<f64>();
                    }
                }
                let expected = chance.expected(cells.iter().copied());
                assert!((expected - exact).abs() < 0.01 * exact, "{classes:?} {cells:?}: {expected} against {exact}");
            }
        }
    }
}
