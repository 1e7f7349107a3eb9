//! The quantities in a record, and where each value came from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::EnumMessage;

use crate::stats::Estimate;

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
    EnumMessage,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    /// Nanoseconds, making the key included.
    Ns,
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

    /// Touched lines that the residency probe found outside L1.
    L1MissesSampled,
    /// Touched lines that the residency probe found in no cache.
    LlcMissesSampled,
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
    /// Nanoseconds predicted by bare line counts: modelled lines times the cost of a missed line.
    NsFromLines,
    /// The machine's limit: lines missed times the calibrated cost of a prefetched line.
    NsFloor,

    /// Keys in overflow over all held keys.
    OverflowShare,
    /// Keys in their second bucket over all held keys.
    SecondShare,
}

impl Metric {
    /// What the metric means, as a sentence.
    pub fn meaning(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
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
    /// The lower end of the 95% interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<f64>,
    /// The upper end of the 95% interval.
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
        Self {
            low: None,
            high: None,
            ..Self::estimated(Estimate { value, low: value, high: value }, source)
        }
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
