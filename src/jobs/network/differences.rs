//! Each group against the reference: regional means, and the edges of the shared graph.

use std::collections::HashMap;

use super::{Difference, Edge, FitOptions, RegionalDifference};
use crate::Result;
use crate::jobs::Reporter;
use crate::sgbn::inference::{Design, EdgeTest, MeanTest, test_edges, test_means};
use crate::sgbn::{Dag, Dataset, Preparation};
use crate::table::regions::RegionTable;

/// All subjects, prepared together.
pub struct Whole<'a> {
    pub table: &'a RegionTable,
    pub preparation: Preparation,
    pub data: Dataset,
}

impl<'a> Whole<'a> {
    pub fn new(table: &'a RegionTable, top_regions: Option<usize>) -> Self {
        let rows: Vec<usize> = (0..table.subjects.len()).collect();
        let preparation = Preparation::learn(table, &rows, top_regions);
        Self { table, data: preparation.apply(table, &rows), preparation }
    }

    /// `edges` describes those of `dag`.
    pub fn differences(
        &self,
        dag: &Dag,
        edges: Vec<Edge>,
        reference: usize,
        options: &FitOptions,
        reporter: &Reporter,
    ) -> Result<(Vec<RegionalDifference>, Vec<Difference>)> {
        reporter.stage(
            "Testing the differences",
            Design::steps(self.data.region_count()) + 2 * Design::steps(edges.len()),
        );
        let design = Design::new(
            self.table,
            &self.data,
            reference,
            options.permutations,
            options.settings.seed,
        );
        let advance = || reporter.advance();
        let mut means = test_means(&design, &advance)?;
        means.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let mut tests = test_edges(&design, dag, &advance)?;
        tests.sort_by(|a, b| a.p().total_cmp(&b.p()).then(b.strength.total_cmp(&a.strength)));
        let edges: HashMap<_, _> = dag.edges().zip(edges).collect();
        Ok((
            means.iter().map(|test| self.regional(test)).collect(),
            tests.iter().map(|test| difference(test, edges[&(test.from, test.to)])).collect(),
        ))
    }

    fn regional(&self, test: &MeanTest) -> RegionalDifference {
        let scale = self.preparation.regions[test.region].scale;
        let (low, high) = test.contrast.interval();
        RegionalDifference {
            group: test.group,
            region: self.data.columns[test.region],
            difference: test.contrast.difference * scale,
            low: low * scale,
            high: high * scale,
            effect_size: test.effect_size,
            p: test.p,
        }
    }
}

fn difference(test: &EdgeTest, edge: Edge) -> Difference {
    let (low, high) = test.contrast.interval();
    Difference {
        group: test.group,
        edge: Edge { weight: test.contrast.reference, ..edge },
        difference: test.contrast.difference,
        low,
        high,
        p: test.p(),
        p_plain: test.p_plain,
        p_global_mean: test.p_global_mean,
    }
}
