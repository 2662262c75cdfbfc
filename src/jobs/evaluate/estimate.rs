//! Figures with 95% intervals. A subject's scans and lesions are not independent, so they stay
//! together wherever anything is resampled.

use std::collections::BTreeMap;
use std::fmt;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

const RESAMPLES: usize = 4000;
/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_964;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    /// Absent when one subject is all that a mean or an area rests on.
    pub interval: Option<[f64; 2]>,
    /// The scans or lesions behind the value.
    pub count: usize,
}

/// A sum, and the number of its terms.
type Tally = [f64; 2];

impl Estimate {
    /// The mean of values by subject, with an expanded percentile bootstrap interval.
    pub fn mean(values: impl IntoIterator<Item = (usize, f64)>) -> Option<Self> {
        Self::ratio(&by_subject(values))
    }

    /// The share that is true, with Wilson's interval. Where subjects count more than once, it is
    /// widened to hold the bootstrap's.
    pub fn share(outcomes: impl IntoIterator<Item = (usize, bool)>) -> Option<Self> {
        let tallies = by_subject(outcomes.into_iter().map(|(who, hit)| (who, f64::from(hit))));
        let resampled = Self::ratio(&tallies)?;
        let [low, high] = wilson(resampled.value, resampled.count);
        let interval = match resampled.interval.filter(|_| resampled.count > tallies.len()) {
            Some([lower, higher]) => [low.min(lower), high.max(higher)],
            None => [low, high],
        };
        Some(Self { interval: Some(interval), ..resampled })
    }

    /// An area between 0 and 1, from its values with each group of subjects left out in turn. The
    /// jackknife's interval is taken on the logit scale, which keeps it within those bounds.
    pub fn jackknife(value: f64, left_out: &[f64], count: usize) -> Self {
        let groups = left_out.len() as f64;
        let interval = StudentsT::new(0.0, 1.0, groups - 1.0).ok().map(|student| {
            let error = (left_out.population_variance() * (groups - 1.0)).sqrt();
            let reach = student.inverse_cdf(0.975) * error / (value * (1.0 - value));
            let end = |shift: f64| value / (value + (1.0 - value) * (-shift).exp());
            if reach.is_finite() { [end(-reach), end(reach)] } else { [value; 2] }
        });
        Self { value, interval, count }
    }

    fn ratio(tallies: &[Tally]) -> Option<Self> {
        let [sum, count] = total(tallies.iter());
        let subjects = tallies.len() as f64;
        let interval = StudentsT::new(0.0, 1.0, subjects - 1.0).ok().map(|student| {
            // The plain percentiles are too close together for few subjects.
            let reach = student.inverse_cdf(0.975) * (subjects / (subjects - 1.0)).sqrt();
            let mut random = StdRng::seed_from_u64(0);
            let resample = |_| {
                let drawn = tallies.iter().map(|_| &tallies[random.random_range(0..tallies.len())]);
                let [sum, count] = total(drawn);
                sum / count
            };
            let mut ratios = Data::new((0..RESAMPLES).map(resample).collect::<Vec<_>>());
            [-reach, reach].map(|reach| ratios.quantile(Normal::standard().cdf(reach)))
        });
        (count > 0.0).then(|| Self { value: sum / count, interval, count: count as usize })
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.value)?;
        self.interval.map_or(Ok(()), |[low, high]| write!(f, " ({low:.3} to {high:.3})"))
    }
}

pub fn wilson(share: f64, count: usize) -> [f64; 2] {
    let weight = Z * Z / count as f64;
    let reach = (weight * share * (1.0 - share) + weight * weight / 4.0).sqrt();
    let end = |reach: f64| (share + weight / 2.0 + reach) / (1.0 + weight);
    [end(-reach).clamp(0.0, share), end(reach).clamp(share, 1.0)]
}

fn by_subject(values: impl IntoIterator<Item = (usize, f64)>) -> Vec<Tally> {
    let mut tallies: BTreeMap<usize, Tally> = BTreeMap::new();
    for (subject, value) in values {
        let [sum, count] = tallies.entry(subject).or_default();
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    tallies.into_values().collect()
}

fn total<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Tally {
    tallies.fold([0.0; 2], |sum, tally| [sum[0] + tally[0], sum[1] + tally[1]])
}
