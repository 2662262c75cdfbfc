//! Regions around a circle by lobe: the left hemisphere on the left, the front at the top.

use std::f32::consts::{PI, TAU};

use super::{lobe_label, lobes, longest_label, spaced_labels};
use crate::figures::drawing::{Anchor, Drawing, Item, Point, Rect, Text, point, shortened};
use crate::figures::network::labels::{LABEL_SIZE, LABEL_WIDTH};
use crate::figures::network::{Lobe, Scene, Side, arrows};

const BAND: f32 = 14.0;
/// From the nodes out to the middle of the lobes' band.
const BAND_OFFSET: f32 = 7.0 + BAND / 2.0;

struct Ring {
    centre: Point,
    radius: f32,
    /// Around the whole circle, counting the gaps between lobes.
    places: f32,
}

impl Ring {
    /// Places run anticlockwise from the top.
    fn outwards(&self, place: f32) -> Point {
        let (sin, cos) = (TAU * place / self.places).sin_cos();
        point(-sin, -cos)
    }

    fn at(&self, place: f32, beyond: f32) -> Point {
        self.centre + self.outwards(place) * (self.radius + beyond)
    }
}

pub fn draw(drawing: &mut Drawing, scene: &Scene) {
    let (atlas, frame) = (scene.atlas, scene.frame(drawing.size));
    let mut order = atlas.order();
    let first_right = order.partition_point(|&region| atlas.regions[region].side != Side::Right);
    order[first_right..].reverse();
    let stretches = lobes(atlas, &order);
    let gap = (order.len() as f32 / 120.0).max(0.3);
    let mut place_of = vec![0.0; order.len()];
    for (number, (stretch, _)) in stretches.iter().enumerate() {
        for at in stretch.clone() {
            place_of[order[at]] = at as f32 + 0.5 + gap * (number as f32 + 0.5);
        }
    }

    let has_lobes = atlas.regions.iter().any(|region| region.lobe != Lobe::Other);
    let label_offset = if has_lobes { BAND_OFFSET + BAND / 2.0 + 4.0 } else { 10.0 };
    let places = order.len() as f32 + gap * stretches.len() as f32;
    let half = frame.size().min() / 2.0;
    let size = (TAU * 0.68 * half / places * 0.95).clamp(9.0, LABEL_SIZE);
    let label_room = (1.05 * longest_label(atlas, size)).min(LABEL_WIDTH).min(0.33 * half);
    let radius = (half - label_room - label_offset - 2.0).max(20.0);
    let ring = Ring { centre: frame.centre(), radius, places };

    for (stretch, region) in stretches.iter().filter(|_| has_lobes) {
        let [start, end] = [stretch.start, stretch.end - 1].map(|at| place_of[order[at]]);
        let room = TAU * (radius + BAND_OFFSET) * (end - start + 1.0) / places;
        band(drawing, scene, &ring, [start - 0.5, end + 0.5], lobe_label(region, false, 9.5, room));
    }
    let positions: Vec<_> = place_of.iter().map(|&place| Some(ring.at(place, 0.0))).collect();
    let mut nodes = arrows::nodes(scene, &positions, frame);
    for node in nodes.iter_mut().flatten() {
        node.radius = node.radius.min(0.5 * TAU * radius / places + 0.5);
    }
    // Neighbours are joined near the rim, and opposite regions through the middle.
    let inwards = |from: Point, to: Point| {
        let pull = 0.16 + 0.72 * (to - from).norm() / (2.0 * radius);
        from.lerp(&to, 0.5).lerp(&ring.centre, pull)
    };
    arrows::draw(drawing, scene, &nodes, inwards);

    let spacing = TAU * (radius + label_offset) / places;
    for (region, prominence) in spaced_labels(scene, &place_of, size / spacing) {
        let (way, at) = (ring.outwards(place_of[region]), ring.at(place_of[region], label_offset));
        let sideways_room =
            (frame.size() / 2.0).component_div(&way.abs()).min() - radius - label_offset;
        let label =
            shortened(&atlas.regions[region].label, size, sideways_room.min(LABEL_WIDTH) / 1.04);
        let colour =
            if prominence > 0.0 { scene.ink.text } else { scene.ink.tint(scene.ink.weak, 0.85) };
        let (anchor, turn) = if way.x < 0.0 { (Anchor::End, PI) } else { (Anchor::Start, 0.0) };
        let text = Text::new(label, at, size, colour).strong(scene.marked[region]);
        drawing.text(text.anchored(anchor).turned(way.y.atan2(way.x) + turn));
        drawing.target(Item::Region(region), vec![at, at + way * 0.6 * label_room], size / 2.0);
    }
    side_letters(drawing, scene, &ring, &place_of, half);
}

fn band(
    drawing: &mut Drawing,
    scene: &Scene,
    ring: &Ring,
    [start, end]: [f32; 2],
    name: Option<String>,
) {
    const SEGMENTS: u8 = 32;
    let along =
        |step| ring.at(start + (end - start) * f32::from(step) / f32::from(SEGMENTS), BAND_OFFSET);
    drawing.line((0..=SEGMENTS).map(along).collect(), BAND, scene.ink.tint(scene.ink.weak, 0.2));
    if let Some(name) = name {
        let middle = (start + end) / 2.0;
        let way = ring.outwards(middle);
        let upright = if way.y < 0.0 { PI / 2.0 } else { -PI / 2.0 };
        let text = Text::new(name, ring.at(middle, BAND_OFFSET), 9.5, scene.ink.text);
        drawing.text(text.anchored(Anchor::Middle).turned(way.y.atan2(way.x) + upright));
    }
}

/// Letters in the upper corners, if the circle's halves really are the hemispheres.
fn side_letters(drawing: &mut Drawing, scene: &Scene, ring: &Ring, place_of: &[f32], half: f32) {
    let page = Rect::sized(drawing.size).inset(Point::repeat(12.0));
    for (side, way) in [(Side::Left, -1.0), (Side::Right, 1.0)] {
        let of_side =
            scene.atlas.regions.iter().zip(place_of).filter(|(region, _)| region.side == side);
        let across: Vec<f32> = of_side.map(|(_, &place)| way * ring.outwards(place).x).collect();
        if !across.is_empty() && across.iter().all(|&x| x > -0.2) {
            let at = (ring.centre + point(way, -1.0) * 0.88 * half).sup(&page.min).inf(&page.max);
            drawing.text(
                Text::new(side.letter(), at, 16.0, scene.ink.text)
                    .anchored(Anchor::Middle)
                    .strong(true),
            );
        }
    }
}
