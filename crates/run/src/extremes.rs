//! The two ends between which a case's steady time lies: cold, with none of its table cached, and
//! warm, with as much as the LLC could hold. The run sets up both states itself, and samples them while
//! it has the core to itself, so that neither depends on other work.

use std::time::Duration;

use cacheline_base::stats::{Estimate, lower_quartile};
use cacheline_base::terms::{Array, Bytes, Mode};
use cacheline_meter::{Census, Era, Operations, Probe, Reference, Sibling, flush};
use cacheline_record::{Case as Row, Metric, Reading, Source};

use crate::case::{Case, Work};
use crate::cold::{Bursts, NotCold};
use crate::explain::set_by_array;
use crate::failure::Failure;
use crate::pace::operations_in;
use crate::ranges::{for_a_rerun, mark_shared, range, unless_evicted};
use crate::sampler::rounded;
use crate::workload::Workload;

/// The cold samples in a visit. They share its flush, which takes longer than they do.
const COLD_IN_A_VISIT: usize = 2;

/// With fewer visits than this, a case has to be sampled with its core shared.
pub const FEWEST_VISITS: usize = 3;

/// Lookups in a warm sample, unless they would take too long. Their lines fit in the core's own caches.
const REPEATED: usize = 1024;
const LONGEST_REPEAT: Duration = Duration::from_micros(500);

/// Lines of each array that the probe times after a steady sample.
const COUNTED: usize = 64;

/// What cold and warm samples need, for all the cases of a run.
pub struct Instruments {
    pub probe: Probe,
    pub reference: Reference,
    pub sibling: Sibling,
    pub llc: Bytes,
    pub line_bytes: usize,
}

/// The samples of one case so far.
pub struct Extremes {
    mode: Mode,
    /// How each state is sampled, or why it is not.
    bursts: Result<Bursts, String>,
    repeated: Result<usize, String>,
    taken: Taken,
    /// The era in which they were taken.
    era: Era,
    /// Whether they are taken whatever the sibling does.
    is_shared: bool,
    exceeds_llc: bool,
    /// Visits so far, with those that gave no samples.
    pub attempts: usize,
    /// `None` if the table does not show its memory.
    steady_census: Option<Census>,
    /// The steady samples, and those of them that ended with the core to themselves.
    steady: usize,
    steady_alone: usize,
}

#[derive(Default)]
struct Taken {
    cold: Vec<f64>,
    warm: Vec<f64>,
    reference: Vec<f64>,
    reference_cached: Vec<f64>,
}

impl Extremes {
    /// Works out which states `case` can be put in, and writes the proof of the cold one into `row`.
    /// An operation takes about `each`.
    pub fn begin(
        instruments: &mut Instruments,
        case: &Case,
        workload: &mut Workload,
        each: Duration,
        row: &mut Row,
    ) -> Result<Self, Failure> {
        let mode = case.work.mode();
        let arrays = match (&row.table, case.work) {
            (None, _) => Err("the control has no table"),
            (_, Work::Build { .. }) => Err("a build starts from a table that is new"),
            (Some(table), _) => workload.table.borrow().arrays().map(|_| table.arrays.clone()),
        };
        let bursts = match &arrays {
            Err(reason) => Err(reason.to_string()),
            Ok(_) if case.is_skewed() => Err("skewed lookups come back to the same lines".into()),
            Ok(arrays) => {
                let mut bursts = Bursts::new(arrays, each, instruments.line_bytes);
                let proof = workload
                    .spread(|workload| bursts.prove(workload, mode, &mut instruments.probe))?;
                proof.iter().for_each(|proof| {
                    set_by_array(row, Metric::CachedShareCold, proof, probed);
                });
                proof.map(|_| bursts).map_err(|obstacle| obstacle.to_string())
            }
        };
        let repeated = match &arrays {
            Err(reason) => Err(reason.to_string()),
            Ok(_) if !case.work.is_lookups() => Err("only lookups can be repeated".into()),
            Ok(_) => Ok(operations_in(LONGEST_REPEAT, each).clamp(1, REPEATED)),
        };
        Ok(Self {
            mode,
            bursts,
            repeated,
            taken: Taken::default(),
            era: instruments.sibling.era(),
            is_shared: false,
            attempts: 0,
            exceeds_llc: row.table.as_ref().is_some_and(|table| table.llc_ratio > Some(1.0)),
            steady_census: arrays.ok().map(|_| Census::default()),
            steady: 0,
            steady_alone: 0,
        })
    }

    /// Notes the state of the core and the caches at the end of a steady sample.
    pub fn observe_steady(&mut self, instruments: &mut Instruments, workload: &Workload) {
        let is_alone = instruments.sibling.is_idle();
        self.enter(instruments.sibling.era());
        self.steady += 1;
        self.steady_alone += usize::from(is_alone);
        if let Some(census) = &mut self.steady_census {
            instruments.probe.count(workload, census, COUNTED);
        }
    }

    /// Forgets what was sampled before `era`, when the core was shared without our knowing.
    pub fn enter(&mut self, era: Era) {
        if std::mem::replace(&mut self.era, era) != era {
            self.steady_alone = 0;
            if !self.is_shared {
                self.taken = Taken::default();
            }
        }
    }

