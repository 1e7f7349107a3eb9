//! Repeating a model with fresh keys, and the means over those runs.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::{panic, thread};

use cacheline_base::stats::{self, Estimate};
use cacheline_base::terms::Bytes;
use cacheline_record::{Metric, Metrics, Reading, Source};
use cacheline_table::KeyHasher;
use itertools::Itertools;
use statrs::statistics::Statistics;

use crate::limits::{MOST_MEMORY, ModelError, RUNS, within};

/// How often a model is run. The same runs give the same results on any machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Runs {
    /// The number of runs, each with its own keys and hash.
    pub count: usize,
    /// The seed of them all.
    pub seed: u64,
}

impl Default for Runs {
    fn default() -> Self {
        Self { count: 10, seed: 0 }
    }
}

/// What a model found: each metric as a mean over its runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Means(pub(crate) Metrics);

impl Means {
    /// The mean of `metric`, if the model gives one.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        self.0.get(&metric)?.value
    }

    /// The 95% interval of that mean, if it has one.
    pub fn interval(&self, metric: Metric) -> Option<RangeInclusive<f64>> {
        let reading = self.0.get(&metric)?;
        Some(reading.low?..=reading.high?)
    }

    #[doc(hidden)]
    pub fn into_metrics(self) -> Metrics {
        self.0
    }
}

/// What one run found: each metric's value, or why it has none.
pub(crate) type Sample = BTreeMap<Metric, Result<f64, &'static str>>;

impl Runs {
    /// Calls `run` with each run's seed, on as many threads as tables of `bytes` leave room for.
    pub(crate) fn samples(
        self,
        bytes: Bytes,
        run: impl Fn(u64) -> Result<Sample, ModelError> + Sync,
    ) -> Result<Vec<Sample>, ModelError> {
        within("runs", self.count, RUNS)?;
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.min((MOST_MEMORY.0 / bytes.0).max(1) as usize);
        let seeds = (0..self.count as u64).map(|run| KeyHasher::new(self.seed).hash(run));
        let seeds = seeds.collect_vec();
        thread::scope(|scope| {
            let workers = seeds
                .chunks(self.count.div_ceil(threads))
                .map(|seeds| scope.spawn(|| seeds.iter().map(|&seed| run(seed)).collect_vec()));
            let finished = workers.collect_vec().into_iter().map(|worker| worker.join());
            finished
                .flat_map(|samples| samples.unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect()
        })
    }
}

/// Each metric over the runs in which it has a value.
pub(crate) fn summarise(samples: &[Sample]) -> Means {
    let reading = |(&metric, outcomes): (&Metric, Vec<&Result<f64, &str>>)| {
        let (values, reasons): (Vec<f64>, Vec<&str>) =
            outcomes.into_iter().copied().partition_result();
        let reading = match (metric, values.as_slice()) {
            (_, []) => Reading::missing(reasons[0]),
            (Metric::Builds, _) => Reading::estimated(proportion(&values), Source::Model),
            (Metric::InlineMaxLines, _) | (_, [_]) => {
                Reading::exact(Statistics::max(&values), Source::Model)
            }
            _ => Reading::estimated(mean(&values, ceiling(metric)), Source::Model),
        };
        (metric, reading)
    };
    Means(samples.iter().flatten().into_group_map().into_iter().map(reading).collect())
}

/// Student's interval for two values or more, cut to what is possible.
fn mean(values: &[f64], ceiling: f64) -> Estimate {
    let mean = stats::mean(values).expect("there are two values or more");
    Estimate { low: mean.low.max(0.0), high: mean.high.min(ceiling), ..mean }
}

/// Wilson's interval for values of 0 and 1, which keeps a width when they all agree.
fn proportion(values: &[f64]) -> Estimate {
    const Z: f64 = 1.96;
    let (count, ones) = (values.len() as f64, values.iter().sum::<f64>());
    let value = ones / count;
    let arm = Z * (ones * (1.0 - value) + Z * Z / 4.0).sqrt();
    let end = |arm: f64| (ones + Z * Z / 2.0 + arm) / (count + Z * Z);
    Estimate { value, low: end(-arm).clamp(0.0, value), high: end(arm).clamp(value, 1.0) }
}

fn ceiling(metric: Metric) -> f64 {
    use Metric::*;
    match metric {
        LoadReached | OverflowShare | SecondShare | SecondShareBound | AbsentSecondShare
        | EmptyShare | RoomAfterKick | BitCoverage | BitAccuracy => 1.0,
        _ => f64::INFINITY,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(Estimate { value, low, high }: Estimate) -> String {
        format!("{low:.3} {value:.3} {high:.3}")
    }

    #[test]
    fn intervals_match_the_tables() {
        assert_eq!(rounded(mean(&[9.0, 10.0, 11.0], f64::INFINITY)), "7.516 10.000 12.484");
        assert_eq!(rounded(mean(&[0.1, 0.9], 1.0)), "0.000 0.500 1.000");
        assert_eq!(rounded(proportion(&[0.0; 10])), "0.000 0.000 0.278");
        assert_eq!(rounded(proportion(&[1.0, 1.0, 1.0, 0.0])), "0.301 0.750 0.954");
    }

    #[test]
    fn a_run_without_a_value_does_not_count_as_zero() {
        let samples = [Ok(3.0), Err("none"), Ok(5.0)]
            .map(|lines| Sample::from([(Metric::HitLines, lines), (Metric::BitPrice, Err("why"))]));
        let case = summarise(&samples);
        assert_eq!(case.value(Metric::HitLines), Some(4.0));
        assert!(case.interval(Metric::HitLines).unwrap().contains(&3.0));
        assert_eq!(case.0[&Metric::BitPrice], Reading::missing("why"));
    }
}
