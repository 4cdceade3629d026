//! The normal equations `A β = B` of every linear criterion, for each fold, with `A` computed as it is needed.
//!
//! Rows are arranged part by part, so a fold's training Gram matrix is the sum of its parts' matrices and each
//! inner product is computed once for all folds.

use super::encode::{Matrix, cross};
use super::view::View;
use crate::control::Control;
use crate::kernel::simd;
use crate::stats::metric::{Truth, outputs};
use crate::stats::{ranges, ratio_or_zero};
use crate::target::Target;
use anyhow::Result;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Widths of `A` that are computed whole: always, and if the rows are few. The second is 26 MB a fold.
const ALWAYS_FILLED: usize = 400;
const MOST_FILLED: usize = 1800;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    /// `A` is the total scatter and `B = Xᵀy`. Classes are indicators, or ±1 for two.
    LeastSquares,
    /// `A` is the scatter within classes and `B` their means, or for two the difference.
    Discriminant,
    /// `A` is the scatter within classes and `B Bᵀ` that between them.
    Separation,
}

/// One fold's equations.
pub struct System {
    pub training: Vec<usize>,
    pub tested: Range<usize>,
    /// The prediction before any column has entered.
    pub intercepts: Vec<f64>,
    /// Turns `xᵀβ` into a prediction.
    pub scale: f64,
    pub n_rows: f64,
    /// The target's sum of squares.
    pub total: f64,
    /// The sizes of the groups of rows whose means are taken out of `A`.
    sizes: Vec<f64>,
    /// For each column: its origin, its entry on the diagonal, its row of `B`, and its mean in each group.
    summaries: Vec<f64>,
}

pub struct Gram {
    pub matrix: Matrix,
    pub model: Model,
    pub systems: Vec<System>,
    /// The columns of `B`.
    pub outputs: usize,
    pub ridge: f64,
    pub parts: Vec<Range<usize>>,
    /// All of `A`, where that is small.
    whole: Cache,
}

/// Columns of `A`, each as `[system][row]`.
#[derive(Clone, Default)]
pub struct Cache(Vec<Option<Arc<[f64]>>>);

impl Cache {
    #[inline]
    fn get(&self, column: usize) -> Option<&[f64]> {
        self.0.get(column)?.as_deref()
    }
}

/// Which parts train a fold, and which one it predicts.
pub struct Parts {
    pub training: Vec<usize>,
    pub test: Option<usize>,
}

/// One column in one fold's equations.
pub struct Terms<'a> {
    /// The value at which it adds nothing to a prediction.
    pub origin: f64,
    pub diagonal: f64,
    /// Its row of `B`.
    pub right: &'a [f64],
}

/// The score of a class that has no training rows.
pub const NEVER: f64 = -1e30;

impl Gram {
    /// `truth` follows the matrix's rows, which are sorted by class within each part.
    pub fn new(
        matrix: Matrix,
        truth: &Truth,
        n_classes: usize,
        parts: Vec<Range<usize>>,
        folds: Vec<Parts>,
        model: Model,
        ridge: f64,
    ) -> Self {
        let classes_in = |rows: &Range<usize>| match truth {
            Truth::Numbers(_) => vec![rows.clone()],
            Truth::Classes(classes) => {
                let start = |class: usize| {
                    rows.start + classes[rows.clone()].partition_point(|&other| (other as usize) < class)
                };
                (0..n_classes).map(|class| start(class)..start(class + 1)).collect()
            }
        };
        let classes: Vec<Vec<Range<usize>>> = parts.iter().map(classes_in).collect();
        let outputs = if model == Model::Separation { n_classes } else { outputs(n_classes) };
        // For each part: the sum of squares, the product with a numeric target, and the sum in each class.
        let sums_of = |column: &[f64]| -> Vec<f64> {
            let weighted = matrix.weighted(column);
            let of_part = |(rows, classes): (&Range<usize>, &Vec<Range<usize>>)| {
                let with_target = if let Truth::Numbers(y) = truth {
                    simd().dot(&weighted[rows.clone()], &y[rows.clone()])
                } else {
                    0.0
                };
                let sums = classes.iter().map(|class| simd().sum(&weighted[class.clone()]));
                [simd().dot(&weighted[rows.clone()], &column[rows.clone()]), with_target]
                    .into_iter()
                    .chain(sums)
                    .collect::<Vec<f64>>()
            };
            parts.iter().zip(&classes).flat_map(of_part).collect()
        };
        let sums: Vec<Vec<f64>> = matrix.columns.par_iter().map(|column| sums_of(column)).collect();
        let target_sums = if let Truth::Numbers(y) = truth { sums_of(y) } else { Vec::new() };
        let size_of = |rows: &Range<usize>| match &matrix.weights {
            Some(weights) => simd().sum(&weights[rows.clone()]),
            None => rows.len() as f64,
        };
        let system = |Parts { training, test }| {
            let stride = 2 + classes[0].len();
            let pooled = |sums: &[f64]| {
                (0..stride).map(|at| training.iter().map(|part| sums[part * stride + at]).sum()).collect::<Vec<f64>>()
            };
            let sizes: Vec<f64> = (0..stride - 2)
                .map(|class| training.iter().map(|&part| size_of(&classes[part][class])).sum())
                .collect();
            let target = (!target_sums.is_empty()).then(|| pooled(&target_sums));
            let fold = TrainingSums { model, outputs, ridge, n_rows: sizes.iter().sum(), sizes, target };
            let summaries =
                sums.par_iter().with_min_len(256).flat_map_iter(|sums| fold.summary(&pooled(sums))).collect();
            fold.system(training, test.map_or(0..0, |part| parts[part].clone()), summaries)
        };
        let systems = folds.into_iter().map(system).collect();
        Self { matrix, model, systems, outputs, ridge, parts, whole: Cache::default() }
    }

