//! The parts of a legend.

use super::axes::MARGIN;
use super::drawing::{
    Colour, Drawing, Ink, Point, Rect, Shape, Text, point, shortened, text_width,
};
use super::slices::short_number;

const HEIGHT: f32 = 20.0;
const SIZE: f32 = 11.5;
/// The height at which a sample is drawn.
pub const MIDDLE: f32 = HEIGHT / 2.0;

/// A sample of a given width, then what it means.
pub fn entry(ink: &Ink, width: f32, text: &str, sample: impl FnOnce(&mut Drawing)) -> Drawing {
    let start = if width > 0.0 { width + 6.0 } else { 0.0 };
    let text = shortened(text, SIZE, 240.0);
    let mut entry = Drawing::new(point(start + text_width(&text, SIZE), HEIGHT));
    sample(&mut entry);
    entry.text(Text::new(text, point(start, MIDDLE), SIZE, ink.text));
    entry
}

/// Entries in as many rows as `width` needs.
pub fn flow(entries: Vec<Drawing>, width: f32) -> Drawing {
    let mut legend = Drawing::new(point(width, HEIGHT));
    let mut corner = point(0.0, 0.0);
    for entry in entries {
        if corner.x > 0.0 && corner.x + entry.size.x > width {
            corner = point(0.0, corner.y + HEIGHT);
        }
        let step = entry.size.x + 18.0;
        legend.place(entry, corner);
        corner.x += step;
    }
    legend
}

/// Up to three significant digits, without zeros at the end.
pub fn number(value: f64) -> String {
    let text = short_number(value as f32);
    if !text.contains('.') || text.contains('e') {
        return text;
    }
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// Groups differ in shape as well as colour.
pub fn marker(drawing: &mut Drawing, group: usize, at: Point, radius: f32, colour: Colour) {
    let corners: &[Point] = match group % 3 {
        0 => return drawing.disc(at, radius, colour, [0; 4]),
        1 => &[point(0.0, -1.3), point(1.2, 0.85), point(-1.2, 0.85)],
        _ => &[point(-0.9, -0.9), point(0.9, -0.9), point(0.9, 0.9), point(-0.9, 0.9)],
    };
    drawing.shapes.push(Shape::Polygon {
        points: corners.iter().map(|corner| at + corner * radius).collect(),
        colour,
    });
}

/// A drawing with a legend along its top, and the rectangle left for a plot.
pub fn above_plot(entries: Vec<Drawing>, size: Point, left: f32) -> (Drawing, Rect) {
    let mut drawing = flow(entries, size.x);
    let min = point(left, drawing.size.y + 6.0);
    drawing.size = size;
    (drawing, Rect { min, max: (size - point(8.0, MARGIN)).sup(&min.add_scalar(1.0)) })
}
