//! A linear fit that takes or gives up one column in a rank-one update, with its predictions for held-out rows.
//!
//! It keeps `H = A⁻¹` and `β = H B` over its columns. Either move is a direction `v`, the part of the moved column
//! that the others do not explain, with its square `d = vᵀA v` and its product `r = vᵀB`. Then `H ± v vᵀ / d`,
//! `β ± v r / d`, and what is explained changes by `r² / d`.

use crate::kernel::simd;
use crate::prepare::gram::{Cache, Gram, Model, Terms};
use std::ops::Range;

/// A column with less than this share of its square left is a combination of the others.
const ALIASED: f64 = 1e-9;

#[derive(Clone)]
pub struct Sweep<'a> {
    gram: &'a Gram,
    system: usize,
    /// The system of the held-out rows' own sums, where their squared error is all that is wanted of them.
    test_system: Option<usize>,
    columns: Vec<usize>,
    /// In the set, but adding nothing while the others are.
    aliased: Vec<usize>,
    inverse: Vec<f64>,
    /// `[output][column]`.
    coefficients: Vec<Vec<f64>>,
    /// `tr(Bᵀ A⁻¹ B)`.
    pub explained: f64,
    /// `[output][tested row]`.
    pub predicted: Vec<f64>,
}

struct Change {
    /// 1 to add a column, −1 to remove one.
    sign: f64,
    /// Over the fit's columns, and then the added one.
    direction: Vec<f64>,
    added: Option<usize>,
    square: f64,
    products: Vec<f64>,
}

impl Change {
    fn gain(&self) -> f64 {
        self.sign * self.products.iter().map(|product| product * product).sum::<f64>() / self.square
    }
}

impl<'a> Sweep<'a> {
    pub fn new(gram: &'a Gram, system: usize, test_system: Option<usize>) -> Self {
        let equations = &gram.systems[system];
        let predicted = equations
            .intercepts
            .iter()
            .flat_map(|&intercept| std::iter::repeat_n(intercept, equations.tested.len()))
            .collect();
        Self {
            gram,
            system,
            test_system,
            columns: Vec::new(),
            aliased: Vec::new(),
            inverse: Vec::new(),
            coefficients: vec![Vec::new(); gram.outputs],
            explained: 0.0,
            predicted,
        }
    }

    fn entering(&self, column: usize, cache: &Cache) -> Option<Change> {
        let size = self.columns.len();
        let shared: Vec<f64> =
            self.columns.iter().map(|&other| self.gram.entry(cache, self.system, other, column)).collect();
        let mut direction = Vec::with_capacity(size + 1);
        simd().multiply(&self.inverse, &shared, &mut direction);
        let Terms { diagonal, right, .. } = self.gram.terms(self.system, column);
        let square = diagonal - simd().dot(&direction, &shared);
        if square <= ALIASED * diagonal.max(1.0) {
            return None;
        }
        direction.iter_mut().for_each(|weight| *weight = -*weight);
        direction.push(1.0);
        let products = right
            .iter()
            .zip(&self.coefficients)
            .map(|(right, coefficients)| right - simd().dot(coefficients, &shared))
            .collect();
        Some(Change { sign: 1.0, direction, added: Some(column), square, products })
    }

    fn leaving(&self, place: usize) -> Change {
        let row = &self.inverse[place * self.columns.len()..][..self.columns.len()];
        let square = 1.0 / row[place];
        let products = self.coefficients.iter().map(|coefficients| coefficients[place] * square).collect();
        Change {
            sign: -1.0,
            direction: row.iter().map(|entry| entry * square).collect(),
            added: None,
            square,
            products,
        }
    }

    fn shift_predictions(&self, change: &Change, predicted: &mut [f64]) {
        let equations = &self.gram.systems[self.system];
        if equations.tested.is_empty() {
            return;
        }
        let terms = || self.columns.iter().chain(&change.added).zip(&change.direction);
        let origin: f64 = terms().map(|(&column, weight)| weight * self.gram.terms(self.system, column).origin).sum();
        let mut residuals = vec![-origin; equations.tested.len()];
        terms().for_each(|(&column, &weight)| {
            simd().add_scaled(&mut residuals, weight, &self.gram.matrix.columns[column][equations.tested.clone()])
        });
        // Among many classes each score is measured from the point halfway to that class's mean.
        let halfway = if self.gram.model == Model::Discriminant && self.gram.outputs > 1 { 0.5 } else { 0.0 };
        for (predicted, product) in predicted.chunks_mut(residuals.len()).zip(&change.products) {
            let (slope, offset) = (change.sign * equations.scale * product / change.square, halfway * product);
            predicted
                .iter_mut()
                .zip(&residuals)
                .for_each(|(predicted, residual)| *predicted += slope * (residual - offset));
        }
    }

    fn commit(&mut self, change: &Change) {
        let mut predicted = std::mem::take(&mut self.predicted);
        self.shift_predictions(change, &mut predicted);
        self.predicted = predicted;
        self.explained += change.gain();
        if let Some(column) = change.added {
            let size = self.columns.len();
            let mut wider = vec![0.0; (size + 1) * (size + 1)];
            wider
                .chunks_mut(size + 1)
                .zip(self.inverse.chunks(size.max(1)))
                .for_each(|(wider, row)| wider[..size].copy_from_slice(row));
            self.inverse = wider;
            self.columns.push(column);
        }
        simd().add_outer(&mut self.inverse, change.sign / change.square, &change.direction);
        for (coefficients, product) in self.coefficients.iter_mut().zip(&change.products) {
            coefficients.resize(self.columns.len(), 0.0);
            simd().add_scaled(coefficients, change.sign * product / change.square, &change.direction);
        }
    }

