//! Means and covariances. Learning reads these and not the subjects, so its cost does not grow
//! with their number.

use nalgebra::{DMatrix, DVector};

/// Added to each variance, so that constant and collinear regions leave every system solvable.
pub(super) const JITTER: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Moments {
    pub count: usize,
    pub mean: DVector<f64>,
    /// Divided by the count.
    pub covariance: DMatrix<f64>,
}

impl Moments {
    pub fn of(mut values: DMatrix<f64>) -> Self {
        let count = values.nrows();
        let mean = values.row_sum_tr() / count.max(1) as f64;
        for (mut column, mean) in values.column_iter_mut().zip(&mean) {
            column.add_scalar_mut(-mean);
        }
        let covariance = add_ridge(gram(&values) / count.max(1) as f64, JITTER);
        Self { count, mean, covariance }
    }

    /// All groups together, with each subject measured from its own group's mean.
    pub fn pooled(groups: &[Self]) -> Self {
        let count: usize = groups.iter().map(|group| group.count).sum();
        let share = |group: &Self| group.count as f64 / count as f64;
        Self {
            count,
            mean: groups.iter().map(|group| &group.mean * share(group)).sum(),
            covariance: groups.iter().map(|group| &group.covariance * share(group)).sum(),
        }
    }

    /// As [`Self::pooled`], with the groups first brought to one overall scale. Otherwise the
    /// chance correlations of a small, noisy group become edges, and then look like differences.
    pub fn levelled(groups: &[Self]) -> Self {
        let level = |group: &Self| {
            let scale = group.covariance.diagonal().mean().max(0.01);
            Self { covariance: add_ridge(&group.covariance / scale, JITTER), ..group.clone() }
        };
        Self::pooled(&groups.iter().map(level).collect::<Vec<_>>())
    }

    pub(super) fn among(&self, regions: &[usize]) -> DMatrix<f64> {
        let size = regions.len();
        DMatrix::from_fn(size, size, |i, j| self.covariance[(regions[i], regions[j])])
    }

    pub(super) fn between(&self, regions: &[usize], other: usize) -> DVector<f64> {
        DVector::from_fn(regions.len(), |i, _| self.covariance[(regions[i], other)])
    }

    /// The least-squares weights.
    pub(super) fn regress(&self, child: usize, parents: &[usize]) -> DVector<f64> {
        invert(self.among(parents)) * self.between(parents, child)
    }

    pub(super) fn residual_variance(
        &self,
        child: usize,
        parents: &[usize],
        weights: &DVector<f64>,
    ) -> f64 {
        let slope = self.among(parents) * weights - 2.0 * self.between(parents, child);
        (self.covariance[(child, child)] + weights.dot(&slope)).max(JITTER)
    }
}

/// `valuesᵀ values`, through the blocked product that `tr_mul` does not use.
pub(super) fn gram(values: &DMatrix<f64>) -> DMatrix<f64> {
    values.transpose() * values
}

pub(super) fn add_ridge(mut matrix: DMatrix<f64>, ridge: f64) -> DMatrix<f64> {
    for index in 0..matrix.nrows() {
        matrix[(index, index)] += ridge;
    }
    matrix
}

pub(super) fn factor(matrix: DMatrix<f64>) -> nalgebra::Cholesky<f64, nalgebra::Dyn> {
    matrix.cholesky().expect("a Gram matrix with a ridge is positive definite")
}

pub(super) fn invert(matrix: DMatrix<f64>) -> DMatrix<f64> {
    factor(matrix).inverse()
}
