//! One case in two records.

use cacheline_base::stats::Estimate;
use cacheline_record::{Case, Metric, Params, TableFacts};

use super::shift::{NOTABLE_SHIFT, has_same_reference, is_same_cpu, machine_changes};
use crate::built::LOAD_GAP;
use crate::compiled;
use crate::intervals::{quotient, quotient_apart, stretched};
use crate::readings::{
    CONTROLLED, follows_the_cache, had_shared_core, is_a_time, sharing_gap, trusted, within_run,
};
use crate::reference::without_shift;
use crate::results::Results;

/// The gaps from which two tables count as unlike.
const HUGE_SHARE_GAP: f64 = 0.25;
const LLC_RATIO_FACTOR: f64 = 1.25;

/// Tables feel a larger change in the reference loop too unequally for it to be divided out. It
/// usually means that one run never had the core to itself.
const LARGEST_SHIFT: f64 = 1.35;

/// The log factors by which the times of equal code differ between runs, beyond what their samples
/// and the reference show. A large table loses some of its warm lines while the rest is flushed, and
/// on a shared core all times move with what the other thread does.
const UNEXPLAINED: f64 = 0.04;
const UNEXPLAINED_WARM: f64 = 0.12;
const UNEXPLAINED_SHARED: f64 = 0.15;

/// Cases with equal parameters, each with its record.
pub(super) struct Pair<'r, 'a> {
    pub old: (&'r Results<'a>, &'a Case),
    pub new: (&'r Results<'a>, &'a Case),
}

/// How one metric moved.
pub(super) struct Change {
    /// New over old, with both runs' noise and less `machine`. `None` if the old value is zero and
    /// the new one is not.
    pub ratio: Option<Estimate>,
    /// The part of a change in time that the reference loop had too, on one kind of CPU.
    pub machine: Option<Estimate>,
    /// Whether it rose by more than the noise.
    rose: bool,
}

/// Why a metric has no ratio.
#[derive(Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Obstacle {
    Failed,
    Noisy,
    #[strum(to_string = "missing")]
    Missing(Option<String>),
    #[strum(to_string = "unlike meters")]
    Unlike,
    Absent,
    #[strum(to_string = "core shared")]
    SharedCore,
    /// The two machines differ, or have made the tables differ, in a way that bears on the metric.
    #[strum(to_string = "unlike machines")]
    OtherMachine(&'static str),
}

impl Obstacle {
    /// As a reason why `metric` was not checked against the record `name`.
    pub(super) fn explain(&self, metric: Metric, name: &str) -> String {
        match self {
            Self::Failed => "the case failed".to_owned(),
            Self::Noisy => format!("{metric} is noisy"),
            Self::Missing(None) => format!("{metric} is null or missing"),
            Self::Missing(Some(reason)) => format!("{metric} is null or missing ({reason})"),
            Self::Unlike => format!("{metric} is not comparable: it came from unlike meters"),
            Self::SharedCore => format!(
                "{metric} is not comparable: other work shared the core in only one of the runs, \
                 which needs a longer --wait"
            ),
            Self::Absent => format!("the case is missing from {name}"),
            Self::OtherMachine(how) => format!("{metric} is not comparable: {how}"),
        }
    }
}

/// A way in which the two tables differed although the same was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub(super) enum Flag {
    #[strum(to_string = "the share granted in huge pages differs")]
    Pages,
    #[strum(to_string = "the table's size over the LLC's differs")]
    LlcRatio,
    #[strum(to_string = "auto chose another design")]
    Choice,
    #[strum(
        to_string = "the loops were compiled differently, which bears on time and instructions"
    )]
    Compiled,
}

impl Change {
    pub(super) fn exceeds(&self, threshold: f64) -> bool {
        self.rose && self.may_exceed(threshold)
    }

    /// The same, whatever the noise.
    pub(super) fn may_exceed(&self, threshold: f64) -> bool {
        self.ratio.is_none_or(|ratio| ratio.value > 1.0 + threshold)
    }
}

