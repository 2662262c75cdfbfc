//! Regions that would add nothing to a network, or would make its equations singular.

use nalgebra::DMatrix;

use super::column::{Column, Kind};

/// Exact but for rounding: the share of a region's variance that the others leave unexplained.
const UNEXPLAINED: f64 = 2e-5;
/// With fewer spare rows than this, regions are combinations of each other by chance.
const SPARE_ROWS: usize = 10;

struct Region {
    column: usize,
    values: Vec<f64>,
}

/// Marks mostly missing, duplicate and collinear regions as unusable.
pub fn set_aside(columns: &mut [Column]) {
    if columns.first().is_none_or(|column| column.cells.len() < 3) {
        return;
    }
    let mut order: Vec<usize> = (0..columns.len()).collect();
    order.retain(|&index| columns[index].kind == Kind::Region && !columns[index].has_faults());
    // A sum is larger than its parts, so it comes later and is the one to go. Nothing depends on
    // the order of the columns.
    order.sort_by_cached_key(|&index| {
        let column = &columns[index];
        (column.magnitude().to_bits(), column.key.len(), column.key.clone())
    });
    let mut kept: Vec<Region> = Vec::new();
    for column in order {
        let values = columns[column].measurements();
        let twin = || kept.iter().find(|other| same(&other.values, &values));
        let repeats = || twin().map(|twin| format!("repeats {}", columns[twin.column].name));
        let gaps = values.iter().filter(|value| value.is_nan()).count();
        let sparse = (2 * gaps > values.len()).then(|| "is missing for most subjects".to_owned());
        match sparse.or_else(repeats) {
            Some(fault) => columns[column].kind = Kind::Unusable(fault),
            None => kept.push(Region { column, values }),
        }
    }
    for column in combinations(&kept) {
        columns[column].kind = Kind::Unusable("is a sum or a multiple of other regions".into());
    }
}

fn same(one: &[f64], other: &[f64]) -> bool {
    let mut both = one.iter().zip(other).filter(|(a, b)| !a.is_nan() && !b.is_nan());
    both.clone().nth(2).is_some() && both.all(|(a, b)| a == b)
}

/// The regions that earlier ones determine, by a Cholesky factorisation that skips them.
fn combinations(regions: &[Region]) -> Vec<usize> {
    let complete = |&row: &usize| regions.iter().all(|region| !region.values[row].is_nan());
    let rows: Vec<usize> =
        (0..regions.first().map_or(0, |r| r.values.len())).filter(complete).collect();
    if rows.len() < regions.len() + SPARE_ROWS {
        return Vec::new();
    }
    let mut data =
        DMatrix::from_fn(rows.len(), regions.len(), |row, i| regions[i].values[rows[row]]);
    for mut column in data.column_iter_mut() {
        column.add_scalar_mut(-column.mean());
        column.try_normalize_mut(0.0);
    }
    let mut factor = data.transpose() * &data;
    let mut determined = Vec::new();
    for (index, region) in regions.iter().enumerate() {
        let weights = factor.row(index).columns(0, index).transpose();
        let (earlier, mut column) = factor.columns_range_pair_mut(..index, index);
        let varies = column[index] > 0.0;
        column.gemv(-1.0, &earlier, &weights, 1.0);
        let unexplained = column[index];
        column *= if unexplained > UNEXPLAINED { unexplained.sqrt().recip() } else { 0.0 };
        determined.extend((varies && unexplained <= UNEXPLAINED).then_some(region.column));
    }
    determined
}
