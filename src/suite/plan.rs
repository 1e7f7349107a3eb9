//! Which tables are alive together, within the memory that there is.

use itertools::Itertools;

use super::blueprint::{Blueprint, Context, Kind, Life};
use super::custom::Entrant;
use super::grid::control;
use crate::record::{Case, Params};
use crate::terms::Bytes;

/// What a table set takes unless rivals need more, which keeps a whole run under 2 GiB.
const USUAL_SET: Bytes = Bytes::mib(1850);

/// The tables that a set may always hold if they fit in memory: two rivals and a twin.
const RIVALS: u64 = 3;

/// No case of a set is saved until all have been timed, so this bounds what an interruption costs.
const MOST_CASES_IN_A_SET: usize = 256;

/// A table with more cases is built again for the rest, so that its rivals fit in its set.
const MOST_CASES_OF_A_TABLE: usize = 64;

/// Multiples of the LLC for a table with no size of its own.
const USUAL_MULTIPLE: u64 = 4;
pub(super) const LEAST_MULTIPLE: u64 = 2;

/// The memory that tables may take.
#[derive(Clone, Debug)]
pub(crate) struct Allowance {
    pub bytes: Bytes,
    /// Whether the user named it, and so means it to be used.
    pub asked_for: bool,
    /// What sets it and how to raise it, in words.
    pub origin: String,
}

/// Tables that are alive together, so that their cases can be interleaved.
#[derive(Default)]
pub(super) struct TableSet {
    pub tables: Vec<Blueprint>,
    /// Each with its index in `tables`.
    pub cases: Vec<(Params, usize)>,
    bytes: u64,
}

pub(super) struct Plan {
    pub sets: Vec<TableSet>,
    /// Cases that cannot be measured on any machine, each with its reason.
    pub refused: Vec<Case>,
    /// Why the cases that are in neither of those stay pending, if there are any.
    pub shortage: Option<String>,
    pub warning: Option<String>,
    pub llc_multiple: u64,
}

pub(super) struct Constraints {
    pub llc: Bytes,
    pub allowance: Allowance,
    /// The size over the LLC that tables must have, if it is not left to the memory.
    pub llc_multiple: Option<u64>,
    pub seed: u64,
    pub custom: Option<Entrant>,
}

impl Constraints {
    pub fn context(&self, multiple: u64) -> Context {
        Context {
            default_size: Bytes(self.llc.0.saturating_mul(multiple)),
            seed: self.seed,
            custom: self.custom,
        }
    }
}

/// A table and all the cases that use it.
struct Need<'a> {
    table: Blueprint,
    cases: Vec<&'a Params>,
    /// How many times the table is built before this, for its earlier cases.
    part: usize,
}

impl Need<'_> {
    fn bytes(&self) -> u64 {
        let lists = self.cases.iter().map(|params| self.table.list_bytes(params).0);
        self.table.peak_bytes().0.saturating_add(lists.sum())
    }

    /// Tables with equal keys here are worth comparing.
    fn rivalry(&self) -> (usize, Life, usize, Option<Bytes>, Option<u64>, Option<u64>) {
        let params = self.cases[0];
        (
            self.part,
            self.table.life,
            self.table.width,
            params.size,
            params.keys,
            params.hashbrown_load.map(f64::to_bits),
        )
    }
}

