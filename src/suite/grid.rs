//! Cases as a cross product of parameter lists.

use itertools::Itertools;

use crate::record::Params;
use crate::record::layouts::{AUTO, CONTROL};
use crate::table::{Kick, Layout};
use crate::terms::{Bytes, Filter, InsertRule, KeySet, Mode, Operation, Skew, TagSource};

/// The kicks that a churned table gets unless told otherwise.
const USUAL_CAP: u32 = 2;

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

/// `params` without what has no bearing on the case, so that equal cases have equal names.
fn canonical(mut params: Params) -> Params {
    fn unless<T: PartialEq>(field: &mut Option<T>, default: T) {
        field.take_if(|value| *value == default);
    }
    let name = params.layout.clone().unwrap_or_default();
    let features = name.parse().ok().map(Layout::features);
    match params.op {
        Operation::Lookup => params.mix = None,
        Operation::Build => (params.cap, params.mix) = (None, None),
        operation => {
            params.cap = params.cap.or(Some(USUAL_CAP));
            params.mix = params.mix.or(Some(1.0)).filter(|_| operation == Operation::Mix);
            params.mode = Some(Mode::Independent);
        }
    }
    if params.op != Operation::Lookup {
        (params.absent, params.skew) = (None, None);
    }
    let has_batch_call = features.is_some() || name == AUTO;
    let undefined = match params.mode {
        Some(Mode::Batched) => !has_batch_call,
        Some(Mode::Dependent) => params.op == Operation::Build,
        _ => false,
    };
    if undefined {
        params.mode = Some(Mode::Independent);
    }
    if !features.is_some_and(|features| features.tag_bits) {
        (params.tag_bits, params.tag_source) = (None, None);
    }
    if !features.is_some_and(|features| features.buckets) {
        (params.bucket, params.insert, params.kick, params.filter) = (None, None, None, None);
    }
    if params.kick != Some(Kick::OldestSpare.to_string()) {
        params.spare = None;
    }
    if params.cap.is_none() {
        unless(&mut params.kick, Kick::default().to_string());
    } else if params.bucket.is_some() {
        params.kick.get_or_insert_with(|| Kick::default().to_string());
    }
    if params.absent == Some(1.0) && params.cap.is_some() {
        params.skew = None;
    }
    if params.hashbrown_load.is_some() {
        params.load = None;
    }
    unless(&mut params.key_set, KeySet::default());
    unless(&mut params.skew, Skew::default());
    unless(&mut params.insert, InsertRule::default());
    unless(&mut params.tag_source, TagSource::default());
    unless(&mut params.spare, 1);
    unless(&mut params.filter, features.map_or(Filter::None, |features| features.filter));
    params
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
