//! Whether a region's mean differs between groups.

use nalgebra::{DMatrix, DVector};

use super::super::prepare::{self, Coding, least_squares};
use super::edges::within_groups;
use super::permutation::{Advance, Contrast, Design, Points};
use crate::Result;

/// In standardised units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeanTest {
    pub group: usize,
    pub region: usize,
    pub contrast: Contrast,
    pub effect_size: f64,
    pub p: f64,
    pub strength: f64,
}

/// Tests every region. It takes the regions' [`Design::steps`].
pub fn test_means(design: &Design, advance: Advance) -> Result<Vec<MeanTest>> {
    let Design { table, data, .. } = design;
    let rows: Vec<usize> = (0..data.subject_count()).collect();
    let codings: Vec<_> =
        table.covariates.iter().map(|covariate| Coding::learn(covariate, &rows)).collect();
    let covariates = prepare::design(&codings, table, &rows);
    let unexplained = |values: &DMatrix<f64>| {
        values - &covariates * least_squares(&covariates, &vec![0; rows.len()], 1, values)
    };
    // A mean is the slope on a constant.
    let points = |values: &DMatrix<f64>, region: usize| Points {
        x: DVector::from_fn(rows.len(), |row, _| f64::from(design.is_measured(row, region))),
        y: values.column(region).into_owned(),
    };

    // The test gives the covariates all that they can explain, as the null hypothesis would have it.
    let blind = unexplained(&data.values);
    // Mixing groups of unequal spread would make the null distribution too narrow.
    let spreads: Vec<_> = data.moments().iter().map(|group| group.covariance.diagonal()).collect();
    let levelled = blind.map_with_location(|row, region, value| {
        value / spreads[data.groups[row]][region].max(0.01).sqrt()
    });
    let null = design.null(data.region_count(), |region| points(&levelled, region), advance)?;

    // Covariates that go with the group make its effect less certain.
    let membership = DMatrix::from_fn(rows.len(), data.group_count, |row, group| {
        f64::from(data.groups[row] == group)
    });
    let inflation =
        membership.row_variance().component_div(&unexplained(&membership).row_variance());
    let spread = within_groups(data).row_variance()
        * (rows.len() as f64 / (rows.len() - data.group_count) as f64);

    let test = |(region, group)| {
        let strength = design.contrast(&points(&blind, region), group).strength();
        let mut contrast = design.contrast(&points(&data.values, region), group);
        contrast.standard_error *= inflation[group].max(inflation[design.reference]).sqrt();
        let effect_size = contrast.difference / spread[region].sqrt();
        MeanTest { group, region, contrast, effect_size, p: null.p(strength), strength }
    };
    let cases = (0..data.region_count())
        .flat_map(|region| design.others().map(move |group| (region, group)));
    Ok(cases.map(test).collect())
}
