//! Judging the current weights on the validation split.

use burn::tensor::{Device, Tensor};

use super::Proceed;
use super::data::{Example, Part};
use super::threshold::{Cut, Cuts};
use crate::Result;
use crate::moe::input::{Channels, padded};
use crate::moe::losses::{cross_entropy, outline_error, positive_part};
use crate::moe::metrics::Confusion;
use crate::moe::network::Network;
use crate::moe::recipe::{Margin, Recipe};
use crate::volume::{Interpolation, Volume};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Validation {
    /// The training loss without the terms that need a pair of scans or a gradient, with both
    /// classes weighted alike. No reference mask enters it.
    pub loss: f32,
    pub accuracy: f32,
    /// Against the reference masks, within the diseased parts. It is only shown.
    pub dice: Option<f32>,
}

/// A network under training, applied to whole prepared volumes.
pub struct Probe<'a> {
    pub recipe: &'a Recipe,
    pub network: Network<'a>,
    pub device: &'a Device,
    pub margin: f32,
}

pub struct Encoded {
    /// Padded to the grid of the features.
    pub image: Volume,
    pub features: Tensor<5>,
    pub logit: f32,
}

impl<'a> Probe<'a> {
    pub fn new(recipe: &'a Recipe, parameters: &[Tensor<5>], device: &'a Device) -> Self {
        let architecture = &recipe.architecture;
        let network = Network::new(architecture, parameters);
        let margin = match recipe.margin {
            Margin::Logit(logit) => logit,
            Margin::OfLevel(level) => {
                let [width, height, depth] = architecture.fit([16; 3]);
                let shape = [1, depth, height, width, architecture.feature_channels()];
                network.classify_level(level, shape, device).clamp(f32::MIN, -f32::MIN_POSITIVE)
            }
        };
        Self { recipe, network, device, margin }
    }

    pub fn encode(&self, image: &Volume) -> Encoded {
        let image = padded(image, &self.recipe.architecture);
        let features = self.network.encode(self.recipe.channels.tensor(&image, self.device));
        Encoded { image, logit: self.network.classify(features.clone()).into_scalar(), features }
    }

    /// α by the fast solver, whatever the recipe's, since it is only for watching.
    pub fn quick_alpha(&self, encoded: &Encoded) -> Tensor<5> {
        let search = crate::moe::Search { solver: crate::moe::Solver::Fast, ..self.recipe.search };
        search.run(&self.network, &encoded.features, encoded.logit, self.margin).alpha
    }

    /// The scores, and a provisional cut through the sum of α's channels.
    pub fn validate(
        &self,
        examples: &[Example],
        proceed: Proceed<'_>,
    ) -> Result<(Validation, Cut)> {
        let mut confusion = Confusion::default();
        let mut loss_sums = [0.0; 2];
        let mut cuts = Cuts::of_sum(examples);
        for example in examples {
            for part in &example.parts {
                proceed()?;
                let encoded = self.encode(&part.image);
                confusion.add(part.diseased, encoded.logit);
                loss_sums[usize::from(part.diseased)] += self.loss(part, &encoded);
                if let Some(truth) = cuts.truth_of_part(example, part) {
                    cuts.add(&encoded, self.quick_alpha(&encoded), truth);
                }
            }
        }
        let cut = cuts.best();
        let validation = Validation {
            loss: (loss_sums[0] / confusion.healthy as f32
                + loss_sums[1] / confusion.patients as f32)
                / 2.0,
            accuracy: confusion.accuracy().unwrap_or_default() as f32,
            dice: cut.reference_dice.map(|dice| dice as f32),
        };
        Ok((validation, cut))
    }

    fn loss(&self, part: &Part, Encoded { image, features, logit }: &Encoded) -> f32 {
        let weights = self.recipe.losses;
        let mut loss = cross_entropy(Tensor::from_floats([*logit], self.device), part.diseased);
        if !part.diseased {
            // Twice, since only one of the two classes has this term.
            loss = loss + positive_part(features.clone()) * (2.0 * weights.negative_features);
        }
        if let Some(outline) = &part.outline {
            let outline = outline.resample(&image.grid, Interpolation::Nearest);
            let outline = Channels::Intensity.tensor(&outline, self.device);
            loss = loss + outline_error(features.clone(), Some(outline)) * weights.outline;
        }
        loss.into_scalar()
    }
}
