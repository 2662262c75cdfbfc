//! FLAIR-like scans of made-up people, from the MNI152 tissue maps.

use nalgebra::{Affine3, Matrix3, Point3, Rotation3, Vector3};
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;

use super::lesion::Lesions;
use crate::Result;
use crate::cohort::Side;
use crate::volume::{Grid, Interpolation, Reader, Volume};

const TISSUE_MAPS: &[u8] = include_bytes!("../../../resources/tissue/mni152_tissue_2mm.nii.gz");
/// The field of view, in millimetres about its centre.
const CENTRE: Point3<f64> = Point3::new(0.0, -17.0, 6.0);
const EXTENT: [f64; 3] = [160.0, 192.0, 168.0];
// Signal on FLAIR, relative to grey matter.
const WHITE_SIGNAL: f32 = 0.78;
const FLUID_SIGNAL: f32 = 0.16;

/// The share of each in every voxel.
pub struct Template {
    grey: Volume,
    pub white: Volume,
    brain: Volume,
}

/// What fills one point of the brain; the rest is fluid.
#[derive(Clone, Copy)]
pub struct Tissue {
    pub grey: f32,
    pub white: f32,
}

/// What makes one person's brain and scanner differ from the next.
struct Person {
    template_from_world: Matrix3<f64>,
    /// Further displacement along each axis, in millimetres.
    warp: [Volume; 3],
    /// The relative error of the coil's sensitivity.
    bias: Volume,
    /// How much of the partly filled voxels beside the sulci and ventricles has become fluid.
    atrophy: f32,
    white_signal: f32,
    gain: f32,
    noise: f32,
}

impl Template {
    pub fn load() -> Result<Self> {
        let mut maps = Reader::embedded("the built-in tissue maps", TISSUE_MAPS)?;
        Ok(Self {
            grey: maps.next_volume()?,
            white: maps.next_volume()?,
            brain: maps.next_volume()?,
        })
    }

    /// A skull-stripped scan, whose background is exactly 0, and the mask of its lesions.
    pub fn scan(&self, voxel_mm: f64, side: Option<Side>, random: &mut StdRng) -> (Volume, Volume) {
        let grid = field_of_view(voxel_mm, 0);
        let person = Person::draw(&grid, random);
        let lesions = Lesions::draw(self, side, random);
        let maps_from_template = self.brain.grid.voxel_from_world();
        let mut scan = Volume { voxels: vec![0.0; grid.voxel_count()], grid };
        let mut mask = scan.clone();
        for index in 0..scan.voxels.len() {
            let warp =
                Vector3::from(person.warp.each_ref().map(|warp| f64::from(warp.voxels[index])));
            let place =
                CENTRE + person.template_from_world * (scan.grid.position(index) - CENTRE) + warp;
            let Some(tissue) = self.tissue(place, &lesions, &maps_from_template) else { continue };
            let (signal, share) = lesions.over(place, tissue, person.signal(tissue));
            let noise = person.noise * random.sample::<f32, _>(StandardNormal);
            let signal = signal * (1.0 + person.bias.voxels[index]) + noise;
            scan.voxels[index] = (person.gain * signal.abs()).max(1.0);
            mask.voxels[index] = f32::from(share > 0.5);
        }
        (scan, mask)
    }

    /// `None` outside the brain, whose outline the skull keeps in place whatever grows inside.
    fn tissue(&self, place: Point3<f64>, lesions: &Lesions, maps: &Affine3<f64>) -> Option<Tissue> {
        let at = |map: &Volume, voxel| map.sample(voxel, Interpolation::Linear).unwrap_or(0.0);
        (at(&self.brain, maps * place) > 0.5).then(|| {
            let voxel = maps * lesions.displaced_from(place);
            Tissue { grey: at(&self.grey, voxel), white: at(&self.white, voxel) }
        })
    }
}

impl Person {
    fn draw(grid: &Grid, random: &mut StdRng) -> Self {
        let size = random.random_range(1.0..1.08);
        let stretch = Vector3::from_fn(|_, _| size * random.random_range(0.98..1.03));
        let turn = Rotation3::new(Vector3::from_fn(|_, _| random.random_range(-0.035..0.035)));
        let mut field = |spacing_mm, spread| {
            random_field(spacing_mm, spread, random).resample(grid, Interpolation::Linear)
        };
        Self {
            template_from_world: Matrix3::from_diagonal(&stretch) * turn,
            warp: [0.9, 1.5, 1.3].map(|spread_mm| field(18.0, spread_mm)),
            bias: field(80.0, 0.05),
            atrophy: random.random_range(0.2..1.6),
            white_signal: WHITE_SIGNAL + random.random_range(-0.04..0.03),
            gain: random.random_range(250.0..900.0),
            noise: random.random_range(0.015..0.035),
        }
    }

    fn signal(&self, Tissue { grey, white }: Tissue) -> f32 {
        let solid = (grey + white).clamp(1e-3, 1.0);
        let solid_signal = (grey + self.white_signal * white) / (grey + white).max(1e-3);
        let kept = solid * (1.0 - self.atrophy * solid * (1.0 - solid));
        kept * solid_signal + (1.0 - kept) * FLUID_SIGNAL
    }
}

/// Independent normal values on a lattice, which vary smoothly when they are interpolated.
pub fn random_field(spacing_mm: f64, spread: f32, random: &mut StdRng) -> Volume {
    let grid = field_of_view(spacing_mm, 2);
    let draw = |_| spread * random.sample::<f32, _>(StandardNormal);
    Volume { voxels: (0..grid.voxel_count()).map(draw).collect(), grid }
}

fn field_of_view(voxel_mm: f64, extra_voxels: usize) -> Grid {
    let shape = EXTENT.map(|extent| (extent / voxel_mm).round() as usize + extra_voxels);
    let half = Vector3::from(shape.map(|length| (length - 1) as f64 * voxel_mm / 2.0));
    Grid::axis_aligned(shape, [voxel_mm; 3], CENTRE - half)
}
