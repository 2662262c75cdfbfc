//! Removing the scanner's smooth variation in brightness.

use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;

use super::quantile;
use crate::volume::Volume;

type Terms = SVector<f64, 10>;

const SAMPLES: usize = 8000;
const ROUNDS: usize = 10;
/// The width of the robust weighting, in median absolute deviations of the log intensity.
const TOLERANCE: f64 = 1.1;
/// Keeps the fit finite on a thin slab, where some terms are constant.
const RIDGE: f64 = 1e-6;

/// Divides by a quadratic field fitted to the log intensity. Voxels far from the fit lose their
/// weight, so neither lesions nor fluid pull it. The image's median must be one.
pub fn remove(image: &mut Volume) {
    let shape = image.grid.shape;
    let tissue: Vec<usize> = (0..image.voxels.len()).filter(|&at| image.voxels[at] > 0.0).collect();
    let samples: Vec<(Terms, f64)> = (tissue.iter().step_by(tissue.len().div_ceil(SAMPLES)))
        .map(|&at| (terms(at, shape), f64::from(image.voxels[at].ln())))
        .collect();
    let mut deviations: Vec<f32> = samples.iter().map(|(_, log)| log.abs() as f32).collect();
    let width = TOLERANCE * f64::from(quantile(&mut deviations, 0.5)).max(1e-3);

    let mut field = Terms::zeros();
    for _ in 0..ROUNDS {
        let mut normal = SMatrix::<f64, 10, 10>::identity() * RIDGE * samples.len() as f64;
        let mut moment = Terms::zeros();
        for (terms, log) in &samples {
            let weight = (-0.5 * ((log - terms.dot(&field)) / width).powi(2)).exp();
            normal.ger(weight, terms, terms, 1.0);
            moment.axpy(weight * log, terms, 1.0);
        }
        field = normal.cholesky().map_or(field, |factor| factor.solve(&moment));
    }
    image.voxels.par_iter_mut().enumerate().with_min_len(1 << 14).for_each(|(at, value)| {
        if *value > 0.0 {
            *value *= (-terms(at, shape).dot(&field) as f32).exp();
        }
    });
}

fn terms(index: usize, [width, height, depth]: [usize; 3]) -> Terms {
    let centred = |at: usize, length: usize| (2 * at + 1) as f64 / length as f64 - 1.0;
    let x = centred(index % width, width);
    let y = centred(index / width % height, height);
    let z = centred(index / width / height, depth);
    Terms::from([1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z])
}
