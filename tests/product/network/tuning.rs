//! Discriminative learning, against a general solver and its own limits.

use gyralens::sgbn::tuning::{Goal, Tuning};
use gyralens::sgbn::{Dataset, Method, Network, Settings, Start, log_likelihoods};
use nalgebra::DMatrix;
use proptest::prelude::*;
use serde::Deserialize;

use super::{Truth, prepared};
use crate::support::seeded;

/// What `tests/fixtures/make_solver_answers.py` wrote.
#[derive(Deserialize)]
struct Answers {
    rows: Vec<Vec<f64>>,
    groups: Vec<usize>,
    start: Vec<Network>,
    share: f64,
    fit_tolerance: f64,
    mm_objective: f64,
    dl_weights: Vec<f64>,
}

impl Answers {
    fn load() -> Self {
        serde_json::from_str(include_str!("../../fixtures/solver_answers.json")).unwrap()
    }

    fn data(&self) -> Dataset {
        let (subjects, regions) = (self.rows.len(), self.rows[0].len());
        Dataset {
            values: DMatrix::from_row_slice(subjects, regions, &self.rows.concat()),
            groups: self.groups.clone(),
            group_count: 2,
            families: (0..subjects).collect(),
            columns: (0..regions).collect(),
        }
    }

    fn tuned(&self, goal: Goal) -> Vec<Network> {
        Tuning { goal, edges: usize::MAX, fit_tolerance: self.fit_tolerance, rough: false }
            .apply(&self.start, &self.data())
    }

    /// The best `r` lies at a margin or at zero.
    fn margin_objective(&self, networks: &[Network]) -> f64 {
        let likelihoods = log_likelihoods(networks, &self.data().values);
        let margin =
            |(row, &own): (usize, &usize)| likelihoods[(row, own)] - likelihoods[(row, 1 - own)];
        let margins: Vec<f64> = self.groups.iter().enumerate().map(margin).collect();
        let slack = |r: f64| margins.iter().map(|margin| (r - margin).max(0.0)).sum::<f64>();
        let objective = |r: f64| slack(r) / (self.share * margins.len() as f64) - r;
        margins.iter().map(|margin| objective(margin.max(0.0))).fold(objective(0.0), f64::min)
    }
}

fn weights(networks: &[Network]) -> Vec<f64> {
    networks.iter().flat_map(Network::edges).map(|edge| edge.2).collect()
}

#[test]
fn mm_sgbn_reaches_a_general_solvers_objective() {
    let answers = Answers::load();
    let reached = answers.margin_objective(&answers.tuned(Goal::Margin { share: answers.share }));
    eprintln!("MM-SGBN reaches {reached}, and SLSQP {}", answers.mm_objective);
    assert!(answers.margin_objective(&answers.start) > answers.mm_objective + 0.05);
    assert!((reached - answers.mm_objective).abs() < 1e-4);
}

#[test]
fn dl_sgbn_reaches_a_general_solvers_weights() {
    let answers = Answers::load();
    let distance = |networks: &[Network]| {
        weights(networks)
            .iter()
            .zip(&answers.dl_weights)
            .map(|(a, b)| (a - b).abs())
            .fold(0.0, f64::max)
    };
    let reached = distance(&answers.tuned(Goal::RadiusMargin));
    eprintln!("DL-SGBN's weights are within {reached} of SLSQP's");
    assert!(distance(&answers.start) > 0.1 && reached < 1e-4);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn tuning_keeps_the_graphs_and_stays_within_the_fit_limit(
        seed: u64,
        sizes in prop::collection::vec(5..60usize, 2..=3),
        regions in 4..14usize,
        fit_tolerance in prop::sample::select(vec![1.0, 1.01, 1.1, 2.0]),
    ) {
        let mut truth = Truth::new(seed, &sizes, regions, 2 * regions);
        truth.cut(2);
        let data = prepared(&truth.table());
        let start = Start::new(&data, Method::H, &Settings { fit_tolerance, ..Settings::default() });
        for tuned in [Method::Dl, Method::Mm].map(|method| start.finish(method)) {
            for (group, (before, after)) in start.networks.iter().zip(&tuned).enumerate() {
                let own = data.values_of(group);
                prop_assert!(after.fit_error(&own) <= fit_tolerance * before.fit_error(&own) * (1.0 + 1e-12));
                prop_assert_eq!(after.dag(), before.dag());
                prop_assert!(after.dag().order().is_some());
            }
        }
    }
}
