//! The tables of figures.

use eframe::egui::{Grid, Label, RichText, Ui};

use crate::app::theme::{self, palette};
use crate::app::widgets;
use crate::jobs::evaluate::{ConfusionMatrix, Estimate, Evaluation, Figures};

const INTERVALS: &str =
    "Each figure has its 95% interval, and the number of scans or lesions behind it.";

pub fn outlines(ui: &mut Ui, evaluation: &Evaluation) {
    if evaluation.masks == 0 {
        ui.label("None of these scans has a mask. Add a mask column to the cohort to score Dice.");
    }
    card(ui, &evaluation.outline_figures(), INTERVALS, &evaluation.conclusions());
}

pub fn verdicts(ui: &mut Ui, evaluation: &Evaluation) {
    ui.columns_const(|[left, right]| {
        card(left, &evaluation.verdict_figures(), INTERVALS, &[]);
        let note = "Scans by their label and the model's verdict.";
        widgets::headed_card(right, "Confusion matrix", note, |ui| {
            confusion(ui, evaluation.verdicts.confusion);
        });
    });
}

pub fn details(ui: &mut Ui, evaluation: &Evaluation, with_channels: bool) {
    if with_channels {
        let note = "Each channel alone, cut at the threshold that suits the validation split.";
        card(ui, &evaluation.channel_figures(), note, &[]);
    }
    card(ui, &evaluation.fold_figures(), "Each fold's own subjects, under its own model.", &[]);
}

fn card(ui: &mut Ui, figures: &Figures, note: &str, sentences: &[String]) {
    if figures.rows.is_empty() {
        return;
    }
    widgets::headed_card(ui, figures.title, note, |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        Grid::new("figures").spacing([22.0, 3.0]).show(ui, |ui| {
            ui.label("");
            for column in &figures.columns {
                ui.add(Label::new(RichText::new(column).font(theme::strong(12.0))).truncate());
            }
            ui.end_row();
            for row in &figures.rows {
                ui.label(&row.name).on_hover_text(row.meaning);
                row.values.iter().for_each(|value| estimate(ui, *value));
                ui.end_row();
            }
        });
        if !sentences.is_empty() {
            ui.separator();
            ui.label(sentences.join("\n"));
        }
    });
}

fn estimate(ui: &mut Ui, estimate: Option<Estimate>) {
    ui.horizontal(|ui| {
        let Some(Estimate { value, interval, count }) = estimate else { return ui.weak("–") };
        ui.label(RichText::new(format!("{value:.3}")).font(theme::strong(13.0)));
        let interval = interval.map(|[low, high]| format!("{low:.2} to {high:.2}, "));
        widgets::hint(ui, format!("{}n = {count}", interval.unwrap_or_default()))
    });
}

fn confusion(ui: &mut Ui, matrix: ConfusionMatrix) {
    let rows = [
        (
            "Patients",
            [(matrix.true_positives, "found", true), (matrix.false_negatives, "missed", false)],
        ),
        (
            "Controls",
            [(matrix.false_positives, "flagged", false), (matrix.true_negatives, "cleared", true)],
        ),
    ];
    Grid::new("confusion").spacing([22.0, 24.0]).min_col_width(80.0).show(ui, |ui| {
        for heading in ["", "Positive verdict", "Negative verdict"] {
            ui.label(RichText::new(heading).font(theme::strong(12.0)));
        }
        ui.end_row();
        for (label, cells) in rows {
            ui.label(label);
            for (count, fate, is_right) in cells {
                let colour = match (count, is_right) {
                    (0, _) => palette(ui).weak,
                    (_, true) => palette(ui).text,
                    (_, false) => palette(ui).warning,
                };
                ui.label(
                    RichText::new(format!("{count} {fate}"))
                        .font(theme::strong(16.0))
                        .color(colour),
                );
            }
            ui.end_row();
        }
    });
}
