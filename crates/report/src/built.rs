//! What a table really had, where that can differ from what was asked for. Headings state this.

use cacheline_base::terms::{Bytes, Pages};
use cacheline_record::{Case, Params};
use itertools::Itertools;

use super::names::phrase;
use super::results::layout;
use super::text::{list, percent};

/// How far a table may be from what was asked for and still go by that.
pub(crate) const LOAD_GAP: f64 = 0.02;
const SIZE_GAP: f64 = 0.1;
const PAGES_GAP: f64 = 0.1;

/// The parameters that a table may not have kept to.
const NAMES: [&str; 3] = ["load", "size", "pages"];

/// Parameters that some layouts lack altogether; any other that is absent has its default.
pub(super) const LAYOUT_OPTIONS: &[&str] = &["bucket", "tag_bits"];

const UNKNOWN: &str = "unknown";

/// The value of the parameter `name` that the table of `case` had, if not the one asked for.
pub(crate) fn instead(case: &Case, name: &str) -> Option<String> {
    let (asked, table) = (&case.params, case.table.as_ref()?);
    let known = |value: Option<f64>, instead: &dyn Fn(f64) -> Option<String>| {
        value.map_or(Some(UNKNOWN.to_owned()), instead)
    };
    match name {
        "load" => {
            let asked = asked.load?;
            known(table.load, &|load| {
                ((load - asked).abs() > LOAD_GAP).then(|| format!("{load:.2}"))
            })
        }
        "size" => {
            let asked = asked.size?.0 as f64;
            known(size(case).map(|bytes| bytes.0 as f64), &|bytes| {
                ((bytes / asked - 1.0).abs() > SIZE_GAP).then(|| Bytes(bytes as u64).to_string())
            })
        }
        "pages" => {
            let asked = asked.pages?;
            known(table.huge_page_share, &|share| {
                let had = match share {
                    ..PAGES_GAP => Pages::Small,
                    _ if share > 1.0 - PAGES_GAP => Pages::Huge,
                    _ => return Some(format!("{} huge", percent(share))),
                };
                (had != asked).then(|| had.to_string())
            })
        }
        _ => None,
    }
}

/// The bytes of all the table's slots.
fn size(case: &Case) -> Option<Bytes> {
    let table = case.table.as_ref()?;
    Some(Bytes(((table.keys as f64 / table.load?).round() * case.params.width? as f64) as u64))
}

/// The least and the greatest size among `cases`, if they have more than one.
pub(crate) fn size_range<'a>(cases: impl Iterator<Item = &'a Case>) -> Option<String> {
    let (least, most) = cases.filter_map(size).minmax().into_option()?;
    (least < most).then(|| format!("{least} to {most}"))
}

/// The parameters that one of `cases` did not keep to.
pub(crate) fn strayed(cases: &[&Case]) -> Vec<&'static str> {
    NAMES
        .into_iter()
        .filter(|name| cases.iter().any(|case| instead(case, name).is_some()))
        .collect()
}

/// `setting` in words, less what one of `cases` did not keep to. [`note`] gives that.
pub(crate) fn caption(setting: &Params, cases: &[&Case]) -> String {
    let strayed = strayed(cases);
    let kept = setting.fields().into_iter().filter(|(name, _)| !strayed.contains(name));
    kept.map(|(name, value)| shared(name, &value, cases.iter().copied())).join(", ")
}

/// A parameter of all `cases` in words. A table that chose its own design may have another value.
pub(super) fn shared<'a>(name: &str, value: &str, cases: impl Iterator<Item = &'a Case>) -> String {
    let is_other =
        |chosen: &Params| chosen.fields().iter().any(|field| field.0 == name && field.1 != value);
    let choosers = cases.filter(|case| {
        LAYOUT_OPTIONS.contains(&name) && case.chosen.as_ref().is_some_and(is_other)
    });
    match list(choosers.filter_map(|case| case.params.layout.clone()).unique()) {
        Some(layouts) => format!("{} but for {layouts}", phrase(name, value)),
        None => phrase(name, value),
    }
}

/// What each layout among `cases` had, in the parameters that one of them did not keep to.
pub(crate) fn note(cases: &[&Case]) -> Option<String> {
    let sentence = |name| {
        let had = |case: &&Case| {
            let asked = || case.params.fields().into_iter().find(|(field, _)| *field == name);
            let value = instead(case, name).or_else(|| Some(asked()?.1))?;
            Some((phrase(name, &value), layout(case).to_owned()))
        };
        let tables = cases.iter().filter(|case| case.table.is_some());
        let all = tables.filter_map(had).collect_vec();
        let layouts_differ_within = !all.iter().unique().map(|(_, layout)| layout).all_unique();
        let part = |(value, layouts): (String, Vec<String>)| match layouts_differ_within {
            true => Some(format!("{value} in {} of the cases", layouts.len())),
            false => Some(format!("{value} for {}", list(layouts.into_iter().unique())?)),
        };
        all.into_iter().into_group_map().into_iter().sorted().filter_map(part).join("; ")
    };
    let all = strayed(cases).into_iter().map(sentence).join("; ");
    (!all.is_empty()).then(|| format!("As built: {all}."))
}
