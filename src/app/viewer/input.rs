//! What the mouse and the keys do in a view.

use eframe::egui::{Event, InputState, Key, MouseWheelUnit, PointerButton, Response, Ui};

use super::{Pane, Scene, Viewer};

pub const GESTURES: [(&str, &str); 13] = [
    ("Click or drag", "Move the crosshair"),
    ("Wheel, arrow keys", "Next slice"),
    ("Ctrl + wheel, pinch", "Zoom at the pointer"),
    ("Middle drag, Shift + drag", "Pan"),
    ("Right drag", "Window (sideways) and level (up and down)"),
    ("Double click", "Enlarge one view, and back"),
    ("R", "Reset zoom, pan and contrast"),
    ("S", "Overlays on or off"),
    ("A and D", "Less and more opaque"),
    ("[ and ]", "Previous and next feature channel"),
    ("Page Up, Page Down", "Previous and next case"),
    ("L", "Go to the lesion"),
    ("C", "Crosshair on or off"),
];

/// How far a touchpad scrolls for one slice.
const POINTS_PER_SLICE: f32 = 16.0;
/// How far a right drag goes to sweep the scan's range.
const POINTS_PER_RANGE: f32 = 400.0;

/// How often a key was pressed in this frame, unless a field, a control or a dialog has it.
pub fn presses(ui: &Ui, key: Key) -> i32 {
    let is_arrow = matches!(key, Key::ArrowUp | Key::ArrowDown | Key::ArrowLeft | Key::ArrowRight);
    let taken = ui.text_edit_focused()
        || ui.memory(|memory| {
            memory.top_modal_layer().is_some() || (is_arrow && memory.focused().is_some())
        });
    if taken || ui.input(|input| input.modifiers.command && !input.modifiers.alt) {
        return 0;
    }
    ui.input(|input| input.num_presses(key)) as i32
}

impl Viewer {
    pub(super) fn follow_pointer(&mut self, response: &Response, scene: &Scene, pane: &Pane) {
        let before = (self.crosshair, self.contrast);
        self.drag(response, scene, pane);
        if let Some(pointer) = response.hover_pos() {
            self.active = pane.plane;
            let (zoom, scrolled) =
                response.ctx.input(|input| (input.zoom_delta(), wheel_slices(input)));
            let screen = self.screen(scene, pane);
            self.cameras[pane.plane as usize].zoom_at(&screen, pointer, zoom);
            self.wheel += scrolled;
            self.crosshair =
                scene.anatomy.lattice.advance(self.crosshair, pane.plane, self.wheel as i32);
            self.wheel = self.wheel.fract();
        }
        // The legend and the views before this one have been drawn already.
        if before != (self.crosshair, self.contrast) {
            response.ctx.request_repaint();
        }
    }

    fn drag(&mut self, response: &Response, scene: &Scene, pane: &Pane) {
        let screen = self.screen(scene, pane);
        let (shift, left_down) =
            response.ctx.input(|input| (input.modifiers.shift, input.pointer.primary_down()));
        let left = response.clicked() || (left_down && response.is_pointer_button_down_on());
        if response.dragged_by(PointerButton::Middle) || (left && shift) {
            self.cameras[pane.plane as usize].pan(&screen, response.drag_delta());
        } else if response.dragged_by(PointerButton::Secondary) {
            let moved = response.drag_delta() / POINTS_PER_RANGE;
            self.contrast.window = (self.contrast.window * (2.0 * moved.x).exp()).clamp(0.02, 4.0);
            self.contrast.level = (self.contrast.level + moved.y).clamp(-0.5, 1.5);
        } else if left && let Some(pointer) = response.interact_pointer_pos() {
            self.crosshair = scene.anatomy.lattice.snap(screen.point(pointer, self.crosshair));
        }
    }
}

/// One slice for each notch, which egui's smoothed scrolling would spread over several frames.
fn wheel_slices(input: &InputState) -> f32 {
    let slices = |event: &Event| match event {
        Event::MouseWheel { modifiers, .. } if modifiers.ctrl || modifiers.command => 0.0,
        Event::MouseWheel { unit: MouseWheelUnit::Point, delta, .. } => delta.y / POINTS_PER_SLICE,
        Event::MouseWheel { delta, .. } => delta.y,
        _ => 0.0,
    };
    input.events.iter().map(slices).sum()
}
