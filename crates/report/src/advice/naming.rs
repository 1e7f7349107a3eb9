//! What advice calls a design.

use cacheline_base::terms::InsertRule;
use cacheline_record::{Case, Params};
use itertools::Itertools;

/// The rule that a design's name leaves out.
pub(super) const USUAL_RULE: InsertRule = InsertRule::TrySecond;

/// The design of `case`, which for `auto` is the one that it chose.
pub(super) fn design(case: &Case) -> String {
    name(case.chosen.as_ref().unwrap_or(&case.params))
}

/// A design by all that sets it apart from the others, such as `filtered, bucket 7, load 0.7`.
pub fn name(params: &Params) -> String {
    let has_own_load = params.bucket.is_some();
    let parts = [
        params.layout.clone(),
        params.bucket.map(|slots| format!("bucket {slots}")),
        params.tag_bits.filter(|&bits| bits != 8).map(|bits| format!("{bits}-bit tags")),
        params.tag_source.map(|source| format!("tags from {source}")),
        params.filter.map(|filter| format!("filter {filter}")),
        params.load.filter(|_| has_own_load).map(|load| format!("load {load}")),
        has_own_load
            .then(|| params.insert.unwrap_or_default())
            .filter(|&rule| rule != USUAL_RULE)
            .map(|rule| rule.to_string()),
        params.kick.as_ref().map(|kick| format!("kick {kick}")),
        params.spare.map(|spare| format!("spare {spare}")),
    ];
    parts.into_iter().flatten().join(", ")
}
