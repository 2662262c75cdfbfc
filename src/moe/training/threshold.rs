//! Choosing the channel of α and its threshold on the validation split.

use burn::tensor::Tensor;

use super::Proceed;
use super::data::{Example, Part, parts_of};
use super::validation::{Encoded, Probe};
use crate::Result;
use crate::moe::input::alpha_map;
use crate::moe::metrics::Ranking;
use crate::volume::{Interpolation, Volume};

/// With nothing to compare outlines to, this share of healthy tissue may exceed the threshold.
const HEALTHY_SHARE: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    /// Without a channel, the sum of all is cut.
    pub channel: Option<usize>,
    pub threshold: f32,
    /// The mean Dice against the reference masks, if those chose the cut.
    pub reference_dice: Option<f64>,
}

/// The best that the validation split offers to judge a threshold by.
#[derive(Clone, Copy, PartialEq)]
enum Judge {
    ReferenceMasks,
    GrownOutlines,
    HealthyTissue,
}

#[derive(Clone, Copy)]
pub enum Truth<'a> {
    Lesion(&'a Volume),
    Healthy,
}

/// Thresholds, each with a score.
type Curve = Vec<(f32, f64)>;

/// Each candidate map's Dice at each threshold, summed over scans.
pub struct Cuts {
    judge: Judge,
    curves: Vec<(Option<usize>, Curve)>,
    scans: usize,
    healthy: Ranking,
}

impl Cuts {
    pub fn of_sum(examples: &[Example]) -> Self {
        let judge = if examples.iter().any(|example| lesion_mask(example).is_some()) {
            Judge::ReferenceMasks
        } else if parts_of(examples).any(|part| part.outline.is_some()) {
            Judge::GrownOutlines
        } else {
            Judge::HealthyTissue
        };
        Self { judge, curves: vec![(None, Vec::new())], scans: 0, healthy: Ranking::default() }
    }

    /// What a part is to be compared with, if it has a say.
    pub fn truth_of_part<'a>(&self, example: &'a Example, part: &'a Part) -> Option<Truth<'a>> {
        match self.judge {
            Judge::ReferenceMasks => {
                lesion_mask(example).filter(|_| part.diseased).map(|(_, mask)| Truth::Lesion(mask))
            }
            Judge::GrownOutlines => part.outline.as_ref().map(Truth::Lesion),
            Judge::HealthyTissue => (!part.diseased).then_some(Truth::Healthy),
        }
    }

    pub fn add(&mut self, Encoded { image, .. }: &Encoded, alpha: Tensor<5>, truth: Truth<'_>) {
        let Truth::Lesion(mask) = truth else {
            let scores = alpha_map(alpha, &image.grid, None).voxels.into_iter().zip(&image.voxels);
            return self
                .healthy
                .add(scores.filter(|&(_, &value)| value > 0.0).map(|(score, _)| (score, false)));
        };
        let mask = mask.resample(&image.grid, Interpolation::Nearest);
        for (channel, curve) in &mut self.curves {
            let mut ranking = Ranking::default();
            let scores = alpha_map(alpha.clone(), &image.grid, *channel).voxels;
            ranking.add(scores.into_iter().zip(mask.voxels.iter().map(|&share| share >= 0.5)));
            let earlier = std::mem::take(curve)
                .into_iter()
                .map(|(_, dice)| dice)
                .chain(std::iter::repeat(0.0));
            *curve = ranking
                .dice_curve()
                .zip(earlier)
                .map(|((threshold, dice), sum)| (threshold, sum + dice))
                .collect();
        }
        self.scans += 1;
    }

    pub fn best(&self) -> Cut {
        let points = self
            .curves
            .iter()
            .flat_map(|(channel, curve)| curve.iter().map(move |&point| (*channel, point)));
        match points.filter(|(_, (_, sum))| *sum > 0.0).max_by(|a, b| a.1.1.total_cmp(&b.1.1)) {
            Some((channel, (threshold, sum))) => {
                let reference_dice =
                    (self.judge == Judge::ReferenceMasks).then(|| sum / self.scans as f64);
                Cut { channel, threshold, reference_dice }
            }
            None => Cut {
                channel: None,
                threshold: self.healthy.exceeded_by_others(HEALTHY_SHARE),
                reference_dice: None,
            },
        }
    }
}

fn lesion_mask(example: &Example) -> Option<&(Volume, Volume)> {
    example.reference.as_ref().filter(|(_, mask)| mask.voxels.iter().any(|&share| share >= 0.5))
}

/// The cut with the best mean Dice. Reference masks are compared with whole brains, as a user will
/// see them, and may also pick a single channel.
pub fn choose(probe: &Probe<'_>, examples: &[Example], proceed: Proceed<'_>) -> Result<Cut> {
    let mut cuts = Cuts::of_sum(examples);
    let judged: Vec<(&Volume, Truth<'_>)> = if cuts.judge == Judge::ReferenceMasks {
        let channels = 0..probe.recipe.architecture.feature_channels();
        cuts.curves.extend(channels.map(|channel| (Some(channel), Vec::new())));
        examples
            .iter()
            .filter_map(lesion_mask)
            .map(|(image, mask)| (image, Truth::Lesion(mask)))
            .collect()
    } else {
        let parts = examples
            .iter()
            .flat_map(|example| example.parts.iter().map(move |part| (example, part)));
        parts
            .filter_map(|(example, part)| Some((&part.image, cuts.truth_of_part(example, part)?)))
            .collect()
    };
    for (image, truth) in judged {
        proceed()?;
        let encoded = probe.encode(image);
        let found =
            probe.recipe.search.run(&probe.network, &encoded.features, encoded.logit, probe.margin);
        cuts.add(&encoded, found.alpha, truth);
    }
    Ok(cuts.best())
}