impl Plan {
    pub fn new(cases: &[Params], constraints: &Constraints) -> Self {
        let allowance = &constraints.allowance;
        let mut llc_multiple = constraints.llc_multiple.unwrap_or(USUAL_MULTIPLE);
        let (mut needs, mut refused) = needs(cases, &constraints.context(llc_multiple));
        let unsized_table =
            |need: &&Need| need.cases[0].size.is_none() && need.cases[0].keys.is_none();
        let short =
            needs.iter().filter(unsized_table).any(|need| need.bytes() > allowance.bytes.0 / 2);
        let warning = (short && constraints.llc_multiple.is_none()).then(|| {
            llc_multiple = LEAST_MULTIPLE;
            (needs, refused) = self::needs(cases, &constraints.context(llc_multiple));
            format!(
                "tables are {LEAST_MULTIPLE} times the LLC, not {USUAL_MULTIPLE}: there is {} for them, set by {}",
                allowance.bytes, allowance.origin
            )
        });
        let too_large = needs.extract_if(.., |need| need.bytes() > allowance.bytes.0);
        let shortage = too_large.map(|need| Bytes(need.bytes())).max().map(|largest| {
            format!(
                "the largest table needs {largest} and there is {}, set by {}",
                allowance.bytes, allowance.origin
            )
        });
        let controls = needs
            .extract_if(.., |need| matches!(need.table.kind, Kind::Control { .. }))
            .collect_vec();
        let mut sets = pack(&needs, allowance);
        for need in &controls {
            for &params in &need.cases {
                let position = sets.iter().position(|set| {
                    set.cases
                        .iter()
                        .any(|(case, _)| control(case) == *params && case.absent.is_some())
                });
                if sets.is_empty() {
                    sets.push(TableSet::default());
                }
                sets[position.unwrap_or(0)].add(&Need { cases: vec![params], ..*need });
            }
        }
        Self { sets, refused, shortage, warning, llc_multiple }
    }

    /// Why no table can be built, if some were asked for and none can.
    pub fn obstacle(&self) -> Option<String> {
        let mut tables = self.sets.iter().flat_map(|set| &set.tables);
        let reason = self.shortage.clone().or_else(|| self.refused.first()?.failure.clone());
        reason.filter(|_| tables.all(|table| matches!(table.kind, Kind::Control { .. })))
    }

    /// Why the layout `name` has cases and none that can be measured, if that is so.
    pub fn obstacle_to(&self, name: &str) -> Option<String> {
        let is_named = |params: &Params| params.layout.as_deref() == Some(name);
        let mut planned = self.sets.iter().flat_map(|set| &set.cases);
        let refused = self.refused.iter().find(|case| is_named(&case.params))?;
        refused
            .failure
            .clone()
            .filter(|_| self.shortage.is_none() && !planned.any(|(params, _)| is_named(params)))
    }
}

impl TableSet {
    fn add(&mut self, need: &Need) {
        self.cases.extend(need.cases.iter().map(|&params| (params.clone(), self.tables.len())));
        self.tables.push(need.table);
        self.bytes += need.bytes();
    }
}

/// A case with no results, and why.
pub(super) fn failed(params: &Params, reason: &impl ToString) -> Case {
    Case { failure: Some(reason.to_string()), ..Case::new(params.clone()) }
}

fn needs<'a>(cases: &'a [Params], context: &Context) -> (Vec<Need<'a>>, Vec<Case>) {
    let (mut needs, mut refused) = (Vec::<Need>::new(), Vec::new());
    for params in cases {
        match Blueprint::new(params, context) {
            Err(reason) => refused.push(failed(params, &reason)),
            Ok(table) => match needs.iter_mut().rfind(|need| need.table == table) {
                Some(need) if need.cases.len() < MOST_CASES_OF_A_TABLE => need.cases.push(params),
                full => {
                    let part = full.map_or(0, |need| need.part + 1);
                    needs.push(Need { table, cases: vec![params], part });
                }
            },
        }
    }
    (needs, refused)
}

