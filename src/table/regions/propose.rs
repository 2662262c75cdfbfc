//! From what the columns hold and what the user chose, to what each is used for.

use super::column::{Column, Kind, median};
use super::names::{self, Pattern};
use super::{Choices, Role, Sheet};
use crate::Result;

/// A covariate determines the group when it tells the group of this share of subjects, balanced.
const DETERMINING_ACCURACY: f64 = 0.98;

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub role: Role,
    /// A sentence that says why.
    pub reason: String,
}

fn proposal(role: Role, reason: impl Into<String>) -> Proposal {
    Proposal { role, reason: reason.into() }
}

impl Sheet {
    /// A role for each column.
    pub fn propose(&self, choices: &Choices) -> Result<Vec<Role>> {
        Ok(self.explain(choices)?.into_iter().map(|proposal| proposal.role).collect())
    }

    /// As [`Self::propose`], with the reasons.
    pub fn explain(&self, choices: &Choices) -> Result<Vec<Proposal>> {
        let mut chosen = self.chosen(choices)?;
        if choices.id.is_some() {
            for (chosen, column) in chosen.iter_mut().zip(&self.columns) {
                if column.kind == Kind::Id {
                    chosen.get_or_insert_with(|| former_id(column));
                }
            }
        }
        if choices.group.is_none() {
            let varies = |&index: &usize| self.columns[index].all_levels().0.len() > 1;
            let likeliest =
                self.ranked(&Kind::Group, &names::GROUP, &chosen).into_iter().find(varies);
            if let Some(index) = likeliest {
                chosen[index] =
                    Some(proposal(Role::Group, "Its name and its few values suit a group."));
            }
        }
        if choices.adjust.is_none() {
            self.add_usual_covariates(&mut chosen);
        }
        let settle =
            |(chosen, column): (Option<Proposal>, _)| chosen.unwrap_or_else(|| by_kind(column));
        Ok(chosen.into_iter().zip(&self.columns).map(settle).collect())
    }

    fn chosen(&self, choices: &Choices) -> Result<Vec<Option<Proposal>>> {
        let lists = [
            (choices.id.as_slice(), Role::Id),
            (choices.group.as_slice(), Role::Group),
            (choices.family.as_slice(), Role::Family),
            (choices.adjust.as_deref().unwrap_or_default(), Role::Covariate),
            (&choices.include, Role::Region),
            (&choices.ignore, Role::Ignored),
        ];
        let mut chosen = vec![None; self.columns.len()];
        for (name, role) in lists.iter().flat_map(|(names, role)| names.iter().map(|n| (n, *role)))
        {
            let earlier = chosen[self.find(name)?].replace(proposal(role, "You chose this."));
            if let Some(Proposal { role: other, .. }) =
                earlier.filter(|earlier| earlier.role != role)
            {
                let cause = format!("The column {name} is given two roles: {other} and {role}.");
                return Err(self.error(cause, "Give it one."));
            }
        }
        Ok(chosen)
    }

    /// The undecided columns of a kind, the best named first.
    fn ranked(&self, kind: &Kind, names: &Pattern, chosen: &[Option<Proposal>]) -> Vec<usize> {
        let mut found: Vec<usize> = (0..self.columns.len()).collect();
        found.retain(|&index| chosen[index].is_none() && self.columns[index].kind == *kind);
        found
            .sort_by_key(|&index| (names.rank(&self.columns[index].key), &self.columns[index].key));
        found
    }

    fn add_usual_covariates(&self, chosen: &mut [Option<Proposal>]) {
        let is_group =
            |chosen: &Option<Proposal>| chosen.as_ref().is_some_and(|c| c.role == Role::Group);
        let group = chosen.iter().position(is_group).map(|index| &self.columns[index]);
        let usual = [
            (Kind::Age, &names::AGE, "Age"),
            (Kind::Sex, &names::SEX, "Sex"),
            (Kind::Site, &names::SITE, "Site"),
            (Kind::HeadSize, &names::HEAD_SIZE, "Head size"),
        ];
        for (kind, names, noun) in usual {
            let Some(&index) = self.ranked(&kind, names, chosen).first() else { continue };
            let column = &self.columns[index];
            chosen[index] = Some(if column.distinct() == 1 && column.cells.len() > 1 {
                proposal(Role::Ignored, "It is the same for everyone.")
            } else if group.is_some_and(|group| determines(column, group)) {
                proposal(
                    Role::Ignored,
                    "It determines the group, so adjusting would erase the difference.",
                )
            } else if kind == Kind::HeadSize && !self.regions_grow_with_the_head() {
                proposal(Role::Ignored, "Head size is adjusted for only with volumes and areas.")
            } else {
                proposal(Role::Covariate, format!("{noun} is adjusted for."))
            });
        }
    }

