//! Regions at their MNI positions on an outline of the brain, the patient's left on the left.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::figures::drawing::{Anchor, Drawing, Point, Rect, Shape, Text, point, shortened};
use crate::figures::network::labels::{self, LABEL_SIZE};
use crate::figures::network::{Scene, Side, arrows};
use crate::figures::slices::{Convention, Orientation, Plane};
use crate::table::listed;

/// Closed lines, in millimetres along the plane's two axes of RAS space.
#[derive(Deserialize)]
struct Outline {
    silhouette: Vec<[f64; 2]>,
    white_matter: Vec<Vec<[f64; 2]>>,
}

static OUTLINES: LazyLock<HashMap<String, Outline>> = LazyLock::new(|| {
    let file = include_str!("../../../../resources/regions/outline.json");
    serde_json::from_str(file).expect("the bundled outline is valid")
});

const LETTER_GAP: f32 = 13.0;
/// The height of a row of regions without coordinates.
const SHELF: f32 = 30.0;

pub fn draw(drawing: &mut Drawing, scene: &Scene, plane: Plane) {
    let orientation = plane.orientation(Convention::Neurological);
    let project = |at| Point::from(orientation.project(at).map(|part| part as f32));
    let flatten = |line: &[[f64; 2]]| -> Vec<Point> {
        let in_space = |at: &[f64; 2]| nalgebra::Vector2::from(*at).insert_row(plane.normal(), 0.0);
        line.iter().chain(&line[..1]).map(|at| project(in_space(at).into())).collect()
    };
    let outline = &OUTLINES[&plane.name().to_lowercase()];
    let extent = Rect::around(&flatten(&outline.silhouette));

    let (regions, frame) = (&scene.atlas.regions, scene.frame(drawing.size));
    let unplaced: Vec<usize> =
        (0..regions.len()).filter(|&at| regions[at].position.is_none()).collect();
    let shelf = if unplaced.is_empty() { 0.0 } else { 2.0 * SHELF };
    let room =
        Rect { max: frame.max - point(0.0, shelf), ..frame }.inset(Point::repeat(2.0 * LETTER_GAP));
    let scale = room.size().component_div(&extent.size()).min();
    let on_page = |at: Point| room.centre() + (at - extent.centre()) * scale;
    let brain = Rect { min: on_page(extent.min), max: on_page(extent.max) };

    let ink = scene.ink;
    let placed = |line: &[[f64; 2]]| flatten(line).into_iter().map(on_page).collect::<Vec<_>>();
    drawing.shapes.push(Shape::Polygon {
        points: placed(&outline.silhouette),
        colour: ink.tint(ink.weak, 0.07),
    });
    for line in &outline.white_matter {
        drawing.line(placed(line), 1.0, ink.tint(ink.weak, 0.17));
    }
    drawing.line(placed(&outline.silhouette), 1.3, ink.tint(ink.weak, 0.55));

    let mut positions: Vec<Option<Point>> =
        regions.iter().map(|region| region.position.map(|at| on_page(project(at)))).collect();
    let midline = (plane != Plane::Sagittal).then(|| on_page(Point::zeros()).x);
    spread(&mut positions, (7.0 * scale).min(22.0), midline);
    shelve(drawing, scene, &unplaced, &mut positions, brain);
    let mut nodes = arrows::nodes(scene, &positions, frame);
    for (region, node) in nodes.iter_mut().enumerate() {
        let (Some(node), Some(home)) = (node, positions[region]) else { continue };
        node.hollow = plane == Plane::Sagittal && regions[region].side == Side::Right;
        if node.at != home {
            drawing.dashed_line(vec![home, node.at], 0.8, ink.weak);
        }
    }
    arrows::draw(drawing, scene, &nodes, arrows::gentle_bend);
    letters(drawing, scene, orientation, brain);
    let connected = scene.prominence().iter().filter(|&&prominence| prominence > 0.0).count();
    let by_area = (brain.size().product() / 11_000.0) as usize;
    labels::draw(drawing, scene, &nodes, if connected <= 32 { by_area.max(32) } else { by_area });
}

/// Nudges apart the regions that the projection puts on top of each other, never across the midline.
fn spread(positions: &mut [Option<Point>], least: f32, midline: Option<f32>) {
    let homes: Vec<(usize, Point)> =
        positions.iter().enumerate().filter_map(|(at, home)| Some((at, (*home)?))).collect();
    let near = |a: usize, b: usize| (homes[a].1 - homes[b].1).norm() < 2.0 * least;
    let pairs = (0..homes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let pairs: Vec<(usize, usize)> = pairs.filter(|&(a, b)| near(a, b)).collect();
    // Hundreds of regions cannot all be that far apart.
    let least = least * (150.0 / homes.len() as f32).sqrt().min(1.0);
    let mut now: Vec<Point> = homes.iter().map(|(_, home)| *home).collect();
    for _ in 0..12 {
        for &(a, b) in &pairs {
            let apart = now[a] - now[b];
            let push = apart.try_normalize(1e-3).unwrap_or(Point::y())
                * (least - apart.norm()).max(0.0)
                * 0.3;
            (now[a], now[b]) = (now[a] + push, now[b] - push);
        }
    }
    for ((region, home), mut at) in homes.into_iter().zip(now) {
        if midline.is_some_and(|midline| (at.x - midline) * (home.x - midline) <= 0.0) {
            at.x = home.x;
        }
        positions[region] = Some(at);
    }
}

/// Puts the regions without coordinates in a row under the brain.
fn shelve(
    drawing: &mut Drawing,
    scene: &Scene,
    unplaced: &[usize],
    positions: &mut [Option<Point>],
    brain: Rect,
) {
    let mut unplaced = unplaced.to_vec();
    unplaced.sort_by_key(|&region| scene.atlas.regions[region].side);
    let height = brain.max.y + 2.0 * LETTER_GAP + SHELF / 2.0;
    for (place, &region) in unplaced.iter().enumerate() {
        let share = (place as f32 + 0.5) / unplaced.len() as f32;
        positions[region] = Some(point(brain.min.x + share * brain.size().x, height));
    }
    if !unplaced.is_empty() {
        let names = listed(unplaced.iter().map(|&region| &scene.atlas.regions[region].label));
        let title =
            shortened(&format!("Without coordinates: {names}"), LABEL_SIZE, 0.9 * drawing.size.x);
        let at = point(brain.centre().x, height + SHELF);
        drawing.text(Text::new(title, at, LABEL_SIZE, scene.ink.weak).anchored(Anchor::Middle));
    }
}

/// The letters stay on the page however far the view is zoomed.
fn letters(
    drawing: &mut Drawing,
    scene: &Scene,
    Orientation { right, down }: Orientation,
    brain: Rect,
) {
    let page = Rect::sized(drawing.size).inset(Point::repeat(LETTER_GAP));
    let reach = (brain.size() / 2.0).add_scalar(LETTER_GAP);
    let ways = [
        (right, Point::x()),
        (right.opposite(), -Point::x()),
        (down, Point::y()),
        (down.opposite(), -Point::y()),
    ];
    for (direction, way) in ways {
        // In the upper corners, a side's letter cannot be taken for that of the next panel.
        let way = if way.y == 0.0 { point(0.8 * way.x, -0.86) } else { way };
        let at = (brain.centre() + way.component_mul(&reach)).sup(&page.min).inf(&page.max);
        let sideways = direction.axis == 0;
        let (size, colour) = if sideways { (16.0, scene.ink.text) } else { (12.0, scene.ink.weak) };
        drawing.text(
            Text::new(direction.letter(), at, size, colour).anchored(Anchor::Middle).strong(true),
        );
    }
}
