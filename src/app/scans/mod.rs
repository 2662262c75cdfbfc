//! The Scans workspace: open cases, look at them, and see what a model finds.

mod cases;
mod list;
mod overlays;
mod reading;
mod result;
mod saving;
mod welcome;

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use eframe::egui::{Align, Frame, Key, Label, Layout, Margin, Panel, RichText, Ui};

pub use self::cases::Case;
use self::cases::{Cases, Opened};
use self::overlays::Overlays;
use self::saving::{Saving, Shown};
use super::paths::{self, PathField, Pick};
use super::shell::{Request, Shell, Task, Workspace};
use super::theme::{self, palette};
use super::viewer::{Scene, Viewer, presses};
use super::widgets::{self, Tone};
use crate::Finding;
use crate::moe::Model;
use crate::volume::Volume;

pub struct Scans {
    cases: Cases,
    model: Option<Chosen>,
    opening_model: Option<Task<Chosen>>,
    viewer: Viewer,
    overlays: Overlays,
    saving: Saving,
    /// The scan that the viewer was last turned to.
    framed: Weak<Volume>,
    /// Where the crosshair began, until it has jumped to the lesion.
    untouched_crosshair: Option<nalgebra::Point3<f64>>,
    open_field: PathField,
    model_field: PathField,
    mask_field: PathField,
}

struct Chosen {
    path: PathBuf,
    model: Arc<Model>,
}

impl Default for Scans {
    fn default() -> Self {
        let images = ("NIfTI", &["nii", "gz", "hdr", "img"][..]);
        Self {
            cases: Cases::default(),
            model: None,
            opening_model: None,
            viewer: Viewer::default(),
            overlays: Overlays::default(),
            saving: Saving::default(),
            framed: Weak::new(),
            untouched_crosshair: None,
            open_field: PathField::new("Open", "Path, then Enter", Pick::Files(("", &[]))),
            model_field: PathField::new("Model file", "None", Pick::File(paths::MODELS)),
            mask_field: PathField::new("Reference mask file", "None", Pick::File(images)),
        }
    }
}

impl Scans {
    pub fn open(&mut self, cases: Vec<Case>) {
        self.cases.add(cases);
    }

    pub fn open_model(&mut self, path: PathBuf, shell: &mut Shell) {
        let work = move |_: &_| Ok(Chosen { model: Arc::new(Model::open(&path)?), path });
        self.opening_model = Some(shell.start("Opening the model", work));
    }

    /// Takes up a new model, unless the user has chosen another.
    pub fn offer_model(&mut self, path: PathBuf, shell: &mut Shell) {
        let is_replaced =
            |chosen: &Chosen| chosen.path.canonicalize().ok() == path.canonicalize().ok();
        if self.model.as_ref().is_none_or(is_replaced) {
            self.open_model(path, shell);
        }
    }

    fn poll_model(&mut self, shell: &mut Shell) {
        let Some(outcome) = Task::finished(&mut self.opening_model) else { return };
        match outcome {
            Ok(chosen) => {
                self.model = Some(chosen);
                self.cases.forget_readings();
                self.overlays.threshold = None;
                self.untouched_crosshair = Some(self.viewer.crosshair);
            }
            Err(error) => shell.fail(error),
        }
        // The field always names the model whose results are on screen.
        self.model_field.reset(self.model.as_ref().map(|chosen| chosen.path.as_path()));
    }

    /// Frames a scan that has just appeared, and jumps to its lesion unless the user is busy in it.
    fn follow_case(&mut self) {
        let Some((case, opened)) =
            self.cases.current().and_then(|case| Some((case, case.opened()?)))
        else {
            return;
        };
        let volume = Arc::downgrade(&opened.anatomy.volume);
        if !self.framed.ptr_eq(&volume) {
            self.framed = volume;
            self.viewer.frame(&opened.anatomy);
            self.untouched_crosshair = Some(self.viewer.crosshair);
            self.mask_field.reset(case.mask.as_deref());
        }
        // Without a model, the reference says where the lesion is.
        let focus = match self.model {
            Some(_) => case.reading().map(|reading| reading.focus),
            None => case.reference().map(|reference| reference.focus),
        };
        if let Some(focus) = focus
            && self.untouched_crosshair.take() == Some(self.viewer.crosshair)
            && let Some(focus) = focus
        {
            self.viewer.go_to(&opened.anatomy, focus);
        }
    }

