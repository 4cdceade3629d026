//! The size of the correlation between features of any type: |r| for two numbers, η against text, Cramér's V for two texts.

use super::column::Associator;
use super::pairwise::{Source, Terms};
use crate::criterion::Id;
use crate::kernel::simd;
use crate::prepare::encode::{columns, single};
use crate::prepare::{Variable, View};
use crate::stats::association::Association;
use anyhow::Result;

/// A feature as uncorrelated columns of variance 1, in single precision: reading them is the whole cost.
pub struct Profiled(Vec<Vec<f32>>);

impl Profiled {
    pub fn new(parts: Vec<Variable>) -> Self {
        let n_rows = parts[0].values.len();
        Self(columns(parts, n_rows).iter().map(|column| single(column)).collect())
    }

    /// With its sign where both are single columns.
    pub fn correlation(&self, other: &Self) -> f64 {
        let r = |a: &Vec<f32>, b: &Vec<f32>| simd().dot_f32(a, b) / a.len() as f64;
        if let ([a], [b]) = (self.0.as_slice(), other.0.as_slice()) {
            return r(a, b).clamp(-1.0, 1.0);
        }
        let squares: f64 = self.0.iter().flat_map(|a| other.0.iter().map(move |b| r(a, b).powi(2))).sum();
        (squares / self.0.len().min(other.0.len()) as f64).sqrt().min(1.0)
    }
}

pub struct Correlations {
    pub features: Vec<Profiled>,
    /// Each feature is a group of its own, and its relevance is in the first lane.
    relevance: Vec<Terms>,
    places: Vec<(usize, usize)>,
}

impl Correlations {
    /// A feature's relevance is `read` off its association with the target; a bundle's is that of its best column.
    pub fn new(view: &mut View, read: fn(&Association, f64) -> f64) -> Result<Self> {
        let (associator, n_rows) = (Associator::new(&view.target), view.n_rows() as f64);
        let prepare = |parts: Vec<Variable>| {
            let relevance = parts.iter().map(|part| read(&associator.measure(part), n_rows)).fold(0.0, f64::max);
            Some((Profiled::new(parts), Self::alone(relevance)))
        };
        let (features, relevance): (Vec<_>, _) = view.reduce(prepare)?.into_iter().unzip();
        Ok(Self { places: (0..features.len()).map(|id| (id, 0)).collect(), features, relevance })
    }

    pub fn alone(value: f64) -> Terms {
        let mut terms = Terms::default();
        terms.value[0] = value;
        terms
    }

    pub fn between(&self, a: Id, b: Id) -> f64 {
        self.features[a].correlation(&self.features[b]).abs()
    }
}

impl Source for Correlations {
    type Partner = Id;
    type Scratch = ();

    fn places(&self) -> &[(usize, usize)] {
        &self.places
    }

    fn relevance(&self) -> &[Terms] {
        &self.relevance
    }

    fn partner(&self, id: Id) -> Id {
        id
    }
}
