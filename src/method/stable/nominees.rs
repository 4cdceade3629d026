//! The few features of a wide table that the lasso on some of the rows needs to see.
//!
//! Each round takes the features that explain most of what the earlier rounds' best ones have left, so a feature that
//! another one masks is found too. One matrix product serves a round of many sub-samples.

use super::linear::{Basis, Linear};
use crate::control::Control;
use crate::criterion::Id;
use crate::kernel::simd;
use crate::prepare::encode::{cross, slices};
use anyhow::Result;
use rayon::prelude::*;

const ROUNDS: usize = 4;
/// How many columns of residuals go into one product.
const AT_ONCE: usize = 64;
/// A column's squares in a sub-sample are only estimated, so what is left of them counts as at least this share.
const LEAST_LEFT: f32 = 0.15;

/// The state of one sub-sample. Its columns have all the rows, with zeros outside it.
struct Pursuit {
    is_in: Vec<f32>,
    basis: Basis,
    /// For each column: its product with each output's residuals, and the share of its squares that is left.
    products: Vec<Vec<f32>>,
    left: Vec<f32>,
    nominees: Vec<Id>,
}

impl Pursuit {
    fn masked(&self, column: &[f32]) -> Vec<f32> {
        column.iter().zip(&self.is_in).map(|(cell, is_in)| cell * is_in).collect()
    }

    /// Takes `count` more nominees, and adds the best one to the basis.
    fn nominate(&mut self, linear: &Linear, squares: &[f32], count: usize) {
        let explained = |column: usize| {
            let shared: f32 = self.products.iter().map(|products| products[column].powi(2)).sum();
            shared / (squares[column] * self.left[column].max(LEAST_LEFT))
        };
        let of_block =
            |block: &std::ops::Range<usize>| block.clone().map(explained).sum::<f32>() / (block.len() as f32).sqrt();
        let mut ranked: Vec<(f32, Id)> = linear.x.blocks.iter().map(of_block).zip(0..).collect();
        let by_merit = |a: &(f32, Id), b: &(f32, Id)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        let needed = (count + self.nominees.len()).min(ranked.len() - 1);
        ranked.select_nth_unstable_by(needed, by_merit);
        ranked.truncate(needed + 1);
        ranked.sort_unstable_by(by_merit);
        let best = linear.x.blocks[ranked[0].1].clone().max_by(|&a, &b| explained(a).total_cmp(&explained(b)));
        let new: Vec<Id> =
            ranked.iter().map(|pair| pair.1).filter(|id| !self.nominees.contains(id)).take(count).collect();
        self.nominees.extend(new);
        self.basis.extend(self.masked(&linear.x.columns[best.expect("a feature has a column")]));
    }
}

/// Up to `count` features for each of the `samples` of rows.
pub fn nominees(linear: &Linear, samples: &[Vec<u32>], count: usize, control: &Control) -> Result<Vec<Vec<Id>>> {
    if linear.x.blocks.len() <= count {
        return Ok(vec![(0..linear.x.blocks.len()).collect(); samples.len()]);
    }
    let (x, n_rows, outputs) = (slices(&linear.x.columns), linear.y[0].len(), linear.y.len());
    // A column that the covariates span has nothing but rounding error left, which must not be scaled up.
    let squares: Vec<f32> = x.iter().map(|column| (simd().dot_f32(column, column) as f32).max(1e-3)).collect();
    let start = |rows: &Vec<u32>| {
        let (mut is_in, mut basis) = (vec![0.0; n_rows], Basis::default());
        rows.iter().for_each(|&row| is_in[row as usize] = 1.0);
        basis.extend(is_in.clone());
        Pursuit { is_in, basis, products: Vec::new(), left: vec![1.0; x.len()], nominees: Vec::new() }
    };
    let mut found = Vec::new();
    for samples in samples.chunks(AT_ONCE / outputs) {
        let mut pursuits: Vec<Pursuit> = samples.iter().map(start).collect();
        let residuals: Vec<Vec<f32>> =
            pursuits.iter().flat_map(|own| linear.y.iter().map(|y| own.basis.residual(own.masked(y)))).collect();
        let products = cross(&x, &slices(&residuals), 0..n_rows);
        for (at, own) in pursuits.iter_mut().enumerate() {
            own.products = (0..outputs).map(|output| products.col_as_slice(at * outputs + output).to_vec()).collect();
        }
        for round in 1..=ROUNDS {
            control.check()?;
            pursuits.par_iter_mut().for_each(|own| own.nominate(linear, &squares, count / ROUNDS));
            if round == ROUNDS {
                break;
            }
            let directions: Vec<&[f32]> = pursuits.iter().map(|own| own.basis.0[round].as_slice()).collect();
            let along = cross(&x, &directions, 0..n_rows);
            pursuits.par_iter_mut().enumerate().for_each(|(at, own)| {
                let (along, share) = (along.col_as_slice(at), samples[at].len() as f32 / n_rows as f32);
                for (products, y) in own.products.iter_mut().zip(&linear.y) {
                    let taken = simd().dot_f32(y, &own.basis.0[round]) as f32;
                    products.iter_mut().zip(along).for_each(|(product, along)| *product -= taken * along);
                }
                for ((left, along), squares) in own.left.iter_mut().zip(along).zip(&squares) {
                    *left -= along * along / (share * squares);
                }
            });
        }
        found.extend(pursuits.into_iter().map(|own| own.nominees));
    }
    Ok(found)
}
