//! The table of cases, worst first.

use eframe::egui::Ui;

use crate::app::sortable::{Column, Row, Sortable, Value, column};
use crate::app::widgets;
use crate::jobs::evaluate::{CaseScore, Evaluation};

pub struct CaseTable {
    columns: Vec<Column>,
    rows: Vec<Row>,
    sortable: Sortable,
    /// The case that was last opened.
    pub selected: Option<usize>,
}

impl CaseTable {
    pub fn new(evaluation: &Evaluation) -> Self {
        let row = |case| Row {
            name: described(case),
            values: cells(evaluation, case).into_iter().map(|(_, value)| value).collect(),
        };
        let first = evaluation.cases.iter().take(1).flat_map(|case| cells(evaluation, case));
        Self {
            columns: first.map(|(column, _)| column).collect(),
            rows: evaluation.cases.iter().map(row).collect(),
            sortable: Sortable::default(),
            selected: None,
        }
    }

    /// Gives the case that was clicked.
    pub fn show(&mut self, ui: &mut Ui) -> Option<usize> {
        widgets::card(ui, |ui| {
            widgets::hint(
                ui,
                "Worst first: wrong verdicts, then the lowest Dice, then the least sure.",
            );
            self.sortable.show(
                ui,
                &self.columns,
                &self.rows,
                self.selected,
                ui.available_height() - 12.0,
            )
        })
    }
}

pub fn described(case: &CaseScore) -> String {
    let dice = case.dice().map(|dice| format!(", Dice {dice:.3}")).unwrap_or_default();
    let unlike = if case.notice.is_some() { ", unlike the training scans" } else { "" };
    format!(
        "{}: {}, probability {:.3}{dice}{unlike}",
        case.subject,
        case.outcome(),
        case.probability
    )
}

fn cells(evaluation: &Evaluation, case: &CaseScore) -> Vec<(Column, Value)> {
    let number = |value: Option<f64>, decimals| Value::Number(value.unwrap_or(f64::NAN), decimals);
    let count = |count: Option<usize>| number(count.map(|count| count as f64), 0);
    let overlap = case.model.as_ref();
    let mut cells = vec![
        (column("Subject", 0.0, ""), Value::Text(case.subject.clone())),
        (
            column("Outcome", 100.0, "The verdict against the label."),
            Value::Text(case.outcome().into()),
        ),
        (column("Probability", 80.0, ""), number(Some(case.probability.into()), 3)),
        (column("Outline mL", 80.0, ""), number(Some(case.lesion_ml), 1)),
    ];
    cells.extend(case.fold.map(|fold| (column("Fold", 45.0, ""), count(Some(fold)))));
    if evaluation.masks > 0 {
        let missed = overlap.map(|overlap| overlap.lesions.len() - overlap.lesions_found());
        let tips = [
            "Lesions that the outline does not touch.",
            "Pieces of the outline that touch no lesion.",
        ];
        cells.extend([
            (column("Mask mL", 70.0, ""), number(case.reference_ml(), 1)),
            (column("Lesions missed", 102.0, tips[0]), count(missed)),
            (
                column("False regions", 94.0, tips[1]),
                count(overlap.map(|overlap| overlap.false_regions)),
            ),
            (column("Dice", 55.0, "The model's."), number(case.dice(), 3)),
        ]);
        cells.extend(evaluation.outlines().skip(1).map(|of| {
            (column(&of.name, 110.0, "This method's Dice."), number(of.method.dice(case), 3))
        }));
    }
    cells
}
