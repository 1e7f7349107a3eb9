//! The quantities in a record, and where each value came from.

use std::collections::BTreeMap;

use cacheline_base::stats::Estimate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Readings by metric.
pub type Metrics = BTreeMap<Metric, Reading>;

/// A quantity. Each has one source, and none stands in for another.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// Steady nanoseconds: with whatever the caches keep of the table, making the key included. The
    /// interval is the range to expect as the cache's share changes.
    Ns,
    /// Nanoseconds with none of the table cached. In a mix, lookups of the newest sixteenth of the
    /// keys are spread evenly over it. If `samples.shared_core` is set, the interval is a wide range.
    NsCold,
    /// Nanoseconds at best: lines that the whole last level could hold are in the core's own caches.
    /// If `samples.shared_core` is set, the interval is a wide range.
    NsWarm,
    /// The share of the steady samples at whose end the core's other hardware thread was running.
    CoreShared,
    /// Nanoseconds that half the insertions stay under, timed one by one.
    NsP50,
    /// Nanoseconds that 99% of insertions stay under, timed one by one.
    NsP99,
    /// Nanoseconds that 99.9% of insertions stay under, timed one by one.
    NsP999,
    /// Bytes in the table, every side array included.
    TableBytes,
    /// Table bytes over keys held.
    BytesPerKey,
    /// Lines that the published line model charges.
    LinesModelled,
    /// Bucket reads that the published churn model charges.
    ReadsModelled,
    /// Distinct lines that the timed code reads or writes.
    LinesTouched,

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
    /// L1D line fills of any cause, with none of the table cached.
    L1MissesCold,
    /// Last-level misses of any cause, with none of the table cached.
    LlcMissesCold,

    /// Touched lines that the residency probe found outside L1.
    L1MissesSampled,
    /// Touched lines that the residency probe found in no cache.
    LlcMissesSampled,
    /// The share of the tags that the residency probe found cached after the steady samples.
    TagsCached,
    /// Of one array: the share that the residency probe found cached after the steady samples.
    CachedShare,
    /// Of one array: the share of its touched lines that the probe found cached in the cold state.
    CachedShareCold,
    /// Lines that an operation brings into a flushed cache, asked for or not.
    LinesFetched,
    /// The fetched lines that the code touched.
    LinesFetchedTouched,
    /// The fetched lines that are untouched parts of the two candidate buckets.
    LinesFetchedBuckets,
    /// The fetched lines that lie next to those.
    LinesFetchedNeighbours,
    /// Touched lines that the cache model expects to miss L1.
    L1MissesPredicted,
    /// Touched lines that the cache model expects to miss the last level.
    LlcMissesPredicted,
    /// Nanoseconds predicted from the trace and the calibration.
    NsPredicted,
    /// The same with none of the table cached.
    NsPredictedCold,
    /// Nanoseconds predicted by bare line counts: modelled lines times the cost of a missed line.
    NsFromLines,
    /// The least that a steady batch could take: lines missed times the cost of a prefetched line.
    NsFloor,

    /// Keys in overflow over all held keys.
    OverflowShare,
    /// Keys in their second bucket over all held keys.
    SecondShare,

    /// The share of runs in which every key was placed.
    Builds,
    /// The load at the first failed insertion, or at the end if none failed.
    LoadReached,
    /// Lines charged for a held key in the inline layout.
    InlineHitLines,
    /// Lines charged for an absent key in the inline layout.
    InlineAbsentLines,
    /// The most lines charged for any lookup of any run in the inline layout.
    InlineMaxLines,
    /// Lines charged for a held key in the tagged layout.
    TaggedHitLines,
    /// Lines charged for an absent key in the tagged layout.
    TaggedAbsentLines,
    /// Lines charged for a held key in the layout that the case names.
    HitLines,
    /// Lines charged for an absent key in the layout that the case names.
    AbsentLines,
    /// A share of keys that no placement can keep in their first bucket.
    SecondShareBound,
    /// The share of absent lookups that go on past the first bucket.
    AbsentSecondShare,
    /// Entries of other keys that a lookup of a held key reads.
    HitFalseMatches,
    /// Entries of other keys that a lookup of an absent key reads.
    AbsentFalseMatches,
    /// Ordered tags examined for a held key.
    HitComparisons,
    /// Ordered tags examined for an absent key.
    AbsentComparisons,
    /// Swaps that an insertion makes to keep buckets in tag order.
    ShiftsPerInsert,
    /// Slots that linear probing reads for an absent key, the empty one included.
    ProbingAbsentEntries,
    /// Misses of linear probing for an absent key, in a small modelled LRU cache.
    ProbingAbsentCacheMisses,
    /// Misses of the inline layout for an absent key, in a small modelled LRU cache.
    InlineAbsentCacheMisses,
    /// Empty slots over all slots.
    EmptyShare,
    /// Bucket reads an insertion.
    InsertReads,
    /// Kicks an insertion.
    KicksPerInsert,
    /// The share of kicks whose victim found room.
    RoomAfterKick,
    /// The share of kicks that a stored bit guided.
    BitCoverage,
    /// The share of guided kicks whose victim found room.
    BitAccuracy,
    /// Bucket reads an insertion that go to setting room bits.
    BitPrice,
    /// Bucket reads a lookup, with all held keys equally likely.
    EvenLookup,
    /// Bucket reads a lookup, with weight 1/r on the r-th newest key.
    RecencyLookup,
    /// Bucket reads an operation, at the case's `mix` of recency lookups to an insertion.
    OpCost,
    /// Bucket reads an operation, at 0.1 lookups an insertion.
    #[serde(rename = "op_cost_at_0_1")]
    #[strum(serialize = "op_cost_at_0_1")]
    OpCostAt01,
    /// Bucket reads an operation, at 0.3 lookups an insertion.
    #[serde(rename = "op_cost_at_0_3")]
    #[strum(serialize = "op_cost_at_0_3")]
    OpCostAt03,
    /// Bucket reads an operation, at 1 lookup an insertion.
    #[serde(rename = "op_cost_at_1")]
    #[strum(serialize = "op_cost_at_1")]
    OpCostAt1,
    /// Bucket reads an operation, at 3 lookups an insertion.
    #[serde(rename = "op_cost_at_3")]
    #[strum(serialize = "op_cost_at_3")]
    OpCostAt3,
    /// Bucket reads an operation, at 10 lookups an insertion.
    #[serde(rename = "op_cost_at_10")]
    #[strum(serialize = "op_cost_at_10")]
    OpCostAt10,
    /// Bucket reads an operation, at 30 lookups an insertion.
    #[serde(rename = "op_cost_at_30")]
    #[strum(serialize = "op_cost_at_30")]
    OpCostAt30,
    /// Bucket reads an operation, at 100 lookups an insertion.
    #[serde(rename = "op_cost_at_100")]
    #[strum(serialize = "op_cost_at_100")]
    OpCostAt100,
}

