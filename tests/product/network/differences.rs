//! Group differences: the planted ones are found, and none is invented.

use std::collections::BTreeSet;

use gyralens::jobs::network::{FitOptions, SIGNIFICANCE};
use gyralens::sgbn::inference::{Design, EdgeTest, test_edges};
use gyralens::sgbn::{Moments, search};
use gyralens::table::regions::RegionTable;
use rand::RngExt;

use super::{Truth, age, fit, prepared, quick, site, unordered};

const RUNS: u64 = 100;
/// An exact test at 5% passes this in 99 of 100 sets of runs.
const MOST_FALSE: usize = 11;

fn edge_tests(table: &RegionTable) -> Vec<EdgeTest> {
    let data = prepared(table);
    let dag = search(&Moments::levelled(&data.moments()), 0);
    test_edges(&Design::new(table, &data, 0, 99, 0), &dag, &|| Ok(())).unwrap()
}

/// In how many runs on two groups with one network some edge has a small `p`.
fn findings(
    sizes: [usize; 2],
    p: fn(&EdgeTest) -> f64,
    disturb: impl Fn(&mut Truth, &mut RegionTable),
) -> usize {
    let run = |&seed: &u64| {
        let mut truth = Truth::new(seed, &sizes, 16, 10);
        let mut table = truth.table();
        disturb(&mut truth, &mut table);
        edge_tests(&table).iter().any(|test| p(test) < SIGNIFICANCE)
    };
    (0..RUNS).filter(run).count()
}

#[test]
fn a_smaller_noisier_group_gives_no_false_findings() {
    let count =
        findings([120, 30], EdgeTest::p, |_, table| table.values.rows_mut(120, 30).scale_mut(2.0));
    assert!(count <= MOST_FALSE, "{count}");
}

#[test]
fn uneven_sites_give_no_false_findings() {
    let uneven = |is_named: bool| {
        findings([75, 75], EdgeTest::p, |truth, table| {
            let sites: Vec<usize> =
                (0..150).map(|row| usize::from((row < 75) == (row % 8 == 0))).collect();
            for mut region in table.values.column_iter_mut() {
                let (gain, offset) = (truth.random.random_range(0.4..2.0), truth.normal());
                (0..150)
                    .filter(|&row| sites[row] == 1)
                    .for_each(|row| region[row] = gain * region[row] + offset);
            }
            table.covariates.extend(is_named.then(|| site(&sites)));
        })
    };
    let (named, hidden) = (uneven(true), uneven(false));
    assert!(named <= MOST_FALSE && hidden > MOST_FALSE, "{named} {hidden}");
}

#[test]
fn varying_severity_is_told_from_a_changed_edge() {
    let severity = |truth: &mut Truth, table: &mut RegionTable| {
        (75..150).for_each(|row| table.values.row_mut(row).add_scalar_mut(1.0 + truth.normal()));
    };
    let (reported, plain) = (
        findings([75, 75], EdgeTest::p, severity),
        findings([75, 75], |test| test.p_plain, severity),
    );
    assert!(reported <= MOST_FALSE && plain > 2 * MOST_FALSE, "{reported} {plain}");
}

#[test]
fn repeated_scans_give_no_false_findings() {
    let count = findings([75, 75], EdgeTest::p, |_, table| {
        table.families = (0..150).map(|row| row / 3).collect();
        table.values =
            table.values.select_rows(&(0..150).map(|row| row / 3 * 3).collect::<Vec<_>>());
    });
    assert!(count <= MOST_FALSE, "{count}");
}

