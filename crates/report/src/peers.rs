//! Speed against the record's baselines, and against the machine's floor.

use cacheline_base::stats::Estimate;
use cacheline_base::terms::{Ability, Mode, Operation};
use cacheline_record::{Case, Metric, Params};
use itertools::Itertools;

use super::intervals::quotient;
use super::names::HASHBROWN;
use super::results::{Results, layout};
use super::text::share;

/// A table that the speed of others is quoted against.
pub(crate) struct Baseline<'r, 'a> {
    pub results: &'r Results<'a>,
    pub name: &'a str,
    /// The cases that it was measured against.
    pub challengers: Vec<&'a Case>,
}

impl<'r, 'a> Baseline<'r, 'a> {
    /// Those of the record, in its order.
    pub(crate) fn all(results: &'r Results<'a>) -> impl Iterator<Item = Self> {
        results.record.build.baselines().into_iter().map(move |name| {
            let is_challenger =
                |case: &&Case| layout(case) != name && facing(results, name, case).is_some();
            let challengers = results.tables.iter().copied().filter(is_challenger).collect();
            Self { results, name, challengers }
        })
    }

    pub(crate) fn has_batch_call(&self) -> bool {
        self.results.record.build.can(self.name, Ability::Batch)
    }

    /// Its case that `case` competes with.
    pub(crate) fn facing(&self, case: &Case) -> Option<&'a Case> {
        facing(self.results, self.name, case)
    }

    /// How many times as fast as the baseline `case` is, in the time `metric`.
    pub(crate) fn speedup(&self, case: &Case, metric: Metric) -> Option<Estimate> {
        self.results.ratio(self.facing(case)?, case, metric)
    }

    /// The table whose load names a cell. Where `hashbrown_load` set the count of keys, that load
    /// is what tells cells apart, and another baseline may not even state its own.
    pub(crate) fn gauge(&self) -> &'a str {
        let by_parameter = self.challengers.iter().any(|case| case.params.hashbrown_load.is_some());
        if by_parameter { HASHBROWN } else { self.name }
    }

    /// A cell of the grid as its width, absent share and the gauge's load, such as `32 B, 50%, 0.60`.
    pub(crate) fn cell(&self, case: &Case) -> String {
        let params = &case.params;
        let gauge = facing(self.results, self.gauge(), case);
        let built = gauge.and_then(|gauge| gauge.table.as_ref()?.load);
        let parts = [
            params.width.map(|width| format!("{width} B")),
            params.absent.map(share),
            built.or(params.hashbrown_load).map(|load| format!("{load:.2}")),
        ];
        parts.into_iter().flatten().join(", ")
    }
}

/// The case of `table` under the workload of `case`. If it has no batch call, its independent loop
/// stands against a batched one.
fn facing<'a>(results: &Results<'a>, table: &str, case: &Case) -> Option<&'a Case> {
    let mode = match case.params.mode {
        Some(Mode::Batched) if !results.record.build.can(table, Ability::Batch) => {
            Some(Mode::Independent)
        }
        mode => mode,
    };
    results.rival(&Params { mode, ..case.params.clone() }, table)
}

/// The least that a batch of cold lookups could take for each: all its lines, at the cost of a prefetched one.
/// A steady floor would move with the share of the table that happened to be cached.
pub(crate) fn floor_ns(case: &Case) -> Option<f64> {
    let is_batch = (case.params.op, case.params.mode) == (Operation::Lookup, Some(Mode::Batched));
    is_batch.then_some(case.value(Metric::LinesTouched)? * case.pipeline?.prefetched_ns)
}

/// The case's cold time over the floor, which was calibrated at other moments.
pub(crate) fn over_floor(results: &Results, case: &Case) -> Option<Estimate> {
    let floor = floor_ns(case)?;
    let floor = Estimate::exact(floor);
    Some(quotient(case.estimate(Metric::NsCold)?, floor)?.widened(results.noise(case)))
}