    /// Starts again with the core shared, if it has too few samples with the core to itself.
    pub fn settle_for_shared(&mut self) {
        if self.visits().is_some_and(|visits| visits < FEWEST_VISITS) {
            (self.taken, self.is_shared) = (Taken::default(), true);
            if self.exceeds_llc && self.repeated.is_ok() {
                let reason = "other work on the core evicts warm lines while the rest is flushed";
                self.repeated = Err(reason.to_owned());
            }
        }
    }

    /// How the case is kept cold, or why it cannot be.
    pub fn bursts(&self) -> Result<&Bursts, &str> {
        self.bursts.as_ref().map_err(String::as_str)
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// How many whole visits the samples amount to. `None` if no state can be sampled.
    pub fn visits(&self) -> Option<usize> {
        let Taken { cold, warm, reference, .. } = &self.taken;
        let cold = self.bursts.is_ok().then_some(cold.len() / COLD_IN_A_VISIT);
        let warm = self.repeated.is_ok().then_some(warm.len());
        cold.into_iter().chain(warm).min().map(|visits| visits.min(reference.len()))
    }

    /// Samples each state and the reference, as far as the sibling allows. It leaves the table cold.
    pub fn visit(
        &mut self,
        Instruments { reference, sibling, llc, line_bytes, .. }: &mut Instruments,
        workload: &mut Workload,
    ) -> Result<(), Failure> {
        self.attempts += 1;
        let mut ignored = self.is_shared.then(Sibling::ignored);
        let judge = ignored.as_mut().unwrap_or(&mut *sibling);
        let mut since_flush = usize::MAX;
        if let Ok(lookups) = self.repeated {
            // A shared cache cannot be made to keep lines, so the core's own caches stand in for it.
            workload.run(lookups);
            workload.fetch_ahead(lookups);
            flush::beyond(workload, *llc, *line_bytes);
            let sample = || Workload::timed(|clock| workload.perform(lookups, clock));
            let elapsed = judge.while_idle(sample).transpose()?;
            self.taken.warm.extend(elapsed.map(|it| it.as_nanos() as f64 / lookups as f64));
            if self.bursts.is_ok() {
                flush::within(workload, *llc, *line_bytes);
                since_flush = lookups;
            }
        }
        if let Some((missing, cached)) =
            judge.while_idle(|| (reference.missing(self.mode), reference.cached()))
        {
            self.taken.reference.push(missing);
            self.taken.reference_cached.push(cached);
        }
        if let Ok(bursts) = &self.bursts {
            let sample = |it: &mut _| bursts.samples(it, judge, COLD_IN_A_VISIT, since_flush);
            self.taken.cold.extend(workload.spread(sample)?);
        }
        // If the era ended meanwhile, some of these samples are from before that.
        self.enter(sibling.era());
        Ok(())
    }

    /// Writes both times into `row`, and stretches the steady time that is there over them.
    pub fn report(self, row: &mut Row) {
        let taken = self.taken;
        let time = |samples: &[f64], obstacle: Option<String>| match lower_quartile(
            samples.iter().copied(),
        )
        .filter(|ns| ns.low > 0.0)
        {
            Some(ns) => Reading::estimated(for_a_rerun(ns), Source::Clock),
            None => Reading::missing(obstacle.unwrap_or("its samples were disturbed".into())),
        };
        let (cold, warm) =
            (time(&taken.cold, self.bursts.err()), time(&taken.warm, self.repeated.err()));
        let steady = row.estimate(Metric::Ns).filter(|_| row.table.is_some());
        // Without a cold time it is all that a gate has, and skewed lookups can really beat it.
        let warm =
            unless_evicted(warm, steady.filter(|_| self.exceeds_llc && cold.value.is_some()));
        if let Some(steady) = steady {
            let range = range(steady, warm.estimate(), cold.estimate());
            row.metrics.insert(Metric::Ns, Reading::estimated(range, Source::Clock));
        }
        let shared = 1.0 - self.steady_alone as f64 / self.steady.max(1) as f64;
        let shared = Reading::exact(rounded(&[shared])[0], Source::Clock);
        row.metrics.extend([
            (Metric::NsCold, cold),
            (Metric::NsWarm, warm),
            (Metric::CoreShared, shared),
        ]);
        if let Some(samples) = &mut row.samples {
            [samples.cold, samples.warm, samples.reference, samples.reference_cached] =
                [taken.cold, taken.warm, taken.reference, taken.reference_cached]
                    .map(|ns| rounded(&ns));
        }
        if self.is_shared {
            mark_shared(row);
        }
        if let Some(census) = self.steady_census {
            let shares = census.cached_shares();
            let tags = match &shares {
                None => Reading::missing(NotCold::CoarseTimer.to_string()),
                Some(shares) => (shares.get(&Array::Tags))
                    .map_or(Reading::missing("the table has no array of tags"), probed),
            };
            row.metrics.insert(Metric::TagsCached, tags);
            set_by_array(row, Metric::CachedShare, &shares.unwrap_or_default(), probed);
        }
    }
}

fn probed(share: &Estimate) -> Reading {
    Reading::estimated(*share, Source::Probe)
}

#[cfg(test)]
mod tests;
