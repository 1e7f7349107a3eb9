//! Cases as a cross product of parameter lists.

use itertools::Itertools;

use super::bearing::canonical;
use super::custom::Entrant;
use crate::record::Params;
use crate::record::layouts::CONTROL;
use crate::table::Kick;
use crate::terms::{Bytes, Mode, Operation, Skew};

/// A list of cases that grows one dimension at a time.
#[derive(Clone)]
pub(crate) struct Grid(Vec<Params>);

impl Grid {
    /// The base point alone.
    pub fn base() -> Self {
        Self::of(Params::base())
    }

    pub fn of(params: Params) -> Self {
        Self(vec![params])
    }

    /// Every case with each of `values` in `field`. No values change nothing.
    pub fn vary<T: Clone>(self, field: fn(&mut Params) -> &mut Option<T>, values: &[T]) -> Self {
        self.times(values, |params, value| *field(params) = Some(value))
    }

    pub fn layouts(self, names: &[impl ToString]) -> Self {
        self.vary(|params| &mut params.layout, &names.iter().map(ToString::to_string).collect_vec())
    }

    pub fn kicks(self, kicks: &[Kick]) -> Self {
        self.vary(|params| &mut params.kick, &kicks.iter().map(Kick::to_string).collect_vec())
    }

    pub fn operations(self, operations: &[Operation]) -> Self {
        self.times(operations, |params, operation| params.op = operation)
    }

    /// The cases of both.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn times<T: Clone>(self, values: &[T], set: impl Fn(&mut Params, T)) -> Self {
        if values.is_empty() {
            return self;
        }
        let with = |(mut params, value): (Params, &T)| {
            set(&mut params, value.clone());
            params
        };
        Self(self.0.into_iter().cartesian_product(values).map(with).collect())
    }

    /// Every combination, with the parameters that have no bearing on it still there.
    pub fn as_asked(&self) -> &[Params] {
        &self.0
    }

    /// The distinct cases, in order.
    pub fn cases(self) -> Vec<Params> {
        self.0.into_iter().map(canonical).unique_by(Params::id).collect()
    }
}

macro_rules! dimensions {
    ($($method:ident: $field:ident of $type:ty,)*) => {
        impl Grid {$(
            pub fn $method(self, values: &[$type]) -> Self {
                self.vary(|params| &mut params.$field, values)
            }
        )*}
    };
}

dimensions! {
    widths: width of usize,
    buckets: bucket of usize,
    tag_bits: tag_bits of usize,
    loads: load of f64,
    absent: absent of f64,
    modes: mode of Mode,
    sizes: size of Bytes,
    caps: cap of u32,
}

/// `cases` with `custom` entered under each of their workloads that it can take: those of its
/// width, without churn.
pub(crate) fn with_entrant(cases: Vec<Params>, custom: Entrant) -> Vec<Params> {
    let entry = |params: &Params| {
        let can_take = params.width == Some(custom.width) && params.cap.is_none();
        can_take.then(|| Params { layout: Some(custom.name.to_owned()), ..params.clone() })
    };
    let beside = |params: Params| [entry(&params), Some(params)].into_iter().rev().flatten();
    Grid(cases.into_iter().flat_map(beside).collect()).cases()
}

/// `cases` with the A/A twin of one of them, and a no-table control for each kind of loop.
pub(crate) fn with_controls(mut cases: Vec<Params>) -> Vec<Params> {
    let lookups = cases.iter().filter(|params| params.op == Operation::Lookup);
    let controls = lookups.map(control).unique_by(Params::id).collect_vec();
    let original = cases.iter().position(|params| *params == Params::base()).unwrap_or(0);
    if let Some(params) = cases.get(original) {
        cases.insert(original + 1, Params { twin: Some(true), ..params.clone() });
    }
    cases.extend(controls);
    cases
}

/// The same loop and the same kind of key stream as `params`, with no table.
pub(super) fn control(params: &Params) -> Params {
    let dependent = params.mode == Some(Mode::Dependent);
    let fenced = dependent && (params.absent > Some(0.0) || params.width == Some(4));
    Params {
        layout: Some(CONTROL.to_owned()),
        mode: Some(if dependent { Mode::Dependent } else { Mode::Independent }),
        absent: Some(if fenced { 1.0 } else { 0.0 }),
        skew: super::blueprint::lists_its_keys(params).then_some(Skew::Zipf),
        ..Params::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_with_no_bearing_makes_no_second_case() {
        let grid = Grid::base()
            .layouts(&["inline", "tagged", "hashbrown"])
            .vary(|params| &mut params.tag_bits, &[8, 16])
            .vary(|params| &mut params.mode, &[Mode::Batched]);
        let rest = "load=0.9/absent=0/pages=huge";
        assert_eq!(
            grid.cases().iter().map(Params::id).collect_vec(),
            [
                format!("lookup/inline/batched/width=32/bucket=8/{rest}"),
                format!("lookup/tagged/batched/width=32/bucket=8/tag_bits=8/{rest}"),
                format!("lookup/tagged/batched/width=32/bucket=8/tag_bits=16/{rest}"),
                format!("lookup/hashbrown/independent/width=32/{rest}"),
            ]
        );
    }

    #[test]
    fn every_run_gets_a_twin_and_a_control_for_each_loop() {
        let modes = [Mode::Dependent, Mode::Independent, Mode::Batched];
        let cases = with_controls(Grid::base().vary(|params| &mut params.mode, &modes).cases());
        let ids = cases.iter().map(Params::id).collect_vec();
        assert_eq!(ids[2], format!("{}/twin=true", ids[1]));
        assert_eq!(
            ids[4..],
            ["lookup/control/dependent/absent=0", "lookup/control/independent/absent=0"]
        );
    }
}