impl Metric {
    /// Those that have a perf event of their own.
    #[doc(hidden)]
    pub const COUNTED: [Self; 9] = [
        Self::L1Misses,
        Self::L1DemandMisses,
        Self::L2Misses,
        Self::LlcMisses,
        Self::LlcDemandMisses,
        Self::DtlbWalks,
        Self::Cycles,
        Self::Instructions,
        Self::BranchMisses,
    ];

    /// Those that are counted in the cold state too, each with its name there.
    #[doc(hidden)]
    pub const COUNTED_COLD: [(Self, Self); 2] =
        [(Self::L1Misses, Self::L1MissesCold), (Self::LlcMisses, Self::LlcMissesCold)];

    /// The metric whose event counts this one, if it is counted.
    #[doc(hidden)]
    pub fn counted_as(self) -> Option<Self> {
        let steady = Self::COUNTED_COLD.into_iter().find(|&(_, cold)| cold == self);
        steady.map(|(steady, _)| steady).or(Self::COUNTED.contains(&self).then_some(self))
    }
}

/// Where a value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Source {
    /// The wall clock.
    Clock,
    /// A perf event.
    Perf,
    /// The residency probe.
    Probe,
    /// A trace of the timed code.
    Trace,
    /// A model: the published conventions, or our cache and time models.
    Model,
    /// The sizes allocated.
    Allocation,
}

/// A value and its source, or null and the reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    /// The value. Null when there is none; 0 always means zero.
    pub value: Option<f64>,
    /// The lower end of the 95% interval, or for `ns` of its range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<f64>,
    /// The upper end of the 95% interval, or for `ns` of its range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub high: Option<f64>,
    /// Where the value came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Why there is no value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Reading {
    /// A value with no interval.
    pub fn exact(value: f64, source: Source) -> Self {
        Self { low: None, high: None, ..Self::estimated(Estimate::exact(value), source) }
    }

    /// A value with its interval. JSON has no NaN, so one that is not finite becomes a missing one.
    pub fn estimated(Estimate { value, low, high }: Estimate, source: Source) -> Self {
        if ![value, low, high].iter().all(|number| number.is_finite()) {
            return Self::missing("there was nothing to divide by");
        }
        Self {
            value: Some(value),
            low: Some(low),
            high: Some(high),
            source: Some(source),
            reason: None,
        }
    }

    /// No value, and why.
    pub fn missing(reason: impl Into<String>) -> Self {
        Self { value: None, low: None, high: None, source: None, reason: Some(reason.into()) }
    }

    /// The value and its interval, which has no width for an exact value.
    pub fn estimate(&self) -> Option<Estimate> {
        let value = self.value?;
        Some(Estimate { value, low: self.low.unwrap_or(value), high: self.high.unwrap_or(value) })
    }
}
