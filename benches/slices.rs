//! The cost of one step of scrolling: a new slice of a 256³ scan with a map and two outlines.
//! Run it with `cargo bench --bench slices`.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use gyralens::figures::slices::{
    ColourMap, Contour, Convention, Lattice, Layer, Picture, Plane, Scale,
};
use gyralens::volume::{Grid, Volume};
use nalgebra::{Point3, Rotation3};

fn main() {
    for (name, radians) in [("straight", 0.0), ("oblique", 0.2)] {
        let mut grid = Grid::axis_aligned([256; 3], [1.0; 3], Point3::from([-127.5; 3]));
        grid.world_from_voxel =
            Rotation3::from_euler_angles(radians, 0.0, radians / 4.0) * grid.world_from_voxel;
        let (picture, lattice) = (picture(&grid), Lattice::covering(&grid));
        for plane in Plane::ALL {
            let draw = |slice| {
                let through = lattice.advance(Point3::origin(), plane, slice);
                let start = Instant::now();
                black_box(picture.draw(&lattice.cut(plane, Convention::Radiological, through)));
                start.elapsed()
            };
            let mut times: Vec<_> = (-60..60).map(draw).collect();
            times.sort();
            println!("{name} {}: median {:.2?} a slice", plane.name(), times[times.len() / 2]);
        }
    }
}

fn picture(grid: &Grid) -> Picture {
    let ball = |radius: f64| {
        let depth = |index| (1.0 - grid.position(index).coords.norm() / radius).max(0.0) as f32;
        Arc::new(Volume {
            grid: grid.clone(),
            voxels: (0..grid.voxel_count()).map(depth).collect(),
        })
    };
    let layer =
        |volume, map, opacity| Layer::new("", &volume, Scale { map, low: 0.0, high: 1.0 }, opacity);
    let alpha = ball(70.0);
    Picture {
        contours: vec![Contour::lesion(&alpha, 0.2), Contour::reference(&ball(110.0))],
        layers: vec![
            layer(ball(120.0), ColourMap::Grey, 1.0),
            layer(alpha, ColourMap::Heat { solid_from: 0.2 }, 0.6),
        ],
    }
}
