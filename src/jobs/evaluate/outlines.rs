//! How good one method's outlines are.

use serde::Serialize;

use super::estimate::Estimate;
use super::overlap::Overlap;
use super::pool::Ranked;
use super::scoring::CaseScore;

/// Each class of lesion size, and the volume in mL at which it ends.
pub const SIZES: [(&str, f64); 4] = [
    ("under 0.1 mL", 0.1),
    ("0.1 to 1 mL", 1.0),
    ("1 to 10 mL", 10.0),
    ("10 mL or more", f64::INFINITY),
];

/// What drew an outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Model,
    Baseline,
    Other(usize),
}

impl Method {
    pub fn overlap(self, case: &CaseScore) -> Option<&Overlap> {
        match self {
            Self::Model => case.model.as_ref(),
            Self::Baseline => case.baseline.as_ref(),
            Self::Other(index) => case.others[index].as_ref(),
        }
    }

    pub fn dice(self, case: &CaseScore) -> Option<f64> {
        self.overlap(case)?.dice
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Outlines {
    #[serde(skip)]
    pub method: Method,
    pub name: String,
    pub dice: Option<Estimate>,
    /// The model's Dice minus this method's, on the scans that both outlined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_lead: Option<Estimate>,
    pub lesions_found: Option<Estimate>,
    pub lesions_found_by_size: Vec<SizeClass>,
    pub false_regions_per_scan: Option<Estimate>,
    pub controls_left_empty: Option<Estimate>,
    /// Empty for another program, which gives masks but no map.
    #[serde(flatten)]
    pub ranked: Ranked,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct SizeClass {
    pub size: &'static str,
    pub found: Option<Estimate>,
}

impl Outlines {
    pub(super) fn of(method: Method, name: &str, cases: &[&CaseScore], ranked: Ranked) -> Self {
        let outlined = || cases.iter().filter_map(|case| Some((case, method.overlap(case)?)));
        let found = |from: f64, to: f64| {
            Estimate::share(outlined().flat_map(|(case, overlap)| {
                let lesions =
                    overlap.lesions.iter().filter(|lesion| (from..to).contains(&lesion.ml));
                lesions.map(|lesion| (case.person, lesion.found)).collect::<Vec<_>>()
            }))
        };
        let mut start = 0.0;
        let by_size =
            |(size, end)| SizeClass { size, found: found(std::mem::replace(&mut start, end), end) };
        let controls = outlined().filter(|(case, _)| !case.is_patient());
        Self {
            method,
            name: name.to_owned(),
            dice: mean_of(cases, |case| method.dice(case)),
            model_lead: mean_of(cases, |case| Some(case.dice()? - method.dice(case)?))
                .filter(|_| method != Method::Model),
            lesions_found: found(0.0, f64::INFINITY),
            lesions_found_by_size: SIZES.map(by_size).into(),
            false_regions_per_scan: mean_of(cases, |case| {
                Some(method.overlap(case)?.false_regions as f64)
            }),
            controls_left_empty: Estimate::share(
                controls.map(|(case, overlap)| (case.person, overlap.ml == 0.0)),
            ),
            ranked,
        }
    }
}

/// The mean over the cases that have a value.
pub fn mean_of(
    cases: &[&CaseScore],
    value: impl Fn(&CaseScore) -> Option<f64>,
) -> Option<Estimate> {
    Estimate::mean(cases.iter().filter_map(|case| Some((case.person, value(case)?))))
}
