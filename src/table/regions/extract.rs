//! Taking the numbers out of a sheet, and saying what is doubtful about them.

use std::collections::HashMap;

use nalgebra::DMatrix;

use super::classify::MOST_GROUPS;
use super::column::{Column, Kind};
use super::propose::determines;
use super::{Covariate, CovariateValues, Groups, RegionTable, Role, Sheet, families, names};
use crate::table::{is_missing, listed};
use crate::{Finding, Result};

/// A positive measure that is this many times its median is probably in another unit.
const FAR_OUT: f64 = 100.0;

impl Sheet {
    /// The table that these roles describe, one role for each column. Rows without a group or
    /// without any region are left out.
    pub fn extract(&self, roles: &[Role]) -> Result<RegionTable> {
        assert_eq!(roles.len(), self.columns.len(), "each column has one role");
        let with = |role: Role| -> Vec<&Column> {
            self.columns.iter().zip(roles).filter(|(_, r)| **r == role).map(|(c, _)| c).collect()
        };
        let (regions, adjusted) = (with(Role::Region), with(Role::Covariate));
        let (id, group) = (self.at_most_one(with(Role::Id))?, self.at_most_one(with(Role::Group))?);
        if let Some(id) = id.filter(|id| id.cells.iter().any(String::is_empty)) {
            let cause =
                format!("The column {} has empty cells, so it cannot name the subjects.", id.name);
            return Err(self.error(cause, "Fill them in, or choose another column."));
        }
        self.check(&regions, &adjusted, group)?;
        let measures = regions.iter().map(|column| column.checked_measurements());
        let measures = measures.collect::<Result<Vec<Vec<f64>>>>()?;
        let name =
            |row: usize| id.map_or_else(|| format!("row {}", row + 1), |id| id.cells[row].clone());

        let mut findings = self.findings.clone();
        let mut rows: Vec<usize> = (0..self.subject_count()).collect();
        let mut leave_out = |why: &str, lacks: &dyn Fn(usize) -> bool| {
            let names = listed(rows.extract_if(.., |row| lacks(*row)).map(name));
            findings.extend(listing(
                Finding::warning,
                &format!("Subjects left out for having {why}"),
                names,
            ));
        };
        leave_out("no group", &|row| group.is_some_and(|group| is_missing(&group.cells[row])));
        leave_out("no regional value", &|row| measures.iter().all(|values| values[row].is_nan()));
        if rows.is_empty() {
            return Err(self.error("No subject has both a group and a value.", "Check the roles."));
        }

        let subjects: Vec<String> = rows.iter().map(|&row| name(row)).collect();
        let cells =
            |column: &'_ Column| rows.iter().map(|&row| column.cells[row].clone()).collect();
        let ties: Vec<Vec<String>> = with(Role::Family).into_iter().map(cells).collect();
        let mut table = RegionTable {
            families: families::number(&subjects, &ties),
            subjects,
            regions: regions.iter().map(|column| column.name.clone()).collect(),
            values: DMatrix::from_fn(rows.len(), regions.len(), |row, i| measures[i][rows[row]]),
            groups: group.map(|column| groups(column, &rows)),
            covariates: adjusted.iter().map(|c| covariate(c, &rows)).collect::<Result<_>>()?,
            findings,
        };
        let about_columns = about_columns(&regions, &with(Role::Ignored), group);
        let about_values = about_values(&table, &regions, &rows);
        table.findings.extend(about_columns.into_iter().chain(about_values).flatten());
        Ok(table)
    }

    fn at_most_one<'a>(&self, columns: Vec<&'a Column>) -> Result<Option<&'a Column>> {
        match columns[..] {
            [one, other, ..] => {
                let cause =
                    format!("{} and {} have a role that only one can have.", one.name, other.name);
                Err(self.error(cause, "Ignore one of them."))
            }
            _ => Ok(columns.first().copied()),
        }
    }

    fn check(
        &self,
        regions: &[&Column],
        adjusted: &[&Column],
        group: Option<&Column>,
    ) -> Result<()> {
        if regions.is_empty() {
            let names = listed(self.columns.iter().map(|column| &column.name));
            return Err(self.error(
                format!("None of its columns is taken for a region: {names}."),
                "Add the file of regional measures, or include its columns by name.",
            ));
        }
        let Some(group) = group else { return Ok(()) };
        let count = group.all_levels().0.len();
        if count > MOST_GROUPS {
            return Err(self.error(
                format!(
                    "The group column {} has {count} values; the limit is {MOST_GROUPS}.",
                    group.name
                ),
                "Choose a column of a few categories.",
            ));
        }
        match adjusted.iter().find(|column| determines(column, group)) {
            Some(column) => Err(self.error(
                format!(
                    "{} determines the group, so adjusting for it would erase the difference.",
                    column.name
                ),
                "Do not adjust for it.",
            )),
            None => Ok(()),
        }
    }
}

