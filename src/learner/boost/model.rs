//! One boosted model: its columns, and the scores that its trees so far give its rows.

use super::Booster;
use super::labels::Labels;
use crate::learner::tree::{Column, Derivatives, Gradients, Growth, LeafSums, RowSet, Tree};
use crate::stats::gather;
use crate::stats::random::derive;
use crate::target::loss::{Loss, repeat_for_rows};
use std::sync::Arc;

/// No leaf moves a score further than this times the rate. A Newton step on a rare class would overshoot.
const LONGEST_STEP: f32 = 4.0;

/// Added to each leaf's hessian, which shrinks the values of small leaves most.
const RIDGE: f32 = 2.0;

/// A tree has a leaf for each this many rows at most, since smaller leaves add more noise than they explain.
const ROWS_PER_LEAF: usize = 50;

/// With many classes, labels are encoded by their effects on this many.
const ENCODED_OUTPUTS: usize = 3;

pub struct Rows {
    /// In the booster's order: the training rows, then the validation rows, then the test rows.
    places: Vec<u32>,
    training: Box<dyn Loss>,
    pub validation: Box<dyn Loss>,
    training_set: RowSet,
}

/// A model with no features.
enum Start {
    Constant(Vec<f32>),
    /// The scores that the covariates give, and how many inputs those are.
    Covariates(Scores, usize),
}

/// Each is `[output][row]`.
#[derive(Clone)]
pub struct Scores {
    pub training: Vec<f32>,
    pub validation: Vec<f32>,
    pub test: Vec<f32>,
}

/// A column on the model's own rows.
struct Input {
    feature: usize,
    seed: u64,
    column: Column,
}

/// How one tree is grown.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub rate: f32,
    pub most_leaves: usize,
    pub least_gain: f32,
    /// How many columns the tree draws, beside those of the `favoured` features.
    pub n_drawn: usize,
    pub favoured: &'a [usize],
    /// The feature for [`Growth::opening`]. By default, the first that is drawn.
    pub opening: Option<usize>,
    pub seed: u64,
}

#[derive(Clone)]
pub struct Model {
    pub rows: Arc<Rows>,
    start: Arc<Start>,
    inputs: Vec<Arc<Input>>,
    pub scores: Scores,
    /// Where it is kept: the held-out worth of each feature's splits, by the feature's number.
    pub importance: Option<Vec<f64>>,
}

impl Model {
    pub fn new(booster: &Booster, training: &[u32], validation: &[u32], test: &[u32]) -> Self {
        let loss = booster.loss.take(training);
        let constant = loss.constant();
        let linear = booster.covariates.as_ref().map(|all| (all, all.fit(&*loss, &gather(&booster.rows, training))));
        let start = |places: &[u32]| match &linear {
            Some((covariates, fit)) => fit.predict(&covariates.design(Some(&gather(&booster.rows, places)))),
            None => repeat_for_rows(&constant, places.len()),
        };
        let scores = Scores { training: start(training), validation: start(validation), test: start(test) };
        let rows = Rows {
            places: [training, validation, test].concat(),
            training: loss,
            validation: booster.loss.take(validation),
            training_set: RowSet::of(training.iter().map(|_| true)),
        };
        Self {
            rows: rows.into(),
            start: Start::Constant(constant).into(),
            inputs: Vec::new(),
            scores,
            importance: None,
        }
    }

    /// Makes the columns and trees so far part of every later fit.
    pub fn start_here(&mut self) {
        self.start = Start::Covariates(self.scores.clone(), self.inputs.len()).into();
    }

    /// The same rows, with no features.
    pub fn restarted(&self) -> Self {
        let mut model = Self { importance: None, ..self.clone() };
        model.inputs.truncate(if let Start::Covariates(_, n_inputs) = *self.start { n_inputs } else { 0 });
        model.shrink(0.0);
        model
    }

    /// A feature of several columns comes several times.
    pub fn features(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().map(|input| input.feature)
    }

    pub fn training_places(&self) -> &[u32] {
        &self.rows.places[..self.rows.training.n_rows()]
    }

    pub fn validation_places(&self) -> &[u32] {
        &self.rows.places[self.rows.training.n_rows()..][..self.rows.validation.n_rows()]
    }

    pub fn training_derivatives(&self) -> Derivatives {
        Derivatives::at(&*self.rows.training, &self.scores.training)
    }

    pub fn validation_derivatives(&self) -> Derivatives {
        Derivatives::at(&*self.rows.validation, &self.scores.validation)
    }

    pub fn validation_losses(&self) -> Vec<f32> {
        self.rows.validation.of_rows(&self.scores.validation)
    }