    pub fn add(&mut self, columns: impl IntoIterator<Item = usize>, cache: &Cache) {
        for column in columns {
            match self.entering(column, cache) {
                Some(change) => self.commit(&change),
                None => self.aliased.push(column),
            }
        }
    }

    pub fn remove(&mut self, columns: Range<usize>, cache: &Cache) {
        let size_before = self.columns.len();
        while let Some(place) = self.columns.iter().position(|column| columns.contains(column)) {
            self.commit(&self.leaving(place));
            // The last column takes the freed place.
            let size = self.columns.len();
            self.inverse.copy_within((size - 1) * size.., place * size);
            for row in 0..size - 1 {
                self.inverse[row * size + place] = self.inverse[row * size + size - 1];
                self.inverse.copy_within(row * size..(row + 1) * size - 1, row * (size - 1));
            }
            self.inverse.truncate((size - 1) * (size - 1));
            self.columns.swap_remove(place);
            self.coefficients.iter_mut().for_each(|coefficients| _ = coefficients.swap_remove(place));
        }
        self.aliased.retain(|column| !columns.contains(column));
        let mut waiting = std::mem::take(&mut self.aliased).into_iter();
        while self.columns.len() < size_before
            && let Some(column) = waiting.next()
        {
            self.add([column], cache);
        }
        self.aliased.extend(waiting);
        if self.columns.is_empty() {
            // What rounding left of the predictions would otherwise still order the rows.
            *self = Self {
                aliased: std::mem::take(&mut self.aliased),
                ..Self::new(self.gram, self.system, self.test_system)
            };
        }
    }

    /// The test rows' squared error after `change`, from their sums alone.
    fn squared_error(&self, test_system: usize, change: Option<&Change>, cache: &Cache) -> f64 {
        let (gram, mut weights) = (self.gram, self.coefficients[0].clone());
        let columns: Vec<usize> = self.columns.iter().copied().chain(change.and_then(|change| change.added)).collect();
        if let Some(change) = change {
            weights.resize(columns.len(), 0.0);
            simd().add_scaled(&mut weights, change.sign * change.products[0] / change.square, &change.direction);
        }
        let held_out = &gram.systems[test_system];
        let (mut error, mut bias) = (held_out.total, held_out.intercepts[0] - gram.systems[self.system].intercepts[0]);
        for (at, (&column, weight)) in columns.iter().zip(&weights).enumerate() {
            let Terms { origin: mean, diagonal, right } = gram.terms(test_system, column);
            let later = columns[at + 1..].iter().zip(&weights[at + 1..]);
            let shared: f64 = match gram.column(cache, test_system, column) {
                Some(entries) => later.map(|(&other, weight)| weight * entries[other]).sum(),
                None => later.map(|(&other, weight)| weight * gram.entry(cache, test_system, column, other)).sum(),
            };
            error += weight * (weight * (diagonal - gram.ridge) + 2.0 * (shared - right[0]));
            bias -= weight * (mean - gram.terms(self.system, column).origin);
        }
        error + held_out.n_rows * bias * bias
    }

    /// What is explained after `change`. `outcome` gets the predictions, or with a test system their squared error.
    fn report(&self, change: Option<&Change>, cache: &Cache, outcome: &mut Vec<f64>) -> f64 {
        outcome.clone_from(&self.predicted);
        change.inspect(|change| self.shift_predictions(change, outcome));
        outcome.extend(self.test_system.map(|test_system| self.squared_error(test_system, change, cache)));
        self.explained + change.map_or(0.0, Change::gain)
    }

    pub fn current(&self, cache: &Cache, outcome: &mut Vec<f64>) -> f64 {
        self.report(None, cache, outcome)
    }

    /// Like [`Self::current`], as if a block had been added or removed.
    pub fn trial(&self, block: Range<usize>, adding: bool, cache: &Cache, outcome: &mut Vec<f64>) -> f64 {
        let place = || self.columns.iter().position(|&column| column == block.start);
        let change = match (block.len(), adding) {
            (1, true) => self.entering(block.start, cache),
            (1, false) if self.aliased.is_empty() && self.predicted.is_empty() && self.test_system.is_none() => {
                let Some(place) = place() else { return self.explained };
                let squares: f64 = self.coefficients.iter().map(|coefficients| coefficients[place].powi(2)).sum();
                return self.explained - squares / self.inverse[place * (self.columns.len() + 1)];
            }
            (1, false) if self.columns.len() > 1 && (self.aliased.is_empty() || place().is_none()) => {
                place().map(|place| self.leaving(place))
            }
            _ => {
                let mut moved = self.clone();
                if adding {
                    moved.add(block, cache)
                } else {
                    moved.remove(block, cache)
                }
                return moved.current(cache, outcome);
            }
        };
        self.report(change.as_ref(), cache, outcome)
    }

    /// `Bᵀ A⁻¹ B` as `[output][output]`: the part of the targets' scatter that is explained.
    pub fn explained_scatter(&self) -> Vec<f64> {
        let right = |output: usize| {
            self.columns.iter().map(|&column| self.gram.terms(self.system, column).right[output]).collect::<Vec<f64>>()
        };
        (0..self.gram.outputs)
            .map(right)
            .flat_map(|right| self.coefficients.iter().map(move |coefficients| simd().dot(coefficients, &right)))
            .collect()
    }

    /// The share of a column's square that the fit's columns leave unexplained.
    pub fn own_share(&self, column: usize, cache: &Cache) -> f64 {
        self.entering(column, cache).map_or(0.0, |change| change.square / self.gram.terms(self.system, column).diagonal)
    }

    /// The number of columns that are not combinations of others.
    pub fn rank(&self) -> usize {
        self.columns.len()
    }
}
