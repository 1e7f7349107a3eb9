//! Which tables are alive together, within the memory that there is.

use cacheline_base::terms::{Ability, Bytes};
use cacheline_record::Run;
use cacheline_subjects::workload::Lookups;

use crate::alike::{ComparisonKey, compile_alike};
use crate::blueprint::Blueprint;
use crate::case::{Amount, Case};
use crate::controls::control_of;
use crate::failure::Failure;
use crate::settings::Memory;

/// What a table set takes unless one comparison needs more, which keeps a whole run under 2 GiB.
const USUAL_SET: Bytes = Bytes::mib(1850);

/// The tables that a set may always hold if they fit in memory: two to compare, and a twin.
const FEWEST_TABLES: usize = 3;

/// No case of a set is saved until all have been timed, so this bounds what an interruption costs.
const MOST_CASES_IN_A_SET: usize = 256;

/// A table with more cases is built again for the rest, so that the tables compared with it fit in its set.
const MOST_CASES_OF_A_TABLE: usize = 64;

/// Multiples of the LLC for a table with no size of its own.
const USUAL_MULTIPLE: u64 = 4;
const LEAST_MULTIPLE: u64 = 2;

/// Tables that are alive together, so that their cases can take turns.
#[derive(Default)]
pub struct TableSet {
    pub tables: Vec<PlannedTable>,
}

/// A table and the cases that are measured on it.
pub struct PlannedTable {
    pub blueprint: Blueprint,
    pub cases: Vec<Case>,
    /// How many times the table is built before this, for its earlier cases.
    part: usize,
}

pub struct Plan {
    pub sets: Vec<TableSet>,
    /// Cases that cannot be measured on any machine, each with its reason.
    pub refused: Vec<(Case, Failure)>,
    /// Why the cases that are in neither of those stay pending, if there are any.
    pub shortage: Option<String>,
    pub warning: Option<String>,
    pub llc_multiple: u64,
}

impl Plan {
    /// Plans the `pending` cases of `run`. Those that are `done` get no table, but still count
    /// in how the others are compiled.
    pub fn new(pending: &[Case], done: &[Case], run: &Run, llc: Bytes, memory: &Memory) -> Self {
        let at = |multiple| tables(pending, done, Bytes(llc.0.saturating_mul(multiple)), run.seed);
        let fixed_multiple = run.llc_multiple.or(run.quick.then_some(LEAST_MULTIPLE));
        let mut llc_multiple = fixed_multiple.unwrap_or(USUAL_MULTIPLE);
        let (mut tables, mut refused) = at(llc_multiple);
        let short = tables.iter().any(|table| {
            table.cases[0].amount == Amount::Usual && table.bytes() > memory.bytes.0 / 2
        });
        let warning = (short && fixed_multiple.is_none()).then(|| {
            llc_multiple = LEAST_MULTIPLE;
            (tables, refused) = at(llc_multiple);
            format!(
                "tables are {LEAST_MULTIPLE} times the LLC, not {USUAL_MULTIPLE}: there is {} for them, set by {}",
                memory.bytes, memory.origin
            )
        });
        let too_large = tables.extract_if(.., |table| table.bytes() > memory.bytes.0);
        let shortage = too_large.map(|table| Bytes(table.bytes())).max().map(|largest| {
            format!(
                "the largest table needs {largest} and there is {}, set by {}",
                memory.bytes, memory.origin
            )
        });
        let (tables, controls): (Vec<_>, Vec<_>) =
            tables.into_iter().partition(PlannedTable::holds_keys);
        let mut sets = pack(tables, memory);
        // Each control goes with the first case whose loop it has.
        for PlannedTable { blueprint, cases, part } in controls {
            for control in cases {
                let needs_it =
                    |set: &TableSet| set.cases().any(|case| control_of(case) == Some(control));
                let position = sets.iter().position(needs_it).unwrap_or(0);
                sets.resize_with(sets.len().max(1), TableSet::default);
                sets[position].tables.push(PlannedTable { blueprint, cases: vec![control], part });
            }
        }
        Self { sets, refused, shortage, warning, llc_multiple }
    }

