//! The quantities that are counted, and the perf events that can stand for them.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::machine::Pmu;

// From the kernel's `perf_event.h`.
pub(super) const TYPE_HARDWARE: u32 = 0;
pub(super) const TYPE_CACHE: u32 = 3;
const TYPE_RAW: u32 = 4;

/// What the counters measure. Each is shown under the name that users know it by.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Quantity {
    /// L1D line fills of any cause, prefetches included.
    L1Misses,
    /// Demand loads that missed L1D.
    L1DemandMisses,
    /// L2 misses of any cause, prefetches included.
    L2Misses,
    /// Last-level misses of any cause, prefetches included.
    LlcMisses,
    /// Demand loads that missed the last level.
    LlcDemandMisses,
    /// Page walks for data.
    DtlbWalks,
    /// Core cycles.
    Cycles,
    /// Instructions retired.
    Instructions,
    /// Mispredicted branches.
    BranchMisses,
}

/// The user's own raw codes for some quantities. The counts of several codes are added.
pub type GivenEvents = BTreeMap<Quantity, Vec<u64>>;

/// The two fields of `perf_event_attr` that choose an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selector {
    /// A generic class of events, or the number of a PMU.
    pub kind: u32,
    /// The event within it.
    pub config: u64,
}

/// Something that the PMU of the pinned core can be asked to count.
#[derive(Clone, Debug)]
pub struct Event {
    /// The vendor's or the kernel's name for it.
    pub name: String,
    /// What it counts, in words.
    pub counts: &'static str,
    /// What the kernel is asked for. The counts of several selectors are added.
    pub selectors: Vec<Selector>,
    pub(super) standing: Standing,
}

/// How much is known of an event's level and of its treatment of prefetches. Checks settle the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Standing {
    Documented,
    Doubted,
    /// It is the user's own.
    Given,
}

impl Event {
    pub(super) fn given(codes: &[u64], pmu: Option<&Pmu>) -> Self {
        Self {
            name: format!("raw {}", codes.iter().map(|code| format!("{code:#x}")).join("+")),
            counts: "an event that was given with --event",
            selectors: raw_selectors(codes, pmu),
            standing: Standing::Given,
        }
    }
}

/// An event in the table of a core design.
#[derive(Clone, Copy)]
pub(super) struct Listed {
    name: &'static str,
    counts: &'static str,
    code: Code,
    standing: Standing,
}

#[derive(Clone, Copy)]
enum Code {
    /// A type and config that the kernel maps to this CPU's own event.
    Generic(u32, u64),
    /// The vendor's codes.
    Raw(&'static [u64]),
}

pub(super) const fn raw(name: &'static str, codes: &'static [u64], counts: &'static str) -> Listed {
    Listed { name, counts, code: Code::Raw(codes), standing: Standing::Documented }
}

pub(super) const fn generic(
    name: &'static str,
    (kind, config): (u32, u64),
    counts: &'static str,
) -> Listed {
    Listed { name, counts, code: Code::Generic(kind, config), standing: Standing::Documented }
}

impl Listed {
    pub const fn doubted(self) -> Self {
        Self { standing: Standing::Doubted, ..self }
    }

    /// Left to itself the kernel binds events to a hybrid's P-cores, where they count nothing for a
    /// thread on an E-core.
    pub fn on(self, pmu: Option<&Pmu>) -> Event {
        let selectors = match self.code {
            Code::Raw(codes) => raw_selectors(codes, pmu),
            Code::Generic(kind, config) => {
                let hybrid = pmu.filter(|pmu| pmu.name.starts_with("cpu_"));
                let config = config | hybrid.map_or(0, |pmu| u64::from(pmu.kind) << 32);
                vec![Selector { kind, config }]
            }
        };
        Event { name: self.name.into(), counts: self.counts, selectors, standing: self.standing }
    }
}

fn raw_selectors(codes: &[u64], pmu: Option<&Pmu>) -> Vec<Selector> {
    let kind = pmu.map_or(TYPE_RAW, |pmu| pmu.kind);
    codes.iter().map(|&config| Selector { kind, config }).collect()
}
