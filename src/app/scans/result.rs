//! The verdict, the threshold and the volume.

use eframe::egui::{Align, Layout, RichText, Slider, SliderClamping, Ui};

use super::cases::Case;
use super::overlays::Overlays;
use super::reading::{Reading, Verdict};

use crate::app::theme;
use crate::app::widgets::{self, Tone};
use crate::figures::slices::short_number;

/// True when the user asks to go to the lesion.
pub fn show(ui: &mut Ui, case: &Case, reading: &Reading, overlays: &mut Overlays) -> bool {
    verdict(ui, reading);
    if reading.verdict() == Verdict::NotAssessed {
        let mut insisted = overlays.reading(case).is_some();
        if ui.checkbox(&mut insisted, "Show its maps anyway").changed() {
            overlays.insisted_on = insisted.then(|| case.path.clone());
        }
        if !insisted {
            return false;
        }
    }
    let threshold = overlays.threshold(reading);
    let go = volume(ui, reading, threshold);
    if let Some(reference) = case.reference() {
        let reference_ml = reference.inside.len() as f64 * reference.mask.grid.voxel_ml();
        let dice = reading.dice(threshold, reference).map(|dice| format!(" · Dice {dice:.2}"));
        ui.weak(format!("Reference {reference_ml:.1} mL{}", dice.unwrap_or_default()));
    }
    if reading.explanation.is_positive() {
        threshold_slider(ui, reading, overlays);
        if reading.lesion_ml(threshold) == 0.0 {
            widgets::hint(
                ui,
                "α is below the threshold everywhere. Lower it to see what the verdict rests on.",
            );
        }
    } else {
        widgets::hint(ui, "Nothing is outlined, and α is shown as sub-threshold.");
    }
    go
}

fn verdict(ui: &mut Ui, reading: &Reading) {
    let explanation = &reading.explanation;
    let tone = match reading.verdict() {
        Verdict::Positive => Tone::Warning,
        Verdict::Negative => Tone::Info,
        Verdict::NotAssessed => Tone::Error,
    };
    widgets::callout(ui, tone, |ui| {
        ui.label(RichText::new(explanation.verdict()).font(theme::strong(14.0)));
        if let Some(notice) = &explanation.notice {
            return ui.label(RichText::new(notice).size(12.0));
        }
        let (probability, logit) =
            (probability(explanation.probability), short_number(explanation.logit));
        widgets::hint(ui, format!("Probability {probability} · logit {logit}"))
            .on_hover_text("The classifier's own output, which is not a clinical risk.")
    });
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

            if widgets::link(ui, "Reset").accessible_name("Reset the threshold").clicked() {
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
