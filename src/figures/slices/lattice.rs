//! The points at which a scan is shown.

use nalgebra::{Point3, Vector3};

use super::{Convention, Orientation, Plane};
use crate::volume::Grid;

/// Every graphics card takes a texture of this size.
const MOST_PIXELS: f64 = 2048.0;
/// Each pixel of an oblique scan is interpolated, so there are fewer.
const MOST_OBLIQUE_PIXELS: f64 = 640.0;

/// Points along the patient's axes that cover a grid: its voxel centres, unless it is oblique.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    first: Point3<f64>,
    step: Vector3<f64>,
    count: [usize; 3],
}

/// The pixels of one slice, row by row from the top left of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub orientation: Orientation,
    /// The centre of the first pixel.
    pub origin: Point3<f64>,
    pub pixel_mm: [f64; 2],
    pub size: [usize; 2],
}

impl Lattice {
    pub fn covering(grid: &Grid) -> Self {
        let last_voxel = Vector3::from(grid.shape.map(|length| length.saturating_sub(1) as f64));
        let reach = grid.world_from_voxel.matrix().fixed_view::<3, 3>(0, 0).abs();
        let extent = reach * last_voxel;
        let centre = grid.world_from_voxel * Point3::from(last_voxel / 2.0);

        let longest = Vector3::from_fn(|axis, _| reach.row(axis).max());
        let oblique = (reach.column_sum() - longest).max() > 1e-5 * longest.min();
        let step = if oblique {
            let finest = Vector3::from(grid.voxel_mm()).min();
            Vector3::repeat(finest.max(extent.max() / MOST_OBLIQUE_PIXELS))
        } else {
            longest.sup(&(extent / (MOST_PIXELS - 1.0)))
        };
        let steps = extent.component_div(&step).map(f64::round);
        let first = centre - steps.component_mul(&step) / 2.0;
        Self { first, step, count: steps.map(|steps| steps as usize + 1).into() }
    }

    /// The number of a point's slice, from zero, and how many slices there are.
    pub fn slice_of(&self, point: Point3<f64>, plane: Plane) -> (usize, usize) {
        let axis = plane.normal();
        (self.index(point, axis) as usize, self.count[axis])
    }

    /// The nearest of the lattice's points.
    pub fn snap(&self, point: Point3<f64>) -> Point3<f64> {
        self.first + Vector3::from_fn(|axis, _| self.index(point, axis) * self.step[axis])
    }

    /// The point some slices further to the right, the front or the top, within the lattice.
    pub fn advance(&self, mut point: Point3<f64>, plane: Plane, slices: i32) -> Point3<f64> {
        point[plane.normal()] += f64::from(slices) * self.step[plane.normal()];
        self.snap(point)
    }

    pub fn cut(&self, plane: Plane, convention: Convention, through: Point3<f64>) -> Cut {
        let orientation = plane.orientation(convention);
        let directions = [orientation.right, orientation.down];
        let mut origin = self.snap(through);
        for direction in directions {
            let axis = direction.axis;
            let index = if direction.positive { 0 } else { self.count[axis] - 1 };
            origin[axis] = self.first[axis] + index as f64 * self.step[axis];
        }
        Cut {
            orientation,
            origin,
            pixel_mm: directions.map(|direction| self.step[direction.axis]),
            size: directions.map(|direction| self.count[direction.axis]),
        }
    }

    fn index(&self, point: Point3<f64>, axis: usize) -> f64 {
        let index = ((point[axis] - self.first[axis]) / self.step[axis]).round();
        index.clamp(0.0, (self.count[axis] - 1) as f64)
    }
}

impl Cut {
    /// Where a column and a row lie in the patient; whole numbers are pixel centres.
    pub fn world(&self, [column, row]: [f64; 2]) -> Point3<f64> {
        self.origin + self.orientation.offset([column * self.pixel_mm[0], row * self.pixel_mm[1]])
    }
}