    fn open_row(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let paths = self.open_field.show(ui);
        if !paths.is_empty() {
            self.open_field.reset(None);
            shell.request(Request::Open(paths));
        }
    }

    fn inputs(&mut self, ui: &mut Ui, shell: &mut Shell) {
        widgets::footer(ui, |ui| {
            ui.add_space(-10.0);
            widgets::section(ui, "Model");
            if let Some(path) = self.model_field.show(ui).pop() {
                self.open_model(path, shell);
            }
            if let Some(chosen) = &self.model {
                describe_model(ui, chosen);
            }
            widgets::section(ui, "Reference mask for this case");
            if let Some(path) = self.mask_field.show(ui).pop() {
                self.cases.set_mask(path);
            }
        });
        Frame::new().inner_margin(Margin::symmetric(14, 4)).show(ui, |ui| {
            widgets::section(ui, "Open");
            self.open_row(ui, shell);
            list::show(ui, &mut self.cases);
        });
    }

    fn results(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let Some(case) = self.cases.current() else { return };
        if let Some((reading, chosen)) = case.reading().zip(self.model.as_ref()) {
            let threshold = self.overlays.threshold(reading);
            let shown =
                Shown { case, reading, threshold, model: &chosen.path, cases: self.cases.all() };
            widgets::footer(ui, |ui| self.saving.show(ui, &shown, shell));
        }
        widgets::scrolling(ui, |ui| {
            if self.cases.current().is_some_and(|case| case.opened().is_some()) {
                ui.add_space(10.0);
                ui.scope(|ui| self.verdict(ui, shell));
            }
            let Some(case) = self.cases.current() else { return };
            let Some(opened) = case.opened() else { return };
            case_findings(ui, case, opened);
            ui.scope(|ui| self.overlays.show(ui, case, &mut self.viewer.chosen));
            ui.add_space(4.0);
            ui.collapsing("View and scan details", |ui| {
                details(ui, &mut self.viewer, case, opened)
            });
        });
    }

    fn verdict(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let Some(case) = self.cases.current_mut() else { return };
        match &case.reading {
            Some(Ok(reading)) => {
                let go =
                    result::show(ui, case, reading, &mut self.overlays) || presses(ui, Key::L) > 0;
                let learned_from_demo =
                    self.model.as_ref().is_some_and(|chosen| chosen.model.provenance.synthetic);
                if learned_from_demo && case.opened().is_some_and(|opened| !opened.synthetic) {
                    let warning = "This model was trained on synthetic scans, and says nothing about real ones.";
                    widgets::findings(ui, &[Finding::warning(warning)]);
                }
                if let Some((opened, focus)) = case.opened().zip(reading.focus).filter(|_| go) {
                    self.viewer.go_to(&opened.anatomy, focus);
                }
            }
            Some(Err(error)) => {
                widgets::error(ui, error);
                if ui.button("Explain again").clicked() {
                    case.reading = None;
                }
            }
            None if self.model.is_none() => result::invite(ui, case, shell),
            None => {
                widgets::card(ui, |ui| ui.weak("The model is reading this scan…"));
            }
        }
    }

    fn views(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let Some(case) = self.cases.current_mut() else { return };
        let frame = Frame::new().fill(palette(ui).panel).inner_margin(Margin::symmetric(12, 0));
        Panel::top("case")
            .exact_size(42.0)
            .resizable(false)
            .frame(frame)
            .show(ui, |ui| header(ui, case, shell));
        match &case.scan {
            Some(Ok(opened)) => {
                self.overlays.follow_keys(ui, case);
                let picture = self.overlays.picture(self.viewer.scan_layer(&opened.anatomy), case);
                let scene =
                    Scene { anatomy: &opened.anatomy, picture, convention: shell.convention };
                let Some(tiles) = self.overlays.tiles(&scene.picture, case) else {
                    return self.viewer.show_three(ui, &scene);
                };

                if let Some(channel) = self.viewer.show_tiles(ui, &scene, &tiles) {
                    self.overlays.show_channel(channel);
                }
            }
            Some(Err(error)) => {
                let again = widgets::centred(ui, 480.0, 150.0, |ui| {
                    widgets::error(ui, error);
                    ui.button("Try again").clicked()
                });
                case.scan.take_if(|_| again);
            }
            None => Viewer::show_waiting(ui, "Opening…"),
        }
    }
}

