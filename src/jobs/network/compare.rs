//! Scoring the methods on the same splits. Everything is learned anew in each training part.

use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::{
    CompareOptions, Comparison, Method, MethodScores, PairedTest, Sample, Score, Settings, Splits,
    checks, splits,
};
use crate::jobs::Reporter;
use crate::sgbn::resampling::{Split, Strata};
use crate::sgbn::scores::{p_above_zero, p_not_zero};
use crate::sgbn::{Preparation, learn, log_likelihoods};
use crate::table::regions::RegionTable;
use crate::{Error, Result};

pub fn compare(
    table: &RegionTable,
    options: &CompareOptions,
    reporter: &Reporter,
) -> Result<Comparison> {
    let no_groups = || Error::new("There are no groups to tell apart.", "Name the group column.");
    let groups = table.groups.as_ref().ok_or_else(no_groups)?;
    let methods: Vec<Method> =
        Method::ALL.into_iter().filter(|method| options.methods.contains(method)).collect();
    checks::within("The number of methods", methods.len(), 1..=Method::ALL.len())?;
    checks::settings(&options.settings)?;
    checks::table(table, groups)?;
    let sample =
        Sample::of(table, groups).led_by(checks::reference(groups, options.reference.as_ref())?);
    let (splits, split_findings) = match &options.splits {
        Splits::File(path) => splits::read(path, table, groups)?,
        Splits::Random(count) => {
            checks::within("The number of splits", *count, 1..=1_000)?;
            let strata = Strata::new(&groups.of_subject, &table.families);
            (
                (0..*count).map(|index| strata.split(options.settings.seed, index)).collect(),
                Vec::new(),
            )
        }
    };

    reporter.stage("Scoring the splits", splits.len());
    let run = |split| {
        reporter.proceed()?;
        let scores = score(table, split, &methods, &options.settings);
        reporter.advance().map(|()| scores)
    };
    let by_split: Vec<Vec<Score>> = splits.par_iter().map(run).collect::<Result<_>>()?;

    let chance = (groups.names.len() as f64).recip();
    let overlap =
        splits.iter().map(|split| split.test.len() as f64 / split.train.len() as f64).mean();
    let summarise = |(index, &method)| {
        let splits: Vec<Score> = by_split.iter().map(|scores: &Vec<Score>| scores[index]).collect();
        let above: Vec<f64> = splits.iter().map(|score| score.balanced_accuracy - chance).collect();
        let balanced_accuracy_sd = (splits.len() > 1).then(|| above.iter().std_dev());
        MethodScores {
            method,
            mean: Score::mean(&splits),
            balanced_accuracy_sd,
            p_chance: p_above_zero(&above, overlap),
            splits,
        }
    };
    let findings = [checks::findings(table, &sample, &methods), split_findings].concat();
    let methods: Vec<MethodScores> = methods.iter().enumerate().map(summarise).collect();
    let pairs = methods
        .iter()
        .enumerate()
        .flat_map(|(index, first)| methods[index + 1..].iter().map(move |second| (first, second)));
    let tests = pairs.filter_map(|(first, second)| paired_test(first, second, overlap)).collect();
    Ok(Comparison { methods, tests, chance, sample, findings })
}

fn score(
    table: &RegionTable,
    split: &Split,
    methods: &[Method],
    settings: &Settings,
) -> Vec<Score> {
    let preparation = Preparation::learn(table, &split.train, settings.top_regions);
    let test = preparation.apply(table, &split.test);
    let learned = learn(&preparation.apply(table, &split.train), methods, settings);
    learned
        .iter()
        .map(|networks| Score::of(&log_likelihoods(networks, &test.values), &test.groups))
        .collect()
}

fn paired_test(first: &MethodScores, second: &MethodScores, overlap: f64) -> Option<PairedTest> {
    let pairs = first.splits.iter().zip(&second.splits);
    let differences: Vec<f64> =
        pairs.map(|(first, second)| first.balanced_accuracy - second.balanced_accuracy).collect();
    Some(PairedTest {
        first: first.method,
        second: second.method,
        difference: differences.iter().mean(),
        p_corrected: p_not_zero(&differences, overlap)?,
        p_plain: p_not_zero(&differences, 0.0)?,
    })
}
