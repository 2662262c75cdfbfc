//! Choosing one region's parents by growing and shrinking, on an updated Cholesky factor.

use super::super::Moments;
use super::super::moments::JITTER;

/// A region with its parents.
#[derive(Clone)]
pub struct Family {
    pub child: usize,
    /// Minus twice the log-likelihood, plus the penalty; lower is better.
    pub cost: f64,
    parents: Vec<usize>,
    /// For each parent, its row of the parents' Cholesky factor with the reciprocal of the diagonal
    /// entry, then the child's coordinate along it.
    factor: Vec<f64>,
    variance: f64,
}

impl Family {
    pub fn sorted_parents(&self) -> Vec<usize> {
        let mut parents = self.parents.clone();
        parents.sort_unstable();
        parents
    }

    /// A parent's entries left of the diagonal, its diagonal's reciprocal, and the child's coordinate.
    fn row(&self, index: usize) -> (&[f64], f64, f64) {
        let row = &self.factor[index * (index + 3) / 2..][..index + 2];
        (&row[..index], row[index], row[index + 1])
    }
}

pub struct Scorer<'a> {
    covariance: &'a [f64],
    regions: usize,
    count: f64,
    /// The penalty for each number of parents.
    penalties: Vec<f64>,
    /// The share of the variance that a first, second, ... parent must explain.
    thresholds: Vec<f64>,
    coordinates: Vec<f64>,
    /// The candidates' coordinates along each parent, their unexplained variances, and their
    /// unexplained covariances with the child.
    projections: Vec<f64>,
    spreads: Vec<f64>,
    links: Vec<f64>,
}

/// A little over BIC's price of an edge, raised with the number of regions so that false edges stay rare.
fn edge_penalty(count: f64, regions: f64) -> f64 {
    1.15 * count.ln().max(2.0 * regions.ln())
}

impl<'a> Scorer<'a> {
    pub fn new(moments: &'a Moments) -> Self {
        let regions = moments.mean.len();
        let count = moments.count as f64;
        // The price rises as the degrees of freedom run out, which keeps small samples sparse.
        let price = |parents: usize| match count - parents as f64 - 4.0 {
            freedom if freedom > 0.0 => edge_penalty(count, regions as f64) * count / freedom,
            _ => f64::INFINITY,
        };
        let mut penalties = vec![0.0];
        for parents in 0..regions {
            penalties.push(penalties[parents] + price(parents));
        }
        Self {
            covariance: moments.covariance.as_slice(),
            regions,
            count,
            penalties,
            thresholds: (0..regions).map(|parents| 1.0 - (-price(parents) / count).exp()).collect(),
            coordinates: Vec::new(),
            projections: Vec::new(),
            spreads: Vec::new(),
            links: Vec::new(),
        }
    }

    /// The family once `newcomer` has joined the candidates, if that changes it.
    pub fn with(
        &mut self,
        family: &Family,
        newcomer: usize,
        candidates: &[usize],
    ) -> Option<Family> {
        let (spread, link) = self.project(family, newcomer);
        self.is_worth_adding(family, spread, link).then(|| {
            let mut grown = family.clone();
            self.add(&mut grown, newcomer);
            self.settle(grown, candidates)
        })
    }

    /// The family once `leaver` has left the candidates, if that changes it.
    pub fn without(
        &mut self,
        family: &Family,
        leaver: usize,
        candidates: &[usize],
    ) -> Option<Family> {
        let index = family.parents.iter().position(|&parent| parent == leaver)?;
        let mut shrunk = family.clone();
        self.remove(&mut shrunk, index);
        Some(self.settle(shrunk, candidates))
    }

    /// The family that grows from no parents.
    pub fn fresh(&mut self, child: usize, candidates: &[usize]) -> Family {
        let variance = self.column(child)[child];
        let orphan = Family { child, cost: 0.0, parents: Vec::new(), factor: Vec::new(), variance };
        self.settle(orphan, candidates)
    }

    fn settle(&mut self, mut family: Family, candidates: &[usize]) -> Family {
        self.grow(&mut family, candidates);
        while let Some(index) = self.weakest_parent(&family) {
            self.remove(&mut family, index);
        }
        family.cost = self.count * family.variance.ln() + self.penalties[family.parents.len()];
        family
    }

