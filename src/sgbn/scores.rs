//! How well log-likelihoods classify, and t-tests on such scores over overlapping splits.

use nalgebra::DMatrix;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::resampling::rows_by;

/// Fractions, on test subjects.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Score {
    pub accuracy: f64,
    pub balanced_accuracy: f64,
    /// With more than two groups, the mean of each against the rest.
    pub auc: f64,
}

impl Score {
    /// `likelihoods` has a row for each subject and a column for each group.
    pub fn of(likelihoods: &DMatrix<f64>, groups: &[usize]) -> Self {
        let is_right =
            |&row: &usize| f64::from(likelihoods.row(row).transpose().imax() == groups[row]);
        let members = rows_by(groups);
        Self {
            accuracy: members.iter().flatten().map(is_right).mean(),
            balanced_accuracy: members.iter().map(|rows| rows.iter().map(is_right).mean()).mean(),
            auc: members.iter().map(|rows| auc(likelihoods, groups, groups[rows[0]])).mean(),
        }
    }

    pub fn mean(scores: &[Self]) -> Self {
        Self {
            accuracy: scores.iter().map(|score| score.accuracy).mean(),
            balanced_accuracy: scores.iter().map(|score| score.balanced_accuracy).mean(),
            auc: scores.iter().map(|score| score.auc).mean(),
        }
    }
}

/// The chance that a member of `group` has higher odds for it than a subject of another group.
fn auc(likelihoods: &DMatrix<f64>, groups: &[usize], group: usize) -> f64 {
    let odds = |row: usize| {
        let others = (0..likelihoods.ncols()).filter(|&other| other != group);
        likelihoods[(row, group)] - log_sum_exp(others.map(|other| likelihoods[(row, other)]))
    };
    let (members, rest): (Vec<usize>, Vec<usize>) =
        (0..groups.len()).partition(|&row| groups[row] == group);
    let mut rest: Vec<f64> = rest.into_iter().map(odds).collect();
    rest.sort_by(f64::total_cmp);
    let beaten = |own: f64| {
        let doubled = rest.partition_point(|&other| other < own)
            + rest.partition_point(|&other| other <= own);
        doubled as f64 / (2 * rest.len()) as f64
    };
    if rest.is_empty() { 0.5 } else { members.into_iter().map(odds).map(beaten).mean() }
}

pub(super) fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = values.clone().fold(f64::NEG_INFINITY, f64::max);
    top + values.map(|value| (value - top).exp()).sum::<f64>().ln()
}

/// Shares that add up to one, in proportion to the exponentials.
pub fn softmax(values: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = f64> {
    let total = log_sum_exp(values.clone());
    values.map(move |value| (value - total).exp())
}

/// The one-sided p-value for a mean above zero, or `None` with fewer than two values.
///
/// `overlap` is the number of test rows over that of training rows in Nadeau and Bengio's corrected
/// resampled t-test, and zero in the plain test.
pub fn p_above_zero(values: &[f64], overlap: f64) -> Option<f64> {
    let count = values.len() as f64;
    let distribution = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    let t = values.mean() / (values.variance() * (count.recip() + overlap)).sqrt();
    Some(if t.is_nan() { 0.5 } else { distribution.sf(t) })
}

/// As [`p_above_zero`], but two-sided.
pub fn p_not_zero(values: &[f64], overlap: f64) -> Option<f64> {
    let sign = values.mean().signum();
    let turned: Vec<f64> = values.iter().map(|value| value * sign).collect();
    p_above_zero(&turned, overlap).map(|p| 2.0 * p)
}
