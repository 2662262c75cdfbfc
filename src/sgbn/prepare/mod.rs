//! From a table to a dataset: covariate adjustment, standardising, imputation and region selection,
//! all learned from training rows alone.

mod covariates;
mod imputation;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

pub use self::covariates::Coding;
pub(super) use self::covariates::{design, least_squares};
use self::imputation::Imputation;
use super::Dataset;
use super::dataset::pick;
use crate::table::regions::RegionTable;

/// How one region is turned into a standardised value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub name: String,
    /// One for each column of the covariates' design.
    effects: Vec<f64>,
    pub mean: f64,
    pub scale: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    pub covariates: Vec<Coding>,
    /// In an order that follows from the values alone, so that neither the order nor the names of
    /// the table's columns can change a result.
    pub regions: Vec<Region>,
    imputation: Imputation,
}

impl Preparation {
    pub fn learn(table: &RegionTable, rows: &[usize], top_regions: Option<usize>) -> Self {
        let covariates: Vec<Coding> =
            table.covariates.iter().map(|covariate| Coding::learn(covariate, rows)).collect();
        let values = table.values.select_rows(rows);
        let mut columns: Vec<usize> = (0..values.ncols()).collect();
        let bits = |column: usize| values.column(column).into_iter().map(|value| value.to_bits());
        columns.sort_by(|&a, &b| bits(a).cmp(bits(b)));
        let values = values.select_columns(&columns);

        let design = design(&covariates, table, rows);
        let (groups, group_count) = groups_of(table, rows);
        // With the groups in the regression, a covariate does not take the disease's effect with it.
        let effects = least_squares(&design, &groups, group_count, &values);
        let adjusted = values - &design * &effects;
        let region = |(index, &column): (usize, &usize)| {
            let (mean, scale) = mean_and_scale(adjusted.column(index).iter().copied());
            Region {
                name: table.regions[column].clone(),
                effects: effects.column(index).iter().copied().collect(),
                mean,
                scale,
            }
        };
        let mut regions: Vec<Region> = columns.iter().enumerate().map(region).collect();
        let mut standard = standardise(&adjusted, &regions);
        if let Some(count) = top_regions.filter(|&count| count < regions.len()) {
            let kept = most_different(&standard, &groups, group_count, count);
            regions = kept.iter().map(|&index| regions[index].clone()).collect();
            standard = standard.select_columns(&kept);
        }
        Self { covariates, regions, imputation: Imputation::learn(standard) }
    }

    /// The table must have the regions and covariates that were learned, under the same names.
    pub fn apply(&self, table: &RegionTable, rows: &[usize]) -> Dataset {
        let column = |region: &Region| table.regions.iter().position(|name| *name == region.name);
        let columns: Vec<usize> = self
            .regions
            .iter()
            .map(|region| column(region).expect("the caller has checked the names"))
            .collect();
        let design = design(&self.covariates, table, rows);
        let effects = DMatrix::from_fn(design.ncols(), columns.len(), |term, index| {
            self.regions[index].effects[term]
        });
        let adjusted = table.values.select_rows(rows).select_columns(&columns) - design * effects;
        let values = self.imputation.fill(standardise(&adjusted, &self.regions));
        let (groups, group_count) = groups_of(table, rows);
        Dataset { values, groups, group_count, families: pick(&table.families, rows), columns }
    }

    /// Whether a preparation that was read from a file is consistent.
    pub fn is_sound(&self) -> bool {
        let terms: usize = self.covariates.iter().map(Coding::term_count).sum();
        self.regions.iter().all(|region| region.effects.len() == terms && region.scale > 0.0)
            && self.imputation.is_sound(self.regions.len())
    }
}

fn groups_of(table: &RegionTable, rows: &[usize]) -> (Vec<usize>, usize) {
    match &table.groups {
        Some(groups) => (pick(&groups.of_subject, rows), groups.names.len()),
        None => (vec![0; rows.len()], 1),
    }
}

/// Of the values that are present. The scale is one where they do not vary.
fn mean_and_scale(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let present: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    let present = DVector::from_vec(present);
    let (mean, spread) = (present.mean(), present.variance().sqrt());
    (mean, if spread > 1e-12 * mean.abs() { spread } else { 1.0 })
}

fn standardise(adjusted: &DMatrix<f64>, regions: &[Region]) -> DMatrix<f64> {
    adjusted
        .map_with_location(|_, index, value| (value - regions[index].mean) / regions[index].scale)
}

/// The regions whose variance the groups explain best, in their present order.
fn most_different(
    standard: &DMatrix<f64>,
    groups: &[usize],
    group_count: usize,
    count: usize,
) -> Vec<usize> {
    let explained = |region: usize| {
        let mut totals = vec![(0.0, 0.0); group_count];
        for (value, &group) in
            standard.column(region).iter().zip(groups).filter(|(value, _)| !value.is_nan())
        {
            totals[group] = (totals[group].0 + value, totals[group].1 + 1.0);
        }
        totals.into_iter().map(|(sum, count): (f64, f64)| sum * sum / count.max(1.0)).sum::<f64>()
    };
    let explained: Vec<f64> = (0..standard.ncols()).map(explained).collect();
    let mut regions: Vec<usize> = (0..standard.ncols()).collect();
    regions.sort_by(|&a, &b| explained[b].total_cmp(&explained[a]));
    regions.truncate(count);
    regions.sort_unstable();
    regions
}
