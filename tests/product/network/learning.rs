//! The graphs and classifiers, against planted truth and brute force.

use std::collections::{BTreeSet, HashSet};
use std::f64::consts::TAU;

use gyralens::jobs::Reporter;
use gyralens::jobs::network::{self, FitOptions, Method, Settings};
use gyralens::sgbn::{Dag, Evidence, Start, Structure, learn, log_likelihoods};
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use rand::seq::SliceRandom;

use super::{Truth, compare, fit, only, prepared, quick, unordered};
use crate::support::seeded;

fn dag_of(regions: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Dag {
    let mut parents = vec![Vec::new(); regions];
    edges.into_iter().for_each(|(from, to)| parents[to].push(from));
    Dag { parents }
}

/// Each `a → child ← b` whose ends are not joined.
fn colliders(dag: &Dag) -> BTreeSet<(usize, usize, usize)> {
    let pairs =
        dag.edges().flat_map(|(a, child)| dag.parents[child].iter().map(move |&b| (a, child, b)));
    pairs.filter(|&(a, _, b)| a < b && !dag.has_edge(a, b) && !dag.has_edge(b, a)).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn an_arrow_is_directed_if_no_equivalent_graph_reverses_it(seed: u64, count in 0..10usize) {
        let edges = Truth::new(seed, &[1], 6, count).edges();
        let dag = dag_of(6, edges.clone());
        let mut expected: HashSet<_> = edges.iter().copied().collect();
        for flips in 0..1u32 << count {
            let flip = |(index, &(a, b))| if flips >> index & 1 == 1 { (b, a) } else { (a, b) };
            let other = dag_of(6, edges.iter().enumerate().map(flip));
            if other.order().is_some() && colliders(&other) == colliders(&dag) {
                expected.retain(|&(from, to)| other.has_edge(from, to));
            }
        }
        prop_assert_eq!(dag.compelled(), expected);
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn shuffling_and_renaming_columns_leaves_the_joint_method_unchanged(seed: u64) {
        let mut truth = Truth::new(seed, &[50, 40], 12, 16);
        truth.cut(3);
        let mut table = truth.table();
        table.values[(3, 4)] = f64::NAN;
        let mut order: Vec<usize> = (0..12).collect();
        order.shuffle(&mut truth.random);
        let mut shuffled = table.clone();
        shuffled.values = table.values.select_columns(&order);
        shuffled.regions = (0..12).map(|index| format!("area {}", 99 - index)).collect();

        let (expected, mut found) = (fit(&table, &quick()), fit(&shuffled, &quick()));
        let edges = found.groups.iter_mut().flat_map(|group| &mut group.edges);
        for edge in edges.chain(found.differences.iter_mut().map(|test| &mut test.edge)) {
            (edge.from, edge.to) = (order[edge.from], order[edge.to]);
        }
        prop_assert_eq!(found.groups, expected.groups);
        prop_assert_eq!(found.differences, expected.differences);
        let joint = only(&[Method::Joint]);
        prop_assert_eq!(compare(&shuffled, &joint).methods, compare(&table, &joint).methods);
    }

    #[test]
    fn a_subjects_evidence_adds_up_to_its_likelihood_ratio(seed: u64) {
        let mut truth = Truth::new(seed, &[60, 60], 8, 10);
        truth.cut(3);
        let data = prepared(&truth.table());
        let subject: Vec<f64> = data.values.row(0).iter().copied().collect();
        for networks in learn(&data, &Method::ALL, &Settings::default()) {
            let likelihoods = log_likelihoods(&networks, &data.values);
            let evidence = Evidence::new(&networks[0], &networks[1], &subject);
            let total = evidence.baseline + evidence.edges.values().chain(&evidence.regions).sum::<f64>();
            prop_assert!((total - likelihoods[(0, 0)] + likelihoods[(0, 1)]).abs() < 1e-9);
        }
    }
}

#[test]
fn the_search_recovers_a_known_graph_and_its_decided_arrows() {
    let mut truth = Truth::new(1, &[2000], 25, 35);
    let analysis = fit(&truth.table(), &quick());
    let compelled = dag_of(25, truth.edges()).compelled();
    let describe =
        |from, to, directed| (if directed { (from, to) } else { unordered(from, to) }, directed);
    let expected: BTreeSet<_> = truth
        .edges()
        .into_iter()
        .map(|(a, b)| describe(a, b, compelled.contains(&(a, b))))
        .collect();
    let edges = &analysis.groups[0].edges;
    let found: BTreeSet<_> =
        edges.iter().map(|edge| describe(edge.from, edge.to, edge.directed)).collect();
    assert!(found.len() <= 38 && found.intersection(&expected).count() >= 33, "{found:?}");
    assert!(edges.iter().filter(|edge| edge.stability >= Some(0.9)).count() >= 33);
    assert!(analysis.differences.is_empty() && analysis.predictions.is_none());
}

#[test]
fn the_likelihood_is_that_of_the_equivalent_multivariate_normal() {
    let data = prepared(&Truth::new(2, &[80], 6, 8).table());
    let network = Start::new(&data, Method::H, &Settings::default()).networks.remove(0);
    let mut structure = DMatrix::identity(6, 6);
    network.edges().for_each(|(from, to, weight)| structure[(to, from)] = -weight);
    let mixing = structure.try_inverse().unwrap();
    let noise = DMatrix::from_diagonal(&DVector::from_fn(6, |i, _| network.nodes[i].variance));
    let covariance = &mixing * noise * mixing.transpose();
    let offset = data.values.row(5).transpose()
        - mixing * DVector::from_fn(6, |i, _| network.nodes[i].intercept);
    let distance = offset.dot(&covariance.clone().lu().solve(&offset).unwrap());
    let expected = -0.5 * (distance + (covariance * TAU).determinant().ln());
    assert!((network.log_likelihood(&data.values)[5] - expected).abs() < 1e-9);
}

#[test]
fn h_sgbn_solves_each_lasso_among_the_regions_that_keep_it_acyclic() {
    let data = prepared(&Truth::new(3, &[120], 12, 20).table());
    let start = Start::new(&data, Method::H, &Settings::default());
    let Structure::Separate { penalty } = start.structure else { panic!("H-SGBN learns apart") };
    let (network, dag) = (&start.networks[0], start.networks[0].dag());
    assert!(dag.order().is_some() && dag.edges().count() >= 15);
    for (from, to) in (0..12).flat_map(|from| (0..12).map(move |to| (from, to))) {
        let pull = network.residual(to, &data.values).dot(&data.values.column(from)) / 120.0;
        if let Some((_, weight)) = network.nodes[to].inputs().find(|input| input.0 == from) {
            assert!((pull - penalty * weight.signum()).abs() < 1e-3);
        } else if dag_of(12, dag.edges().chain([(from, to)])).order().is_some() {
            assert!(pull.abs() < penalty + 1e-3);
        }
    }
}

#[test]
fn changed_edges_classify_where_a_linear_discriminant_cannot() {
    let mut truth = Truth::new(4, &[150, 150], 20, 30);
    truth.cut(8);
    let comparison = compare(&truth.table(), &only(&[Method::Joint, Method::Lda]));
    let [joint, linear] = &comparison.methods[..] else { panic!("two were asked for") };
    assert!(joint.mean.balanced_accuracy > 0.8 && joint.p_chance < Some(0.001), "{joint:?}");
    assert!(linear.mean.balanced_accuracy < 0.58 && linear.p_chance > Some(0.05), "{linear:?}");
    assert!(comparison.tests[0].p_corrected < 0.01);
}

#[test]
fn equal_networks_reach_the_best_linear_accuracy() {
    let mut truth = Truth::new(5, &[400, 200], 8, 10);
    let mut table = truth.table();
    // Moving a region that has no children by two noise units gives Φ(1) = 0.841.
    table.values.view_mut((400, 7), (200, 1)).add_scalar_mut(2.0);
    for scores in compare(&table, &only(&[Method::Joint, Method::Lda])).methods {
        assert!((scores.mean.balanced_accuracy - 0.841).abs() < 0.04, "{scores:?}");
    }
}

#[test]
fn every_method_tells_three_groups_apart() {
    let mut truth = Truth::new(6, &[90, 90, 90], 12, 20);
    truth.cut(6);
    let mut table = truth.table();
    table.values.view_mut((90, 0), (90, 4)).add_scalar_mut(2.0);
    for scores in compare(&table, &only(&Method::NETWORKS)).methods {
        assert!(scores.mean.balanced_accuracy > 0.7 && scores.mean.auc > 0.85, "{scores:?}");
    }
    let analysis = fit(&table, &quick());
    let found: Vec<_> = analysis.differences.iter().filter(|test| test.is_significant()).collect();
    assert!(found.len() >= 2 && found.iter().all(|test| test.group == 2), "{found:?}");
}

#[test]
fn awkward_tables_give_finite_sparse_networks() {
    let mut table = Truth::new(7, &[8, 7], 60, 60).table();
    let sum = table.values.column(1) + table.values.column(2);
    table.values.set_column(3, &sum);
    table.values.set_column(4, &sum);
    table.values.column_mut(5).fill(0.0);
    table.values.view_mut((0, 6), (8, 1)).fill(f64::NAN);
    for method in Method::NETWORKS {
        let analysis = fit(&table, &FitOptions { method, ..quick() });
        assert!(analysis.findings.iter().any(|finding| finding.text.contains("unstable")));
        for group in &analysis.groups {
            assert!(
                group.edges.len() < 6 * 60
                    && group.edges.iter().all(|edge| edge.weight.is_finite())
            );
        }
        assert!(analysis.differences.iter().all(|test| test.p.is_finite()));
        assert!(
            analysis.predictions.unwrap().subjects.iter().all(|subject| subject.margin.is_finite())
        );
    }
}

#[test]
fn a_stopped_job_ends_as_cancelled() {
    let (table, reporter) = (Truth::new(8, &[20, 20], 5, 4).table(), Reporter::default());
    reporter.stop();
    assert!(network::fit(&table, &quick(), &reporter).unwrap_err().is_cancelled());
    assert!(network::compare(&table, &only(&[Method::H]), &reporter).unwrap_err().is_cancelled());
}
