//! The open cases, and the background work that brings the current one on screen.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::reading::{Reading, Verdict};
use crate::app::shell::{Shell, Task};
use crate::cohort::{self, Label, Side};
use crate::figures::slices::Anatomy;
use crate::moe::Model;
use crate::volume::{self, Volume};
use crate::{Finding, Result};

/// How many cases stay in memory, so that going back and forth is instant.
const KEPT: usize = 3;

/// Each part is `None` until it has been worked out.
pub struct Case {
    pub path: PathBuf,
    /// Its file's stem, after as many folders as tell it from the other cases.
    pub name: String,
    pub mask: Option<PathBuf>,
    /// The subject's further contrasts, by their place after the first.
    pub further: BTreeMap<usize, PathBuf>,
    /// What its cohort says about it.
    pub label: Option<String>,
    pub scan: Option<Result<Opened>>,
    pub reference: Option<Result<Reference>>,
    pub reading: Option<Result<Reading>>,
    /// It stays when the reading is dropped from memory.
    pub verdict: Option<Verdict>,
}

pub struct Opened {
    pub anatomy: Anatomy,
    pub synthetic: bool,
    pub findings: Vec<Finding>,
}

pub struct Reference {
    pub mask: Arc<Volume>,
    /// The indices of the mask's voxels.
    pub inside: Vec<usize>,

    pub findings: Vec<Finding>,
}

impl Case {
    pub fn new(path: PathBuf, mask: Option<PathBuf>) -> Self {
        Self {
            name: volume::stem(&path),
            path,
            mask,
            label: None,
            scan: None,
            reference: None,
            reading: None,
            verdict: None,
            further: BTreeMap::new(),
        }
    }

    pub fn from_cohort(case: &cohort::Case) -> Self {
        let label = match (case.label, case.side) {
            (Label::Healthy, _) => "control".to_owned(),
            (Label::Patient, None) => "patient".to_owned(),
            (Label::Patient, Some(Side::Both)) => "patient, both sides".to_owned(),
            (Label::Patient, Some(side)) => format!("patient, {side} side"),
        };
        let further = case.further_images.iter().cloned().enumerate().collect();
        Self { label: Some(label), further, ..Self::new(case.image.clone(), case.mask.clone()) }
    }

    /// What the names of its results begin with.
    pub fn stem(&self) -> String {
        self.name.replace('/', "_")
    }

    pub fn opened(&self) -> Option<&Opened> {
        self.scan.as_ref()?.as_ref().ok()
    }

    pub fn reference(&self) -> Option<&Reference> {
        self.reference.as_ref()?.as_ref().ok()
    }

    pub fn reading(&self) -> Option<&Reading> {
        self.reading.as_ref()?.as_ref().ok()
    }

    /// The files that a model reads after the scan itself; `None` while one is missing.
    pub fn further_for(&self, model: &Model) -> Option<Vec<PathBuf>> {
        (0..model.contrasts - 1).map(|place| self.further.get(&place).cloned()).collect()
    }

    fn unload(&mut self) {
        self.scan.take_if(|scan| scan.is_ok());
        (self.reference, self.reading) = (None, None);
    }
}

/// Work for the case with this path. One of each kind runs at a time, however fast the user pages.
struct Errand<T>(PathBuf, Option<Task<T>>);

impl<T> Default for Errand<T> {
    fn default() -> Self {
        Self(PathBuf::new(), None)
    }
}

impl<T: Send + 'static> Errand<T> {
    fn start(
        &mut self,
        name: &str,
        path: &Path,
        shell: &mut Shell,
        work: impl FnOnce(&Path) -> Result<T> + Send + 'static,
    ) {
        if self.1.is_none() {
            let own = path.to_owned();
            let task = shell.start(name, move |reporter| {
                let outcome = work(&own);
                reporter.proceed().and(outcome)
            });
            *self = Self(path.to_owned(), Some(task));
        }
    }

    fn finished<'a>(&mut self, cases: &'a mut [Case]) -> Option<(&'a mut Case, Result<T>)> {
        let outcome = Task::finished(&mut self.1)?;
        Some((cases.iter_mut().find(|case| case.path == self.0)?, outcome))
    }
}

#[derive(Default)]
pub struct Cases {
    all: Vec<Case>,
    current: usize,
    recent: VecDeque<PathBuf>,
    opening: Errand<Opened>,
    masking: Errand<Reference>,
    explaining: Errand<Reading>,
}

impl Cases {
    pub fn all(&self) -> &[Case] {
        &self.all
    }

    pub fn index(&self) -> usize {
        self.current
    }

    pub fn current(&self) -> Option<&Case> {
        self.all.get(self.current)
    }

    pub fn current_mut(&mut self) -> Option<&mut Case> {
        self.all.get_mut(self.current)
    }

