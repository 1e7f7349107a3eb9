//! Counting one case's events, in the steady state and in the cold one.

use cacheline_meter::{CountSamples, Counters, CountingWindow, Scope};
use cacheline_record::{Case as Row, Metric, Reading};

use crate::cold::Bursts;
use crate::failure::Failure;
use crate::sampler::Sampler;
use crate::to_record;
use crate::workload::Workload;

/// The most operations in a steady count. Counts vary far less than times, so they need fewer.
const COUNTED: usize = 4096;

/// Opening the counters runs the kernel, which evicts lines. This many operations bring them back.
const SETTLING: usize = 512;

const COLD_SAMPLES: usize = 5;

/// The counts of one case so far.
pub struct Counting {
    steady: CountSamples,
    is_sampled: bool,
}

impl Default for Counting {
    fn default() -> Self {
        Self { steady: CountSamples::of(Scope::All), is_sampled: false }
    }
}

impl Counting {
    /// Counts a workload that has just been timed, and so needs no warm-up. Counts are then spread
    /// over the run and interleaved as the times are.
    pub fn sample(
        &mut self,
        counters: &Counters,
        workload: &mut Workload,
        sampler: &Sampler,
    ) -> Result<(), Failure> {
        // Each pass over a build takes a whole table, so it gets only one sample.
        let operations = match (workload.builds(), std::mem::replace(&mut self.is_sampled, true)) {
            (true, true) => return Ok(()),
            (true, false) => sampler.operations,
            (false, _) => sampler.operations.min(COUNTED),
        };
        sample(counters, &mut self.steady, |window| {
            workload.warm(operations.min(SETTLING), operations.min(SETTLING))?;
            workload.perform(operations, &mut |work| window.count(work))?;
            Ok(operations)
        })
    }

    /// Counts the workload in cold `bursts`, if it has them, and writes all the counts into `row`.
    pub fn finish(
        self,
        counters: &Counters,
        workload: &mut Workload,
        bursts: Result<&Bursts, &str>,
        row: &mut Row,
    ) -> Result<(), Failure> {
        let mut cold = CountSamples::of(Scope::Fills);
        if let Ok(bursts) = bursts {
            let mut left = bursts.spent();
            for _ in 0..COLD_SAMPLES {
                sample(counters, &mut cold, |window| {
                    workload.spread(|workload| bursts.count(workload, &mut left, window))
                })?;
            }
        }
        let mut cold = to_record::counted(counters.counts(cold, bursts.err().unwrap_or_default()));
        for (steady, metric) in Metric::COUNTED_COLD {
            row.metrics.extend(cold.remove(&steady).map(|reading| (metric, reading)));
        }
        row.metrics.extend(to_record::counted(counters.counts(self.steady, "no sample was taken")));
        Ok(())
    }
}

fn sample(
    counters: &Counters,
    samples: &mut CountSamples,
    mut work: impl FnMut(&mut CountingWindow) -> Result<usize, Failure>,
) -> Result<(), Failure> {
    let mut outcome = Ok(0);
    counters.sample(samples, &mut |window| {
        outcome = outcome.clone().and_then(|_| work(window));
        outcome.clone().unwrap_or_default() as u64
    });
    outcome.map(drop)
}

/// Marks what `Counting::finish` would have added as missing.
pub fn leave_uncounted(row: &mut Row) {
    let metrics = Metric::COUNTED.into_iter().chain(Metric::COUNTED_COLD.map(|(_, cold)| cold));
    let reading = Reading::missing("the run left out the counters, to save time");
    row.metrics.extend(metrics.map(|metric| (metric, reading.clone())));
}
