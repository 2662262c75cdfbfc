//! The presets: everything that decides a training run, apart from the data and the seed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::architecture::{Architecture, Graph, Layer};
use super::counterfactual::{Search, Solver};
use super::initialise::Scaling;
use super::input::Channels;
use super::losses::LossWeights;
use super::optimiser::Optimiser;
use crate::kernels::Window;
use crate::prepare::Preparation;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// A small network that trains in minutes without a GPU
    #[default]
    Default,
    /// The published network, losses and optimiser, which need a GPU or hours
    Paper,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub preset: Preset,
    pub preparation: Preparation,
    pub channels: Channels,
    pub architecture: Architecture,
    pub scaling: Scaling,
    pub losses: LossWeights,
    pub outlining: Option<Outlining>,
    pub optimiser: Optimiser,
    pub learning_rate: f64,
    /// Whether the rate warms up and then falls along a cosine.
    pub anneal: bool,
    /// Longer gradients are scaled down to this length.
    pub longest_gradient: Option<f32>,
    pub steps: usize,
    /// Validations without a new best after which training stops.
    pub patience: usize,
    pub search: Search,
    pub margin: Margin,
}

/// Once scan labels have taught the model where lesions are, its positive features are grown along
/// the image into outlines, and training goes on with those as an extra loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outlining {
    /// Steps on scan labels alone, unless that is more than a third of the run.
    pub after_steps: usize,
    /// The box of voxels around an outline that a step then sees.
    pub crop: [usize; 3],
}

/// The logit that α must go below.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Margin {
    Logit(f32),
    /// The trained classifier's logit for features that all have this value.
    OfLevel(f32),
}

impl Preset {
    pub const ALL: [Self; 2] = [Self::Default, Self::Paper];

    pub fn recipe(self) -> Recipe {
        match self {
            Self::Default => Recipe {
                preset: self,
                preparation: Preparation { voxel_mm: 2.0, remove_bias: true },
                channels: Channels::ContrastAndTissue,
                architecture: Architecture::small_u_net(),
                scaling: Scaling::UnitGain,
                losses: LossWeights {
                    negative_features: 1.0,
                    distribution: 0.0,
                    flatness: 0.0,
                    outline: 30.0,
                },
                outlining: Some(Outlining { after_steps: 150, crop: [40, 48, 40] }),
                optimiser: Optimiser::Adam,
                learning_rate: Optimiser::Adam.usual_rate(),
                anneal: true,
                longest_gradient: Some(1.0),
                steps: 3000,
                patience: 10,
                search: Search {
                    solver: Solver::Fast,
                    adam_rate: 0.05,
                    adam_sparsity: 1e-4,
                    adam_steps: 2000,
                },
                margin: Margin::OfLevel(-4.0),
            },
            Self::Paper => Recipe {
                preset: self,
                preparation: Preparation { voxel_mm: 2.0, remove_bias: false },
                channels: Channels::Intensity,
                architecture: Architecture::published(&Architecture::PUBLISHED_WIDTHS),
                scaling: Scaling::Noise,
                losses: LossWeights::PUBLISHED,
                outlining: None,
                optimiser: Optimiser::Adadelta,
                learning_rate: Optimiser::Adadelta.usual_rate(),
                anneal: false,
                longest_gradient: None,
                steps: 10_000,
                patience: 10,
                search: Search {
                    solver: Solver::Fast,
                    adam_rate: 1e-5,
                    adam_sparsity: 1e-4,
                    adam_steps: 100_000,
                },
                margin: Margin::Logit(-15.0),
            },
        }
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Default => "default",
            Self::Paper => "paper",
        })
    }
}

impl Recipe {
    pub fn check(&self) -> Result<()> {
        if self.steps == 0
            || self.patience == 0
            || !(self.learning_rate > 0.0 && self.learning_rate.is_finite())
        {
            return Err(Error::new(
                "The steps, the patience and the learning rate must all be above zero.",
                "Leave them out to use the preset's own.",
            ));
        }
        Ok(())
    }

    /// The learning rate for a step, counted from zero.
    pub fn rate(&self, step: usize) -> f32 {
        const WARM_UP_STEPS: f64 = 20.0;
        let warmth = ((step + 1) as f64 / WARM_UP_STEPS).min(1.0);
        let fall = (1.0 + (std::f64::consts::PI * step as f64 / self.steps as f64).cos()) / 2.0;
        (self.learning_rate * if self.anneal { warmth * fall } else { 1.0 }) as f32
    }

    /// The step before which outlines are grown, if they are.
    pub fn outlining_step(&self) -> Option<usize> {
        self.outlining.map(|outlining| outlining.after_steps.min(self.steps.div_ceil(3)))
    }

    /// Validations come closer together at the start, where there is most to see.
    pub fn validates_after(&self, step: usize) -> bool {
        let interval = (self.steps / 8).clamp(20, 250);
        step.is_multiple_of(interval) || step == interval / 5
    }
}

fn convolution(outputs: usize, kernel: usize, stride: usize, padding: usize) -> Layer {
    Layer::Convolution { outputs, window: Window::cube(kernel, stride, padding) }
}

impl Architecture {
    pub const PUBLISHED_WIDTHS: [usize; 4] = [64, 128, 256, 512];

    /// Two normalised blocks under a 3D PatchGAN with up to four hidden layers.
    pub fn published(widths: &[usize]) -> Self {
        let activation = Layer::Activation { leak: 0.2 };
        let (mut encoder, mut classifier) = (Graph::default(), Graph::default());
        for kernel in [7, 3] {
            encoder.then([convolution(8, kernel, 1, kernel / 2), Layer::InstanceNorm, activation]);
        }
        for (&width, stride) in widths.iter().zip([2, 2, 2, 1]) {
            classifier.then([convolution(width, 4, stride, 1), activation]);
        }
        classifier.then([convolution(1, 4, 1, 1), Layer::MeanPool]);
        Self { inputs: 1, encoder, classifier }
    }

    /// A U-Net without norms, so that a voxel's features depend only on its surroundings, under a
    /// classifier that listens to the most suspect places, however much normal tissue there is.
    fn small_u_net() -> Self {
        let activation = Layer::Activation { leak: 0.1 };
        let block = |width| [convolution(width, 3, 1, 1), activation];
        let up = |outputs, window| [Layer::TransposedConvolution { outputs, window }];
        let mut encoder = Graph::default();
        let mut levels = vec![encoder.then(block(8))];
        for width in [16, 32, 32] {
            encoder.then([convolution(width, 2, 2, 0), activation]);
            levels.push(encoder.then(block(width)));
        }
        for (level, width) in [(2, 32), (1, 16)] {
            encoder.then(up(width, Window::cube(2, 2, 0)));
            encoder.add(levels[level]);
            encoder.then(block(width));
        }
        encoder.then(up(8, Window::cube(4, 2, 1)));
        encoder.add(levels[0]);
        encoder.then([activation, convolution(4, 1, 1, 0), Layer::Offset { value: -6.0 }]);

        let activation = Layer::Activation { leak: 0.2 };
        let mut classifier = Graph::default();
        classifier.then([
            convolution(8, 2, 2, 0),
            activation,
            convolution(16, 3, 2, 0),
            activation,
        ]);
        classifier.then([convolution(1, 1, 1, 0), Layer::RankPool { half_rank: 8.0 }]);
        Self { inputs: 2, encoder, classifier }
    }
}
