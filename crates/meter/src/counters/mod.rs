//! Hardware counters: chosen by CPU model, checked on known answers, and never multiplexed.

mod cause;
mod checks;
mod events;
mod kernels;
mod passes;
mod window;

#[cfg(test)]
mod tests;

use std::io;

use itertools::Itertools;

use self::cause::{Access, Cause};
use self::events::Event;
use self::kernels::{Kernel, Kernels};
use self::passes::Bank;
pub use self::window::Window;
use crate::machine::Host;
use cacheline_record::{CounterCheck, CounterEvent, Metric, Metrics, Reading, Selector, Source};

/// One counted metric, and how far its event got.
struct Candidate {
    metric: Metric,
    event: Option<Event>,
    selectors: Vec<Selector>,
    checks: Vec<CounterCheck>,
    unusable: Option<Cause>,
}

/// The events that work on the pinned core, and the reasons for those that do not. No counter is
/// open between measurements, so timing is not disturbed.
pub struct Counters {
    bank: Bank,
    candidates: Vec<Candidate>,
    /// The usable candidates, in sets that the PMU counts at once.
    passes: Vec<Vec<usize>>,
}

impl Counters {
    /// Chooses and checks the events. Call it, and [`Self::measure`], on the pinned thread.
    pub fn open(host: &Host) -> Self {
        Self::open_checked_by(host, || {
            let mut kernels = Kernels::new()?;
            Ok(move |kernel, window: &mut Window| kernels.run(kernel, window))
        })
    }

    fn open_checked_by<Run: FnMut(Kernel, &mut Window) -> u64>(
        host: &Host,
        prepare: impl FnOnce() -> io::Result<Run>,
    ) -> Self {
        let mut counters = Self::unchecked(host);
        if !counters.passes.is_empty() {
            match prepare() {
                Ok(mut run) => counters.check(&mut run),
                Err(error) => counters.candidates.iter_mut().for_each(|candidate| {
                    candidate.unusable.get_or_insert(Cause::Unchecked(error.to_string()));
                }),
            }
            counters.plan();
        }
        counters
    }

    /// The events that open and get a counter.
    fn unchecked(host: &Host) -> Self {
        let bank = Bank { core: host.core(), access: Access::of(host) };
        let pmu = host.pmu();
        let candidates = events::choose(host.cpu_id(), pmu.as_ref()).map(|(metric, event)| {
            let selectors = event.map_or(Vec::new(), |event| event.selectors(pmu.as_ref()));
            let unusable = match event {
                Some(_) => bank.fits(&[&selectors]).err(),
                None => Some(bank.access.or_no_pmu(Cause::NoEvent)),
            };
            Candidate { metric, event, selectors, checks: Vec::new(), unusable }
        });
        let mut counters = Self { bank, candidates: candidates.into(), passes: Vec::new() };
        counters.plan();
        counters
    }

    fn selectors(&self, pass: &[usize]) -> Vec<&[Selector]> {
        pass.iter().map(|&index| &self.candidates[index].selectors[..]).collect()
    }

    /// Puts each usable event in the first pass that has room for it.
    fn plan(&mut self) {
        let mut passes: Vec<Vec<usize>> = Vec::new();
        for index in self.candidates.iter().positions(|candidate| candidate.unusable.is_none()) {
            let has_room = |pass: &&mut Vec<usize>| {
                self.bank.fits(&self.selectors(&[pass, &[index][..]].concat())).is_ok()
            };
            match passes.iter_mut().find(has_room) {
                Some(pass) => pass.push(index),
                None => passes.push(vec![index]),
            }
        }
        self.passes = passes;
    }

    /// Checks each event while the rest of its pass is counting too, as it will be when it
    /// measures: some virtual PMUs have fewer working counters than they admit to.
    fn check(&mut self, run: &mut impl FnMut(Kernel, &mut Window) -> u64) {
        for pass in self.passes.clone() {
            for (position, &index) in pass.iter().enumerate() {
                let Candidate { metric, event: Some(event), .. } = self.candidates[index] else {
                    continue;
                };
                let selectors = self.selectors(&pass);
                let checks =
                    checks::expectations(metric, &event).into_iter().map(|(kernel, range)| {
                        let mut counts =
                            self.bank.sample(&selectors, &mut |window| run(kernel, window));
                        let counted = counts.swap_remove(position)?.value;
                        let (least, most) = range.into_inner();
                        Ok(CounterCheck { step: kernel.to_string(), counted, least, most })
                    });
                let checks: Result<Vec<_>, Cause> = checks.collect();
                let candidate = &mut self.candidates[index];
                candidate.checks = checks.clone().unwrap_or_default();
                candidate.unusable = checks.and_then(|checks| checks::judge(&checks)).err();
            }
        }
    }

    /// The event behind each counted metric, for the record.
    pub fn events(&self) -> Vec<CounterEvent> {
        let describe = |candidate: &Candidate| CounterEvent {
            metric: candidate.metric,
            event: candidate.event.map(|event| event.name.into()),
            counts: candidate.event.map(|event| event.counts.into()),
            unusable: candidate.unusable.as_ref().map(Cause::to_string),
            selectors: candidate.selectors.clone(),
            checks: candidate.checks.clone(),
        };
        self.candidates.iter().map(describe).collect()
    }

    /// What is missing, why, and the fix: a paragraph for each cause. `None` if nothing is.
    pub fn advice(&self) -> Option<String> {
        let causes = self.candidates.iter().filter_map(|candidate| candidate.unusable.as_ref());
        let paragraphs = causes.unique_by(|cause| cause.to_string()).map(|cause| {
            let lost = self.candidates.iter().filter(|lost| lost.unusable.as_ref() == Some(cause));
            let lost: Vec<Metric> = lost.map(|candidate| candidate.metric).collect();
            let subject = if lost.len() == self.candidates.len() {
                "hardware counters".into()
            } else {
                lost.iter().join(", ")
            };
            let fix = cause.fix().map(|fix| format!("\nFix: {fix}.")).unwrap_or_default();
            format!("No {subject}: {cause}.{fix}")
        });
        Some(paragraphs.format("\n").to_string()).filter(|advice| !advice.is_empty())
    }

    /// Whether both L1 and last-level misses are counted, of any cause or on demand.
    pub fn counts_misses(&self) -> bool {
        let counts = |metrics: [Metric; 2]| {
            self.passes
                .concat()
                .iter()
                .any(|&index| metrics.contains(&self.candidates[index].metric))
        };
        counts([Metric::L1Misses, Metric::L1DemandMisses])
            && counts([Metric::LlcMisses, Metric::LlcDemandMisses])
    }

    /// Every counted metric for one operation, or null and the cause. `work` prepares, counts
    /// inside the window and returns the operations that it did there. It is called five times
    /// for each pass, and so never if no event is usable.
    pub fn measure(&mut self, work: &mut dyn FnMut(&mut Window) -> u64) -> Metrics {
        let mut metrics = Metrics::new();
        for Candidate { metric, unusable, .. } in &self.candidates {
            metrics.extend(
                unusable.as_ref().map(|cause| (*metric, Reading::missing(cause.to_string()))),
            );
        }
        for pass in &self.passes {
            for (&index, count) in pass.iter().zip(self.bank.sample(&self.selectors(pass), work)) {
                let reading = match count {
                    Ok(estimate) => Reading::estimated(estimate, Source::Perf),
                    Err(cause) => Reading::missing(cause.to_string()),
                };
                metrics.insert(self.candidates[index].metric, reading);
            }
        }
        metrics
    }
}