impl Pair<'_, '_> {
    /// The times that a rerun would confirm: cold, and warm for a table that fits in the LLC; or else
    /// the steady one. A time that only one side could measure is among them, so that its absence is seen.
    pub(super) fn surest_times(&self) -> Vec<Metric> {
        let cases = [self.old.1, self.new.1];
        let is_due = |time: &Metric| {
            cases.iter().all(|case| case.metrics.contains_key(time))
                && cases.iter().any(|case| case.value(*time).is_some())
        };
        let mut controlled: Vec<_> = CONTROLLED.into_iter().filter(is_due).collect();
        // A large table's warm time moves by half with what other work evicts, so it is a last resort.
        if self.old.0.in_cache(self.old.1) == Some(false) {
            controlled.truncate(1);
        }
        if controlled.is_empty() { vec![Metric::Ns] } else { controlled }
    }

    pub(super) fn change(&self, metric: Metric) -> Result<Change, Obstacle> {
        let ((old_run, old), (new_run, new)) = (self.old, self.new);
        if old.failure.is_some() || new.failure.is_some() {
            return Err(Obstacle::Failed);
        }
        let reason = || [old, new].iter().find_map(|it| it.metrics.get(&metric)?.reason.clone());
        old.value(metric).and(new.value(metric)).ok_or_else(|| Obstacle::Missing(reason()))?;
        if self.unlike_meters(metric).is_some() {
            return Err(Obstacle::Unlike);
        }
        let (before, after) =
            trusted(old, metric).zip(trusted(new, metric)).ok_or(Obstacle::Noisy)?;
        // The stated ranges allow for another machine, and a rise could hide behind them.
        let sampled = within_run(new, metric).zip(within_run(old, metric));
        if CONTROLLED.contains(&metric) {
            let is_large = old_run.in_cache(old) != Some(true);
            let between_runs = match (had_shared_core(old), had_shared_core(new)) {
                (false, false) if metric == Metric::NsWarm && is_large => UNEXPLAINED_WARM,
                (false, false) => UNEXPLAINED,
                (true, true) => UNEXPLAINED_SHARED,
                _ => return Err(Obstacle::SharedCore),
            };
            let ratio = sampled.and_then(|(after, before)| quotient_apart(after, before));
            let ratio = ratio.ok_or(Obstacle::Missing(None))?.widened(between_runs);
            let ratio = stretched(ratio, old_run.stretch);
            let machine = (new_run.machine_shift(new, self.old, metric))
                .filter(|_| has_same_reference([old_run.record, new_run.record]));
            let ratio = machine.and_then(|shift| without_shift(ratio, shift)).unwrap_or(ratio);
            return Ok(Change { ratio: Some(ratio), machine, rose: ratio.low > 1.0 });
        }
        let noise = old_run.noise_of(old, metric).hypot(new_run.noise_of(new, metric));
        let both_zero = (before.value == 0.0 && after.value == 0.0).then_some(Estimate::exact(1.0));
        let ratio = quotient(after, before).map(|ratio| ratio.widened(noise)).or(both_zero);
        let sampled = sampled.and_then(|(after, before)| quotient(after, before));
        let rose = sampled.map_or(after.low > before.high, |ratio| ratio.widened(noise).low > 1.0);
        Ok(Change { ratio, machine: None, rose })
    }

