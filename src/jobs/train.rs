//! Checking a cohort and training a lesion model on it.

use std::fmt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{CommandLine, Reporter};
use crate::cohort::{Case, Cohort, Split};
use crate::kernels::{Compute, DeviceChoice};
pub use crate::moe::training::Preview;
use crate::moe::training::{Data, Example, StallWatch, Trainer, Validation};
use crate::moe::{Model, Preset, Recipe};
use crate::{Error, Finding, Result};

/// What is wrong with a cohort, found before any time is spent on training.
pub struct Review {
    pub cohort: Cohort,
    /// Each of these prevents training.
    pub problems: Vec<Error>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub cohort: PathBuf,
    pub out: PathBuf,
    pub recipe: Recipe,
    pub device: DeviceChoice,
    pub seed: u64,
}

pub enum Update {
    Device(String),
    Step {
        step: usize,
        losses: Vec<(&'static str, f32)>,
    },
    Validation {
        step: usize,
        loss: f32,
        accuracy: f32,
        dice: Option<f32>,
        best: bool,
    },
    Preview(Box<Preview>),
    /// Why learning has died and what to do, or nothing once it has recovered.
    Stalled(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    StoppedEarly,
    StoppedByUser,
    Diverged,
}

pub struct Trained {
    pub model: Model,
    pub ending: Ending,
    /// The mean Dice of the model's threshold on the validation masks that chose it.
    pub validation_dice: Option<f64>,
}

impl Request {
    pub fn command(&self) -> String {
        let line = CommandLine::new("train").path(&self.cohort).option("out", self.out.display());
        with_settings(line, &self.recipe, self.device, self.seed).to_string()
    }
}

/// Adds the options that repeat a training run.
pub(super) fn with_settings(
    line: CommandLine,
    recipe: &Recipe,
    device: DeviceChoice,
    seed: u64,
) -> CommandLine {
    let preset = recipe.preset.recipe();
    line.changed("preset", recipe.preset, Preset::default())
        .changed("steps", recipe.steps, preset.steps)
        .changed("optimiser", recipe.optimiser, preset.optimiser)
        .changed("learning-rate", recipe.learning_rate, recipe.optimiser.usual_rate())
        .changed("patience", recipe.patience, preset.patience)
        .changed("solver", recipe.search.solver, preset.search.solver)
        .changed("device", device, DeviceChoice::default())
        .option("seed", seed)
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Completed => "Training is complete.",
            Self::StoppedEarly => "Training stopped early, because validation no longer improved.",
            Self::StoppedByUser => "Training was stopped. The model has the best weights so far.",
            Self::Diverged => "Training diverged. The model has the last good weights.",
        })
    }
}

/// Reads every scan that training would read.
pub fn review(cohort: &Path, seed: u64, reporter: &Reporter) -> Result<Review> {
    review_for(Cohort::open(cohort, seed)?, &Preset::Default.recipe(), reporter)
}

pub(super) fn review_for(cohort: Cohort, recipe: &Recipe, reporter: &Reporter) -> Result<Review> {
    load(cohort, recipe, reporter, drop).map(|(_, review)| review)
}

/// Trains, and saves the best weights however the run ends.
pub fn train(
    request: &Request,
    reporter: &Reporter,
    on_update: &mut dyn FnMut(Update),
) -> Result<Trained> {
    let Request { out, recipe, .. } = request;
    recipe.check()?;
    let cohort = Cohort::open(&request.cohort, request.seed)?;
    let inputs = cohort.cases.iter().flat_map(|case| case.images().chain(&case.mask));
    crate::check_distinct(out, inputs.chain([&request.cohort]))?;
    crate::check_writable(out)?;
    let trained = fit(cohort, recipe, request.device, request.seed, reporter, on_update)?;
    trained.model.save(out)?;
    Ok(trained)
}

