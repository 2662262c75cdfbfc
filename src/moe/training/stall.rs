//! Noticing that learning has died.

use std::collections::VecDeque;

const WINDOW_STEPS: usize = 100;
/// A constant output scores ln 2 = 0.693 at best.
const CHANCE_LOSS: f32 = 0.65;
/// Shares of the steps at chance or worse. The gap between them keeps the alert steady.
const STALLED_SHARE: f32 = 0.75;
const RECOVERED_SHARE: f32 = 0.5;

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
        let at_chance = self.recent.iter().filter(|&&loss| loss > CHANCE_LOSS).count();
        let limit = if self.stalled { RECOVERED_SHARE } else { STALLED_SHARE };
        let stalled = at_chance as f32 > limit * WINDOW_STEPS as f32;
        (std::mem::replace(&mut self.stalled, stalled) != stalled).then_some(stalled)
    }
}
