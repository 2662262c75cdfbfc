//! Glioma-like lesions: bright, uneven, spreading along white matter and pushing tissue aside.

use nalgebra::{Matrix3, Point3, Rotation3, Vector3};
use rand::RngExt;
use rand::rngs::StdRng;

use super::brain::{Template, Tissue, random_field};
use crate::cohort::Side;
use crate::volume::{Interpolation, Volume};

/// A lesion of one hemisphere keeps this far from the midline.
const MIDLINE_GAP_MM: f64 = 6.0;
/// No part of a lesion lies further from its centre than this many radii.
const REACH: f64 = 2.0;

pub struct Lesions(Vec<Lesion>);

struct Lesion {
    centre: Point3<f64>,
    radius_mm: f64,
    /// Turns the lesion's ellipsoid into the unit ball.
    ball_from_template: Matrix3<f64>,
    /// The sign of x in its hemisphere, or `None` if it crosses the midline.
    hemisphere: Option<f64>,
    /// Bulges and dents, in radii.
    lobes: Volume,
    /// Finer unevenness of the edge and the signal.
    mottle: Volume,
    /// Relative to grey matter.
    signal: f32,
    /// The radius of the darker, necrotic core, in radii.
    core: f32,
}

impl Lesions {
    pub fn draw(template: &Template, side: Option<Side>, random: &mut StdRng) -> Self {
        let hemispheres: &[Option<f64>] = match side {
            None => &[],
            Some(Side::Left) => &[Some(-1.0)],
            Some(Side::Right) => &[Some(1.0)],
            Some(Side::Both) if random.random_bool(0.5) => &[None],
            Some(Side::Both) => &[Some(-1.0), Some(1.0)],
        };
        Self(
            hemispheres
                .iter()
                .map(|&hemisphere| Lesion::draw(template, hemisphere, random))
                .collect(),
        )
    }

    /// Where the tissue at `place` lay before the lesions pushed it away.
    pub fn displaced_from(&self, place: Point3<f64>) -> Point3<f64> {
        self.0.iter().fold(place, |from, lesion| {
            let offset = place - lesion.centre;
            let nearness =
                (1.0 - offset.norm_squared() / (REACH * lesion.radius_mm).powi(2)).max(0.0);
            from - offset * 0.3 * nearness * nearness
        })
    }

    /// The signal at a place, given the healthy one, and how much of the place is lesion.
    pub fn over(&self, place: Point3<f64>, tissue: Tissue, healthy: f32) -> (f32, f32) {
        let found = self.0.iter().filter_map(|lesion| lesion.at(place, tissue));
        found.fold((healthy, 0.0), |(signal, total), (own, share)| {
            (signal + share * (own - signal), share.max(total))
        })
    }
}

impl Lesion {
    fn draw(template: &Template, hemisphere: Option<f64>, random: &mut StdRng) -> Self {
        let radius_mm = random.random_range(16.0..33.0);
        // A lesion that crosses the midline does so in the corpus callosum, and grows sideways.
        let axes = match hemisphere {
            Some(_) => Vector3::from_fn(|_, _| random.random_range(0.8..1.25)),
            None => Vector3::new(1.4, 0.85, 0.85),
        };
        let most_turn = if hemisphere.is_some() { 1.5 } else { 0.25 };
        let turn =
            Rotation3::new(Vector3::from_fn(|_, _| random.random_range(-most_turn..most_turn)));
        Self {
            centre: white_matter(template, hemisphere, random),
            radius_mm,
            ball_from_template: Matrix3::from_diagonal(&axes.map(|axis| 1.0 / (axis * radius_mm)))
                * turn,
            hemisphere,
            lobes: random_field(0.75 * radius_mm, 0.22, random),
            mottle: random_field(5.0, 0.1, random),
            signal: random.random_range(1.35..1.7),
            core: if radius_mm > 20.0 && random.random_bool(0.6) { 0.42 } else { 0.0 },
        }
    }

    /// The lesion's own signal at a place, and its share of it.
    fn at(&self, place: Point3<f64>, Tissue { grey, white }: Tissue) -> Option<(f32, f32)> {
        let radii = (self.ball_from_template * (place - self.centre)).norm();
        let clearance =
            self.hemisphere.map_or(f64::INFINITY, |sign| sign * place.x - MIDLINE_GAP_MM);
        if radii > REACH || clearance < 0.0 {
            return None;
        }
        let sample = |field: &Volume| {
            field.sample(field.grid.voxel_from_world() * place, Interpolation::Linear)
        };
        let (lobes, mottle) = (sample(&self.lobes)?, sample(&self.mottle)?);
        let depth = radii as f32 * (1.0 + lobes) + mottle;
        // Oedema runs along white matter and stops short of the cortex and the falx.
        let resistance =
            0.4 * grey - 0.15 * white + 0.7 * (1.0 - smooth_step(0.0, 9.0, clearance as f32));
        let edge = 1.0 - smooth_step(0.84, 1.16, depth + resistance);
        let share =
            edge * smooth_step(0.45, 0.85, grey + white).max(1.0 - smooth_step(0.45, 0.75, depth));
        let necrosis =
            1.0 - smooth_step(self.core - 0.12, self.core + 0.05, (depth + mottle).max(0.0));
        let signal = self.signal * (1.0 + 0.7 * mottle - 0.08 * grey);
        Some((signal + f32::from(self.core > 0.0) * necrosis * (0.85 + mottle - signal), share))
    }
}

/// A point in the cerebral white matter of a hemisphere, or in the corpus callosum.
fn white_matter(template: &Template, hemisphere: Option<f64>, random: &mut StdRng) -> Point3<f64> {
    let white = &template.white;
    loop {
        let index = random.random_range(0..white.voxels.len());
        let place = white.grid.position(index);
        let suits = match hemisphere {
            Some(sign) => (24.0..46.0).contains(&(sign * place.x)) && place.z > -10.0,
            None => place.x.abs() < 5.0 && place.z > 4.0,
        };
        if suits && white.voxels[index] > 0.9 {
            return place;
        }
    }
}

fn smooth_step(from: f32, to: f32, value: f32) -> f32 {
    let along = ((value - from) / (to - from)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}
