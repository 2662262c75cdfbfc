//! The description of the sample, as a paper's first table gives it.

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// Each group's name and number of subjects.
    pub groups: Vec<(String, usize)>,
    pub covariates: Vec<Balance>,
    pub imputed_cells: usize,
}

/// How one covariate is spread over the groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Balance {
    pub name: String,
    /// False for a covariate that determines the group.
    pub adjusted: bool,
    /// A label ("mean (SD)", a level, or "missing") and a text for each group ("71.2 (6.3)").
    pub rows: Vec<(String, Vec<String>)>,
    /// From an analysis of variance or a chi-squared test; small when the groups are unbalanced.
    pub p: Option<f64>,
}
