//! Adam and Adadelta, with PyTorch's default constants.

use std::fmt;

use burn::tensor::Tensor;

use crate::kernels::{Formula, zip};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Optimiser {
    Adam,
    Adadelta,
}

impl Optimiser {
    pub const ALL: [Self; 2] = [Self::Adam, Self::Adadelta];

    /// A learning rate that suits this optimiser.
    pub fn usual_rate(self) -> f64 {
        match self {
            Self::Adam => 2e-3,
            Self::Adadelta => 1.0,
        }
    }
}

impl fmt::Display for Optimiser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Adam => "adam",
            Self::Adadelta => "adadelta",
        })
    }
}

/// An optimiser with its running averages.
pub struct Descent {
    optimiser: Optimiser,
    averages: Vec<[Tensor<5>; 2]>,
    /// Each parameter's multiple of the learning rate.
    paces: Vec<f32>,
    steps: i32,
}

impl Descent {
    pub fn new(optimiser: Optimiser, parameters: &[Tensor<5>]) -> Self {
        let averages = parameters.iter().map(|tensor| [tensor.zeros_like(), tensor.zeros_like()]);
        Self {
            optimiser,
            averages: averages.collect(),
            paces: vec![1.0; parameters.len()],
            steps: 0,
        }
    }

    /// Sets each parameter's multiple of the learning rate.
    #[must_use]
    pub fn with_paces(mut self, paces: impl IntoIterator<Item = f32>) -> Self {
        self.paces.iter_mut().zip(paces).for_each(|(pace, chosen)| *pace = chosen);
        self
    }

    pub fn step(&mut self, parameters: &mut Vec<Tensor<5>>, gradients: Vec<Tensor<5>>, rate: f32) {
        self.steps = self.steps.saturating_add(1);
        let operands = std::mem::take(parameters)
            .into_iter()
            .zip(gradients)
            .zip(std::mem::take(&mut self.averages));
        for (((parameter, gradient), averages), pace) in operands.zip(&self.paces) {
            let (direction, length, averages) = match self.optimiser {
                Optimiser::Adam => adam(gradient, averages, self.steps),
                Optimiser::Adadelta => adadelta(gradient, averages),
            };
            parameters.push(zip(parameter, direction, Formula::blend(1.0, -rate * pace * length)));
            self.averages.push(averages);
        }
    }
}

/// A direction, a factor on it, and the new averages.
type Move = (Tensor<5>, f32, [Tensor<5>; 2]);

fn adam(gradient: Tensor<5>, [mean, square]: [Tensor<5>; 2], steps: i32) -> Move {
    const MEAN_DECAY: f32 = 0.9;
    const SQUARE_DECAY: f32 = 0.999;
    const EPSILON: f32 = 1e-8;
    let mean = zip(mean, gradient.clone(), Formula::blend(MEAN_DECAY, 1.0 - MEAN_DECAY));
    let square = zip(square, gradient, Formula::running_square(SQUARE_DECAY));
    let ratio = Formula::adam_ratio(1.0 - SQUARE_DECAY.powi(steps), EPSILON);
    (
        zip(mean.clone(), square.clone(), ratio),
        (1.0 - MEAN_DECAY.powi(steps)).recip(),
        [mean, square],
    )
}

fn adadelta(gradient: Tensor<5>, [square, move_square]: [Tensor<5>; 2]) -> Move {
    const DECAY: f32 = 0.9;
    const EPSILON: f32 = 1e-6;
    let square = zip(square, gradient.clone(), Formula::running_square(DECAY));
    let unit = zip(gradient, square.clone(), Formula::over_root(EPSILON));
    let direction = zip(unit, move_square.clone(), Formula::times_root(EPSILON));
    let move_square = zip(move_square, direction.clone(), Formula::running_square(DECAY));
    (direction, 1.0, [square, move_square])
}
