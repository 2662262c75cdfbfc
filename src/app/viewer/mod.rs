//! Linked views of a picture, with the mouse and keys that users of other viewers know.

mod camera;
mod input;
mod legend;
mod paint;

use std::collections::HashMap;

use eframe::egui::{Color32, Key, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};
use nalgebra::Point3;

use self::camera::{Camera, Screen};
pub use self::input::{GESTURES, presses};
use self::paint::Drawn;
use super::theme::DARK;
use crate::figures::slices::{Anatomy, ColourMap, Convention, Layer, Picture, Plane, Scale};

const GAP: f32 = 1.0;
const DIVIDER: Color32 = Color32::from_gray(38);

/// Window and level as fractions of each scan's own range, since MRI has no fixed units.
#[derive(Clone, Copy, PartialEq)]
pub struct Contrast {
    pub level: f32,
    pub window: f32,
}

impl Default for Contrast {
    fn default() -> Self {
        Self { level: 0.5, window: 1.0 }
    }
}

/// What the views show.
pub struct Scene<'a> {
    pub anatomy: &'a Anatomy,
    pub picture: Picture,
    pub convention: Convention,
}

pub struct Viewer {
    pub crosshair: Point3<f64>,
    pub contrast: Contrast,
    pub shows_crosshair: bool,
    pub smooth: bool,
    /// The view that was under the pointer last, which the arrow keys act on.
    active: Plane,
    /// The plane of the tiles and of a lone view.
    pub chosen: Plane,
    enlarged: bool,
    cameras: [Camera; 3],
    /// Scrolling that does not add up to a slice yet.
    wheel: f32,
    /// By plane and tile.
    drawn: HashMap<(Plane, usize), Drawn>,
}

impl Default for Viewer {
    fn default() -> Self {
        Self {
            crosshair: Point3::origin(),
            contrast: Contrast::default(),
            shows_crosshair: true,
            smooth: true,
            active: Plane::Axial,
            chosen: Plane::Axial,
            enlarged: false,
            cameras: Default::default(),
            wheel: 0.0,
            drawn: HashMap::new(),
        }
    }
}

/// One view's place and contents.
struct Pane<'a> {
    rect: Rect,
    plane: Plane,
    tile: usize,
    title: &'a str,
    picture: &'a Picture,
}

impl Viewer {
    /// The scan in the current contrast, as the bottom layer of a picture.
    pub fn scan_layer(&self, anatomy: &Anatomy) -> Layer {
        let ([low, high], Contrast { level, window }) = (anatomy.range, self.contrast);
        let [low, high] = [-0.5, 0.5].map(|end| low + (high - low) * (level + window * end));
        let scale = Scale { map: ColourMap::Grey, low, high };
        Layer::new("Scan", &anatomy.volume, scale, 1.0)
    }

    /// Turns to another scan, in the same contrast.
    pub fn frame(&mut self, anatomy: &Anatomy) {
        self.crosshair = anatomy.lattice.snap(anatomy.centre);
        self.cameras = Default::default();
        self.drawn.clear();
    }

    /// Moves the crosshair, and brings it into the middle of the views that are zoomed in.
    pub fn go_to(&mut self, anatomy: &Anatomy, point: Point3<f64>) {
        self.crosshair = anatomy.lattice.snap(point);
        self.cameras.iter_mut().for_each(|camera| camera.reveal(point - anatomy.centre));
    }

    pub fn reset(&mut self) {
        (self.cameras, self.contrast, self.enlarged) = Default::default();
    }

