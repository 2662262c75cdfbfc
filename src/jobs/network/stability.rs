//! Turning learned networks into edges, each with how often bootstrap resamples find it again.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Edge, FitOptions};
use crate::Result;
use crate::jobs::Reporter;
use crate::sgbn::resampling::Strata;
use crate::sgbn::{Dag, Dataset, Network, Structure};

/// How often each pair of regions is joined in one group's graph.
#[derive(Clone, Default)]
pub struct Stability {
    resamples: usize,
    joined: HashMap<(usize, usize), usize>,
}

impl Stability {
    /// One for each group.
    pub fn measure(
        data: &Dataset,
        structure: Structure,
        options: &FitOptions,
        reporter: &Reporter,
    ) -> Result<Vec<Self>> {
        reporter.stage("Resampling the subjects", options.bootstraps);
        let strata = Strata::new(&data.groups, &data.families);
        let resample = |index| {
            reporter.proceed()?;
            let graphs =
                structure.graphs(&data.select(&strata.bootstrap(options.settings.seed, index)));
            reporter.advance().map(|()| graphs)
        };
        let resamples: Vec<Vec<Dag>> =
            (0..options.bootstraps).into_par_iter().map(resample).collect::<Result<_>>()?;
        let of_group = |group: usize| {
            let mut joined = HashMap::new();
            for (from, to) in resamples.iter().flat_map(|graphs| graphs[group].edges()) {
                *joined.entry((from.min(to), from.max(to))).or_default() += 1;
            }
            Self { resamples: resamples.len(), joined }
        };
        Ok((0..data.group_count).map(of_group).collect())
    }

    /// The network's edges, child by child, between the table's `columns`.
    pub fn edges(&self, network: &Network, columns: &[usize]) -> Vec<Edge> {
        let compelled = network.dag().compelled();
        let edge = |(from, to, weight): (usize, usize, f64)| {
            let joined =
                self.joined.get(&(from.min(to), from.max(to))).copied().unwrap_or_default();
            Edge {
                from: columns[from],
                to: columns[to],
                weight,
                directed: compelled.contains(&(from, to)),
                stability: (self.resamples > 0).then(|| joined as f64 / self.resamples as f64),
            }
        };
        network.edges().map(edge).collect()
    }
}
