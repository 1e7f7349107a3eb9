use itertools::Itertools;

use super::*;
use crate::grid::Grid;
use crate::{Suite, with_controls};

#[test]
fn a_parameter_with_no_bearing_makes_no_second_case() {
    let grid = Grid::base().tables(&["inline", "tagged", "hashbrown"]).tag_bits(&[8, 16]);
    let rest = "load=0.9/absent=0/pages=huge";
    assert_eq!(
        grid.modes(&[Mode::Batched]).cases().iter().map(Case::id).collect_vec(),
        [
            format!("lookup/inline/batched/width=32/bucket=8/{rest}"),
            format!("lookup/tagged/batched/width=32/bucket=8/tag_bits=8/{rest}"),
            format!("lookup/tagged/batched/width=32/bucket=8/tag_bits=16/{rest}"),
            format!("lookup/hashbrown/independent/width=32/{rest}"),
        ]
    );
}

#[test]
fn every_case_of_every_suite_comes_back_from_a_record() {
    let tables = Registry::default();
    for case in with_controls(Suite::Full.cases_at(Bytes::mib(32))) {
        assert!(Case::saved_as(&case.params(), &tables).unwrap() == case, "{}", case.id());
    }
}

#[test]
fn a_saved_case_that_would_not_be_timed_as_it_says_is_refused() {
    let base = || Grid::base().cases()[0].params();
    for (params, words) in [
        (Params { mix: Some(5.0), ..base() }, "parameter"),
        (Params { slots: Some(64), ..base() }, "parameter"),
        (Params { kick: Some("gently".into()), ..base() }, "parameter"),
        (Params { layout: Some("gone".into()), ..base() }, "layout"),
        (Params { op: Operation::ModelLines, ..base() }, "operation"),
        (Params { absent: Some(7.0), ..base() }, "absent"),
        (Params { load: Some(f64::NAN), ..base() }, "load"),
        (Params { width: Some(0), ..base() }, "width"),
    ] {
        let refusal = Case::saved_as(&params, &Registry::default()).err().unwrap().to_string();
        assert!(refusal.ends_with(words), "{refusal}");
    }
}