    /// Why no table can be built, if some were asked for and none can.
    pub fn obstacle(&self) -> Option<String> {
        let mut tables = self.sets.iter().flat_map(|set| &set.tables);
        let reason = self.shortage.clone().or_else(|| Some(self.refused.first()?.1.to_string()));
        reason.filter(|_| !tables.any(PlannedTable::holds_keys))
    }

    /// Why the table `name` has cases and none that can be measured, if that is so.
    pub fn obstacle_to(&self, name: &str) -> Option<&Failure> {
        let is_named = |case: &Case| case.table.name() == name;
        let (_, failure) = self.refused.iter().find(|(case, _)| is_named(case))?;
        let is_planned = self.sets.iter().flat_map(TableSet::cases).any(is_named);
        (self.shortage.is_none() && !is_planned).then_some(failure)
    }
}

impl TableSet {
    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.tables.iter().flat_map(|table| &table.cases)
    }

    fn bytes(&self) -> u64 {
        self.tables.iter().map(PlannedTable::bytes).sum()
    }
}

impl PlannedTable {
    /// The memory of the table, and of the lists of keys that its cases look up.
    fn bytes(&self) -> u64 {
        let lists = self.cases.iter().filter(|case| case.lists_its_keys()).count() as u64;
        let list = Lookups::list_bytes(self.blueprint.held);
        self.blueprint.peak_bytes().0.saturating_add(lists * list.0)
    }

    fn holds_keys(&self) -> bool {
        self.blueprint.table.can(Ability::Hold)
    }
}

/// The tables that the `pending` cases need, and the cases that can have none.
fn tables(
    pending: &[Case],
    done: &[Case],
    usual_size: Bytes,
    seed: u64,
) -> (Vec<PlannedTable>, Vec<(Case, Failure)>) {
    let blueprint = |case: &Case| Blueprint::new(case, usual_size, seed);
    let (mut all, mut refused) = (Vec::new(), Vec::new());
    for &case in pending {
        match blueprint(&case) {
            Ok(blueprint) => all.push((case, blueprint)),
            Err(failure) => refused.push((case, failure)),
        }
    }
    let wanted = all.len();
    all.extend(done.iter().filter_map(|case| Some((*case, blueprint(case).ok()?))));
    compile_alike(&mut all);
    let mut tables = Vec::<PlannedTable>::new();
    for &(case, blueprint) in &all[..wanted] {
        match tables.iter_mut().rfind(|table| table.blueprint == blueprint) {
            Some(table) if table.cases.len() < MOST_CASES_OF_A_TABLE => table.cases.push(case),
            full => {
                let part = full.map_or(0, |table| table.part + 1);
                tables.push(PlannedTable { blueprint, cases: vec![case], part });
            }
        }
    }
    (tables, refused)
}

/// Puts the tables of a comparison in one set, in their order, starting another when it is full.
fn pack(mut tables: Vec<PlannedTable>, memory: &Memory) -> Vec<TableSet> {
    let group = |table: &PlannedTable| (table.part, ComparisonKey::of(&table.cases[0]));
    let mut sets = Vec::new();
    while let Some(first) = tables.first().map(group) {
        let mut set = TableSet::default();
        for table in tables.extract_if(.., |table| group(table) == first) {
            let modest =
                !memory.asked_for && set.tables.len() >= FEWEST_TABLES && !table.blueprint.twin;
            let room = if modest { memory.bytes.min(USUAL_SET) } else { memory.bytes };
            let is_full = set.bytes() + table.bytes() > room.0
                || set.cases().count() + table.cases.len() > MOST_CASES_IN_A_SET;
            if !set.tables.is_empty() && is_full {
                sets.push(std::mem::take(&mut set));
            }
            set.tables.push(table);
        }
        sets.push(set);
    }
    sets
}

#[cfg(test)]
mod tests;