    /// The change in `metric`, if a gate at `threshold` can put it down to the code.
    pub(super) fn gated_change(&self, metric: Metric, threshold: f64) -> Result<Change, Obstacle> {
        use Metric::*;
        let (old, new) = (self.old.1, self.new.1);
        let change = self.change(metric)?;
        let Some((old_table, new_table)) = old.table.as_ref().zip(new.table.as_ref()) else {
            return Ok(change);
        };
        let is_by_design = matches!(
            metric,
            LinesModelled
                | ReadsModelled
                | LinesTouched
                | BytesPerKey
                | SecondShare
                | OverflowShare
                | Instructions
        );
        let design =
            |case: &Case| case.chosen.clone().map(|chosen| Params { load: None, ..chosen });
        let loads = old_table.load.zip(new_table.load);
        // With equal keys, another design or load is a change in the code, and is gated.
        let resized = old_table.keys != new_table.keys;
        let records = [self.old.0.record, self.new.0.record];
        let shift = self.new.0.machine_shift(new, self.old, metric);
        let shift = shift.map_or(0.0, |shift| shift.value.ln().abs());
        let is_unclear = !change.rose && change.may_exceed(threshold);
        let how = if records[0].machine.line_bytes != records[1].machine.line_bytes {
            "the machines' lines differ in size"
        } else if resized && design(old) != design(new) {
            "auto chose another design for another size of table"
        } else if resized && loads.is_some_and(|(old, new)| (old - new).abs() > LOAD_GAP) {
            "the tables differ in size, and so in load"
        } else if resized && !is_by_design {
            "the tables differ in size"
        } else if self.flags().contains(&Flag::Pages) && !is_by_design && metric != TableBytes {
            "the tables' shares of huge pages differ"
        } else if self.flags().contains(&Flag::Compiled) && follows_the_instructions(metric) {
            "the loops were compiled differently"
        } else if follows_the_cpu(metric) && !is_same_cpu(records) {
            "the machine changed, to another CPU"
        } else if shift > LARGEST_SHIFT.ln() {
            "the machine changed by over a third, as the reference loop shows"
        } else if shift > NOTABLE_SHIFT && !has_same_reference(records) {
            "the reference loop changed, and either the machine or the compiler may be the cause"
        } else if is_unclear && CONTROLLED.contains(&metric) && had_shared_core(old) {
            "it rose, but other work shared the core in both runs, which need a longer --wait"
        } else if follows_the_cache(metric) && is_a_time(metric) && sharing_gap(old, new) > 0.5 {
            "the machine changed: other work shared the core more in one run"
        } else if follows_the_cache(metric) && !machine_changes(records).is_empty() {
            "the machine changed, as the two calibrations show"
        } else {
            return Ok(change);
        };
        Err(Obstacle::OtherMachine(how))
    }

    /// How the two values of `metric` were come by, if not in the same way.
    pub(super) fn unlike_meters(&self, metric: Metric) -> Option<String> {
        let meter = |(run, case): (&Results, &Case)| {
            let source = case.metrics.get(&metric)?.source?;
            let counter =
                run.record.counters.iter().find(|it| Some(it.metric) == metric.counted_as());
            Some(counter.and_then(|counter| counter.event.clone()).unwrap_or(source.to_string()))
        };
        let (old, new) = (meter(self.old)?, meter(self.new)?);
        (old != new).then(|| format!("one is from {old} and the other from {new}"))
    }

    pub(super) fn flags(&self) -> Vec<Flag> {
        let (old, new) = (self.old.1, self.new.1);
        let tables = old.table.as_ref().zip(new.table.as_ref());
        let differ =
            |test: fn(&TableFacts, &TableFacts) -> bool| tables.is_some_and(|(a, b)| test(a, b));
        let pages = differ(|old, new| {
            let shares = old.huge_page_share.zip(new.huge_page_share);
            shares.is_some_and(|(old, new)| (old - new).abs() > HUGE_SHARE_GAP)
        });
        let sizes = differ(|old, new| {
            let ratios = old.llc_ratio.zip(new.llc_ratio);
            ratios.is_some_and(|(old, new)| (old / new).ln().abs() > LLC_RATIO_FACTOR.ln())
        });
        let levels = compiled::level(old).zip(compiled::level(new));
        let flags = [
            (Flag::Pages, pages),
            (Flag::LlcRatio, sizes),
            (Flag::Choice, old.chosen != new.chosen),
            (Flag::Compiled, levels.is_some_and(|(old, new)| old != new)),
        ];
        flags.into_iter().filter(|&(_, raised)| raised).map(|(flag, _)| flag).collect()
    }
}

/// Whether `metric` depends on which instructions ran, and not only on the memory that they touched.
fn follows_the_instructions(metric: Metric) -> bool {
    is_a_time(metric) || matches!(metric, Metric::Instructions | Metric::BranchMisses)
}

/// Whether equal code gives another value on another CPU. Vendors give unlike events one name.
fn follows_the_cpu(metric: Metric) -> bool {
    is_a_time(metric) || metric.counted_as().is_some_and(|metric| metric != Metric::Instructions)
}
