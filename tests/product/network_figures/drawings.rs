use gyralens::figures::drawing::{Drawing, Ink, Item, Point, Rect, Shape, point, text_width};
use gyralens::figures::network::{
    Atlas, Edge, Filter, Graph, Layout, Meaning, Scene, View, centralities,
};
use gyralens::figures::slices::Plane;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{atlas, graph};

const SIZE: Point = point(700.0, 520.0);
const FOUR: [&str; 4] =
    ["rh_frontalpole", "lh_frontalpole", "lh_lateraloccipital", "rh_superiorparietal"];

fn draw(atlas: &Atlas, graph: &Graph, layout: Layout) -> Drawing {
    Scene::new(atlas, graph, &View { layout, ..View::new(atlas) }, Ink::PRINT).draw(SIZE)
}

fn path(drawing: &Drawing, item: Item) -> &[Point] {
    &drawing.targets.iter().find(|target| target.item == item).unwrap().points
}

fn region(drawing: &Drawing, region: usize) -> Point {
    path(drawing, Item::Region(region))[0]
}

fn text(drawing: &Drawing, wanted: &str) -> Point {
    let found = |shape: &Shape| match shape {
        Shape::Text(text) if text.text == wanted => Some(text.at),
        _ => None,
    };
    drawing.shapes.iter().find_map(found).unwrap_or_else(|| panic!("no {wanted}"))
}

/// Both sides of 75 Schaefer parcels, each region with four parents.
fn dense() -> (Atlas, Graph) {
    let parcels = [("Vis", 30), ("SomMot", 35), ("DorsAttn_Post", 10)]
        .into_iter()
        .flat_map(|(name, count)| (1..=count).map(move |at| format!("{name}_{at}")));
    let names: Vec<String> = parcels
        .flat_map(|name| ["LH", "RH"].map(|side| format!("7Networks_{side}_{name}")))
        .collect();
    let edges = (0..150).flat_map(|to| {
        [1, 2, 17, 40]
            .into_iter()
            .filter(move |&back| back <= to)
            .map(move |back| (to - back, to, ((to * back) as f64).sin()))
    });
    (Atlas::recognise(&names), graph("all", &edges.collect::<Vec<_>>()))
}

#[test]
fn every_region_lies_by_the_letter_of_its_side() {
    let (atlas, graph) = dense();
    assert_eq!(atlas.placed(), 150);
    for layout in [Layout::Brain(Plane::Axial), Layout::Brain(Plane::Coronal), Layout::Circle] {
        let drawing = draw(&atlas, &graph, layout);
        let [left, right] = ["L", "R"].map(|letter| text(&drawing, letter));
        for (at, of) in atlas.regions.iter().enumerate() {
            let is_nearer_left =
                (region(&drawing, at) - left).norm() < (region(&drawing, at) - right).norm();
            assert_eq!(is_nearer_left, of.name.contains("_LH_"), "{} in {layout:?}", of.name);
        }
    }
}

#[test]
fn front_and_top_lie_by_their_letters() {
    let (atlas, graph) = (atlas(&FOUR), graph("all", &[(0, 1, 1.0)]));
    for (plane, letter, nearer, further) in [
        (Plane::Axial, "A", 1, 2),
        (Plane::Sagittal, "A", 1, 2),
        (Plane::Sagittal, "S", 3, 2),
        (Plane::Coronal, "S", 3, 0),
    ] {
        let drawing = draw(&atlas, &graph, Layout::Brain(plane));
        let distance = |at| (region(&drawing, at) - text(&drawing, letter)).norm();
        assert!(distance(nearer) < distance(further), "{letter} in {plane:?}");
    }
}

#[test]
fn an_arrow_shows_direction_sign_and_strength() {
    let (atlas, mut graph) =
        (atlas(&FOUR), graph("all", &[(1, 2, 0.9), (3, 0, -0.3), (2, 3, 0.5)]));
    graph.edges[2].directed = false;
    let drawing = draw(&atlas, &graph, Layout::Brain(Plane::Axial));
    let (positive, negative) = (Ink::PRINT.sign(1.0), Ink::PRINT.sign(-1.0));
    let head = |wanted| -> Vec<Point> {
        let tip = |shape: &Shape| match shape {
            Shape::Polygon { points, colour } if *colour == wanted => Some(points[0]),
            _ => None,
        };
        drawing.shapes.iter().filter_map(tip).collect()
    };
    let width = |wanted, is_dashed| {
        drawing.shapes.iter().find_map(|shape| match *shape {
            Shape::Line { width, colour, dashed, .. }
                if (colour, dashed) == (wanted, is_dashed) =>
            {
                Some(width)
            }
            _ => None,
        })
    };
    assert!(matches!(head(positive)[..], [tip] if (tip - region(&drawing, 2)).norm() < 8.0));
    assert!(matches!(head(negative)[..], [tip] if (tip - region(&drawing, 0)).norm() < 8.0));
    let widths =
        [width(positive, false), width(positive, true), width(negative, false)].map(Option::unwrap);
    assert!(
        (widths[0] / widths[2] - 3.0).abs() < 0.01
            && widths[2] < widths[1]
            && widths[1] < widths[0]
    );
    assert_eq!(
        drawing.target_at(path(&drawing, Item::Edge(1, 2))[10]).unwrap().item,
        Item::Edge(1, 2)
    );
    assert_eq!(drawing.target_at(region(&drawing, 2)).unwrap().item, Item::Region(2));
}

