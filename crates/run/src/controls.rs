//! The cases that check the method: a twin, and the loops with no table in them.

use cacheline_base::terms::{Mode, Skew};
use cacheline_subjects::{Control, Registry, TableSpec};
use itertools::Itertools;

use crate::case::{Case, Work};
use crate::grid::Grid;
use crate::request::Request;

/// `cases` with the twin of one of them, and a control for each kind of lookup loop.
pub fn with_controls(mut cases: Vec<Case>) -> Vec<Case> {
    let controls = cases.iter().filter_map(control_of).unique_by(Case::id).collect_vec();
    let base = Grid::base().cases()[0];
    let original = cases.iter().position(|case| *case == base).unwrap_or(0);
    if let Some(&case) = cases.get(original) {
        cases.insert(original + 1, Case { twin: true, ..case });
    }
    cases.extend(controls);
    cases
}

/// The same loop and the same kind of key stream as the lookups of `case`, with no table.
pub fn control_of(case: &Case) -> Option<Case> {
    let Work::Lookups { mode, absent, .. } = case.work else { return None };
    // A dependent lookup that yields no bytes ends in a fence.
    let fenced = mode == Mode::Dependent && (absent > 0.0 || case.width == 4);
    let asked = Request {
        table: Control.name(),
        mode,
        absent: if fenced { 1.0 } else { 0.0 },
        skew: if case.lists_its_keys() { Skew::Zipf } else { Skew::Uniform },
        ..Request::default()
    };
    Case::new(&asked, &Registry::default()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_run_gets_a_twin_and_a_control_for_each_loop() {
        let modes = [Mode::Dependent, Mode::Independent, Mode::Batched];
        let ids =
            with_controls(Grid::base().modes(&modes).cases()).iter().map(Case::id).collect_vec();
        assert_eq!(ids[2], format!("{}/twin=true", ids[1]));
        assert_eq!(
            ids[4..],
            ["lookup/control/dependent/absent=0", "lookup/control/independent/absent=0"]
        );
    }
}