    /// As dark as the views, so that paging through cases does not flash.
    pub fn show_waiting(ui: &mut Ui, text: &str) {
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0, Color32::BLACK);
        ui.centered_and_justified(|ui| ui.colored_label(DARK.weak, text));
    }

    /// One large view and two small ones, or the enlarged one alone.
    pub fn show_three(&mut self, ui: &mut Ui, scene: &Scene) {
        let area = self.begin(ui, scene);
        let (large, small) = area.split_left_right_at_fraction(0.6);
        let (upper, lower) = small.split_top_bottom_at_fraction(0.5);
        let places = if self.enlarged {
            vec![(self.active, area)]
        } else {
            let rects = [large, upper.with_max_y(upper.max.y - GAP), lower];
            Plane::ALL.into_iter().zip(rects).collect()
        };
        for (plane, rect) in places {
            let rect = if rect == large { rect.with_max_x(rect.max.x - GAP) } else { rect };
            let pane = Pane { rect, plane, tile: 0, title: plane.name(), picture: &scene.picture };
            self.enlarged ^= self.pane(ui, scene, &pane);
        }
    }

    /// The chosen plane alone.
    pub fn show_one(&mut self, ui: &mut Ui, scene: &Scene, title: &str) {
        self.active = self.chosen;
        let (rect, plane) = (self.begin(ui, scene), self.active);
        self.pane(ui, scene, &Pane { rect, plane, tile: 0, title, picture: &scene.picture });
    }

    /// The chosen plane of each named picture. Gives the tile that was double-clicked.
    pub fn show_tiles(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        tiles: &[(String, Picture)],
    ) -> Option<usize> {
        self.active = self.chosen;
        let area = self.begin(ui, scene);
        let cell = |columns: usize| {
            area.size() / vec2(columns as f32, tiles.len().div_ceil(columns) as f32)
        };
        let columns =
            (1..=tiles.len()).max_by(|&a, &b| cell(a).min_elem().total_cmp(&cell(b).min_elem()))?;
        let mut chosen = None;
        for (index, (title, picture)) in tiles.iter().enumerate() {
            let place = vec2((index % columns) as f32, (index / columns) as f32) * cell(columns);
            let rect = Rect::from_min_size(area.min + place, cell(columns) - Vec2::splat(GAP));
            let pane = Pane { rect, plane: self.active, tile: index + 1, title, picture };
            chosen = self.pane(ui, scene, &pane).then_some(index).or(chosen);
        }
        chosen
    }

    /// Handles the keys and shows the legend. Gives the space that is left for the views.
    fn begin(&mut self, ui: &mut Ui, scene: &Scene) -> Rect {
        let slices = presses(ui, Key::ArrowUp) + presses(ui, Key::ArrowRight)
            - presses(ui, Key::ArrowDown)
            - presses(ui, Key::ArrowLeft);
        self.crosshair = scene.anatomy.lattice.advance(self.crosshair, self.active, slices);
        if presses(ui, Key::R) > 0 {
            self.reset();
        }
        self.shows_crosshair ^= presses(ui, Key::C) > 0;
        legend::show(ui, scene, self.shows_crosshair.then_some(self.crosshair));
        let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        ui.painter().rect_filled(area, 0, DIVIDER);
        area
    }

    /// True when it was double-clicked.
    fn pane(&mut self, ui: &Ui, scene: &Scene, pane: &Pane) -> bool {
        let id = ui.scope_id().with((pane.plane, pane.tile));
        let response = ui.interact(pane.rect, id, Sense::CLICK | Sense::DRAG);
        response
            .widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("{} view", pane.title)));
        self.follow_pointer(&response, scene, pane);

        let cut = scene.anatomy.lattice.cut(pane.plane, scene.convention, self.crosshair);
        let slot = (pane.plane, pane.tile);
        let drawn = Drawn::update(self.drawn.remove(&slot), ui, pane.picture, cut, self.smooth);
        let (painter, screen) = (ui.painter_at(pane.rect), self.screen(scene, pane));
        drawn.paint(&painter, &screen, pane.picture);
        self.drawn.insert(slot, drawn);
        if self.shows_crosshair {
            paint::crosshair(&painter, &screen, self.crosshair);
        }
        let slice = scene.anatomy.lattice.slice_of(self.crosshair, pane.plane);
        paint::annotations(
            &painter,
            &screen,
            pane.title,
            slice,
            scene.anatomy.volume.grid.oriented,
        );
        response.double_clicked()
    }

    fn screen(&self, scene: &Scene, pane: &Pane) -> Screen {
        let orientation = pane.plane.orientation(scene.convention);
        self.cameras[pane.plane as usize].screen(pane.rect, orientation, scene.anatomy)
    }
}
