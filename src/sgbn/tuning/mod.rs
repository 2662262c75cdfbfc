//! Discriminative learning (Zhou et al.): moving selected weights to part the groups, within a
//! limit on each group's fit error. No edge is added, so the graphs stay acyclic.

mod descent;
mod margin;
mod radius_margin;
mod space;

use self::space::Space;
use super::{Dataset, Network};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// MM-SGBN, with the share of subjects that may lie inside the margin.
    Margin { share: f64 },
    /// DL-SGBN.
    RadiusMargin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    pub goal: Goal,
    /// How many weights may move, in all groups together.
    pub edges: usize,
    pub fit_tolerance: f64,
    /// Stops early, which is enough for comparing settings.
    pub rough: bool,
}

impl Tuning {
    pub fn apply(&self, start: &[Network], data: &Dataset) -> Vec<Network> {
        let Some(space) = Space::new(start, data, self.edges, self.fit_tolerance) else {
            return start.to_vec();
        };
        let point = match self.goal {
            Goal::Margin { share } => margin::minimise(&space, start, data, share, self.rough),
            Goal::RadiusMargin => radius_margin::minimise(&space, data, self.rough),
        };
        space.networks_at(&point, start)
    }
}