impl Workspace for Scans {
    fn poll(&mut self, shell: &mut Shell) {
        self.poll_model(shell);
        let model = self.model.as_ref().filter(|_| self.opening_model.is_none());
        self.cases.poll(model.map(|chosen| &chosen.model), shell);
        self.saving.poll(shell);
    }

    fn show(&mut self, ui: &mut Ui, shell: &mut Shell) {
        if self.cases.all().is_empty() {
            let model = self.model.as_ref().map(|chosen| paths::file_name(&chosen.path));
            return welcome::show(ui, shell, model.as_deref(), |ui, shell| {
                self.open_row(ui, shell)
            });
        }
        widgets::column(ui, Panel::left("inputs"), 250.0, |ui| self.inputs(ui, shell));
        self.follow_case();
        widgets::column(ui, Panel::right("results"), 284.0, |ui| self.results(ui, shell));
        self.views(ui, shell);
    }
}

fn header(ui: &mut Ui, case: &Case, shell: &mut Shell) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        widgets::convention(ui, &mut shell.convention);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            if case.opened().is_some_and(|opened| opened.synthetic) {
                widgets::badge(ui, Tone::Warning, "Synthetic")
                    .on_hover_text("A made-up brain, not a patient's.");
            }
            let name = RichText::new(&case.name).font(theme::strong(14.0));
            ui.add(Label::new(name).truncate());
            if let Some(label) = &case.label {
                ui.add(
                    Label::new(RichText::new(format!("Cohort label: {label}")).small().weak())
                        .truncate(),
                );
            }
        });
    });
}

fn describe_model(ui: &mut Ui, chosen: &Chosen) {
    let provenance = &chosen.model.provenance;

    widgets::hint(
        ui,
        format!(
            "Preset {}, {} steps, seed {}",
            provenance.preset, provenance.steps, provenance.seed
        ),
    );
    if provenance.synthetic {
        widgets::badge(ui, Tone::Warning, "Trained on synthetic data");
    }
}

fn case_findings(ui: &mut Ui, case: &Case, opened: &Opened) {
    widgets::findings(ui, &opened.findings);
    match &case.reference {
        Some(Ok(reference)) => widgets::findings(ui, &reference.findings),
        Some(Err(error)) => widgets::error(ui, error),
        None => {}
    }
    if let Some(reading) = case.reading() {
        widgets::findings(ui, &reading.explanation.findings);
    }
}

fn details(ui: &mut Ui, viewer: &mut Viewer, case: &Case, opened: &Opened) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.checkbox(&mut viewer.shows_crosshair, "Crosshair");
    ui.checkbox(&mut viewer.smooth, "Smooth")
        .on_hover_text("Off, each voxel is a square of one colour.");
    if ui.button("Reset view").on_hover_text("Zoom, pan and contrast (R).").clicked() {
        viewer.reset();
    }
    ui.add_space(6.0);
    let grid = &opened.anatomy.volume.grid;
    let millimetres = grid.voxel_mm().map(|size| ((size * 100.0).round() / 100.0).to_string());
    widgets::hint(
        ui,
        format!("{} voxels", grid.shape.map(|length| length.to_string()).join(" × ")),
    );
    widgets::hint(ui, format!("{} mm each", millimetres.join(" × ")));
    if grid.oriented {
        widgets::hint(ui, format!("Stored as {}", grid.axes()));
    }
    if let Some(reading) = case.reading() {
        widgets::hint(ui, format!("Explained on {}", reading.explanation.device));
    }
    widgets::hint(ui, case.path.display().to_string());
}
