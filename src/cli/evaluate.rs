//! `evaluate`.

use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;

use super::lesion::Common;
use super::terminal::{print, watch};
use crate::Result;
use crate::cohort::Split;
use crate::jobs::evaluate;

#[derive(Args)]
pub struct Evaluate {
    /// A table of scans, or a folder with one folder for each class
    cohort: PathBuf,
    /// A model that `train` wrote
    #[arg(long)]
    model: PathBuf,
    /// The scans to score: train, validation or test
    #[arg(long, default_value_t = Split::Test)]
    split: Split,
    #[command(flatten)]
    common: Common,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let request = evaluate::Request {
            cohort: self.cohort,
            model: self.model,
            split: self.split,
            device: self.common.device,
        };
        let evaluation = watch(move |reporter| evaluate::evaluate(&request, reporter))?;
        print(&evaluation, self.common.json, |scores| {
            let evaluate::Evaluation { split, patients, healthy, masks, .. } = scores;
            let mut text = format!(
                "{split} split: {patients} patients, {healthy} healthy, {masks} with masks\n"
            );
            let figures = [
                ("accuracy", Some(scores.accuracy)),
                ("TPR", scores.tpr),
                ("TNR", scores.tnr),
                ("Dice", scores.dice),
                ("AUROC", scores.auroc),
                ("AUPRC", scores.auprc),
            ];
            for (name, value) in
                figures.into_iter().filter_map(|(name, value)| Some((name, value?)))
            {
                let _ = writeln!(text, "{name:<9}{value:.3}");
            }
            text
        })
    }
}
