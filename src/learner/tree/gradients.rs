//! A loss's derivatives, and the few whole numbers for each row that stand for them while a tree's splits are chosen.
//!
//! One tree serves all outputs. Past seven, they are added up with random signs into seven, which keeps each
//! split's gain on average. The leaves' values still come from the derivatives themselves.
//!
//! Reference: Iosipoi and Vakhrushev (2022), "SketchBoost: Fast Gradient Boosted Decision Tree for Multioutput
//! Problems", NeurIPS.

use crate::kernel::{Sums, simd};
use crate::stats::random::derive;
use crate::stats::ratio_or_zero;
use crate::target::loss::Loss;

/// Both are `[output][row]`.
#[derive(Clone)]
pub struct Derivatives {
    pub gradients: Vec<f32>,
    pub hessians: Vec<f32>,
    pub n_rows: usize,
}

impl Derivatives {
    pub fn zeros(outputs: usize, n_rows: usize) -> Self {
        Self { gradients: vec![0.0; outputs * n_rows], hessians: vec![0.0; outputs * n_rows], n_rows }
    }

    pub fn at(loss: &dyn Loss, scores: &[f32]) -> Self {
        let mut derivatives = Self::zeros(loss.outputs(), loss.n_rows());
        loss.derivatives(scores, &mut derivatives.gradients, &mut derivatives.hessians);
        derivatives
    }

    pub fn outputs(&self) -> usize {
        self.gradients.len() / self.n_rows
    }

    /// One output's gradients and hessians.
    pub fn of_output(&self, output: usize) -> (&[f32], &[f32]) {
        let rows = output * self.n_rows..(output + 1) * self.n_rows;
        (&self.gradients[rows.clone()], &self.hessians[rows])
    }
}

pub struct Packed<const N: usize> {
    pub of_rows: Vec<Sums<N>>,
    /// How many of the gradients are in use.
    pub dimensions: usize,
    /// The mean gain of one fixed split, were the gradients noise.
    pub chance_gain: f32,
    pub mean_hessian: f32,
    /// What the gradients and the hessians were multiplied by.
    pub gradient_scale: f32,
    pub hessian_scale: f32,
}

impl<const N: usize> Packed<N> {
    /// `lanes` are the hessians and then the gradients.
    fn new(lanes: &[&[f32]], dimensions: usize) -> Self {
        let n_rows = lanes[0].len() as f64;
        let squares: Vec<f64> = lanes.iter().map(|lane| simd().dot_f32(lane, lane)).collect();
        // A lane's norm bounds each value, which must round within 22 bits, and times √n any sum, which has 31.
        let largest_norm = f64::from(1 << 21).min(f64::from(1 << 30) / n_rows.sqrt());
        let scale = |squares: f64| largest_norm / squares.sqrt().max(1e-12);
        let (hessian_scale, gradient_scale) =
            (scale(squares[0]), scale(squares[1..].iter().copied().fold(0.0, f64::max)));
        let mut scales = vec![gradient_scale as f32; lanes.len()];
        scales[0] = hessian_scale as f32;
        let of_rows: Vec<Sums<N>> = simd().pack(lanes, &scales);
        let hessian = of_rows.iter().copied().sum::<Sums<N>>().hessian();
        let chance_gain =
            ratio_or_zero(squares[1..].iter().sum::<f64>() * gradient_scale.powi(2), hessian.into()) as f32;
        let mean_hessian = (hessian / n_rows as f32).max(1.0);
        Self { of_rows, dimensions, chance_gain, mean_hessian, gradient_scale: scales[1], hessian_scale: scales[0] }
    }

    /// The gain that is as unlikely by chance as `chi_square` on one degree of freedom, roughly.
    pub fn gain_as_rare_as(&self, chi_square: f32) -> f32 {
        let excess = (chi_square - 1.0) / (self.dimensions as f32).sqrt();
        self.chance_gain * (1.0 + excess).min(chi_square)
    }

    /// A gain as the loss that it saves.
    pub fn loss_saved(&self, gain: f32) -> f64 {
        0.5 * f64::from(gain) * f64::from(self.hessian_scale) / f64::from(self.gradient_scale).powi(2)
    }
}

pub enum Gradients {
    One(Packed<1>),
    Several(Packed<4>),
}

impl Gradients {
    /// `seed` draws the sketch.
    pub fn new(derivatives: &Derivatives, seed: u64) -> Self {
        let outputs = derivatives.outputs();
        if outputs == 1 {
            return Self::One(Packed::new(&[&derivatives.hessians, &derivatives.gradients], 1));
        }
        let (n_rows, dimensions) = (derivatives.n_rows, outputs.min(Sums::<4>::GRADIENTS));
        let mut lanes = vec![vec![0.0; n_rows]; 1 + Sums::<4>::GRADIENTS];
        let mut shuffled: Vec<(u64, usize)> =
            (0..outputs).map(|output| (derive(seed, output as u64), output)).collect();
        shuffled.sort_unstable();
        for (at, (draw, output)) in shuffled.into_iter().enumerate() {
            // The outputs share one hessian, so each is first scaled to a mean hessian of 1, or less if it is tiny.
            let (gradients, hessians) = derivatives.of_output(output);
            let mean_hessian = ((simd().sum_f32(hessians) + 1.0) / n_rows as f64) as f32;
            let sign = if draw % 2 == 0 { 1.0 } else { -1.0 };
            add_scaled(&mut lanes[1 + at % dimensions], sign / mean_hessian.sqrt(), gradients);
            add_scaled(&mut lanes[0], 1.0 / (mean_hessian * outputs as f32), hessians);
        }
        Self::Several(Packed::new(&lanes.iter().map(Vec::as_slice).collect::<Vec<_>>(), dimensions))
    }
}

fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// About the largest of `count` chi-squares on one degree of freedom: `2 ln count`, which is 1.4 for each doubling.
pub fn luckiest_of(count: usize) -> f32 {
    1.4 * count.max(2).ilog2() as f32
}