    /// Whether a good part of the regions are volumes or areas, by their names or their size.
    fn regions_grow_with_the_head(&self) -> bool {
        let grows = |column: &Column| {
            let has = |parts: &[&str]| parts.iter().any(|part| column.key.contains(part));
            let is_size = has(&["vol", "surfavg"]) || column.key.ends_with("area");
            !has(&["thick", "suv", "uptake"]) && (is_size || median(column.present()) > 50.0)
        };
        let regions = self.columns.iter().filter(|column| column.kind == Kind::Region);
        5 * regions.clone().filter(|column| grows(column)).count() >= regions.count()
    }
}

/// Repeated ids must go on keeping a subject's scans together.
fn former_id(column: &Column) -> Proposal {
    let role = if column.distinct() < column.cells.len() { Role::Family } else { Role::Ignored };
    proposal(role, "Another column names the subjects.")
}

fn by_kind(column: &Column) -> Proposal {
    let ignored = |reason: &str| proposal(Role::Ignored, reason);
    match &column.kind {
        Kind::Id => proposal(Role::Id, "It names the subjects."),
        Kind::Family => proposal(Role::Family, "Its values repeat, and tie rows together."),
        Kind::Region if names::is_region(&column.key) => {
            proposal(Role::Region, "Its name is a region's.")
        }
        Kind::Region => {
            proposal(Role::Region, "Its name and values are like those of the other regions.")
        }
        Kind::Group if column.all_levels().0.len() < 2 => ignored("It has only one value."),
        Kind::Group => ignored("It could be the group, but another column is."),
        Kind::Age | Kind::Sex | Kind::Site | Kind::HeadSize => ignored("It is not adjusted for."),
        Kind::Unusable(fault) => ignored(&format!("It {fault}.")),
        Kind::NotRegion(reason) | Kind::Other(reason) => ignored(reason),
    }
}

/// Whether a covariate alone tells nearly every subject's group, or is known for only one group.
pub fn determines(covariate: &Column, group: &Column) -> bool {
    let (names, group_of) = group.all_levels();
    let values: Vec<f64> = match covariate.is_categorical() {
        true => {
            covariate.all_levels().1.into_iter().map(|l| l.map_or(f64::NAN, |l| l as f64)).collect()
        }
        false => covariate.measurements(),
    };
    let mut groups = vec![Vec::new(); names.len()];
    for (value, group) in values.into_iter().zip(group_of).filter(|(value, _)| !value.is_nan()) {
        group.into_iter().for_each(|group| groups[group].push(value));
    }
    let accuracy =
        if covariate.is_categorical() { accuracy_by_level } else { accuracy_by_threshold };
    let apart = |(index, one): (usize, &Vec<f64>)| {
        let others: Vec<f64> = [&groups[..index], &groups[index + 1..]].concat().concat();
        one.is_empty() || others.is_empty() || accuracy(one, &others) >= DETERMINING_ACCURACY
    };
    names.len() > 1 && groups.iter().enumerate().any(apart)
}

fn accuracy_by_level(one: &[f64], other: &[f64]) -> f64 {
    let levels =
        one.iter().chain(other).fold(0.0, |most: f64, level| most.max(*level)) as usize + 1;
    let mut shares = vec![[0.0f64; 2]; levels];
    for (side, values) in [one, other].into_iter().enumerate() {
        values.iter().for_each(|&level| shares[level as usize][side] += 0.5 / values.len() as f64);
    }
    shares.into_iter().map(|[one, other]| one.max(other)).sum()
}

fn accuracy_by_threshold(one: &[f64], other: &[f64]) -> f64 {
    let steps = |values: &[f64], sign: f64| -> Vec<(f64, f64)> {
        values.iter().map(|&value| (value, sign / values.len() as f64)).collect()
    };
    let mut steps = [steps(one, 1.0), steps(other, -1.0)].concat();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    let gaps = steps.chunk_by(|a, b| a.0 == b.0).scan(0.0, |gap, tied| {
        *gap += tied.iter().map(|step| step.1).sum::<f64>();
        Some(f64::abs(*gap))
    });
    0.5 + gaps.fold(0.0, f64::max) / 2.0
}
