//! Studentised permutation tests of slopes, corrected family-wise by the largest statistic.
//!
//! A slope through the origin and its robust variance need only six sums over a group's subjects,
//! so a batch of permutations is one matrix product.

use nalgebra::{DMatrix, DVector, SVector};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::super::Dataset;
use super::super::dataset::pick;
use super::super::resampling::{random, rows_by};
use crate::Result;
use crate::table::regions::{CovariateValues, RegionTable};

const SUMS: usize = 6;
const SLOPES_AT_ONCE: usize = 32;
const PERMUTATIONS_AT_ONCE: usize = 128;

/// Counts a step of progress, and fails if the work should stop.
pub type Advance<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// The points of one slope, a value of each for every subject. A subject with `x = 0` is left out.
pub(super) struct Points {
    pub x: DVector<f64>,
    pub y: DVector<f64>,
}

impl Points {
    /// One unit's `1, a, b, a², ab, b²`, where `a = Σxy` and `b = Σx²`.
    fn terms(&self, rows: &[usize]) -> [f64; SUMS] {
        let a: f64 = rows.iter().map(|&row| self.x[row] * self.y[row]).sum();
        let b: f64 = rows.iter().map(|&row| self.x[row] * self.x[row]).sum();
        [f64::from(b > 0.0), a, b, a * a, a * b, b * b]
    }
}

/// A group's slope minus the reference group's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contrast {
    pub reference: f64,
    pub difference: f64,
    pub standard_error: f64,
    freedom: f64,
}

impl Contrast {
    /// The size of the studentised statistic; zero where it cannot be estimated. It is put on the
    /// normal scale (Wallace, 1959), since permuting unlike groups changes its degrees of freedom.
    pub fn strength(&self) -> f64 {
        let t = self.difference / self.standard_error;
        let strength = ((self.freedom - 0.5) * (t * t / self.freedom).ln_1p()).sqrt();
        if strength.is_finite() { strength } else { 0.0 }
    }

    /// The 95% interval.
    pub fn interval(&self) -> (f64, f64) {
        let distribution = StudentsT::new(0.0, 1.0, self.freedom);
        let reach =
            distribution.map_or(f64::INFINITY, |t| t.inverse_cdf(0.975) * self.standard_error);
        (self.difference - reach, self.difference + reach)
    }

    /// From each group's sums of [`Points::terms`].
    fn new(group: &[f64], reference: &[f64]) -> Self {
        let slope = |sums: &[f64]| {
            let (freedom, slope) = (sums[0] - 2.0, sums[1] / sums[2]);
            let scatter = sums[3] - 2.0 * slope * sums[4] + slope * slope * sums[5];
            (slope, scatter.max(0.0) / sums[2].powi(2) * sums[0] / freedom, freedom)
        };
        let ((own, own_variance, own_freedom), (base, base_variance, base_freedom)) =
            (slope(group), slope(reference));
        let variance = if own_freedom.min(base_freedom) > 0.5 {
            own_variance + base_variance
        } else {
            f64::NAN
        };
        let freedom = variance.powi(2)
            / (own_variance.powi(2) / own_freedom + base_variance.powi(2) / base_freedom);
        Self { reference: base, difference: own - base, standard_error: variance.sqrt(), freedom }
    }
}

/// Who is compared with whom, and which labels may be exchanged.
pub struct Design<'a> {
    pub(super) table: &'a RegionTable,
    pub(super) data: &'a Dataset,
    pub(super) reference: usize,
    /// The rows of each unit: the members of one family who are in one group.
    units: Vec<Vec<usize>>,
    /// The units' groups in each permutation.
    permuted: Vec<Vec<u8>>,
}

/// The largest statistic of each permutation, in rising order.
pub(super) struct Null(Vec<f64>);

impl Null {
    pub fn p(&self, strength: f64) -> f64 {
        // A permutation that repeats the labels must count, whatever its rounding.
        let below = self.0.partition_point(|&largest| largest < strength * (1.0 - 1e-9));
        (1 + self.0.len() - below) as f64 / (1 + self.0.len()) as f64
    }
}

