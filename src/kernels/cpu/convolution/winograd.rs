//! Winograd's minimal filtering along one axis.

use crate::kernels::geometry::Pattern;

/// Interpolation points, besides infinity. More would lose too much precision in f32.
const POINTS: [f64; 7] = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5];

/// Computes `steps` neighbouring steps of a sweep with one product for each point and plane.
///
/// The offsets of the window are dealt out in turn to `planes` filters of unit stride, whose
/// products add up before they are transformed back.
pub struct Winograd {
    pub steps: usize,
    pub planes: usize,
    pub points: Vec<Point>,
}

pub struct Point {
    /// The weight of each source position, counted in strides.
    pub of_source: Vec<f32>,
    /// The weight of each of a plane's taps.
    pub of_taps: Vec<f32>,
    /// This point's weight in each step.
    pub in_steps: Vec<f32>,
}

impl Winograd {
    /// The cheapest way to make `steps` steps, where preparing a point's weights costs as much as
    /// using them for `setup` tiles.
    pub fn cheapest(pattern: &Pattern, steps: usize, setup: f64) -> Self {
        let taps = pattern.window.div_ceil(pattern.stride);
        let cost =
            |tile: usize, products: usize| products as f64 * (steps.div_ceil(tile) as f64 + setup);
        let costs = (2..=(POINTS.len() + 2).saturating_sub(taps))
            .map(|tile| (tile, cost(tile, (tile + taps - 1) * pattern.stride)));
        match costs.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((tile, least)) if taps > 1 && least < cost(1, pattern.window) => {
                Self::toom_cook(tile, taps, pattern.stride)
            }
            _ => Self::toom_cook(1, 1, pattern.window),
        }
    }

    fn toom_cook(steps: usize, taps: usize, planes: usize) -> Self {
        let finite = &POINTS[..steps + taps - 2];
        let narrow = |values: Vec<f64>| values.into_iter().map(|value| value as f32).collect();
        let at_finite = finite.iter().map(|&point| {
            let others = || finite.iter().copied().filter(move |&other| other != point);
            let scale: f64 = others().map(|other| point - other).product();
            let powers = |count: usize| (0..count).map(move |power| point.powi(power as i32));
            Point {
                of_source: narrow(polynomial_with_roots(others())),
                of_taps: narrow(powers(taps).map(|power| power / scale).collect()),
                in_steps: narrow(powers(steps).collect()),
            }
        });
        let last_of =
            |count: usize| (0..count).map(|index| f32::from(index + 1 == count)).collect();
        let at_infinity = Point {
            of_source: narrow(polynomial_with_roots(finite.iter().copied())),
            of_taps: last_of(taps),
            in_steps: last_of(steps),
        };
        Self { steps, planes, points: at_finite.chain([at_infinity]).collect() }
    }
}

/// Coefficients, lowest power first.
fn polynomial_with_roots(roots: impl Iterator<Item = f64>) -> Vec<f64> {
    roots.fold(vec![1.0], |lower, root| {
        let times_x = [0.0].iter().chain(&lower);
        times_x
            .zip(lower.iter().chain(&[0.0]))
            .map(|(shifted, same)| shifted - root * same)
            .collect()
    })
}
