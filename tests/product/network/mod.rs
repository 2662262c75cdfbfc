//! Learning, testing and comparing brain networks.

mod commands;
mod differences;
mod learning;
mod resampling;
mod tuning;

use gyralens::jobs::Reporter;
use gyralens::jobs::network::{
    self, Analysis, CompareOptions, Comparison, FitOptions, Method, Splits,
};
use gyralens::sgbn::{Dataset, Preparation};
use gyralens::table::regions::{Covariate, CovariateValues, Groups, RegionTable};
use nalgebra::DMatrix;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// Subjects drawn from a known network, in which each region depends on earlier ones.
struct Truth {
    random: StdRng,
    /// For each group, from parents (rows) to children (columns).
    weights: Vec<DMatrix<f64>>,
    groups: Vec<usize>,
}

impl Truth {
    /// The same random network for groups of these sizes.
    fn new(seed: u64, sizes: &[usize], regions: usize, edges: usize) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let mut pairs: Vec<_> =
            (0..regions).flat_map(|to| (0..to).map(move |from| (from, to))).collect();
        let mut weights = DMatrix::zeros(regions, regions);
        for _ in 0..edges.min(pairs.len()) {
            let pair = pairs.swap_remove(random.random_range(0..pairs.len()));
            weights[pair] =
                random.random_range(0.6..0.9) * if random.random() { 1.0 } else { -1.0 };
        }
        let groups =
            sizes.iter().enumerate().flat_map(|(group, &size)| vec![group; size]).collect();
        Self { random, weights: vec![weights; sizes.len()], groups }
    }

    fn edges(&self) -> Vec<(usize, usize)> {
        let pairs = (0..self.weights[0].ncols()).flat_map(|to| (0..to).map(move |from| (from, to)));
        pairs.filter(|&pair| self.weights[0][pair] != 0.0).collect()
    }

    /// Removes some edges from the last group's network, and returns them.
    fn cut(&mut self, count: usize) -> Vec<(usize, usize)> {
        let cut: Vec<_> = self.edges().into_iter().step_by(3).take(count).collect();
        cut.iter().for_each(|&edge| self.weights.last_mut().unwrap()[edge] = 0.0);
        cut
    }

    fn normal(&mut self) -> f64 {
        self.random.sample(StandardNormal)
    }

    fn table(&mut self) -> RegionTable {
        let (subjects, regions) = (self.groups.len(), self.weights[0].ncols());
        let mut values = DMatrix::from_fn(subjects, regions, |_, _| self.normal());
        for (mut subject, &group) in values.row_iter_mut().zip(&self.groups) {
            for region in 0..regions {
                subject[region] += subject.tr_dot(&self.weights[group].column(region));
            }
        }
        let names =
            ["control", "patient", "relative"].map(String::from)[..self.weights.len()].to_vec();
        RegionTable {
            subjects: (0..subjects).map(|row| format!("s{row:03}")).collect(),
            families: (0..subjects).collect(),
            regions: (0..regions).map(|region| format!("region_{region:02}")).collect(),
            values,
            groups: (names.len() > 1).then(|| Groups {
                column: "group".into(),
                names,
                of_subject: self.groups.clone(),
            }),
            covariates: Vec::new(),
            findings: Vec::new(),
        }
    }
}

fn site(of_subject: &[usize]) -> Covariate {
    let of_subject = of_subject.iter().copied().map(Some).collect();
    let values = CovariateValues::Levels { names: vec!["A".into(), "B".into()], of_subject };
    Covariate { name: "site".into(), is_site: true, values }
}

fn age(years: Vec<f64>) -> Covariate {
    Covariate { name: "age".into(), is_site: false, values: CovariateValues::Numeric(years) }
}

fn prepared(table: &RegionTable) -> Dataset {
    let rows: Vec<usize> = (0..table.subjects.len()).collect();
    Preparation::learn(table, &rows, None).apply(table, &rows)
}

fn quick() -> FitOptions {
    FitOptions { bootstraps: 10, permutations: 199, ..FitOptions::default() }
}

fn fit(table: &RegionTable, options: &FitOptions) -> Analysis {
    network::fit(table, options, &Reporter::default()).unwrap().analysis
}

fn only(methods: &[Method]) -> CompareOptions {
    CompareOptions {
        methods: methods.to_vec(),
        splits: Splits::Random(8),
        ..CompareOptions::default()
    }
}

fn compare(table: &RegionTable, options: &CompareOptions) -> Comparison {
    network::compare(table, options, &Reporter::default()).unwrap()
}

fn unordered(from: usize, to: usize) -> (usize, usize) {
    (from.min(to), from.max(to))
}
