//! Applying a lesion model to scans.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{CommandLine, Reporter, batch};
use crate::kernels::{Compute, DeviceChoice};
pub use crate::moe::Explanation;
use crate::moe::{Explainer, Model, Solver};
use crate::table::{self, Cell};
use crate::volume::{self, Volume};
use crate::{Finding, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub device: DeviceChoice,
    /// Without one, the solver that the model's threshold was chosen for.
    pub solver: Option<Solver>,
    pub features: bool,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub scans: Vec<PathBuf>,
    pub model: PathBuf,
    pub out: PathBuf,
    /// In place of the model's own.
    pub threshold: Option<f32>,
    pub options: Options,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub scan: String,
    pub probability: f32,
    pub logit: f32,
    pub lesion_ml: f64,
    pub verdict: &'static str,
    pub threshold: f32,
    /// What the names of the scan's maps begin with.
    pub stem: String,
}

impl Request {
    pub fn command(&self) -> String {
        let line =
            self.scans.iter().fold(CommandLine::new("explain"), |line, scan| line.path(scan));
        let line = line.option("model", self.model.display()).option("out", self.out.display());
        let line =
            self.threshold.iter().fold(line, |line, threshold| line.option("threshold", threshold));
        let line =
            self.options.solver.iter().fold(line, |line, solver| line.option("solver", solver));
        line.flag("features", self.options.features)
            .changed("device", self.options.device, DeviceChoice::default())
            .to_string()
    }
}

pub fn explain_scan(model: &Model, scan: &Volume, options: &Options) -> Result<Explanation> {
    let solver = options.solver.unwrap_or(model.search.solver);
    Explainer::new(model, Compute::open(options.device)?, solver).explain(scan, options.features)
}

/// Writes each scan's maps and one table of results. A scan that fails does not hold up the others:
/// the job fails once they are written.
pub fn explain(request: &Request, reporter: &Reporter) -> Result<Vec<Row>> {
    let Request { scans, out, options, .. } = request;
    let model = Model::open(&request.model)?;
    let stems = distinct_stems(scans);
    let results = out.join("results.csv");
    let maps = stems.iter().flat_map(|stem| Explanation::files(out, stem, options.features));
    crate::check_all_distinct(maps.chain([results.clone()]), scans.iter().chain([&request.model]))?;
    crate::check_writable(&results)?;

    let solver = options.solver.unwrap_or(model.search.solver);
    if solver != model.search.solver && request.threshold.is_none() {
        reporter.report(Finding::warning(format!(
            "The model's threshold was chosen for the {} solver. Give --threshold, or train with --solver {solver}.",
            model.search.solver
        )));
    }
    let (compute, explainer) = start(&model, options.device, solver, reporter)?;
    let threshold = request.threshold.unwrap_or(model.threshold);
    reporter.stage("Explaining", scans.len());
    let named: Vec<_> = scans.iter().zip(stems).collect();
    let outcomes = batch::each(&named, &compute, reporter, |(path, stem)| {
        let (_, explanation) = explain_file(&explainer, path, options.features, reporter)?;
        explanation.save(out, stem, threshold)?;
        Ok(Row {
            scan: path.display().to_string(),
            probability: explanation.probability,
            logit: explanation.logit,
            lesion_ml: explanation.lesion_ml(threshold),
            verdict: explanation.verdict(),
            threshold,
            stem: stem.clone(),
        })
    })?;

    let rows: Vec<Row> = outcomes.iter().flatten().cloned().collect();
    if !rows.is_empty() {
        write_results(&results, &rows)?;
    }
    reporter.fail_on(outcomes.into_iter().filter_map(Result::err).collect())?;
    Ok(rows)
}

/// Puts the model on a device, and says which.
pub(super) fn start<'a>(
    model: &'a Model,
    device: DeviceChoice,
    solver: Solver,
    reporter: &Reporter,
) -> Result<(Compute, Explainer<'a>)> {
    let compute = Compute::open(device)?;
    reporter.report(Finding::note(format!("Running on the {}.", compute.name)));
    if model.provenance.synthetic {
        reporter.report(Finding::note(
            "This model was trained on synthetic scans, and says nothing about real ones.",
        ));
    }
    Ok((compute.clone(), Explainer::new(model, compute, solver)))
}

pub(super) fn explain_file(
    explainer: &Explainer<'_>,
    path: &Path,
    features: bool,
    reporter: &Reporter,
) -> Result<(Volume, Explanation)> {
    let scan = volume::read(path)?;
    let explanation =
        explainer.explain(&scan.volume, features).map_err(|error| error.in_file(path))?;
    for finding in scan.findings.iter().chain(&explanation.findings) {
        reporter.report(finding.clone().in_file(path));
    }
    Ok((scan.volume, explanation))
}

/// A repeated stem gets a number. Letter case is ignored, as many file systems ignore it.
fn distinct_stems(scans: &[PathBuf]) -> Vec<String> {
    let stems: Vec<String> = scans.iter().map(|scan| volume::stem(scan)).collect();
    let mut taken: HashSet<String> = stems.iter().map(|stem| stem.to_lowercase()).collect();
    let mut seen = HashSet::new();
    let distinct = |stem: String| {
        if seen.insert(stem.to_lowercase()) {
            return stem;
        }
        let mut numbered = (2..).map(|number| format!("{stem}_{number}"));
        numbered.find(|name| taken.insert(name.to_lowercase())).expect("some number is free")
    };
    stems.into_iter().map(distinct).collect()
}

fn write_results(path: &Path, rows: &[Row]) -> Result<()> {
    let header = ["scan", "probability", "logit", "lesion_ml", "verdict", "threshold", "stem"];
    let number = |value: f32| Cell::Number(value.into());
    let cells = |row: &Row| {
        vec![
            row.scan.as_str().into(),
            number(row.probability),
            number(row.logit),
            row.lesion_ml.into(),
            row.verdict.into(),
            number(row.threshold),
            row.stem.as_str().into(),
        ]
    };
    table::write_csv(path, &header, rows.iter().map(cells))
}
