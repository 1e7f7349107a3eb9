//! Which parameters bear on a case. One that does not is left out of its name, and a request that
//! bears on no case at all is refused.

use std::collections::HashSet;

use itertools::Itertools;

use crate::record::Params;
use crate::record::layouts::AUTO;
use crate::table::{Kick, Layout};
use crate::terms::{Filter, InsertRule, KeySet, Mode, Operation, Skew, TagSource, Term};

/// The kicks that a churned table gets unless told otherwise.
const USUAL_CAP: u32 = 2;

/// A parameter's name and its value, as in `Params::fields`.
type Field = (&'static str, String);

/// Those of `asked` that bear on none of `cases`, each with what it would need.
pub(crate) fn unheeded(
    asked: impl Iterator<Item = Field>,
    cases: &[Params],
) -> Vec<(&'static str, String, &'static str)> {
    let fields = |params: &Params| {
        let mut params = relevant(params.clone());
        // These tables choose their own slots. The load stays in their names, to find their rivals by.
        if params.keys.is_some() && layout(&params).is_none() {
            params.load = None;
        }
        params.fields()
    };
    let heeded: HashSet<Field> = cases.iter().flat_map(fields).collect();
    let unheeded = asked.filter(|field| !heeded.contains(field)).unique_by(|&(name, _)| name);
    unheeded.map(|(name, value)| (name, value, needs(name))).collect()
}

/// The rules of `relevant`, in words.
fn needs(parameter: &str) -> &'static str {
    match parameter {
        "mode" => {
            "lookups have every mode, builds are independent or batched, and hashbrown and custom tables have no batch call"
        }
        "absent" => "it is for `--op lookup`",
        "skew" => "it is for `--op lookup`, and with `--cap` only if some keys are present",
        "mix" => "it is for `--op mix`",
        "cap" => "a build is never churned",
        "spare" => "it is for `--kick oldest-spare`",
        "tag_bits" | "tag_source" => "it is for our layouts that have tags",
        "bucket" | "insert" | "kick" | "filter" => "it is for our cuckoo layouts",
        "load" => "given the keys, hashbrown, auto and custom tables choose their own load",
        "size" | "hashbrown_load" => "the count of keys takes its place",
        _ => "it is for the models",
    }
}

fn layout(params: &Params) -> Option<Layout> {
    Layout::from_word(params.layout.as_ref()?)
}

/// `params` without what has no bearing on the case, and with what its operation implies.
fn relevant(params: Params) -> Params {
    let mut params = Params {
        slots: None,
        max_kicks: None,
        sorted: None,
        zero_tag: None,
        line_bytes: None,
        cache_lines: None,
        runs: None,
        ..params
    };
    let features = layout(&params).map(Layout::features);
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
    let has_batch_call = features.is_some() || params.layout.as_deref() == Some(AUTO);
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
    if params.absent == Some(1.0) && params.cap.is_some() {
        params.skew = None;
    }
    if params.keys.is_some() {
        (params.size, params.hashbrown_load) = (None, None);
    }
    if params.hashbrown_load.is_some() {
        params.load = None;
    }
    params
}

/// `params` with only what bears on the case and is no default, so that equal cases have equal names.
pub(super) fn canonical(params: Params) -> Params {
    fn unless<T: PartialEq>(field: &mut Option<T>, default: T) {
        field.take_if(|value| *value == default);
    }
    let mut params = relevant(params);
    if params.cap.is_none() {
        unless(&mut params.kick, Kick::default().to_string());
    } else if params.bucket.is_some() {
        params.kick.get_or_insert_with(|| Kick::default().to_string());
    }
    let own_filter = layout(&params).map_or(Filter::None, |layout| layout.features().filter);
    unless(&mut params.key_set, KeySet::default());
    unless(&mut params.skew, Skew::default());
    unless(&mut params.insert, InsertRule::default());
    unless(&mut params.tag_source, TagSource::default());
    unless(&mut params.spare, 1);
    unless(&mut params.filter, own_filter);
    params
}
