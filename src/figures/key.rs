//! The parts of a legend.

use super::drawing::{Drawing, Ink, Text, point, shortened, text_width};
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
