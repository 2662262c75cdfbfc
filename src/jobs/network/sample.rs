//! The description of the sample, as a paper's first table gives it.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};
use statrs::statistics::Statistics;

use crate::table::regions::{Covariate, CovariateValues, Groups, RegionTable};

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// Each group's name and number of subjects.
    pub groups: Vec<(String, usize)>,
    /// Those that were adjusted for.
    pub covariates: Vec<Balance>,
    pub imputed_cells: usize,
}

/// How one covariate is spread over the groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Balance {
    pub name: String,
    /// A label ("mean (SD)", a level, or "missing") and a text for each group ("71.2 (6.3)").
    pub rows: Vec<(String, Vec<String>)>,
    /// From an analysis of variance or a chi-squared test; small when the groups are unbalanced.
    pub p: Option<f64>,
}

impl Sample {
    pub(super) fn of(table: &RegionTable, groups: &Groups) -> Self {
        let rows = |group| {
            (0..table.subjects.len()).filter(|&row| groups.of_subject[row] == group).collect()
        };
        let rows: Vec<Vec<usize>> = (0..groups.names.len()).map(rows).collect();
        Self {
            groups: groups.names.iter().cloned().zip(rows.iter().map(Vec::len)).collect(),
            covariates: table
                .covariates
                .iter()
                .map(|covariate| Balance::of(covariate, &rows))
                .collect(),
            imputed_cells: table.values.iter().filter(|value| value.is_nan()).count(),
        }
    }

    /// The same description with one group moved to the front.
    pub(super) fn led_by(mut self, group: usize) -> Self {
        self.groups[..=group].rotate_right(1);
        for (_, cells) in self.covariates.iter_mut().flat_map(|covariate| &mut covariate.rows) {
            cells[..=group].rotate_right(1);
        }
        self
    }
}

impl Balance {
    fn of(covariate: &Covariate, groups: &[Vec<usize>]) -> Self {
        let (mut rows, present, p): (Vec<_>, Vec<usize>, _) = match &covariate.values {
            CovariateValues::Numeric(values) => {
                let present = |rows: &Vec<usize>| {
                    rows.iter().map(|&row| values[row]).filter(|value| !value.is_nan()).collect()
                };
                let values: Vec<Vec<f64>> = groups.iter().map(present).collect();
                let texts = values.iter().map(|values| mean_and_deviation(values)).collect();
                (
                    vec![("mean (SD)".into(), texts)],
                    values.iter().map(Vec::len).collect(),
                    analysis_of_variance(&values),
                )
            }
            CovariateValues::Levels { names, of_subject } => {
                let count = |rows: &Vec<usize>, level| {
                    rows.iter().filter(|&&row| of_subject[row] == Some(level)).count()
                };
                let counts: Vec<Vec<usize>> = (0..names.len())
                    .map(|level| groups.iter().map(|rows| count(rows, level)).collect())
                    .collect();
                let present: Vec<usize> = (0..groups.len())
                    .map(|group| counts.iter().map(|level| level[group]).sum())
                    .collect();
                let rows = names
                    .iter()
                    .cloned()
                    .zip(counts.iter().map(|counts| shares(counts, groups)))
                    .collect();
                let p = chi_squared(&counts, &present);
                (rows, present, p)
            }
        };
        let missing: Vec<usize> =
            groups.iter().zip(present).map(|(rows, present)| rows.len() - present).collect();
        if missing.iter().any(|&count| count > 0) {
            rows.push(("missing".into(), shares(&missing, groups)));
        }
        Self { name: covariate.name.clone(), rows, p }
    }
}

fn shares(counts: &[usize], groups: &[Vec<usize>]) -> Vec<String> {
    let text = |(count, rows): (&usize, &Vec<usize>)| {
        format!("{count} ({:.0}%)", 100.0 * *count as f64 / rows.len() as f64)
    };
    counts.iter().zip(groups).map(text).collect()
}

fn mean_and_deviation(values: &[f64]) -> String {
    if values.len() < 2 {
        return String::new();
    }
    let deviation = values.std_dev();
    let decimals = (1.0 - deviation.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{:.decimals$} ({deviation:.decimals$})", values.mean())
}

fn analysis_of_variance(groups: &[Vec<f64>]) -> Option<f64> {
    let all = groups.concat();
    let (between_freedom, within_freedom) =
        (groups.len() as f64 - 1.0, all.len() as f64 - groups.len() as f64);
    let within: f64 =
        groups.iter().map(|values| values.population_variance() * values.len() as f64).sum();
    let between = all.iter().population_variance() * all.len() as f64 - within;
    let f = between / between_freedom / (within / within_freedom);
    let distribution = FisherSnedecor::new(between_freedom, within_freedom).ok()?;
    f.is_finite().then(|| distribution.sf(f.max(0.0)))
}

/// `counts` is by level and then by group.
fn chi_squared(counts: &[Vec<usize>], sizes: &[usize]) -> Option<f64> {
    let total = sizes.iter().sum::<usize>() as f64;
    let mut statistic = 0.0;
    for level in counts {
        let share = level.iter().sum::<usize>() as f64 / total;
        for (&count, &size) in level.iter().zip(sizes) {
            statistic += (count as f64 - share * size as f64).powi(2) / (share * size as f64);
        }
    }
    let distribution =
        ChiSquared::new((counts.len() as f64 - 1.0) * (sizes.len() as f64 - 1.0)).ok()?;
    statistic.is_finite().then(|| distribution.sf(statistic))
}