#[test]
fn a_matrix_cell_is_in_the_row_of_its_source() {
    let drawing = draw(&atlas(&FOUR), &graph("all", &[(1, 3, 0.9)]), Layout::Matrix);
    let cell = path(&drawing, Item::Edge(1, 3))[0];
    let headings = |at| {
        drawing
            .targets
            .iter()
            .filter(move |target| target.item == Item::Region(at))
            .map(|target| target.points[0])
    };
    assert!(headings(1).any(|heading| heading.x < cell.x && (heading.y - cell.y).abs() < 0.01));
    assert!(headings(3).any(|heading| heading.y > cell.y && (heading.x - cell.x).abs() < 0.01));
}

#[test]
fn at_150_regions_labels_do_not_overlap_and_a_selection_shows_all_its_edges() {
    let (atlas, graph) = dense();
    for layout in [Layout::Brain(Plane::Axial), Layout::Brain(Plane::Sagittal), Layout::Layers] {
        let drawing = draw(&atlas, &graph, layout);
        let extent = |shape: &Shape| match shape {
            Shape::Text(text) if text.text.contains(' ') => {
                let size = point(text_width(&text.text, text.size), text.size);
                Some(Rect::centred(text.at + point(size.x / 2.0, 0.0), size))
            }
            _ => None,
        };
        let labels: Vec<Rect> = drawing.shapes.iter().filter_map(extent).collect();
        assert!(labels.len() >= 8, "{layout:?}");
        assert!(
            labels.iter().all(|a| labels.iter().filter(|b| b.overlaps(*a)).count() == 1),
            "{layout:?}"
        );
    }
    let view = View { selected: Some(Item::Region(60)), ..View::new(&atlas) };
    let scene = Scene::new(&atlas, &graph, &view, Ink::PRINT);
    let touching = |item: &Item| matches!(item, Item::Edge(60, _) | Item::Edge(_, 60));
    assert_eq!(
        scene.draw(SIZE).targets.iter().map(|target| target.item).filter(touching).count(),
        8
    );
    assert_eq!(scene.statement(), "540 edges. The 100 strongest are drawn.");
}

#[test]
fn a_difference_shows_only_what_survives_and_says_when_nothing_does() {
    let meaning = Meaning::Difference { group: "patient".into(), reference: "control".into() };
    let tested = |to, p| Edge { from: 0, to, weight: 0.4, p: Some(p), ..Edge::default() };
    let (atlas, some) =
        (atlas(&FOUR), Graph::new(meaning.clone(), vec![tested(1, 0.01), tested(2, 0.05)]));
    let drawn = draw(&atlas, &some, Layout::Circle).targets.into_iter().map(|target| target.item);
    assert_eq!(
        drawn.filter(|item| matches!(item, Item::Edge(..))).collect::<Vec<_>>(),
        [Item::Edge(0, 1)]
    );
    let none = Graph::new(meaning, vec![tested(2, 0.3)]);
    assert!(none.statement(&Filter::default()).starts_with("No edge differs after correction"));
    assert!(none.statement(&Filter::NONE).contains("Exploratory: 0 pass"));
}

#[test]
fn centrality_matches_a_count_by_hand() {
    // A diamond 0-1-3-2-0 with a tail 3-4. Of six pairs without it, 3 lies on all paths of three and half of one.
    let graph = graph("all", &[(0, 1, 1.0), (0, 2, 1.0), (1, 3, -0.5), (2, 3, 1.0), (3, 4, 0.25)]);
    let all = centralities(5, &graph.passing(&Filter::NONE));
    for (of, expected) in all.iter().zip([0.5, 1.0, 1.0, 3.5, 0.0]) {
        assert!((of.betweenness - expected / 6.0).abs() < 1e-12, "{all:?}");
    }
    assert_eq!((all[3].incoming, all[3].outgoing, all[3].degree, all[3].strength), (2, 1, 3, 1.75));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_graph_draws_finitely_at_any_size(
        edges in prop::collection::vec((0..6usize, 0..6usize, -2.0..2.0f64), 0..14),
        (width, height, zoom) in (1.0..900.0f32, 1.0..900.0f32, 1.0..12.0f32),
    ) {
        let atlas = atlas(&["lh_insula_area", "lh_insula_volume", "Rhippo", "Brain-Stem", "領域", ""]);
        let graph = graph("all", &edges.into_iter().filter(|(from, to, _)| from != to).collect::<Vec<_>>());
        for layout in Layout::ALL {
            let view = View { layout, zoom, ..View::new(&atlas) };
            let scene = Scene::new(&atlas, &graph, &view, Ink::PRINT);
            let shapes = format!("{:?}", (scene.draw(point(width, height)), scene.legend(width)));
            prop_assert!(!shapes.contains("NaN") && !shapes.contains("inf"), "{:?}", layout);
        }
    }

    #[test]
    fn layers_point_rightwards(pairs in prop::collection::btree_set((0..12usize, 0..12usize), 1..30)) {
        let edges: Vec<_> = pairs.into_iter().filter(|(from, to)| from < to).map(|(from, to)| (from * 5 % 12, to * 5 % 12, 1.0)).collect();
        let atlas = Atlas::recognise(&(0..12).map(|at| at.to_string()).collect::<Vec<_>>());
        let drawing = draw(&atlas, &graph("all", &edges), Layout::Layers);
        for (from, to, _) in edges {
            prop_assert!(region(&drawing, from).x < region(&drawing, to).x);
        }
    }
}