/// Puts rivals in one set, in their order, starting another when it is full.
fn pack(needs: &[Need], allowance: &Allowance) -> Vec<TableSet> {
    let mut sets = Vec::new();
    for rivalry in needs.iter().map(Need::rivalry).unique() {
        let mut set = TableSet::default();
        for need in needs.iter().filter(|need| need.rivalry() == rivalry) {
            let modest =
                !allowance.asked_for && set.tables.len() as u64 >= RIVALS && !need.table.twin;
            let room = if modest { allowance.bytes.min(USUAL_SET) } else { allowance.bytes };
            let is_full = set.bytes + need.bytes() > room.0
                || set.cases.len() + need.cases.len() > MOST_CASES_IN_A_SET;
            if !set.tables.is_empty() && is_full {
                sets.push(std::mem::take(&mut set));
            }
            set.add(need);
        }
        sets.push(set);
    }
    sets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Machine;
    use crate::suite::Suite;
    use crate::suite::grid::{Grid, with_controls};

    fn plan(suite: Suite, llc: Bytes, memory: Bytes) -> (Plan, usize) {
        let cases =
            with_controls(suite.cases(&Machine { llc_bytes: Some(llc), ..Machine::default() }));
        (plan_of(&cases, llc, memory, None), cases.len())
    }

    fn plan_of(cases: &[Params], llc: Bytes, memory: Bytes, llc_multiple: Option<u64>) -> Plan {
        let allowance = Allowance { bytes: memory, asked_for: false, origin: "a test".to_owned() };
        Plan::new(cases, &Constraints { llc, allowance, llc_multiple, seed: 1, custom: None })
    }

    fn smallest_unsized_table(plan: &Plan) -> Bytes {
        let tables = plan
            .sets
            .iter()
            .flat_map(|set| set.cases.iter().map(|(params, table)| (params, set.tables[*table])));
        let tables = tables.filter(|(params, _)| params.size.is_none() && params.width.is_some());
        tables.map(|(_, table)| table.bytes).min().unwrap()
    }

    #[test]
    fn the_default_suite_is_four_times_a_48_mib_llc_in_under_2_gib() {
        let (plan, cases) = plan(Suite::Default, Bytes::mib(48), Bytes::gib(20));
        assert_eq!(plan.sets.iter().map(|set| set.cases.len()).sum::<usize>(), cases);
        assert!(plan.sets.iter().all(|set| set.bytes < Bytes::mib(1950).0));
        assert!(smallest_unsized_table(&plan) >= Bytes::mib(4 * 48));
        assert_eq!(plan.warning, None);
    }

    #[test]
    fn short_memory_halves_the_tables_and_says_so() {
        let (plan, _) = plan(Suite::Widths, Bytes::mib(500), Bytes::gib(3));
        assert_eq!(smallest_unsized_table(&plan), Bytes::mib(1000));
        assert!(
            plan.refused.is_empty() && plan.sets.iter().all(|set| set.bytes <= Bytes::gib(3).0)
        );
        assert!(plan.warning.unwrap().starts_with("tables are 2 times the LLC"));
    }

    #[test]
    fn a_table_that_does_not_fit_is_neither_failed_nor_shrunk_into_the_llc() {
        let (plan, _) = plan(Suite::Widths, Bytes::mib(500), Bytes::mib(900));
        assert_eq!(plan.refused, []);
        assert!(plan.obstacle().unwrap().contains("there is 900 MiB, set by a test"));
    }

    #[test]
    fn a_large_grid_is_saved_in_parts_that_keep_rivals_together() {
        let shares = (0..1000).map(|share| f64::from(share) / 1e3).collect_vec();
        let grid =
            Grid::base().sizes(&[Bytes::kib(4)]).layouts(&["inline", "tagged"]).absent(&shares);
        let plan = plan_of(&grid.cases(), Bytes::mib(32), Bytes::gib(20), None);
        assert_eq!(plan.sets.iter().map(|set| set.cases.len()).sum::<usize>(), 2000);
        for set in &plan.sets {
            let at_each_share =
                set.cases.iter().counts_by(|(params, _)| params.absent.map(f64::to_bits));
            assert!(set.cases.len() <= 256 && at_each_share.values().all(|&rivals| rivals == 2));
        }
    }

    #[test]
    fn a_low_load_leaves_no_rival_inside_the_llc() {
        let cases = Grid::base().layouts(&["tagged", "hashbrown"]).loads(&[0.1]).cases();
        let plan = plan_of(&cases, Bytes::mib(32), Bytes::gib(20), None);
        assert!(smallest_unsized_table(&plan) >= Bytes::mib(2 * 32));
    }

    #[test]
    fn a_resumed_run_keeps_its_table_size_whatever_the_memory() {
        let sized = |memory, multiple| {
            plan_of(
                &Grid::base().layouts(&["inline"]).cases(),
                Bytes::mib(32),
                memory,
                Some(multiple),
            )
        };
        assert_eq!(smallest_unsized_table(&sized(Bytes::gib(20), 2)), Bytes::mib(64));
        assert_eq!(smallest_unsized_table(&sized(Bytes::mib(200), 4)), Bytes::mib(128));
    }

    #[test]
    fn every_case_of_every_suite_has_a_table_when_memory_allows() {
        let (plan, _) = plan(Suite::Full, Bytes::mib(32), Bytes::gib(64));
        assert_eq!(plan.refused, []);
    }
}
