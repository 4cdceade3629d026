//! Generalised linear models under any [`Loss`](crate::target::loss::Loss): least squares, logistic, Poisson, Tweedie
//! and Cox regression, with weights.

mod covariates;
mod fit;
mod judging;
mod score_test;

pub use covariates::Covariates;
pub use fit::{Design, Fit, NO_PENALTY, total};
pub use judging::Judging;
pub use score_test::ScoreTest;