    /// Turns to the first of the cases. One that is open already is read afresh, in its place.
    pub fn add(&mut self, cases: Vec<Case>) {
        let first = cases.first().map(|case| case.path.clone());
        for case in cases {
            match self.all.iter_mut().find(|open| open.path == case.path) {
                Some(open) => {
                    open.mask = case.mask.or(open.mask.take());
                    open.label = case.label.or(open.label.take());
                    open.further.extend(case.further);
                    (open.scan, open.reference, open.reading, open.verdict) = Default::default();
                    (self.masking, self.explaining) = Default::default();
                }
                None => self.all.push(case),
            }
        }
        tell_apart(&mut self.all);
        if let Some(index) = self.all.iter().position(|case| Some(&case.path) == first.as_ref()) {
            self.select(index);
        }
    }

    pub fn select(&mut self, index: usize) {
        self.current = index.min(self.all.len().saturating_sub(1));
        let Some(path) = self.current().map(|case| case.path.clone()) else { return };
        self.recent.retain(|recent| *recent != path);
        self.recent.push_front(path);
        self.recent.truncate(KEPT);
        self.all.iter_mut().filter(|case| !self.recent.contains(&case.path)).for_each(Case::unload);
    }

    pub fn close_current(&mut self) {
        self.all.remove(self.current);
        self.select(self.current);
    }

    pub fn set_mask(&mut self, mask: PathBuf) {
        self.masking = Errand::default();
        if let Some(case) = self.current_mut() {
            (case.mask, case.reference) = (Some(mask), None);
        }
    }

    pub fn set_further(&mut self, place: usize, path: PathBuf) {
        self.explaining = Errand::default();
        if let Some(case) = self.current_mut() {
            case.further.insert(place, path);
            (case.reading, case.verdict) = (None, None);
        }
    }

    pub fn forget_readings(&mut self) {
        self.explaining = Errand::default();
        self.all.iter_mut().for_each(|case| (case.reading, case.verdict) = (None, None));
    }

    pub fn poll(&mut self, model: Option<&Arc<Model>>, shell: &mut Shell) {
        if let Some((case, scan)) = self.opening.finished(&mut self.all) {
            case.scan = Some(scan);
        }
        if let Some((case, reference)) = self.masking.finished(&mut self.all) {
            case.reference = Some(reference);
        }
        if let Some((case, reading)) = self.explaining.finished(&mut self.all) {
            case.verdict = reading.as_ref().ok().map(Reading::verdict);
            case.reading = Some(reading);
        }
        self.start_missing(model, shell);
    }

    fn start_missing(&mut self, model: Option<&Arc<Model>>, shell: &mut Shell) {
        let Some(case) = self.all.get(self.current) else { return };
        if case.scan.is_none() {
            self.opening.start("Opening the scan", &case.path, shell, open_scan);
        }
        let Some(opened) = case.opened() else { return };
        if let (Some(mask), None) = (case.mask.clone(), &case.reference) {
            let scan = opened.anatomy.volume.clone();
            let work = move |path: &Path| open_reference(&mask, &scan, path);
            self.masking.start("Opening the mask", &case.path, shell, work);
        }
        if let (Some(model), None) = (model.cloned(), &case.reading)
            && let Some(further) = case.further_for(&model)
        {
            let scan = opened.anatomy.volume.clone();
            let work = move |path: &Path| {
                Reading::new(&model, &scan, &further).map_err(|error| error.in_file(path))
            };
            self.explaining.start("Explaining", &case.path, shell, work);
        }
    }
}

/// Studies often call every scan `flair.nii`, in a folder for each subject.
fn tell_apart(cases: &mut [Case]) {
    cases.iter_mut().for_each(|case| case.name = volume::stem(&case.path));
    for level in 1..=4 {
        let mut uses = HashMap::new();
        cases.iter().for_each(|case| *uses.entry(case.name.clone()).or_insert(0) += 1);
        for case in cases.iter_mut().filter(|case| uses[&case.name] > 1) {
            if let Some(folder) = case.path.ancestors().nth(level).and_then(Path::file_name) {
                case.name = format!("{}/{}", folder.to_string_lossy(), case.name);
            }
        }
    }
}

fn open_scan(path: &Path) -> Result<Opened> {
    let scan = volume::read(path)?;
    Ok(Opened {
        synthetic: scan.is_synthetic(),
        anatomy: Anatomy::new(scan.volume),
        findings: scan.findings,
    })
}

fn open_reference(path: &Path, scan: &Volume, scan_path: &Path) -> Result<Reference> {
    let mask = volume::read_mask(path, &scan.grid, scan_path)?;
    let voxels = mask.volume.voxels.iter().enumerate();
    let inside = voxels.filter(|&(_, &value)| value > 0.5).map(|(index, _)| index).collect();
    Ok(Reference { mask: Arc::new(mask.volume), inside, findings: mask.findings })
}
