//! Spectral projected gradient descent (Birgin, Martínez and Raydan, 2000).

use nalgebra::{DMatrix, DVector};

use super::space::Space;

/// A step must improve on the worst of this many recent values.
const MEMORY: usize = 8;
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// Relative to the radius, a step this short ends the descent.
const SHORTEST_STEP: f64 = 1e-6;

/// The best point that is met within so many evaluations. `objective` takes the residuals and
/// returns its value and its gradient with respect to them.
pub fn descend(
    space: &Space,
    start: DVector<f64>,
    evaluations: usize,
    mut objective: impl FnMut(DMatrix<f64>) -> (f64, DMatrix<f64>),
) -> DVector<f64> {
    let mut evaluate = |point: &DVector<f64>| {
        let (value, by_residual) = objective(space.residuals_at(point));
        (value, space.gradient(&by_residual))
    };
    let mut point = start;
    let (value, mut gradient) = evaluate(&point);
    let mut values = vec![value];
    let mut best = (value, point.clone());
    let downhill = |point: &DVector<f64>, gradient: &DVector<f64>, rate: f64| {
        let longest = 100.0 * space.radius() / gradient.norm().max(f64::EPSILON);
        space.project(point - gradient * rate.min(longest)) - point
    };
    let mut step = downhill(&point, &gradient, 0.25 * space.radius() / gradient.norm());
    for _ in 0..evaluations {
        if step.norm() <= SHORTEST_STEP * space.radius() {
            break;
        }
        let trial = &point + &step;
        let (value, trial_gradient) = evaluate(&trial);
        let worst = values.iter().rev().take(MEMORY).fold(f64::NEG_INFINITY, |a, &b| a.max(b));
        if value <= worst + SUFFICIENT_DECREASE * gradient.dot(&step) {
            let curvature = step.dot(&(&trial_gradient - &gradient)).max(0.0);
            (point, gradient) = (trial, trial_gradient);
            step = downhill(&point, &gradient, step.norm_squared() / curvature);
            values.push(value);
            if value < best.0 {
                best = (value, point.clone());
            }
        } else {
            step *= 0.3;
        }
    }
    best.1
}
