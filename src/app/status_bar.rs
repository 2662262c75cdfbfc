//! The running jobs along the bottom of the window, and errors along the top.

use std::time::Duration;

use eframe::egui::{
    Align, Frame, Label, Layout, Margin, Panel, ProgressBar, RichText, ScrollArea, Ui,
};

use super::shell::{Listing, Shell};
use super::theme::{self, palette};
use super::widgets;

pub fn show(ui: &mut Ui, shell: &Shell) {
    let frame = Frame::new().fill(palette(ui).panel).inner_margin(Margin::symmetric(14, 0));
    Panel::bottom("status").exact_size(32.0).resizable(false).frame(frame).show(ui, |ui| {
        let running = shell.running();
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if running.len() < 2 {
                widgets::hint(ui, "For research only. Not a medical device.");
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                for listing in &running {
                    job(ui, listing, running.len() == 1);
                    ui.add_space(16.0);
                }
                ui.add(Label::new(RichText::new(&shell.notice).small()).truncate());
            });
        });
    });
}

fn job(ui: &mut Ui, listing: &Listing, with_stage: bool) {
    let progress = listing.reporter.progress();
    ui.label(RichText::new(&listing.name).font(theme::strong(11.5)));
    if progress.total > 0 {
        progress_bar(ui, progress.done as f32 / progress.total as f32, 140.0);
    }
    let cancel = ui.small_button(RichText::new("Cancel").small());
    if cancel.accessible_name(format!("Cancel: {}", listing.name)).clicked() {
        listing.reporter.stop();
    }
    if with_stage && progress.stage != listing.name {
        widgets::hint(ui, &progress.stage);
    }
    if listing.reporter.is_paused() {
        widgets::hint(ui, "paused");
    } else if let Some(left) = progress.time_left {
        widgets::hint(ui, time_left(left));
    }
}

pub fn progress_bar(ui: &mut Ui, fraction: f32, width: f32) {
    ui.scope(|ui| {
        ui.visuals_mut().extreme_bg_color = palette(ui).line;
        let bar = ProgressBar::new(fraction).desired_width(width).desired_height(6.0);
        ui.add(bar.fill(palette(ui).accent));
    });
}

/// Rounded, so that the estimate neither flickers nor claims too much.
pub fn time_left(left: Duration) -> String {
    let (seconds, minutes) = (left.as_secs().max(1), (left.as_secs() + 30) / 60);
    match seconds {
        0..=90 => format!("{} s left", seconds.next_multiple_of(5)),
        _ if minutes < 60 => format!("{minutes} min left"),
        _ => format!("{} h {} min left", minutes / 60, minutes % 60),
    }
}

pub fn errors(ui: &mut Ui, shell: &mut Shell) {
    if shell.errors.is_empty() {
        return;
    }
    let frame = Frame::new().fill(palette(ui).panel).inner_margin(Margin::symmetric(14, 8));
    Panel::top("errors").resizable(false).frame(frame).show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            if ui.button("Dismiss").clicked() {
                shell.errors.clear();
            }
            ui.vertical(|ui| {
                let list = ScrollArea::vertical().max_height(170.0).min_scrolled_height(170.0);
                list.show(ui, |ui| shell.errors.iter().for_each(|error| widgets::error(ui, error)));
            });
        });
    });
}
