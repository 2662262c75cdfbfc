//! Whether an edge's weight differs between groups, with the child's other parents held fixed.

use std::collections::HashSet;

use nalgebra::{DMatrix, DVector};

use super::super::moments::invert;
use super::super::{Dag, Dataset, Moments};
use super::permutation::{Advance, Contrast, Design, Points};
use crate::Result;

/// An edge whose weight is this many standard errors from zero is not a product of chance.
const FIRM_T: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EdgeTest {
    pub group: usize,
    pub from: usize,
    pub to: usize,
    pub contrast: Contrast,
    pub p_plain: f64,
    pub p_global_mean: f64,
    /// The weakest of the statistics behind the two p-values.
    pub strength: f64,
}

impl EdgeTest {
    /// A difference counts only if it holds both plainly and with the global mean held fixed.
    pub fn p(&self) -> f64 {
        self.p_plain.max(self.p_global_mean)
    }
}

/// Tests every edge of a graph that was found without regard to how the groups differ. It takes
/// twice the edges' [`Design::steps`].
pub fn test_edges(design: &Design, dag: &Dag, advance: Advance) -> Result<Vec<EdgeTest>> {
    let regions = design.data.region_count();
    let mut centred = within_groups(design.data).insert_column(regions, 0.0);
    let global_mean = centred.column_sum() / regions as f64;
    centred.set_column(regions, &global_mean);
    let slopes = Slopes { design, dag, moments: Moments::of(centred.clone()), centred };
    let edges: Vec<_> = dag.edges().collect();
    let null = |hold_global_mean| {
        design.null(edges.len(), |index| slopes.points(edges[index], hold_global_mean), advance)
    };
    let (plain_null, adjusted_null) = (null(false)?, null(true)?);
    let firmly_directed = slopes.firmly_directed();
    let test = |((from, to), group)| {
        let [(contrast, plain), (_, adjusted)] = [false, true].map(|hold_global_mean| {
            let points = slopes.points((from, to), hold_global_mean);
            let contrast = design.contrast(&points, group);
            // A noisier child changes the slope of its parent on it. So an arrow that might point
            // either way has to differ both ways.
            let turned = match firmly_directed.contains(&(from, to)) {
                true => contrast,
                false => design.contrast(&Points { x: points.y, y: points.x }, group),
            };
            (contrast, contrast.strength().min(turned.strength()))
        });
        let (p_plain, p_global_mean) = (plain_null.p(plain), adjusted_null.p(adjusted));
        EdgeTest {
            group,
            from,
            to,
            contrast,
            p_plain,
            p_global_mean,
            strength: plain.min(adjusted),
        }
    };
    Ok(edges
        .iter()
        .flat_map(|&edge| design.others().map(move |group| (edge, group)))
        .map(test)
        .collect())
}

/// A region's values, less what the `held` regions explain of it according to `moments`.
pub fn partial_values(
    values: &DMatrix<f64>,
    moments: &Moments,
    region: usize,
    held: &[usize],
) -> DVector<f64> {
    let mut rest = values.column(region).into_owned();
    for (&other, weight) in held.iter().zip(&moments.regress(region, held)) {
        rest.axpy(-weight, &values.column(other), 1.0);
    }
    rest
}

/// The values, measured from each subject's own group's mean.
pub(super) fn within_groups(data: &Dataset) -> DMatrix<f64> {
    let means: Vec<_> =
        (0..data.group_count).map(|group| data.values_of(group).row_mean()).collect();
    data.values.map_with_location(|row, region, value| value - means[data.groups[row]][region])
}

struct Slopes<'a> {
    design: &'a Design<'a>,
    dag: &'a Dag,
    /// The regions, and then their mean.
    centred: DMatrix<f64>,
    moments: Moments,
}

impl Slopes<'_> {
    /// The arrows whose direction does not rest on a doubtful edge.
    fn firmly_directed(&self) -> HashSet<(usize, usize)> {
        let firm_parents = |(child, parents): (usize, &Vec<usize>)| {
            let weights = self.moments.regress(child, parents);
            let noise = self.moments.residual_variance(child, parents, &weights)
                / self.moments.count as f64;
            let variances = invert(self.moments.among(parents)).diagonal() * noise;
            let is_firm =
                |&index: &usize| weights[index].powi(2) > FIRM_T.powi(2) * variances[index];
            (0..parents.len()).filter(is_firm).map(|index| parents[index]).collect()
        };
        let firm = Dag { parents: self.dag.parents.iter().enumerate().map(firm_parents).collect() };
        &firm.compelled() & &self.dag.compelled()
    }

    fn points(&self, (from, to): (usize, usize), hold_global_mean: bool) -> Points {
        let regions = self.dag.parents.len();
        let mut held: Vec<usize> =
            self.dag.parents[to].iter().copied().filter(|&parent| parent != from).collect();
        // The mean would fix the child exactly if every other region were its parent.
        if hold_global_mean && held.len() + 2 < regions {
            held.push(regions);
        }
        let is_measured =
            |row| self.design.is_measured(row, from) && self.design.is_measured(row, to);
        let [x, y] = [from, to].map(|region| {
            let rest = partial_values(&self.centred, &self.moments, region, &held);
            rest.map_with_location(|row, _, value| if is_measured(row) { value } else { 0.0 })
        });
        Points { x, y }
    }
}