    pub fn n_columns(&self) -> usize {
        self.inputs.len()
    }

    /// Keeps this share of what the trees have added to the start.
    pub fn shrink(&mut self, share: f32) {
        let shrink = |score: &mut f32, start: f32| *score = start + share * (*score - start);
        let Scores { training, validation, test } = &mut self.scores;
        for (part, scores) in [training, validation, test].into_iter().enumerate() {
            match &*self.start {
                Start::Constant(constant) => {
                    let n_rows = scores.len() / constant.len();
                    for (scores, &constant) in scores.chunks_mut(n_rows.max(1)).zip(constant) {
                        scores.iter_mut().for_each(|score| shrink(score, constant));
                    }
                }
                Start::Covariates(Scores { training, validation, test }, _) => {
                    let start = [training, validation, test][part];
                    scores.iter_mut().zip(start).for_each(|(score, &start)| shrink(score, start));
                }
            }
        }
    }

    /// Lets later trees use these features.
    pub fn add(&mut self, booster: &Booster, features: &[usize]) {
        let derivatives = std::cell::LazyCell::new(|| self.training_derivatives());
        let encode = |labels: &Labels| -> Vec<Column> {
            let outputs = 0..booster.loss.outputs().min(ENCODED_OUTPUTS);
            outputs
                .filter_map(|output| labels.encode(&self.rows.places, &derivatives, output, &booster.units))
                .collect()
        };
        let mut inputs = Vec::new();
        for &feature in features {
            let mut columns = Vec::new();
            for part in &booster.features[feature].parts {
                // One effect says all that text can say of one output.
                let is_replaced =
                    booster.loss.outputs() == 1 && part.labels.as_ref().is_some_and(|labels| !labels.are_numbers);
                columns.extend(part.labels.iter().flat_map(encode));
                if !is_replaced {
                    columns.push(part.column.take(&self.rows.places));
                }
            }
            for (index, column) in (0..).zip(columns) {
                let seed = derive(booster.seeds[feature], index);
                inputs.push(Arc::new(Input { feature, seed, column }));
            }
        }
        self.inputs.extend(inputs);
    }

    /// Grows one more tree.
    pub fn step(&mut self, round: Round) {
        let inputs = self.draw_inputs(round);
        let columns: Vec<&Column> = inputs.iter().map(|input| &input.column).collect();
        let (rows, derivatives) = (&*self.rows, self.training_derivatives());
        let (n_training, n_validation) = (rows.training.n_rows(), rows.validation.n_rows());
        // LightGBM's 20 rows, or fewer where that would be too large a part of the table.
        let least_rows = (n_training / 60).clamp(2, 20);
        let growth = Growth {
            most_leaves: (n_training / ROWS_PER_LEAF).max(4).min(round.most_leaves),
            least_rows: least_rows as f32,
            least_rows_to_split: (2 * least_rows) as f32,
            ridge_rows: (least_rows / 2).max(1) as f32,
            least_gain: round.least_gain,
            discounts_labels: true,
            opening: Some(inputs.iter().position(|input| Some(input.feature) == round.opening).unwrap_or(0)),
            draw: None,
        };
        let gradients = Gradients::new(&derivatives, round.seed);
        let tree = Tree::grow(&columns, rows.places.len(), &gradients, &rows.training_set, growth);
        let sums = LeafSums::of_training_rows(&tree, &derivatives);
        let value = |[gradient, hessian]: [f32; 2]| {
            round.rate * (-gradient / (hessian + RIDGE)).clamp(-LONGEST_STEP, LONGEST_STEP)
        };
        if let Some(mut importance) = self.importance.take() {
            let held_out = LeafSums::of_rows(
                &tree,
                &self.validation_derivatives(),
                (0..n_validation).map(|row| (n_training + row, row)),
            );
            sums.clone()
                .credit_splits(held_out, &tree, value, |column, worth| importance[inputs[column].feature] += worth);
            self.importance = Some(importance);
        }
        let (training, others) = tree.leaves[..rows.places.len()].split_at(n_training);
        sums.add_values(training, value, &mut self.scores.training);
        sums.add_values(&others[..n_validation], value, &mut self.scores.validation);
        sums.add_values(&others[n_validation..], value, &mut self.scores.test);
    }

    fn draw_inputs(&self, round: Round) -> Vec<Arc<Input>> {
        let is_favoured = |input: &Input| round.favoured.contains(&input.feature);
        let mut inputs = self.inputs.clone();
        inputs.sort_by_cached_key(|input| (!is_favoured(input), derive(round.seed, input.seed)));
        inputs.truncate(round.n_drawn + inputs.iter().take_while(|input| is_favoured(input)).count());
        inputs
    }
}
