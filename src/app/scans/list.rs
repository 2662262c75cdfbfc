//! The list of open cases.

use eframe::egui::{Align, Button, Key, Layout, RichText, ScrollArea, Ui, vec2};

use super::cases::{Case, Cases};
use super::reading::Verdict;
use crate::app::theme::{self, palette};
use crate::app::viewer::presses;
use crate::app::widgets;

const ROW_HEIGHT: f32 = 26.0;

pub fn show(ui: &mut Ui, cases: &mut Cases) {
    ui.add_space(6.0);
    ui.horizontal(|ui| heading(ui, cases));
    let paged = presses(ui, Key::PageDown) - presses(ui, Key::PageUp);
    let mut chosen = (paged != 0).then(|| cases.index().saturating_add_signed(paged as isize));

    ui.spacing_mut().item_spacing.y = 0.0;
    let (id, index) = (ui.scope_id().with("last shown"), cases.index());
    let moved = ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, 0), index) != index);
    let mut list = ScrollArea::vertical().auto_shrink(false);
    // A row that was clicked is in sight already.
    if moved && !ui.data_mut(|data| data.remove_temp::<bool>(id)).unwrap_or_default() {
        list = list.vertical_scroll_offset(
            (index as f32 * ROW_HEIGHT - ui.available_height() / 2.0).max(0.0),
        );
    }
    list.show_rows(ui, ROW_HEIGHT, cases.all().len(), |ui, rows| {
        for at in rows {
            if row(ui, &cases.all()[at], at == index) && at != index {
                ui.data_mut(|data| data.insert_temp(id, true));
                chosen = Some(at);
            }
        }
    });
    if let Some(index) = chosen {
        cases.select(index);
        ui.request_repaint();
    }
}

fn heading(ui: &mut Ui, cases: &mut Cases) {
    let place = format!("Case {} of {}", cases.index() + 1, cases.all().len());
    ui.label(RichText::new(place).font(theme::strong(13.0)))
        .on_hover_text("Page Up and Page Down step through them.");
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 10.0;
        if cases.all().len() > 1 && widgets::link(ui, "Close all").clicked() {
            *cases = Cases::default();
        } else if widgets::link(ui, "Close").accessible_name("Close this case").clicked() {
            cases.close_current();
        }
    });
}

fn row(ui: &mut Ui, case: &Case, selected: bool) -> bool {
    let name = &case.name;
    let (mark, colour, meaning) = match (&case.scan, case.verdict) {
        (Some(Err(_)), _) => ("⚠", palette(ui).error, "\nIt cannot be opened."),
        (_, Some(Verdict::Positive)) => {
            ("●", palette(ui).warning, "\nThe model's verdict is positive.")
        }
        (_, Some(Verdict::Negative)) => {
            ("○", palette(ui).weak, "\nThe model's verdict is negative.")
        }
        (_, Some(Verdict::NotAssessed)) => {
            ("?", palette(ui).weak, "\nThe model has not assessed it.")
        }
        (_, None) => ("", palette(ui).weak, ""),
    };
    let button = Button::selectable(selected, name.as_str())
        .right_text(RichText::new(mark).small().color(colour));
    let response = ui.add(button.truncate().min_size(vec2(ui.available_width(), ROW_HEIGHT)));
    let response = response.accessible_name(format!("Case {name}"));
    response.on_hover_text(format!("{}{meaning}", case.path.display())).clicked()
}