#[test]
fn changed_edges_come_first_and_match_their_scatter_plots() {
    let mut truth = Truth::new(11, &[250, 250], 20, 25);
    let cut: BTreeSet<_> = truth.cut(5).into_iter().collect();
    let analysis = fit(&truth.table(), &quick());
    let found: Vec<_> =
        analysis.differences.iter().take_while(|test| test.is_significant()).collect();
    assert_eq!(
        found.iter().map(|test| unordered(test.edge.from, test.edge.to)).collect::<BTreeSet<_>>(),
        cut
    );
    for test in found {
        let lines = analysis.scatter(None, test.edge.from, test.edge.to).lines;
        assert!((lines[0][1] - test.edge.weight).abs() < 1e-4);
        assert!((lines[1][1] - lines[0][1] - test.difference).abs() < 1e-4);
        assert!(test.difference * test.edge.weight < 0.0 && test.low * test.high > 0.0);
    }
    assert!(analysis.summary().contains("No regional mean differs.\n5 edges differ"));
}

#[test]
fn intervals_cover_the_truth_as_often_as_they_say() {
    let tests =
        (0..RUNS).flat_map(|seed| edge_tests(&Truth::new(seed, &[100, 40], 12, 12).table()));
    let covers: Vec<bool> =
        tests.map(|test| test.contrast.interval()).map(|(low, high)| low * high < 0.0).collect();
    let share = covers.iter().filter(|&&covers| covers).count() as f64 / covers.len() as f64;
    assert!((0.93..0.97).contains(&share), "{share}");
}

#[test]
fn age_is_adjusted_for_and_a_true_shift_is_kept_in_the_tables_units() {
    let mut truth = Truth::new(12, &[200, 200], 6, 0);
    let mut table = truth.table();
    let years: Vec<f64> = (0..400)
        .map(|row| 65.0 + 8.0 * truth.normal() + if row < 200 { 0.0 } else { 8.0 })
        .collect();
    table.values = table.values.map_with_location(|row, region, value| {
        100.0 * value - 10.0 * years[row] - if region == 2 && row >= 200 { 80.0 } else { 0.0 }
    });
    let differing = |table: &RegionTable, reference: &str| {
        let analysis = fit(table, &FitOptions { reference: Some(reference.into()), ..quick() });
        analysis
            .regional_differences
            .into_iter()
            .filter(|test| test.p < SIGNIFICANCE)
            .collect::<Vec<_>>()
    };
    assert_eq!(differing(&table, "control").len(), 6);
    table.covariates.push(age(years));
    let [test] = differing(&table, "control")[..] else { panic!("only one region differs") };
    assert!(
        test.region == 2 && test.low < -80.0 && -80.0 < test.high && test.high - test.low < 55.0,
        "{test:?}"
    );
    assert!((differing(&table, "PATIENT")[0].difference + test.difference).abs() < 1e-6);
}

#[test]
fn missing_values_are_predicted_from_other_regions_and_left_out_of_tests() {
    let mut truth = Truth::new(13, &[150, 150], 6, 0);
    truth.weights.iter_mut().for_each(|weights| weights[(0, 1)] = 3.0);
    let mut table = truth.table();
    let complete = fit(&table, &quick());
    table.values.view_mut((150, 1), (60, 1)).fill(f64::NAN);
    let imputed = fit(&table, &quick());
    let error = (imputed.values - complete.values).view((150, 1), (60, 1)).norm() / 60f64.sqrt();
    assert!(error < 0.55 && imputed.sample.imputed_cells == 60, "{error}");
    assert!(!imputed.differences.iter().any(|test| test.is_significant()));
}

#[test]
fn covariate_balance_matches_scipy() {
    let mut table = Truth::new(14, &[6, 6], 3, 1).table();
    let years = vec![60.0, 62.0, 64.0, 66.0, 68.0, 70.0, 65.0, 70.0, 75.0, 80.0, 72.0, 71.0];
    table.covariates = vec![age(years), site(&[0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 1, 1])];
    let balance = fit(&table, &quick()).sample.covariates;
    assert!((balance[0].p.unwrap() - 0.018_863_147_6).abs() < 1e-8);
    assert!((balance[1].p.unwrap() - 0.078_982_579_3).abs() < 1e-8);
    assert_eq!(balance[0].rows[0].1, ["65.0 (3.7)", "72.2 (5.0)"]);
    assert_eq!(balance[1].rows[1], ("B".into(), vec!["1 (17%)".into(), "4 (67%)".into()]));
}