fn groups(column: &Column, rows: &[usize]) -> Groups {
    let (names, of_subject) = column.levels(rows);
    Groups {
        column: column.name.clone(),
        names,
        of_subject: of_subject.into_iter().flatten().collect(),
    }
}

fn covariate(column: &Column, rows: &[usize]) -> Result<Covariate> {
    let values = if column.is_categorical() {
        let (names, of_subject) = column.levels(rows);
        CovariateValues::Levels { names, of_subject }
    } else {
        let values = column.checked_measurements()?;
        CovariateValues::Numeric(rows.iter().map(|&row| values[row]).collect())
    };
    Ok(Covariate { name: column.name.clone(), is_site: column.kind == Kind::Site, values })
}

/// A finding that ends in a list, unless the list is empty.
fn listing(make: fn(String) -> Finding, start: &str, items: String) -> Option<Finding> {
    (!items.is_empty()).then(|| make(format!("{start}: {items}.")))
}

fn about_columns(
    regions: &[&Column],
    ignored: &[&Column],
    group: Option<&Column>,
) -> [Option<Finding>; 4] {
    let describe =
        |text: &dyn Fn(&Column) -> Option<String>| listed(ignored.iter().filter_map(|c| text(c)));
    let unusable = describe(&|column| match &column.kind {
        Kind::Unusable(fault) => Some(format!("{} {fault}", column.name)),
        _ => None,
    });
    let others = describe(&|c| matches!(c.kind, Kind::NotRegion(_)).then(|| c.name.clone()));
    let determining = describe(&|column| {
        let is_usual = matches!(column.kind, Kind::Age | Kind::Sex | Kind::Site);
        (is_usual && determines(column, group?)).then(|| column.name.clone())
    });
    let unnamed = regions.iter().filter(|c| !names::is_region(&c.key) && c.key != "csf");
    let unnamed = listed(unnamed.map(|column| &column.name));
    [
        listing(Finding::warning, "Columns left out", unusable),
        listing(Finding::note, "Columns of numbers that are not taken for regions", others),
        listing(Finding::warning, "Not adjusted for, since it determines the group", determining),
        listing(Finding::note, "Taken as regions although their names are not anatomical", unnamed),
    ]
}

fn about_values(table: &RegionTable, regions: &[&Column], rows: &[usize]) -> [Option<Finding>; 7] {
    let RegionTable { values, subjects, .. } = table;
    let counted =
        |(name, count): (&String, usize)| (count > 0).then(|| format!("{name} ({count})"));
    let gaps = values.map(|value| usize::from(value.is_nan()));
    let by_region =
        listed(table.regions.iter().zip(gaps.row_sum().iter().copied()).filter_map(counted));
    let by_subject =
        listed(subjects.iter().zip(gaps.column_sum().iter().copied()).filter_map(counted));
    let coded = regions
        .iter()
        .zip(gaps.row_sum().iter())
        .map(|(column, gaps)| {
            (&column.name, gaps - rows.iter().filter(|&&row| column.numbers[row].is_nan()).count())
        })
        .filter_map(counted)
        .collect::<Vec<_>>();
    let far_out = regions.iter().zip(values.column_iter()).filter_map(|(column, values)| {
        let (row, largest) = values
            .iter()
            .enumerate()
            .filter(|(_, v)| !v.is_nan())
            .max_by(|a, b| a.1.total_cmp(b.1))?;
        let is_far = values.iter().all(|v| v.is_nan() || *v > 0.0)
            && *largest > FAR_OUT * column.magnitude();
        is_far.then(|| format!("{} of {} ({largest})", column.name, subjects[row]))
    });
    let mut first_with = HashMap::new();
    let twins = values.row_iter().zip(subjects).filter_map(|(row, subject)| {
        let first =
            first_with.insert(row.iter().map(|v| v.to_bits()).collect::<Vec<_>>(), subject)?;
        (row.len() >= 8).then(|| format!("{first} and {subject}"))
    });
    let family_count = table.families.iter().max().map_or(0, |last| last + 1);
    let lacking = table.covariates.iter().filter_map(|Covariate { name, values, .. }| {
        counted((
            name,
            match values {
                CovariateValues::Numeric(values) => values.iter().filter(|v| v.is_nan()).count(),
                CovariateValues::Levels { of_subject, .. } => {
                    of_subject.iter().filter(|l| l.is_none()).count()
                }
            },
        ))
    });
    let tied = (family_count < subjects.len()).then(|| {
        let count = subjects.len();
        Finding::note(format!(
            "The {count} rows come from {family_count} people or families, which stay together."
        ))
    });
    [
        listing(Finding::warning, &format!("Missing values: {}. By region", gaps.sum()), by_region),
        listing(Finding::warning, "Missing values by subject", by_subject),
        listing(Finding::warning, "Missing values by covariate", listed(lacking)),
        listing(Finding::note, "Values of 0 or -999 that are read as missing", listed(coded)),
        listing(Finding::warning, "Values over 100 times their region's median", listed(far_out)),
        listing(Finding::warning, "Rows with identical values", listed(twins)),
        tied,
    ]
}