/// Trains on a cohort's train and validation splits, and saves nothing.
pub(super) fn fit(
    cohort: Cohort,
    recipe: &Recipe,
    device: DeviceChoice,
    seed: u64,
    reporter: &Reporter,
    on_update: &mut dyn FnMut(Update),
) -> Result<Trained> {
    let compute = Compute::open(device)?;
    on_update(Update::Device(compute.name.clone()));

    let (examples, Review { problems, findings, .. }) =
        load(cohort, recipe, reporter, |example| example)?;
    findings.into_iter().for_each(|finding| reporter.report(finding));
    reporter.fail_on(problems)?;
    let (training, validation) =
        examples.into_iter().partition(|example| example.split == Split::Train);

    let mut trainer = Trainer::new(recipe, Data { training, validation }, compute, seed);
    let ending = match run(&mut trainer, recipe, reporter, on_update) {
        Err(error) if error.is_cancelled() && trainer.steps() > 0 => Ending::StoppedByUser,
        outcome => outcome?,
    };
    reporter.stage("Choosing the threshold", 0);
    // Neither of these heeds Stop, since they are what keeps the work.
    if ending == Ending::StoppedByUser {
        trainer.validate(&|| Ok(()))?;
    }
    let (model, validation_dice) = trainer.finish();
    Ok(Trained { model, ending, validation_dice })
}

fn run(
    trainer: &mut Trainer,
    recipe: &Recipe,
    reporter: &Reporter,
    on_update: &mut dyn FnMut(Update),
) -> Result<Ending> {
    let proceed = || reporter.proceed();
    let mut stall = StallWatch::default();
    let outlining_step = recipe.outlining_step();
    let first_stage = if outlining_step.is_some() {
        "Learning where lesions are (stage 1 of 2)"
    } else {
        "Training"
    };
    reporter.stage(first_stage, outlining_step.unwrap_or(recipe.steps));
    for step in 1..=recipe.steps {
        let Some(losses) = trainer.step() else { return Ok(Ending::Diverged) };
        on_update(Update::Step { step, losses: losses.named() });
        if let Some(stalled) = stall.observe(losses.classification) {
            on_update(Update::Stalled(stalled.then(|| StallWatch::ADVICE.to_owned())));
        }
        reporter.advance()?;

        let begins_outlines = outlining_step == Some(step);
        if begins_outlines {
            reporter.stage("Growing outlines", 0);
        }
        if recipe.grows_outlines_after(step) {
            trainer.grow_outlines(&proceed)?;
        }
        if begins_outlines || step == recipe.steps || recipe.validates_after(step) {
            let (Validation { loss, accuracy, dice, preview, .. }, best) =
                trainer.validate(&proceed)?;
            if !loss.is_finite() {
                return Ok(Ending::Diverged);
            }
            on_update(Update::Validation { step, loss, accuracy, dice, best });
            on_update(Update::Preview(Box::new(preview)));
        }
        if begins_outlines {
            reporter.stage("Learning their outlines (stage 2 of 2)", recipe.steps - step);
        }
        if trainer.is_out_of_patience() && outlining_step.is_none_or(|start| step > start) {
            return Ok(Ending::StoppedEarly);
        }
    }
    Ok(Ending::Completed)
}

/// Prepares the training and validation scans, and keeps what `keep` makes of each.
fn load<T: Send>(
    cohort: Cohort,
    recipe: &Recipe,
    reporter: &Reporter,
    keep: impl Fn(Example) -> T + Sync,
) -> Result<(Vec<T>, Review)> {
    let mut review =
        Review { problems: cohort.training_problems(), findings: cohort.findings.clone(), cohort };
    review.findings.extend(review.cohort.confounds());
    // The cohort's own check has named the missing files.
    let is_read = |case: &&Case| {
        case.split != Split::Test && case.images().chain(&case.mask).all(|path| path.exists())
    };
    let cases: Vec<&Case> = review.cohort.cases.iter().filter(is_read).collect();
    reporter.stage("Reading scans", cases.len());
    let load = |case: &&Case| {
        let loaded = Example::load(case, &recipe.preparation)
            .map(|(example, findings)| (keep(example), findings));
        reporter.advance().map(|()| loaded)
    };
    let mut kept = Vec::new();
    for loaded in cases.par_iter().map(load).collect::<Result<Vec<_>>>()? {
        match loaded {
            Ok((example, findings)) => {
                kept.push(example);
                review.findings.extend(findings);
            }
            Err(problem) => review.problems.push(problem),
        }
    }
    Ok((kept, review))
}
