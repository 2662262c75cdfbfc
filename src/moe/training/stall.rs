//! Noticing that learning has died.

use std::collections::VecDeque;

const WINDOW_STEPS: usize = 100;
/// A constant output scores ln 2 = 0.693 at best. The gap between these keeps the alert steady.
const CHANCE_LOSS: f32 = 0.68;
const LEARNING_LOSS: f32 = 0.62;

#[derive(Default)]
pub struct StallWatch {
    recent: VecDeque<f32>,
    stalled: bool,
}

impl StallWatch {
    pub const ADVICE: &str = "Learning has died: for 100 steps the model has told lesions from lesion-free tissue no \
        better than chance. Check the labels and sides, or try the default preset or a lower learning rate.";

    /// Takes a step's classification loss, and returns whether learning is stalled if that changed.
    pub fn observe(&mut self, loss: f32) -> Option<bool> {
        self.recent.push_back(loss);
        if self.recent.len() <= WINDOW_STEPS {
            return None;
        }
        self.recent.pop_front();
        let mean = self.recent.iter().sum::<f32>() / WINDOW_STEPS as f32;
        let stalled = mean > if self.stalled { LEARNING_LOSS } else { CHANCE_LOSS };
        (std::mem::replace(&mut self.stalled, stalled) != stalled).then_some(stalled)
    }
}
