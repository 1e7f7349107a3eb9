//! Hardware counters: chosen by CPU model, checked on known answers, and never multiplexed.

mod cause;
mod checks;
mod choice;
mod cores;
mod counter;
mod events;
mod kernels;
mod passes;
mod user_page;
mod window;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use cacheline_base::stats::Estimate;
use itertools::Itertools;
use strum::VariantArray;

pub use self::cause::CounterCheck;
use self::cause::{Access, Cause};
pub use self::choice::EventChoice;
pub use self::events::{Event, GivenEvents, Quantity, Selector};
use self::kernels::{KnownAnswer, KnownAnswers, SetSizes};
pub use self::passes::MOST_COUNTERS;
use self::passes::{Bank, Sample, Work, summarise};
pub use self::window::CountingWindow;
use crate::machine::Host;

/// How often each kernel of a check is run.
const CHECK_REPEATS: usize = 5;

/// Each quantity per operation, or why it could not be counted.
pub type Counts = BTreeMap<Quantity, Result<Estimate, String>>;

/// Usable choices, by index, in sets that the PMU counts at once.
type Passes = Vec<Vec<usize>>;

/// Which quantities to count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// Every one.
    All,
    /// The L1 and last-level misses of any cause.
    Fills,
}

impl Scope {
    /// Its quantities.
    pub fn quantities(self) -> &'static [Quantity] {
        match self {
            Self::All => Quantity::VARIANTS,
            Self::Fills => &[Quantity::L1Misses, Quantity::LlcMisses],
        }
    }
}

/// What has been counted of one kind of work so far.
pub struct CountSamples {
    scope: Scope,
    taken: Vec<(Quantity, Sample)>,
}

impl CountSamples {
    /// None yet.
    pub fn of(scope: Scope) -> Self {
        Self { scope, taken: Vec::new() }
    }
}

/// The events that work on the pinned core, and the reasons for those that do not. No counter
/// runs between samples, so timing is not disturbed.
pub struct Counters {
    bank: Bank,
    choices: Vec<EventChoice>,
    all: Passes,
    fills: Passes,
    _reservation: Option<File>,
}

impl Counters {
    /// Chooses and checks the events. Call it, and [`Self::sample`], on the pinned thread.
    pub fn open(host: &Host, given: &GivenEvents) -> Self {
        Self::open_checked_by(host, given, |sizes| {
            let mut kernels = KnownAnswers::new(sizes)?;
            Ok(move |kernel, window: &mut CountingWindow| kernels.run(kernel, window))
        })
    }

    fn open_checked_by<Run: FnMut(KnownAnswer, &mut CountingWindow) -> u64>(
        host: &Host,
        given: &GivenEvents,
        prepare: impl FnOnce(SetSizes) -> io::Result<Run>,
    ) -> Self {
        let cycles = cores::choose(Quantity::Cycles, host.cpu_id(), host.pmu().as_ref());
        let _reservation =
            cycles.and_then(|event| counter::reserve_pmu(event.selectors[0], host.core()));
        let mut counters = Self { _reservation, ..Self::unchecked(host, given) };
        let sizes = SetSizes::of(host.caches());
        if !counters.all.is_empty() {
            match prepare(sizes) {
                Ok(mut run) => {
                    for pass in std::mem::take(&mut counters.all) {
                        counters.check(&pass, sizes, &mut run);
                    }
                }
                Err(error) => counters.choices.iter_mut().for_each(|choice| {
                    choice.unusable.get_or_insert(Cause::Unchecked(error.to_string()));
                }),
            }
            (counters.all, counters.fills) =
                (counters.plan(Scope::All), counters.plan(Scope::Fills));
        }
        counters
    }

    /// The events that open and get a counter.
    fn unchecked(host: &Host, given: &GivenEvents) -> Self {
        let bank = Bank { core: host.core(), access: Access::of(host) };
        let pmu = host.pmu();
        let choices = Quantity::VARIANTS.iter().map(|&quantity| {
            let event = (given.get(&quantity).map(|codes| Event::given(codes, pmu.as_ref())))
                .or_else(|| cores::choose(quantity, host.cpu_id(), pmu.as_ref()));
            let unusable = match &event {
                Some(event) => bank.fits(&[&event.selectors]).err(),
                None => Some(bank.access.or_no_pmu(Cause::NoEvent)),
            };
            EventChoice { quantity, event, checks: Vec::new(), unusable }
        });
        let choices = choices.collect();
        let mut counters =
            Self { bank, choices, all: Vec::new(), fills: Vec::new(), _reservation: None };
        counters.all = counters.plan(Scope::All);
        counters
    }

