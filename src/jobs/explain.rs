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
use crate::{Error, Finding, Result, Severity};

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
    /// For a model with several contrasts: each further one's files, in the order of `scans`.
    pub further: Vec<Vec<PathBuf>>,
    /// Without one, the bundled model.
    pub model: Option<PathBuf>,
    pub out: PathBuf,
    /// In place of the model's own.
    pub threshold: Option<f32>,
    pub options: Options,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub scan: String,
    /// Absent for a scan that is unlike the model's training scans.
    pub probability: Option<f32>,
    pub logit: f32,
    pub lesion_ml: f64,
    pub verdict: &'static str,
    pub threshold: f32,
    /// What the names of the scan's maps begin with.
    pub stem: String,
    pub notes: String,
}

impl Request {
    pub fn command(&self) -> String {
        let line =
            self.scans.iter().fold(CommandLine::new("explain"), |line, scan| line.path(scan));
        let line = (2..).zip(&self.further).fold(line, |line, (number, files)| {
            files
                .iter()
                .fold(line, |line, file| line.option(&format!("image-{number}"), file.display()))
        });
        let line =
            self.model.iter().fold(line, |line, model| line.option("model", model.display()));
        let line = line.option("out", self.out.display());
        let line =
            self.threshold.iter().fold(line, |line, threshold| line.option("threshold", threshold));
        let line =
            self.options.solver.iter().fold(line, |line, solver| line.option("solver", solver));
        line.flag("features", self.options.features)
            .changed("device", self.options.device, DeviceChoice::default())
            .to_string()
    }
}

pub fn explain_scan(
    model: &Model,
    scan: &Volume,
    further: &[Volume],
    options: &Options,
) -> Result<Explanation> {
    let solver = options.solver.unwrap_or(model.search.solver);
    Explainer::new(model, Compute::open(options.device)?, solver).explain(
        scan,
        further,
        options.features,
    )
}

/// Writes each scan's maps and one table of results. A scan that fails does not hold up the others:
/// the job fails once they are written.
pub fn explain(request: &Request, reporter: &Reporter) -> Result<Vec<Row>> {
    let Request { scans, further, out, options, .. } = request;
    let model = Model::open_or_bundled(request.model.as_deref())?;
    if 1 + further.len() != model.contrasts
        || further.iter().any(|files| files.len() != scans.len())
    {
        return Err(Error::new(
            format!(
                "The files do not fit the model, whose number of contrasts is {}.",
                model.contrasts
            ),
            "For each contrast after the first, give --image-2, --image-3 or --image-4 one file for each scan, in the same order.",
        ));
    }
    let stems = distinct_stems(scans);
    let results = out.join("results.csv");
    let maps = stems.iter().flat_map(|stem| Explanation::files(out, stem, options.features));
    crate::check_all_distinct(
        maps.chain([results.clone()]),
        scans.iter().chain(further.iter().flatten()).chain(&request.model),
    )?;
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
    let named: Vec<_> = scans.iter().zip(stems).enumerate().collect();
    let outcomes = batch::each(&named, &compute, reporter, |(index, (path, stem))| {
        let further: Vec<_> = further.iter().map(|files| files[*index].clone()).collect();
        let (_, explanation) =
            explain_file(&explainer, path, &further, options.features, reporter)?;
        explanation.save(out, stem, threshold)?;
        Ok(Row {
            scan: path.display().to_string(),
            probability: explanation.notice.is_none().then_some(explanation.probability),
            logit: explanation.logit,
            lesion_ml: explanation.lesion_ml(threshold),
            verdict: explanation.verdict(),
            threshold,
            stem: stem.clone(),
            notes: remarks(&explanation).map(|finding| finding.text).collect::<Vec<_>>().join(" "),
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
    further: &[PathBuf],
    features: bool,
    reporter: &Reporter,
) -> Result<(Volume, Explanation)> {
    let read = |path: &Path| {
        let scan = volume::read(path)?;
        scan.findings.into_iter().for_each(|finding| reporter.report(finding.in_file(path)));
        Ok(scan.volume)
    };
    let scan = read(path)?;
    let further = further.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    let explanation =
        explainer.explain(&scan, &further, features).map_err(|error| error.in_file(path))?;
    let warnings = remarks(&explanation).filter(|finding| finding.severity == Severity::Warning);
    warnings.for_each(|finding| reporter.report(finding.in_file(path)));
    Ok((scan, explanation))
}

fn remarks(explanation: &Explanation) -> impl Iterator<Item = Finding> {
    explanation.notice.iter().map(Finding::warning).chain(explanation.findings.iter().cloned())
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
    let header =
        ["scan", "probability", "logit", "lesion_ml", "verdict", "threshold", "stem", "notes"];
    let number = |value: f32| Cell::Number(value.into());
    let cells = |row: &Row| {
        vec![
            row.scan.as_str().into(),
            row.probability.map_or(Cell::Empty, number),
            number(row.logit),
            row.lesion_ml.into(),
            row.verdict.into(),
            number(row.threshold),
            row.stem.as_str().into(),
            row.notes.as_str().into(),
        ]
    };
    table::write_csv(path, &header, rows.iter().map(cells))
}
