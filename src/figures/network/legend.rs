//! The key to a graph's colours, widths and marks.

use super::arrows;
use super::labels::LABEL_SIZE;
use super::layout::matrix;
use super::scene::{Layout, Scene};
use crate::figures::drawing::{Drawing, Point, Rect, point};
use crate::figures::key::{self, MIDDLE};
use crate::figures::slices::Plane;

const SAMPLE: f32 = 28.0;

pub fn draw(scene: &Scene, width: f32) -> Drawing {
    let mut entries = match scene.view.layout {
        _ if scene.edges.is_empty() => Vec::new(),
        Layout::Matrix => matrix_entries(scene),
        _ => arrow_entries(scene),
    };
    if scene.view.layout == Layout::Brain(Plane::Sagittal) {
        let ink = scene.ink;
        entries.extend([("left", ink.text), ("right", ink.paper)].map(|(side, fill)| {
            key::entry(&ink, 10.0, side, |sample| {
                sample.disc(point(5.0, MIDDLE), 3.8, fill, ink.text)
            })
        }));
    }
    key::flow(entries, width)
}

fn arrow_entries(scene: &Scene) -> Vec<Drawing> {
    let ink = &scene.ink;
    let path = || [0.0, 0.1, 1.0].map(|share| point(share * SAMPLE, MIDDLE)).to_vec();
    let arrow = |text: &str, colour, directed| {
        key::entry(ink, SAMPLE, text, |sample| arrows::arrow(sample, path(), 2.2, colour, directed))
    };
    let [positive, negative] = scene.graph.signs();
    let mut entries =
        vec![arrow(&positive, ink.sign(1.0), true), arrow(&negative, ink.sign(-1.0), true)];
    if scene.edges.iter().any(|edge| !edge.directed) {
        entries.push(arrow("direction undecided", ink.weak, false));
    }
    let largest = round_down(scene.graph.widest);
    let mut widths = key::entry(ink, 0.0, scene.graph.quantity(), |_| ());
    for weight in [round_down(largest / 3.0), largest] {
        let width = arrows::width(scene, weight);
        let entry = key::entry(ink, 20.0, &key::number(weight), |sample| {
            sample.line(vec![point(0.0, MIDDLE), point(20.0, MIDDLE)], width, ink.weak);
        });
        widths.place(entry, point(widths.size.x + 8.0, 0.0));
    }
    entries.push(widths);
    entries
}

fn matrix_entries(scene: &Scene) -> Vec<Drawing> {
    const STEPS: i16 = 12;
    const STEP_WIDTH: f32 = 5.0;
    let (ink, widest) = (&scene.ink, scene.graph.widest);
    let limit = key::number(format!("{widest:.1e}").parse().unwrap_or(widest));
    let mut bar = key::entry(ink, 0.0, &format!("{}  −{limit}", scene.graph.quantity()), |_| ());
    let colours =
        key::entry(ink, STEP_WIDTH * f32::from(2 * STEPS + 1), &format!("+{limit}"), |sample| {
            for step in -STEPS..=STEPS {
                let centre = point(STEP_WIDTH * (f32::from(step + STEPS) + 0.5), MIDDLE);
                let colour = matrix::colour(scene, widest * f64::from(step) / f64::from(STEPS));
                sample.block(Rect::centred(centre, point(STEP_WIDTH + 0.5, LABEL_SIZE)), colour);
            }
        });
    bar.place(colours, point(bar.size.x + 6.0, 0.0));
    let cell = |text, directed| {
        let rect = Rect::centred(point(5.0, MIDDLE), Point::repeat(10.0));
        key::entry(ink, 10.0, text, |sample| matrix::mark(sample, rect, ink.weak, directed))
    };
    vec![bar, cell("from row to column", true), cell("direction undecided", false)]
}

/// The largest number of one significant digit that is not above `value`.
fn round_down(value: f64) -> f64 {
    let unit = 10f64.powf(value.log10().floor());
    (value / unit).floor() * unit
}
