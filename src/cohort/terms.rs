//! Labels, sides and splits, and the words that people use for them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::table::{category, key};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Healthy,
    Patient,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Train,
    Validation,
    Test,
}

impl Split {
    pub const ALL: [Self; 3] = [Self::Train, Self::Validation, Self::Test];
}

/// A closed set of values. A word that is not listed is refused, never guessed at.
pub trait Term: Copy + PartialEq + 'static {
    const NOUN: &str;
    const REMEDY: &str;
    /// Each value's words, its own name first.
    const WORDS: &[(Self, &str)];

    fn from_word(word: &str) -> Option<Self> {
        // Signs matter: "-1" is not "1", and "tumour-" and "left?" are not what their letters say.
        let doubtful = word.starts_with(['-', '+']) || word.ends_with(['-', '+', '?']);
        let word = category(word);
        let word = if word.parse::<f64>().is_ok() { word } else { key(&word) };
        let known =
            Self::WORDS.iter().find(|(_, words)| words.split(' ').any(|known| known == word));
        known.filter(|_| !doubtful).map(|(value, _)| *value)
    }

    fn name(self) -> &'static str {
        let words = Self::WORDS.iter().find(|(value, _)| *value == self);
        words.and_then(|(_, words)| words.split(' ').next()).unwrap_or_default()
    }
}

impl Term for Label {
    const NOUN: &str = "label";
    const REMEDY: &str = "Use healthy or patient.";
    const WORDS: &[(Self, &str)] = &[
        (
            Self::Healthy,
            "healthy control controls healthycontrol healthycontrols normalcontrol normal hc cn nc \
             ctrl ctl negative neg no false 0 notumor notumour nolesion",
        ),
        (
            Self::Patient,
            "patient patients pat case cases disease diseased abnormal pathological pathology \
             positive pos yes true 1 lesion lesions tumor tumors tumour tumours glioma gliomas \
             glioblastoma gbm hgg lgg meningioma metastasis stroke ms multiplesclerosis",
        ),
    ];
}

impl Term for Side {
    const NOUN: &str = "side";
    const REMEDY: &str = "Use left, right or both, for the patient's own side, or leave it empty.";
    const WORDS: &[(Self, &str)] = &[
        (Self::Left, "left l lh lt lefthemisphere leftsided"),
        (Self::Right, "right r rh rt righthemisphere rightsided"),
        (Self::Both, "both b bilateral bilat lr rl leftright leftandright midline"),
    ];
}

impl Term for Split {
    const NOUN: &str = "split";
    const REMEDY: &str = "Use train, validation or test.";
    const WORDS: &[(Self, &str)] = &[
        (Self::Train, "train training"),
        (Self::Validation, "validation val valid validate dev"),
        (Self::Test, "test testing holdout heldout"),
    ];
}

macro_rules! display_by_name {
    ($($term:ty),*) => {$(
        impl fmt::Display for $term {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}

display_by_name!(Label, Side, Split);

impl FromStr for Split {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::from_word(word).ok_or(Self::REMEDY)
    }
}