    fn column(&self, region: usize) -> &'a [f64] {
        &self.covariance[region * self.regions..][..self.regions]
    }

    fn is_worth_adding(&self, family: &Family, spread: f64, link: f64) -> bool {
        let needed = self.thresholds[family.parents.len()] * family.variance;
        spread > JITTER / 2.0 && link * link > needed * spread
    }

    /// What the parents leave of a region's variance, and of its covariance with the child.
    fn project(&mut self, family: &Family, region: usize) -> (f64, f64) {
        let column = self.column(region);
        let (mut spread, mut link) = (column[region], column[family.child]);
        self.coordinates.clear();
        for (index, &parent) in family.parents.iter().enumerate() {
            let (row, reciprocal, child) = family.row(index);
            let coordinate = (column[parent] - dot(row, &self.coordinates)) * reciprocal;
            self.coordinates.push(coordinate);
            spread -= coordinate * coordinate;
            link -= coordinate * child;
        }
        (spread, link)
    }

    fn add(&mut self, family: &mut Family, parent: usize) {
        let (spread, link) = self.project(family, parent);
        let reciprocal = spread.max(JITTER / 2.0).sqrt().recip();
        let child = link * reciprocal;
        family.factor.extend_from_slice(&self.coordinates);
        family.factor.extend([reciprocal, child]);
        family.parents.push(parent);
        family.variance = (family.variance - child * child).max(JITTER / 2.0);
    }

    fn remove(&mut self, family: &mut Family, index: usize) {
        let explained: f64 = (0..index).map(|kept| family.row(kept).2.powi(2)).sum();
        family.variance = self.column(family.child)[family.child] - explained;
        family.factor.truncate(index * (index + 3) / 2);
        let later = family.parents.split_off(index + 1);
        family.parents.pop();
        for parent in later {
            self.add(family, parent);
        }
    }

    /// Adds the best candidate while one is worth its penalty. All candidates are projected at
    /// once, one parent at a time, in loops that vectorise.
    fn grow(&mut self, family: &mut Family, candidates: &[usize]) {
        let (covariance, stride) = (self.covariance, self.regions + 1);
        let child = self.column(family.child);
        self.spreads.clear();
        self.spreads.extend(candidates.iter().map(|&region| covariance[region * stride]));
        self.links.clear();
        self.links.extend(candidates.iter().map(|&region| child[region]));
        self.projections.clear();
        for index in 0..family.parents.len() {
            self.project_all(family, index, candidates);
        }
        while let Some(best) = self.best_candidate(family) {
            self.add(family, candidates[best]);
            self.project_all(family, family.parents.len() - 1, candidates);
        }
    }

    fn project_all(&mut self, family: &Family, index: usize, candidates: &[usize]) {
        let (row, reciprocal, child) = family.row(index);
        let column = self.column(family.parents[index]);
        self.projections.extend(candidates.iter().map(|&region| column[region]));
        let (earlier, own) = self.projections.split_at_mut(index * candidates.len());
        for (weight, earlier) in row.iter().zip(earlier.chunks_exact(candidates.len())) {
            for (own, earlier) in own.iter_mut().zip(earlier) {
                *own -= weight * earlier;
            }
        }
        for ((own, spread), link) in own.iter_mut().zip(&mut self.spreads).zip(&mut self.links) {
            *own *= reciprocal;
            *spread -= *own * *own;
            *link -= *own * child;
        }
    }

    fn best_candidate(&self, family: &Family) -> Option<usize> {
        let mut to_beat = self.thresholds[family.parents.len()] * family.variance;
        let mut best = None;
        for (index, (&spread, &link)) in self.spreads.iter().zip(&self.links).enumerate() {
            if link * link > to_beat * spread && spread > JITTER / 2.0 {
                (to_beat, best) = (link * link / spread, Some(index));
            }
        }
        best
    }

    /// The parent that explains least, if it is not worth its penalty.
    fn weakest_parent(&mut self, family: &Family) -> Option<usize> {
        let size = family.parents.len();
        let threshold = self.thresholds[size.checked_sub(1)?];
        let mut to_beat = family.variance * threshold / (1.0 - threshold);
        let mut weakest = None;
        for parent in 0..size {
            // One column of the inverse factor gives the parent's weight and its precision.
            let (mut weight, mut precision) = (0.0, 0.0);
            self.coordinates.clear();
            for index in parent..size {
                let (row, reciprocal, child) = family.row(index);
                let unit = f64::from(index == parent);
                let entry = (unit - dot(&row[parent..], &self.coordinates)) * reciprocal;
                self.coordinates.push(entry);
                weight += entry * child;
                precision += entry * entry;
            }
            if weight * weight < to_beat * precision {
                (to_beat, weakest) = (weight * weight / precision, Some(parent));
            }
        }
        weakest
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