    /// One system, on all the rows of `view`.
    pub fn of_all_rows(view: &mut View, model: Model, ridge: f64) -> Result<Self> {
        Ok(Self::of_matrix(Matrix::new(view, None)?, &view.target, model, ridge))
    }

    pub fn of_matrix(matrix: Matrix, target: &Target, model: Model, ridge: f64) -> Self {
        let (parts, folds) = (ranges([target.n_rows()]), vec![Parts { training: vec![0], test: None }]);
        Self::new(matrix, &target.truth(), target.n_classes(), parts, folds, model, ridge)
    }

    /// Computes all of `A` now if that is cheap, since any search would soon need most of it.
    pub fn filled(mut self, control: &Control) -> Result<Self> {
        let width = self.matrix.columns.len();
        // Trying a text feature takes every entry within its block, so with many of those more is worth it.
        let most_work = if width > 2 * self.matrix.blocks.len() { 1 << 35 } else { 1 << 30 };
        if width <= ALWAYS_FILLED || (width <= MOST_FILLED && width * width * self.n_rows() <= most_work) {
            let mut whole = Cache::default();
            self.fetch(&mut whole, &(0..width).collect::<Vec<_>>(), control)?;
            self.whole = whole;
        }
        Ok(self)
    }

    pub fn n_rows(&self) -> usize {
        self.parts[self.parts.len() - 1].end
    }

    pub fn has(&self, cache: &Cache, column: usize) -> bool {
        self.whole.get(column).or(cache.get(column)).is_some()
    }

    /// Makes sure that `cache` has these columns of `A`. A batch costs little more than one: both read the matrix once.
    pub fn fetch(&self, cache: &mut Cache, columns: &[usize], control: &Control) -> Result<()> {
        let width = self.matrix.columns.len();
        let lacking: Vec<usize> = columns.iter().copied().filter(|&column| !self.has(cache, column)).collect();
        for batch in lacking.chunks(128) {
            control.check()?;
            let weighted: Vec<_> =
                batch.iter().map(|&column| self.matrix.weighted(&self.matrix.columns[column])).collect();
            let (all, some): (_, Vec<&[f64]>) =
                (self.matrix.slices(0..width), weighted.iter().map(|column| &**column).collect());
            let is_used = |part: usize| self.systems.iter().any(|system| system.training.contains(&part));
            let products: Vec<_> = self
                .parts
                .iter()
                .enumerate()
                .map(|(part, rows)| cross(&all, &some, if is_used(part) { rows.clone() } else { 0..0 }))
                .collect();
            let assemble = |(at, &column): (usize, &usize)| -> Arc<[f64]> {
                let mut entries = Vec::with_capacity(self.systems.len() * width);
                for system in &self.systems {
                    entries.extend((0..width).map(|other| {
                        self.centred(
                            system,
                            column,
                            other,
                            system.training.iter().map(|&part| products[part][(other, at)]).sum(),
                        )
                    }));
                }
                entries.into()
            };
            cache.0.resize(width, None);
            let fetched: Vec<_> = batch.par_iter().enumerate().map(assemble).collect();
            batch.iter().zip(fetched).for_each(|(&column, entries)| cache.0[column] = Some(entries));
        }
        Ok(())
    }

