//! Finding one graph by a search over orders of the regions (BOSS: Andrews et al., 2023).
//!
//! Each region takes its parents from those before it. A region is moved through the order one
//! place at a time, and only the two families that a step affects are reconsidered, starting from
//! the parents that they had.

mod family;

use rand::RngExt;
use rand::rngs::StdRng;

use self::family::{Family, Scorer};
use super::resampling::random;
use super::{Dag, Moments};

/// Smaller gains are rounding error: equivalent graphs score the same.
const SMALLEST_GAIN: f64 = 1e-6;
/// The gain for each region below which a quick search starts no further round.
const QUICK_GAIN: f64 = 0.5;
/// How often the best order is shaken and searched again.
const RESTARTS: usize = 4;
/// A quick search restarts only with this many regions or fewer.
const CHEAP_TO_RESTART: usize = 50;
/// The random swaps in one shake.
const SWAPS: usize = 10;

/// The graph with the best penalised likelihood that the search finds.
pub fn search(moments: &Moments, seed: u64) -> Dag {
    search_with(moments, seed, RESTARTS, SMALLEST_GAIN)
}

/// As [`search`] with less effort, for work that is repeated on every split or resample.
pub(super) fn quick_search(moments: &Moments, seed: u64) -> Dag {
    let regions = moments.mean.len();
    let restarts = if regions <= CHEAP_TO_RESTART { RESTARTS } else { 0 };
    search_with(moments, seed, restarts, QUICK_GAIN * regions as f64)
}

fn search_with(moments: &Moments, seed: u64, restarts: usize, enough: f64) -> Dag {
    let mut random = random(seed, 0);
    let mut scorer = Scorer::new(moments);
    let mut best = Ordering::new(first_order(moments), &mut scorer);
    best.descend(&mut scorer, &mut random, enough);
    let regions = best.order.len();
    for _ in 0..restarts {
        let mut order = best.order.clone();
        for _ in 0..SWAPS {
            order.swap(random.random_range(0..regions), random.random_range(0..regions));
        }
        let mut shaken = Ordering::new(order, &mut scorer);
        shaken.descend(&mut scorer, &mut random, enough);
        if shaken.cost() < best.cost() - SMALLEST_GAIN {
            best = shaken;
        }
    }
    Dag { parents: best.families.iter().map(Family::sorted_parents).collect() }
}

/// Starts with the most connected region, then always takes the one that those so far explain best.
fn first_order(moments: &Moments) -> Vec<usize> {
    let scale = moments.covariance.diagonal().map(|variance| variance.sqrt().recip());
    let mut unexplained = moments.covariance.component_mul(&(&scale * scale.transpose()));
    let mut left: Vec<usize> = (0..scale.len()).collect();
    let mut order = Vec::with_capacity(left.len());
    while !left.is_empty() {
        let rank = |region: usize| match order.is_empty() {
            true => -unexplained.column(region).norm_squared(),
            false => unexplained[(region, region)],
        };
        let place = (0..left.len()).min_by(|&a, &b| rank(left[a]).total_cmp(&rank(left[b])));
        let next = left.swap_remove(place.unwrap_or_default());
        let pivot = unexplained.column(next).into_owned();
        for &region in &left {
            unexplained.column_mut(region).axpy(-pivot[region] / pivot[next], &pivot, 1.0);
        }
        order.push(next);
    }
    order
}

struct Ordering {
    order: Vec<usize>,
    /// By region.
    families: Vec<Family>,
}

/// The best place for a region in one direction, and the families that change on the way there.
struct Move {
    place: usize,
    gain: f64,
    changes: Vec<Family>,
}

impl Ordering {
    fn new(order: Vec<usize>, scorer: &mut Scorer) -> Self {
        let family = |(place, &child): (usize, &usize)| scorer.fresh(child, &order[..place]);
        let mut families: Vec<Family> = order.iter().enumerate().map(family).collect();
        families.sort_by_key(|family| family.child);
        Self { order, families }
    }

    fn cost(&self) -> f64 {
        self.families.iter().map(|family| family.cost).sum()
    }

    /// Moves each region to its best place until a whole round gains no more than `enough`. A region
    /// also moves between places that score the same, which leads off plateaus.
    fn descend(&mut self, scorer: &mut Scorer, random: &mut StdRng, enough: f64) {
        let turns = self.order.clone();
        let (mut gain, mut moves) = (0.0, 0);
        for &region in turns.iter().cycle() {
            gain += self.reinsert(region, scorer, random);
            (gain, moves) = if gain > enough { (0.0, 1) } else { (gain, moves + 1) };
            if moves >= turns.len() {
                break;
            }
        }
    }

    /// Returns the gain.
    fn reinsert(&mut self, region: usize, scorer: &mut Scorer, random: &mut StdRng) -> f64 {
        let start = self.order.iter().position(|&other| other == region).unwrap_or_default();
        let earlier = self.walk(start, (0..start).rev(), scorer);
        let later = self.walk(start, start + 1..self.order.len(), scorer);
        let is_tied = (earlier.gain - later.gain).abs() < SMALLEST_GAIN;
        let goes_earlier = if is_tied { random.random() } else { earlier.gain > later.gain };
        let best = if goes_earlier { earlier } else { later };
        self.order.remove(start);
        self.order.insert(best.place, region);
        for family in best.changes {
            let child = family.child;
            self.families[child] = family;
        }
        best.gain
    }

    /// Swaps the region at `start` with each neighbour in turn, on a copy of the order.
    fn walk(&self, start: usize, places: impl Iterator<Item = usize>, scorer: &mut Scorer) -> Move {
        let mut order = self.order.clone();
        let mut best = Move { place: start, gain: 0.0, changes: Vec::new() };
        let (mut at, mut gain, mut needed) = (start, 0.0, 0);
        let mut own_change: Option<usize> = None;
        for place in places {
            order.swap(at, place);
            let first = at.min(place);
            for (here, other) in [(at, place), (place, at)] {
                let is_own = here == place;
                let family = match own_change {
                    Some(index) if is_own => &best.changes[index],
                    _ => &self.families[order[here]],
                };
                let changed = match here == first {
                    true => scorer.without(family, order[other], &order[..here]),
                    false => scorer.with(family, order[other], &order[..here]),
                };
                if let Some(changed) = changed {
                    gain += family.cost - changed.cost;
                    own_change = if is_own { Some(best.changes.len()) } else { own_change };
                    best.changes.push(changed);
                }
            }
            at = place;
            if gain > best.gain - SMALLEST_GAIN {
                (best.place, best.gain, needed) = (place, gain.max(best.gain), best.changes.len());
            }
        }
        best.changes.truncate(needed);
        best
    }
}