    fn selectors(&self, pass: &[usize]) -> Vec<&[Selector]> {
        pass.iter().map(|&index| self.choices[index].selectors()).collect()
    }

    /// Puts each usable event in the first pass that has room for it.
    fn plan(&self, scope: Scope) -> Passes {
        let mut passes = Passes::new();
        let is_wanted =
            |it: &EventChoice| it.unusable.is_none() && scope.quantities().contains(&it.quantity);
        for index in self.choices.iter().positions(is_wanted) {
            let has_room = |pass: &&mut Vec<usize>| {
                self.bank.fits(&self.selectors(&[pass, &[index][..]].concat())).is_ok()
            };
            match passes.iter_mut().find(has_room) {
                Some(pass) => pass.push(index),
                None => passes.push(vec![index]),
            }
        }
        passes
    }

    /// Checks each event while the rest of its pass is counting too, as it will be when it
    /// measures: some virtual PMUs have fewer working counters than they admit to.
    fn check(
        &mut self,
        pass: &[usize],
        sizes: SetSizes,
        run: &mut impl FnMut(KnownAnswer, &mut CountingWindow) -> u64,
    ) {
        let mut by_kernel = BTreeMap::new();
        for (position, &index) in pass.iter().enumerate() {
            let EventChoice { quantity, event: Some(event), .. } = &self.choices[index] else {
                continue;
            };
            let check = |(kernel, allowed)| {
                let sample = |_| self.bank.sample(&self.selectors(pass), &mut |it| run(kernel, it));
                let repeats: &[Vec<Sample>; CHECK_REPEATS] =
                    by_kernel.entry(kernel).or_insert_with(|| std::array::from_fn(sample));
                let counted = summarise(repeats.iter().map(|all| all[position].clone()))?.value;
                Ok(CounterCheck { step: kernel.to_string(), counted, allowed })
            };
            let checks: Result<Vec<_>, Cause> =
                checks::expectations(*quantity, event, sizes).into_iter().map(check).collect();
            let (checks, unusable) = match checks {
                Ok(checks) => {
                    let fault = checks::judge(*quantity, event, sizes, &checks).err();
                    (checks, fault)
                }
                Err(cause) => (Vec::new(), Some(cause)),
            };
            let choice = &mut self.choices[index];
            (choice.checks, choice.unusable) = (checks, unusable);
        }
    }

    /// The event behind each quantity.
    pub fn events(&self) -> &[EventChoice] {
        &self.choices
    }

    /// What is missing, why, and the fixes, a line each. `None` if nothing is.
    pub fn advice(&self) -> Option<String> {
        choice::advice(&self.choices)
    }

    /// Whether both L1 and last-level misses are counted, of any cause or on demand.
    pub fn counts_misses(&self) -> bool {
        let counts = |either: [Quantity; 2]| {
            self.all.concat().iter().any(|&index| either.contains(&self.choices[index].quantity))
        };
        counts([Quantity::L1Misses, Quantity::L1DemandMisses])
            && counts([Quantity::LlcMisses, Quantity::LlcDemandMisses])
    }

    /// Adds a sample of each quantity. `work` prepares, counts inside the window and returns the
    /// operations that it did there. It is called for each pass, and so never if no event is usable.
    pub fn sample(&self, samples: &mut CountSamples, work: &mut Work) {
        for pass in if samples.scope == Scope::All { &self.all } else { &self.fills } {
            let quantities = pass.iter().map(|&index| self.choices[index].quantity);
            samples.taken.extend(quantities.zip(self.bank.sample(&self.selectors(pass), work)));
        }
    }

    /// The median of the `samples` of each quantity. One that could be counted but has none lacks
    /// them for the reason `unsampled`.
    pub fn counts(&self, samples: CountSamples, unsampled: &str) -> Counts {
        let mut taken = samples.taken.into_iter().into_group_map();
        let count = |choice: &EventChoice| {
            let count = match (choice.unusable(), taken.remove(&choice.quantity)) {
                (None, Some(samples)) => summarise(samples).map_err(|cause| cause.to_string()),
                (reason, _) => Err(reason.unwrap_or_else(|| unsampled.to_owned())),
            };
            (choice.quantity, count)
        };
        let wanted = samples.scope.quantities();
        self.choices.iter().filter(|it| wanted.contains(&it.quantity)).map(count).collect()
    }
}
