//! MM-SGBN: the margin between a subject's own log-likelihood and the likeliest wrong one.
//!
//! The margin `r` and the slacks are solved for exactly, which leaves a function of the weights.
//! Its corners are rounded, less and less, so that gradient steps can follow it.

use nalgebra::{DMatrix, DVector};

use super::super::scores::log_sum_exp;
use super::super::{Dataset, Network, log_likelihoods};
use super::descent::descend;
use super::space::Space;

/// The widths of the rounded corners in units of log-likelihood, each with its evaluations.
const STAGES: [(f64, usize); 3] = [(0.5, 60), (0.05, 100), (0.005, 150)];
const ROUGH_STAGES: [(f64, usize); 1] = [(0.5, 20)];

/// Minimises `λ Σ ξ − r` with `λ = 1 / (share × subjects)`.
pub fn minimise(
    space: &Space,
    start: &[Network],
    data: &Dataset,
    share: f64,
    rough: bool,
) -> DVector<f64> {
    let mut fixed = log_likelihoods(start, &data.values);
    add_blocks(&mut fixed, space, &space.start_residuals, -1.0);
    let stages: &[_] = if rough { &ROUGH_STAGES } else { &STAGES };
    stages.iter().fold(space.start.clone(), |point, &(width, evaluations)| {
        descend(space, point, evaluations, |mut residuals| {
            let mut likelihoods = fixed.clone();
            add_blocks(&mut likelihoods, space, &residuals, 1.0);
            let (value, by_likelihood) = rounded(likelihoods, &data.groups, share, width);
            for (block, mut residual) in space.blocks.iter().zip(residuals.column_iter_mut()) {
                residual.component_mul_assign(&by_likelihood.column(block.group));
                residual *= -block.variance.recip();
            }
            (value, residuals)
        })
    })
}

/// Adds the free regions' part of the log-likelihoods, times `sign`.
fn add_blocks(likelihoods: &mut DMatrix<f64>, space: &Space, residuals: &DMatrix<f64>, sign: f64) {
    for (block, residual) in space.blocks.iter().zip(residuals.column_iter()) {
        likelihoods.column_mut(block.group).cmpy(
            -0.5 * sign / block.variance,
            &residual,
            &residual,
            1.0,
        );
    }
}

/// The objective with corners of the given width, and its gradient by the log-likelihoods.
fn rounded(
    mut likelihoods: DMatrix<f64>,
    groups: &[usize],
    share: f64,
    width: f64,
) -> (f64, DMatrix<f64>) {
    let mut margins = Vec::with_capacity(groups.len());
    for (mut row, &own) in likelihoods.row_iter_mut().zip(groups) {
        let wrong = (0..row.len()).filter(|&group| group != own);
        let rival = log_sum_exp(wrong.clone().map(|group| row[group] / width));
        margins.push(row[own] - rival * width);
        wrong.for_each(|group| row[group] = (row[group] / width - rival).exp());
        row[own] = -1.0;
    }
    let inside = share * groups.len() as f64;
    let level = best_level(&margins, inside, width);
    let mut value = -level;
    for (mut row, margin) in likelihoods.row_iter_mut().zip(margins) {
        let slope = ((level - margin) / width).clamp(0.0, 1.0);
        value += slope * (level - margin - slope * width / 2.0) / inside;
        row *= slope / inside;
    }
    (value, likelihoods)
}

/// The `r ≥ 0` that has so many subjects `inside` it, counting those on a corner in part.
fn best_level(margins: &[f64], inside: f64, width: f64) -> f64 {
    let mut sorted = margins.to_vec();
    let last = (inside.ceil() as usize).clamp(1, sorted.len()) - 1;
    let mut low = *sorted.select_nth_unstable_by(last, f64::total_cmp).1;
    let mut high = low + width;
    let surely_inside = margins.iter().filter(|&&margin| margin <= low - width).count() as f64;
    sorted.retain(|&margin| margin > low - width && margin < high);
    for _ in 0..30 {
        let level = f64::midpoint(low, high);
        let partly: f64 =
            sorted.iter().map(|margin| ((level - margin) / width).clamp(0.0, 1.0)).sum();
        *(if surely_inside + partly < inside { &mut low } else { &mut high }) = level;
    }
    low.max(0.0)
}