impl<'a> Design<'a> {
    /// `data` holds every row of `table`. Whole families change places within their site; a family
    /// that spans groups has its own parts exchanged.
    pub fn new(
        table: &'a RegionTable,
        data: &'a Dataset,
        reference: usize,
        permutations: usize,
        seed: u64,
    ) -> Self {
        let units = rows_by(data.families.iter().zip(&data.groups));
        let first_rows: Vec<usize> = units.iter().map(|rows| rows[0]).collect();
        let families = pick(&data.families, &first_rows);
        let sites = table.covariates.iter().find_map(|covariate| match &covariate.values {
            CovariateValues::Levels { of_subject, .. } if covariate.is_site => Some(of_subject),
            _ => None,
        });
        let set = |unit: usize| {
            let family = families[unit];
            let spans_groups =
                families[..unit].last() == Some(&family) || families.get(unit + 1) == Some(&family);
            if spans_groups {
                (Some(family), None)
            } else {
                (None, sites.and_then(|sites| sites[first_rows[unit]]))
            }
        };
        let exchangeable = rows_by((0..units.len()).map(set));
        let label = |&row: &usize| u8::try_from(data.groups[row]).expect("the groups are few");
        let labels: Vec<u8> = first_rows.iter().map(label).collect();
        let permuted = (0..permutations)
            .into_par_iter()
            .map(|index| permute(&labels, &exchangeable, random(seed, index)));
        Self { table, data, reference, units, permuted: permuted.collect() }
    }

    /// How often testing so many slopes calls its `advance`.
    pub fn steps(slopes: usize) -> usize {
        slopes.div_ceil(SLOPES_AT_ONCE)
    }

    /// The groups that are compared with the reference.
    pub(super) fn others(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.data.group_count).filter(|&group| group != self.reference)
    }

    /// Whether the table itself has a subject's value, which is otherwise imputed.
    pub(super) fn is_measured(&self, row: usize, region: usize) -> bool {
        !self.table.values[(row, self.data.columns[region])].is_nan()
    }

    pub(super) fn contrast(&self, points: &Points, group: usize) -> Contrast {
        let mut sums = vec![SVector::<f64, SUMS>::zeros(); self.data.group_count];
        for rows in &self.units {
            sums[self.data.groups[rows[0]]] += SVector::from(points.terms(rows));
        }
        Contrast::new(sums[group].as_slice(), sums[self.reference].as_slice())
    }

    /// The null distribution for a family of slopes, which `points` gives by their number.
    pub(super) fn null(
        &self,
        slopes: usize,
        points: impl Fn(usize) -> Points + Sync,
        advance: Advance,
    ) -> Result<Null> {
        let part = |first: usize| {
            let points: Vec<Points> =
                (first..slopes.min(first + SLOPES_AT_ONCE)).map(&points).collect();
            let terms = self
                .units
                .iter()
                .flat_map(|rows| points.iter().flat_map(|points| points.terms(rows)));
            let terms = DMatrix::from_iterator(SUMS * points.len(), self.units.len(), terms);
            let batches = self.permuted.par_chunks(PERMUTATIONS_AT_ONCE);
            let largest: Vec<f64> =
                batches.flat_map(|batch| self.largest_under(batch, &terms)).collect();
            advance().map(|()| largest)
        };
        let larger =
            |a: Vec<f64>, b: Vec<f64>| Ok(a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect());
        let parts = (0..slopes).into_par_iter().step_by(SLOPES_AT_ONCE).map(part);
        let mut largest = parts.try_reduce(|| vec![0.0; self.permuted.len()], larger)?;
        largest.sort_by(f64::total_cmp);
        Ok(Null(largest))
    }

    /// The largest statistic under each labelling of the units.
    fn largest_under(&self, labellings: &[Vec<u8>], terms: &DMatrix<f64>) -> Vec<f64> {
        let sums_of = |group: usize| {
            let members =
                labellings.iter().flatten().map(|&label| f64::from(usize::from(label) == group));
            terms * DMatrix::from_iterator(self.units.len(), labellings.len(), members)
        };
        let others: Vec<DMatrix<f64>> = self.others().map(sums_of).collect();
        let totals = terms.column_sum();
        let largest = |index: usize| {
            let reference =
                others.iter().fold(totals.clone(), |rest, sums| rest - sums.column(index));
            let own = others.iter().flat_map(|sums| {
                sums.as_slice()[index * totals.len()..][..totals.len()].chunks(SUMS)
            });
            let pairs = own.zip(reference.as_slice().chunks(SUMS).cycle());
            pairs
                .map(|(own, reference)| Contrast::new(own, reference).strength())
                .fold(0.0, f64::max)
        };
        (0..labellings.len()).map(largest).collect()
    }
}

fn permute(labels: &[u8], exchangeable: &[Vec<usize>], mut random: StdRng) -> Vec<u8> {
    let mut permuted = labels.to_vec();
    for units in exchangeable {
        let mut shuffled = pick(labels, units);
        shuffled.shuffle(&mut random);
        units.iter().zip(shuffled).for_each(|(&unit, label)| permuted[unit] = label);
    }
    permuted
}
