//! What the window has painted, read from its shapes and textures, so that no graphics driver is
//! needed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use eframe::egui::{
    Color32, ColorImage, Context, FullOutput, ImageData, Pos2, Rect, Shape, TextureId,
    TexturesDelta, vec2,
};
use egui_kittest::TestRenderer;
use egui_kittest::kittest::Queryable;
use gyralens::app::App;

use super::support::{Window, builder};

#[derive(Clone, Default)]
pub struct Textures(Arc<Mutex<HashMap<TextureId, Arc<ColorImage>>>>);

impl TestRenderer for Textures {
    fn handle_delta(&mut self, delta: &mut TexturesDelta) {
        delta.free.clear();
        for (id, changes) in delta.set.drain() {
            let ImageData::Color(image) = &changes[0].image;
            self.0.lock().unwrap().insert(id, image.clone());
        }
    }

    fn render(&mut self, _: &Context, _: &FullOutput) -> Result<image::RgbaImage, String> {
        Err("only textures are kept".into())
    }
}

pub fn watched_window(files: &[PathBuf]) -> (Window, Textures) {
    let textures = Textures::default();
    let build = builder().renderer(textures.clone());
    (build.build_eframe(|creation| App::new(&creation.egui_ctx, files.to_vec(), false)), textures)
}

/// One view as it was painted in the last frame.
pub struct View {
    pub rect: Rect,
    /// Where the slice's pixels lie.
    pub slice: Rect,
    pub image: Arc<ColorImage>,
    shapes: Vec<Shape>,
}

impl Textures {
    pub fn view(&self, window: &Window, name: &str) -> View {
        let rect = window.get_by_label(&format!("{name} view")).rect();
        let inside = window
            .output()
            .shapes
            .iter()
            .filter(|shape| rect.expand(1.0).contains_rect(shape.clip_rect));
        let shapes: Vec<_> = inside.map(|clipped| clipped.shape.clone()).collect();
        let mesh = shapes.iter().find(|shape| matches!(shape, Shape::Mesh(_))).expect("a slice");
        let image = self.0.lock().unwrap()[&mesh.texture_id()].clone();
        View { rect, slice: mesh.visual_bounding_rect(), image, shapes }
    }
}

impl View {
    pub fn letter(&self, letter: &str) -> Option<Pos2> {
        let is_letter =
            |shape: &&Shape| matches!(shape, Shape::Text(text) if text.galley.text() == letter);
        self.shapes.iter().find(is_letter).map(|shape| shape.visual_bounding_rect().center())
    }

    /// The box round the pixels that pass the test.
    pub fn region(&self, test: impl Fn(Color32) -> bool) -> Rect {
        let (width, pixel) = (self.image.width(), self.slice.size() / self.image.source_size());
        let chosen = self.image.pixels().iter().enumerate().filter(|(_, colour)| test(**colour));
        chosen.fold(Rect::NOTHING, |region, (index, _)| {
            let corner =
                self.slice.min + pixel * vec2((index % width) as f32, (index / width) as f32);
            region.union(Rect::from_min_size(corner, pixel))
        })
    }

    pub fn white(&self) -> Rect {
        self.region(|colour| colour.r() > 200)
    }

    pub fn is_coloured(&self) -> bool {
        self.region(|colour| colour.r().abs_diff(colour.b()) > 20).is_positive()
    }

    /// The box round the model's yellow outline.
    pub fn outline(&self) -> Rect {
        let yellow = eframe::epaint::ColorMode::Solid(Color32::from_rgb(255, 228, 80));
        let lines = self
            .shapes
            .iter()
            .filter(|shape| matches!(shape, Shape::Path(path) if path.stroke.color == yellow));
        lines.fold(Rect::NOTHING, |region, line| region.union(line.visual_bounding_rect()))
    }
}
