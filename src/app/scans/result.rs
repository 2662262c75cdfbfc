//! The verdict, the threshold and the volume.

use eframe::egui::{Align, Button, Layout, RichText, Slider, SliderClamping, Ui};

use super::cases::Case;
use super::overlays::Overlays;
use super::reading::Reading;
use crate::app::shell::{Request, Shell};
use crate::app::theme::{self, palette};
use crate::app::widgets::{self, Tone};
use crate::figures::slices::short_number;

/// True when the user asks to go to the lesion.
pub fn show(ui: &mut Ui, case: &Case, reading: &Reading, overlays: &mut Overlays) -> bool {
    let explanation = &reading.explanation;
    let positive = explanation.is_positive();
    widgets::callout(ui, if positive { Tone::Warning } else { Tone::Info }, |ui| {
        ui.label(RichText::new(explanation.verdict()).font(theme::strong(14.0)));
        let (probability, logit) =
            (probability(explanation.probability), short_number(explanation.logit));
        widgets::hint(ui, format!("Probability {probability} · logit {logit}"))
            .on_hover_text("The classifier's own output, which is not a clinical risk.");
    });
    let threshold = overlays.threshold(reading);
    let go = volume(ui, reading, threshold);
    if let Some(reference) = case.reference() {
        let reference_ml = reference.inside.len() as f64 * reference.mask.grid.voxel_ml();
        let dice = reading.dice(threshold, reference).map(|dice| format!(" · Dice {dice:.2}"));
        ui.weak(format!("Reference {reference_ml:.1} mL{}", dice.unwrap_or_default()));
    }
    if positive {
        threshold_slider(ui, reading, overlays);
        if reading.lesion_ml(threshold) == 0.0 {
            widgets::hint(
                ui,
                "α is below the threshold everywhere. Lower it to see what the verdict rests on.",
            );
        }
    } else {
        widgets::hint(
            ui,
            "The verdict is negative, so nothing is outlined and α is shown as sub-threshold.",
        );
    }
    go
}

/// Never rounded to a certainty.
fn probability(probability: f32) -> String {
    match probability {
        ..0.001 => "< 0.001".into(),
        0.999.. => "> 0.999".into(),
        _ => format!("{probability:.3}"),
    }
}

fn volume(ui: &mut Ui, reading: &Reading, threshold: f32) -> bool {
    let text = format!("{:.1} mL", reading.lesion_ml(threshold));
    let row = |ui: &mut Ui| {
        ui.set_min_height(32.0);
        ui.label(RichText::new(text).font(theme::strong(24.0)))
            .on_hover_text("The volume inside the outline.");
        let button = |ui: &mut Ui| reading.focus.is_some() && ui.button("Go to lesion").clicked();
        ui.with_layout(Layout::right_to_left(Align::Center), button).inner
    };
    ui.horizontal(row).inner
}

fn threshold_slider(ui: &mut Ui, reading: &Reading, overlays: &mut Overlays) {
    let mut threshold = overlays.threshold(reading);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.horizontal(|ui| {
        ui.label(format!("Threshold on α: {}", short_number(threshold)));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if overlays.threshold.is_none() {
                widgets::hint(ui, "the model's");
                return;
            }
            let reset =
                Button::new(RichText::new("Reset").small().color(palette(ui).accent)).frame(false);
            if ui.add(reset).accessible_name("Reset the threshold").clicked() {
                overlays.threshold = None;
            }
        });
    });
    ui.spacing_mut().slider_width = ui.available_width();
    // The same travel for every case, with the model's threshold in the middle.
    let own = reading.explanation.threshold.max(1e-9);
    let slider = Slider::new(&mut threshold, own / 10.0..=own * 10.0).logarithmic(true);
    let slider = slider.clamping(SliderClamping::Edits).smart_aim(false).show_value(false);
    if ui.add(slider).accessible_name("Threshold").changed() {
        overlays.threshold = Some(threshold);
    }
}

/// What to do while there is no model.
pub fn invite(ui: &mut Ui, case: &Case, shell: &mut Shell) {
    widgets::card(ui, |ui| {
        ui.label(RichText::new("No model yet").font(theme::strong(14.0)));
        if shell.is_from_demo(&case.path) {
            ui.weak("Train one on the demo's cohort. It learns from one label per scan and then outlines this lesion.");
            if widgets::primary_button(ui, true, "Train on the demo").clicked() {
                shell.request(Request::TrainOnDemo);
            }
        } else {
            ui.weak("For a verdict and an outline, choose a model file on the left, or train one on your own cohort.");
            if ui.button("Go to Train").clicked() {
                shell.request(Request::ShowTrain);
            }
        }
    });
}
