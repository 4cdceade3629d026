//! What the lasso fits for a view: its columns, with the covariates as one more feature, and its loss.

use crate::learner::glm::Covariates;
use crate::prepare::View;
use crate::prepare::encode::Matrix;
use crate::prepare::gram::{Gram, Model};
use crate::stats::mean;
use crate::stats::metric::Metric;
use crate::target::loss::Loss;
use crate::target::{Response, Task};
use anyhow::Result;

/// Each solution of any loss but squared error passes over the rows many times.
const MOST_SMOOTH_ROWS: usize = 20_000;

pub enum Form {
    Squared(Gram),
    Smooth(Matrix, Box<dyn Loss>),
}

pub struct Problem {
    pub form: Form,
    /// The block of the covariates, which comes after the view's features and must have no penalty.
    pub covariates: Option<usize>,
}

fn is_squared(view: &View) -> bool {
    view.target.task == Task::Regression && matches!(view.target.response, Response::Plain)
}

impl Problem {
    pub fn most_rows(view: &View) -> usize {
        if is_squared(view) { usize::MAX } else { MOST_SMOOTH_ROWS }
    }

    /// Leaves `view` with the rows and features that are fitted.
    pub fn new(view: &mut View) -> Result<Self> {
        *view = view.sample(Self::most_rows(view))?;
        let (mut matrix, loss) = (Matrix::new(view, None)?, view.target.loss(Metric::D2, weights(view)));
        let block = Covariates::new(view, &*loss)?.columns;
        let covariates = (!block.is_empty()).then(|| matrix.push(block));
        let form = if is_squared(view) {
            Form::Squared(Gram::of_matrix(matrix, &view.target, Model::LeastSquares, 0.0).filled(&view.control)?)
        } else {
            Form::Smooth(matrix, loss)
        };
        Ok(Self { form, covariates })
    }
}

/// With one target of classes, every class weighs the same.
fn weights(view: &View) -> Vec<f32> {
    let mut weights = view.relative_weights();
    if view.target.task == Task::Classification && !view.target.is_numeric() {
        let present: Vec<_> = view.target.classes.iter().filter(|rows| !rows.is_empty()).collect();
        for &rows in &present {
            let usual = mean(weights[rows.clone()].iter().copied().map(f64::from));
            let scale = view.n_rows() as f64 / (usual * (rows.len() * present.len()) as f64);
            weights[rows.clone()].iter_mut().for_each(|weight| *weight *= scale as f32);
        }
    }
    weights
}
