//! The ways of laying a graph out.

mod brain;
mod circle;
mod layers;
pub(super) mod matrix;

use std::ops::Range;

use super::atlas::{Atlas, Region};
use super::scene::{Layout, Scene};
use crate::figures::drawing::{Drawing, Point, text_width};

pub fn draw(scene: &Scene, size: Point) -> Drawing {
    let mut drawing = Drawing::new(size);
    match scene.view.layout {
        Layout::Brain(plane) => brain::draw(&mut drawing, scene, plane),
        Layout::Circle => circle::draw(&mut drawing, scene),
        Layout::Layers => layers::draw(&mut drawing, scene),
        Layout::Matrix => matrix::draw(&mut drawing, scene),
    }
    drawing
}

/// The stretches of `order` that share a side and a lobe, each with its first region.
fn lobes<'a>(atlas: &'a Atlas, order: &[usize]) -> Vec<(Range<usize>, &'a Region)> {
    let place = |region: usize| (atlas.regions[region].side, atlas.regions[region].lobe);
    let mut end = 0;
    let stretch = |regions: &[usize]| {
        end += regions.len();
        (end - regions.len()..end, &atlas.regions[regions[0]])
    };
    order.chunk_by(|&a, &b| place(a) == place(b)).map(stretch).collect()
}

/// The longest form of a lobe's name that fits, if any does.
fn lobe_label(region: &Region, with_side: bool, size: f32, room: f32) -> Option<String> {
    let (side, name) = (if with_side { region.side.letter() } else { "" }, region.lobe.name());
    let forms = [format!("{side} {name}"), format!("{side} {}", &name[..3]), name[..3].to_owned()];
    forms
        .into_iter()
        .map(|form| form.trim().to_owned())
        .find(|form| text_width(form, size) + 4.0 <= room)
}

/// The width of the longest label.
fn longest_label(atlas: &Atlas, size: f32) -> f32 {
    atlas.regions.iter().map(|region| text_width(&region.label, size)).fold(0.0, f32::max)
}

/// The regions that get a label when each needs `needed` places of a row, the prominent first.
fn spaced_labels(scene: &Scene, place_of: &[f32], needed: f32) -> Vec<(usize, f64)> {
    let mut chosen: Vec<(usize, f64)> = Vec::new();
    for (region, prominence) in scene.by_prominence() {
        let clear = |&(other, _): &(usize, f64)| {
            (place_of[other] - place_of[region]).abs() >= needed - 1e-3
        };
        if (needed <= 1.0 || prominence > 0.0) && chosen.iter().all(clear) {
            chosen.push((region, prominence));
        }
    }
    chosen
}
