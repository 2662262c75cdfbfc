//! Every edge as a cell, from the region of its row to the region of its column.

use std::f32::consts::FRAC_PI_2;

use super::{lobe_label, lobes, longest_label, spaced_labels};
use crate::figures::drawing::{Anchor, Colour, Drawing, Item, Point, Rect, Text, point, shortened};
use crate::figures::network::labels::{LABEL_SIZE, LABEL_WIDTH};
use crate::figures::network::{Lobe, Scene};

const BAND: f32 = 15.0;
const SMALLEST_TEXT: f32 = 8.5;

pub fn colour(scene: &Scene, weight: f64) -> Colour {
    let strength = (weight.abs() / scene.graph.widest).powf(0.6) as f32;
    scene.ink.tint(scene.ink.sign(weight), strength)
}

/// An edge of undecided direction is round.
pub fn mark(drawing: &mut Drawing, cell: Rect, colour: Colour, directed: bool) {
    match directed {
        true => drawing.block(cell, colour),
        false => drawing.disc(cell.centre(), cell.size().x / 2.0, colour, [0; 4]),
    }
}

/// The cells, and the part of them that is in sight beside the headings.
struct Cells {
    corner: Point,
    side: f32,
    window: Rect,
}

impl Cells {
    fn at(&self, column: f32, row: f32) -> Point {
        self.corner + point(column, row) * self.side
    }

    fn clamped(&self, at: Point) -> Point {
        at.sup(&self.window.min).inf(&self.window.max)
    }
}

pub fn draw(drawing: &mut Drawing, scene: &Scene) {
    let (atlas, ink, frame) = (scene.atlas, scene.ink, scene.frame(drawing.size));
    let order = atlas.order();
    let count = order.len() as f32;
    let mut place_of = vec![0.0; order.len()];
    for (place, &region) in order.iter().enumerate() {
        place_of[region] = place as f32 + 0.5;
    }
    let size = ((frame.size().min() - 130.0) / count).clamp(SMALLEST_TEXT, LABEL_SIZE);
    let label_room =
        (1.05 * longest_label(atlas, size)).min(LABEL_WIDTH).min(0.22 * drawing.size.min());
    // Names stand to the left and below; lobes above and to the right.
    let room = Rect {
        min: point(label_room + 6.0, BAND + 3.0),
        max: drawing.size - point(BAND + 3.0, label_room + 6.0),
    };
    let side = (room.size().min() / count).clamp(0.1, 40.0) * scene.view.zoom;
    let middle = frame.centre() + (room.centre() - drawing.size / 2.0) * scene.view.zoom;
    let whole = Rect::centred(middle, Point::repeat(side * count));
    let window = Rect { min: whole.min.sup(&room.min), max: whole.max.inf(&room.max) };
    if window.size().min() <= 0.0 {
        return;
    }
    let cells = Cells { corner: whole.min, side, window };

    for (region, _) in scene.marked.iter().enumerate().filter(|(_, marked)| **marked) {
        let [start, end] = [place_of[region] - 0.5, place_of[region] + 0.5];
        for (min, max) in [
            (cells.at(start, 0.0), cells.at(end, count)),
            (cells.at(0.0, start), cells.at(count, end)),
        ] {
            drawing.block(
                Rect { min: cells.clamped(min), max: cells.clamped(max) },
                ink.tint(ink.weak, 0.12),
            );
        }
    }
    draw_lobes(drawing, scene, &cells, &order);
    draw_edges(drawing, scene, &cells, &place_of);
    draw_names(drawing, scene, &cells, &place_of, size.min(side).max(SMALLEST_TEXT), label_room);
}

fn draw_names(
    drawing: &mut Drawing,
    scene: &Scene,
    cells: &Cells,
    place_of: &[f32],
    size: f32,
    label_room: f32,
) {
    let (atlas, ink, window) = (scene.atlas, scene.ink, cells.window);
    for (region, prominence) in spaced_labels(scene, place_of, size / cells.side) {
        let label = shortened(&atlas.regions[region].label, size, label_room);
        let colour = if prominence > 0.0 { ink.text } else { ink.weak };
        let at = cells.at(place_of[region], place_of[region]);
        let headings = [
            (point(window.min.x, at.y), Point::x(), 0.0),
            (point(at.x, window.max.y), -Point::y(), -FRAC_PI_2),
        ];
        for (at, inwards, angle) in headings.into_iter().filter(|(at, ..)| window.contains(*at)) {
            let text =
                Text::new(&label, at - 5.0 * inwards, size, colour).strong(scene.marked[region]);
            drawing.text(text.anchored(Anchor::End).turned(angle));
            drawing.target(
                Item::Region(region),
                vec![at - 5.0 * inwards, at - 0.6 * label_room * inwards],
                size / 2.0,
            );
        }
    }
}

fn draw_edges(drawing: &mut Drawing, scene: &Scene, cells: &Cells, place_of: &[f32]) {
    // A cell of a large matrix would be too small to see.
    let size = Point::repeat((cells.side - 0.6).max(3.5));
    for edge in &scene.edges {
        let centre = cells.at(place_of[edge.to], place_of[edge.from]);
        if cells.window.contains(centre) {
            let cell = Rect::centred(centre, size);
            mark(drawing, cell, colour(scene, edge.weight), edge.directed);
            let item = Item::Edge(edge.from, edge.to);
            if scene.view.selected == Some(item) {
                drawing.line(cell.inset(Point::repeat(-1.5)).border(), 1.3, scene.ink.text);
            }
            drawing.target(item, vec![centre], (0.7 * cells.side).max(5.0));
        }
    }
}

fn draw_lobes(drawing: &mut Drawing, scene: &Scene, cells: &Cells, order: &[usize]) {
    let (ink, window) = (scene.ink, cells.window);
    let stretches = lobes(scene.atlas, order);
    let has_lobes = stretches.iter().any(|(_, region)| region.lobe != Lobe::Other);
    for (number, (stretch, region)) in stretches.iter().enumerate() {
        let [start, end] =
            [stretch.start, stretch.end].map(|at| cells.clamped(cells.at(at as f32, at as f32)));
        let new_side = number > 0 && stretches[number - 1].1.side != region.side;
        let rule = ink.tint(ink.weak, if new_side { 0.6 } else { 0.18 });
        drawing.line(vec![point(start.x, window.min.y), point(start.x, window.max.y)], 0.8, rule);
        drawing.line(vec![point(window.min.x, start.y), point(window.max.x, start.y)], 0.8, rule);
        let above = Rect {
            min: point(start.x + 0.5, window.min.y - BAND - 2.0),
            max: point(end.x - 0.5, window.min.y - 2.0),
        };
        let beside = Rect {
            min: point(window.max.x + 2.0, start.y + 0.5),
            max: point(window.max.x + BAND + 2.0, end.y - 0.5),
        };
        for (band, length, angle) in
            [(above, above.size().x, 0.0), (beside, beside.size().y, FRAC_PI_2)]
        {
            if has_lobes && length > 0.0 {
                drawing.block(band, ink.tint(ink.weak, 0.2));
                if let Some(name) = lobe_label(region, true, 9.5, length) {
                    drawing.text(
                        Text::new(name, band.centre(), 9.5, ink.text)
                            .anchored(Anchor::Middle)
                            .turned(angle),
                    );
                }
            }
        }
    }
    drawing.line(window.border(), 1.0, ink.tint(ink.weak, 0.6));
}
