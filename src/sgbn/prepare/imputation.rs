//! Filling a missing value with what the subject's other regions predict. The plain mean would
//! look like a broken edge in anyone whose brain is thin or thick throughout.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::super::moments::{add_ridge, gram, invert};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imputation {
    /// The inverse of the regions' shrunk correlation matrix.
    precision: Vec<f64>,
}

impl Imputation {
    pub fn learn(mut standard: DMatrix<f64>) -> Self {
        standard.apply(|value| *value = if value.is_nan() { 0.0 } else { *value });
        let (subjects, regions) = (standard.nrows() as f64, standard.ncols() as f64);
        let ridge = (regions / subjects).max(0.05);
        Self { precision: invert(add_ridge(gram(&standard) / subjects, ridge)).as_slice().to_vec() }
    }

    pub fn fill(&self, mut standard: DMatrix<f64>) -> DMatrix<f64> {
        let precision = self.matrix(standard.ncols());
        for mut subject in standard.row_iter_mut() {
            let missing: Vec<usize> =
                (0..subject.len()).filter(|&region| subject[region].is_nan()).collect();
            if missing.is_empty() {
                continue;
            }
            missing.iter().for_each(|&region| subject[region] = 0.0);
            let coupling = precision.select_rows(&missing);
            let pull: DVector<f64> = &coupling * subject.transpose();
            let expected = invert(coupling.select_columns(&missing)) * -pull;
            missing.iter().zip(&expected).for_each(|(&region, &value)| subject[region] = value);
        }
        standard
    }

    pub fn is_sound(&self, regions: usize) -> bool {
        self.precision.len() == regions * regions && self.matrix(regions).cholesky().is_some()
    }

    fn matrix(&self, regions: usize) -> DMatrix<f64> {
        DMatrix::from_column_slice(regions, regions, &self.precision)
    }
}
