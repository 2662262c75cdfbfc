//! A list of tables that are joined into one.

use std::path::PathBuf;

use eframe::egui::{Align, Button, Label, Layout, Ui};

use crate::app::paths::{Filter, PathField, Pick, file_name};

pub const TABLES: Filter = ("Tables", &["csv", "tsv", "txt", "xlsx", "xls", "ods", "stats"]);

pub struct Files {
    pub paths: Vec<PathBuf>,
    field: PathField,
}

impl Files {
    pub fn new(label: &'static str) -> Self {
        Self {
            paths: Vec::new(),
            field: PathField::new(label, "Add: a path, then Enter", Pick::Files(TABLES)),
        }
    }

    pub fn add(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            if !self.paths.contains(&path) {
                self.paths.push(path);
            }
        }
    }

    /// Gives the paths that the user wants to add.
    pub fn show(&mut self, ui: &mut Ui) -> Vec<PathBuf> {
        self.paths.retain(|path| {
            let row = |ui: &mut Ui| {
                let close = ui
                    .add(Button::new("×").frame_when_inactive(false))
                    .on_hover_text("Close this table");
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(file_name(path)).truncate())
                        .on_hover_text(path.display().to_string());
                });
                close.accessible_name(format!("Close {}", file_name(path))).clicked()
            };
            !ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), row).inner)
                .inner
        });
        let added = self.field.show(ui);
        if !added.is_empty() {
            self.field.reset(None);
        }
        if ui
            .button("Add a folder…")
            .on_hover_text("A folder of FreeSurfer subjects or .stats files.")
            .clicked()
        {
            self.field.browse(ui, Pick::Folder);
        }
        added
    }
}

pub fn names(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| file_name(path)).collect::<Vec<_>>().join(" + ")
}