    #[inline]
    fn summary<'a>(&self, system: &'a System, column: usize) -> &'a [f64] {
        let stride = 2 + self.outputs + system.sizes.len();
        &system.summaries[column * stride..][..stride]
    }

    fn centred(&self, system: &System, a: usize, b: usize, product: f64) -> f64 {
        let [means_a, means_b] = [a, b].map(|column| &self.summary(system, column)[2 + self.outputs..]);
        let between: f64 = system.sizes.iter().zip(means_a).zip(means_b).map(|((size, a), b)| size * (a * b)).sum();
        if a == b { self.summary(system, a)[1] } else { product - between }
    }

    /// Column `a` of `A`, if it is at hand.
    #[inline]
    pub fn column<'a>(&'a self, cache: &'a Cache, system: usize, a: usize) -> Option<&'a [f64]> {
        let width = self.matrix.columns.len();
        Some(&self.whole.get(a).or_else(|| cache.get(a))?[system * width..][..width])
    }

    pub fn entry(&self, cache: &Cache, system: usize, a: usize, b: usize) -> f64 {
        self.column(cache, system, a).map(|column| column[b]).unwrap_or_else(|| {
            let (system, columns) = (&self.systems[system], &self.matrix.columns);
            let weighted = self.matrix.weighted(&columns[a]);
            let product =
                |part: &usize| simd().dot(&weighted[self.parts[*part].clone()], &columns[b][self.parts[*part].clone()]);
            self.centred(system, a, b, system.training.iter().map(product).sum())
        })
    }

    #[inline]
    pub fn terms(&self, system: usize, column: usize) -> Terms<'_> {
        let summary = self.summary(&self.systems[system], column);
        Terms { origin: summary[0], diagonal: summary[1], right: &summary[2..][..self.outputs] }
    }
}

/// One fold's training rows in sums.
struct TrainingSums {
    model: Model,
    outputs: usize,
    ridge: f64,
    n_rows: f64,
    sizes: Vec<f64>,
    /// The sums of a numeric target, laid out like a column's.
    target: Option<Vec<f64>>,
}

impl TrainingSums {
    fn summary(&self, sums: &[f64]) -> Vec<f64> {
        let (squares, with_target, class_sums) = (sums[0], sums[1], &sums[2..]);
        let mean = class_sums.iter().sum::<f64>() / self.n_rows;
        let class_mean =
            |class: usize| if self.sizes[class] > 0.0 { class_sums[class] / self.sizes[class] } else { mean };
        let classes = 0..self.sizes.len();
        let mut summary = Vec::with_capacity(2 + self.outputs + self.sizes.len());
        summary.extend([mean, 0.0]);
        match (self.model, &self.target) {
            (_, Some(target)) => summary.push(with_target - mean * target[2]),
            (Model::LeastSquares, _) if self.outputs == 1 => summary.push(2.0 * self.sizes[1] * (class_mean(1) - mean)),
            (Model::LeastSquares, _) => {
                summary.extend(classes.clone().map(|class| self.sizes[class] * (class_mean(class) - mean)))
            }
            (Model::Separation, _) => {
                summary.extend(classes.clone().map(|class| self.sizes[class].sqrt() * (class_mean(class) - mean)))
            }
            (Model::Discriminant, _) if self.outputs == 1 => {
                summary[0] = (class_mean(0) + class_mean(1)) / 2.0;
                summary.push(class_mean(1) - class_mean(0));
            }
            (Model::Discriminant, _) => summary.extend(classes.clone().map(|class| class_mean(class) - mean)),
        }
        let between = if self.model == Model::LeastSquares {
            summary.push(mean);
            self.n_rows * mean * mean
        } else {
            summary.extend(classes.clone().map(class_mean));
            classes.map(|class| class_sums[class] * class_mean(class)).sum()
        };
        summary[1] = (squares - between).max(0.0) + self.ridge;
        summary
    }

    fn system(self, training: Vec<usize>, tested: Range<usize>, summaries: Vec<f64>) -> System {
        let Self { model, outputs, n_rows, sizes, .. } = self;
        let shares = || sizes.iter().map(|size| ratio_or_zero(*size, n_rows));
        let impurity: f64 = shares().map(|share| n_rows * share * (1.0 - share)).sum();
        let (intercepts, total) = match (model, self.target) {
            (_, Some(target)) => (vec![target[2] / n_rows], target[0] - target[2] * target[2] / n_rows),
            (Model::LeastSquares, _) if outputs == 1 => (vec![(sizes[1] - sizes[0]) / n_rows], 2.0 * impurity),
            (Model::LeastSquares, _) => (shares().collect(), impurity),
            // Classes weigh the same, but one with no training rows is never the answer.
            _ => (
                sizes.iter().take(outputs).map(|&size| if size > 0.0 || outputs == 1 { 0.0 } else { NEVER }).collect(),
                1.0,
            ),
        };
        let (scale, sizes) = if model == Model::LeastSquares { (1.0, vec![n_rows]) } else { (n_rows, sizes) };
        System { training, tested, intercepts, scale, n_rows, total, sizes, summaries }
    }
}
