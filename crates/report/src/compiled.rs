//! Which dimensions were constants in the timed loops, where that was not all of them.

use std::collections::{BTreeMap, BTreeSet};

use cacheline_base::terms::Compiled;
use cacheline_record::Case;
use itertools::Itertools;

use super::results::layout;
use super::text::list;

/// How the loop of `case` was compiled, if its record says.
pub(crate) fn level(case: &Case) -> Option<Compiled> {
    case.table.as_ref()?.compiled
}

/// The note beneath whatever shows `cases`.
pub(crate) fn note(cases: &[&Case]) -> Option<String> {
    Some(format!("As compiled: {}.", describe(cases)?))
}

/// The levels among `cases`, and who had which if they differ. `None` if all that state one are exact.
pub(crate) fn describe(cases: &[&Case]) -> Option<String> {
    let tables = cases.iter().copied().filter(|case| case.table.is_some());
    let tables = tables.unique_by(|&case| std::ptr::from_ref(case)).collect_vec();
    let levels: BTreeSet<_> = tables.iter().filter_map(|case| level(case)).collect();
    let least = *levels.first().filter(|&&least| least != Compiled::Exact)?;
    if tables.iter().all(|case| level(case) == Some(least)) {
        return Some(words(least));
    }
    let part = |&level| format!("{} for {}", words(level), holders(&tables, level));
    Some(levels.iter().rev().map(part).join("; "))
}

fn words(level: Compiled) -> String {
    let meaning = match level {
        Compiled::Exact => "every dimension a constant",
        Compiled::AnyWidth => "the width read at run time",
        Compiled::Generic => "every dimension read at run time",
    };
    format!("{level} ({meaning})")
}

/// The layouts that had `wanted`, and where, if not in all their cases.
fn holders(cases: &[&Case], wanted: Compiled) -> String {
    let by_layout = cases.iter().copied().into_group_map_by(|case| layout(case));
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for (layout, cases) in by_layout.into_iter().sorted_by_key(|&(layout, _)| layout) {
        let (had, others): (Vec<_>, Vec<_>) =
            cases.into_iter().partition(|case| level(case) == Some(wanted));
        if !had.is_empty() {
            by_place.entry(place(&had, &others)).or_default().push(layout.to_owned());
        }
    }
    let part = |(place, layouts): (String, Vec<String>)| Some(list(layouts)? + &place);
    by_place.into_iter().filter_map(part).join(", and for ")
}

/// What sets the cases `these` apart from the `others` of their layout.
fn place(these: &[&Case], others: &[&Case]) -> String {
    let widths =
        |cases: &[&Case]| -> BTreeSet<_> { cases.iter().map(|case| case.params.width).collect() };
    let own = widths(these);
    match list(own.iter().flatten().map(usize::to_string)) {
        _ if others.is_empty() => String::new(),
        Some(named) if own.is_disjoint(&widths(others)) => format!(" at {named} B"),
        _ => format!(" in {} of {} cases", these.len(), these.len() + others.len()),
    }
}
