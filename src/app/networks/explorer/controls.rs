//! Which graph is shown, and which of its edges.

use eframe::egui::{Button, RichText, Slider, Ui, vec2};

use super::{Choice, Shown};
use crate::app::networks::Learned;
use crate::app::widgets;
use crate::figures::network::{Filter, Graph, View};
use crate::jobs::network::SIGNIFICANCE;

pub fn show(ui: &mut Ui, choice: &mut Choice, learned: &Learned) {
    let graphs = &learned.graphs;
    let networks = (0..graphs.networks.len()).map(Shown::Network).collect();
    let differences = (0..graphs.differences.len()).map(Shown::Difference).collect();
    let changes = (0..graphs.changes.len())
        .flat_map(|group| [0, 1].map(|method| Shown::Change(group, method)))
        .collect();
    let analysis = &learned.fitted.analysis;
    let are_equal = analysis.groups.len() > 1
        && analysis.groups.windows(2).all(|pair| pair[0].edges == pair[1].edges);
    let equal =
        are_equal.then(|| "The data gave no reason to let their weights differ.".to_owned());
    let means =
        match analysis.regional_differences.iter().filter(|mean| mean.p < SIGNIFICANCE).count() {
            0 => "No regional mean differs.".to_owned(),
            1 => "1 regional mean differs.".to_owned(),
            count => format!("{count} regional means differ."),
        };
    let sections: [(&str, Vec<Shown>, _); 3] = [
        ("Each group's network", networks, equal),
        ("Group difference", differences, Some(means)),
        ("Changed by learning", changes, None),
    ];
    for (heading, options, note) in
        sections.into_iter().filter(|(_, options, _)| !options.is_empty())
    {
        widgets::section(ui, heading);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            options.into_iter().for_each(|shown| option(ui, choice, shown, shown.graph(graphs)));
        });
        if let Some(note) = note {
            widgets::hint(ui, note);
        }
    }
    if !graphs.differences.is_empty() {
        ui.checkbox(&mut choice.side_by_side, "Side by side")
            .on_hover_text("Both groups and their difference, or DL and MM, at once.");
    }
    widgets::section(ui, "Filters");
    let panels: Vec<&Graph> =
        choice.panels(learned).into_iter().map(|shown| shown.graph(graphs)).collect();
    filters(ui, &mut choice.view, &panels);
    let usual = View::new(&learned.atlas);
    if ui
        .add_enabled(
            (choice.view.filter, choice.view.arrows) != (usual.filter, usual.arrows),
            Button::new("Reset the filters"),
        )
        .clicked()
    {
        (choice.view.filter, choice.view.arrows) = (usual.filter, usual.arrows);
    }
}

fn option(ui: &mut Ui, choice: &mut Choice, shown: Shown, graph: &Graph) {
    let count = RichText::new(graph.passing(&Filter::default()).len().to_string()).small().weak();
    let button =
        Button::selectable(choice.shown == shown, graph.name()).right_text(count).truncate();
    let button = ui.add(button.min_size(vec2(ui.available_width(), 24.0)));
    if button
        .accessible_name(format!("Show {}", graph.name()))
        .on_hover_text(graph.title())
        .clicked()
    {
        choice.shown = shown;
    }
}

fn filters(ui: &mut Ui, view: &mut View, graphs: &[&Graph]) {
    let edges = || graphs.iter().flat_map(|graph| &graph.edges);
    let widest = graphs.iter().map(|graph| graph.widest).fold(0.01, f64::max);
    ui.spacing_mut().slider_width = ui.available_width() - 64.0;
    ui.spacing_mut().interact_size = vec2(56.0, 20.0);
    let size = Slider::new(&mut view.filter.weight, 0.0..=widest).max_decimals(3);
    slider(
        ui,
        "Size at least",
        size,
        "Hides edges whose weight, difference or change is nearer to zero.",
    );
    if edges().any(|edge| edge.stability.is_some()) {
        let percent = |text: &str| {
            text.trim_end_matches('%').trim().parse().ok().map(|percent: f64| percent / 100.0)
        };
        let stability = Slider::new(&mut view.filter.stability, 0.0..=1.0).step_by(0.01);
        let stability = stability
            .custom_formatter(|share, _| format!("{:.0}%", 100.0 * share))
            .custom_parser(percent);
        slider(
            ui,
            "Stability at least",
            stability,
            "The share of bootstrap resamples in which the two regions are joined.",
        );
    }
    if edges().any(|edge| edge.p.is_some()) {
        let p = Slider::new(&mut view.filter.p, 0.001..=1.0).logarithmic(true).max_decimals(3);
        slider(
            ui,
            "Corrected p below",
            p,
            "From a permutation test, corrected for the number of edges. At 1, every edge is shown.",
        );
    }
    let arrows = Slider::new(&mut view.arrows, 10..=5000).logarithmic(true);
    slider(
        ui,
        "Arrows at most",
        arrows,
        "Only the strongest are drawn, with those of a selected region. The matrix and the table hold all.",
    );
}

fn slider(ui: &mut Ui, name: &str, slider: Slider, tip: &str) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let label = widgets::hint(ui, name).on_hover_text(tip);
        // Another graph's narrower range must not change a limit unasked.
        ui.add(slider.clamping(eframe::egui::SliderClamping::Edits)).labelled_by(label.id);
    });
}
