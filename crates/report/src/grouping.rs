//! Sorts cases into tables in which few parameters vary.

use std::cmp::Ordering;
use std::collections::HashSet;

use cacheline_base::terms::Mode;
use cacheline_record::{Case, FIELD_ORDER};
use itertools::Itertools;

use super::built::{self, LAYOUT_OPTIONS};
use super::names::readable;
use super::text::DASH;

/// The most parameters, layout aside, that vary in a table before it is split.
const MOST_VARYING: usize = 3;

/// Parameters that say which row of a sweep a case is, and so never split a table.
const ROW_NAMES: &[&str] = &["op", "layout", "width", "absent", "kick", "cap", "spare", "mix"];

/// A case with its parameters as text.
#[derive(Clone)]
pub(crate) struct Row<'a> {
    pub case: &'a Case,
    fields: Vec<(&'static str, String)>,
}

impl<'a> Row<'a> {
    pub(crate) fn new(case: &'a Case) -> Self {
        Self { case, fields: case.params.fields() }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value.as_str())
    }

    fn without(&self, names: &[&str]) -> Vec<(&'static str, String)> {
        self.fields.iter().filter(|(name, _)| !names.contains(name)).cloned().collect()
    }
}

/// Cases that share a table.
pub(crate) struct Group<'a> {
    pub rows: Vec<Row<'a>>,
    /// The parameters that differ between rows, as asked for or as built.
    pub varying: Vec<&'static str>,
    /// Those that differ as asked for.
    swept: Vec<&'static str>,
}

impl<'a> Group<'a> {
    /// `rows` in order, with rival layouts next to each other.
    pub(crate) fn new(mut rows: Vec<Row<'a>>) -> Self {
        let swept =
            names(&rows).filter(|name| values(&rows, name).unique().count() > 1).collect_vec();
        // Sizes are wide and differ little, so unless they are swept the heading gives their range.
        let differs = |name| name != "size" && !as_built(&rows, name).all_equal();
        let varying =
            names(&rows).filter(|name| swept.contains(name) || differs(name)).collect_vec();
        let order = swept.iter().sorted_by_key(|&&name| match name {
            "op" | "size" | "mix" | "skew" => 0,
            "absent" => 1,
            "layout" | "kick" => 3,
            _ => 2,
        });
        let order = order.collect_vec();
        rows.sort_by(|left, right| {
            let mut orders = order.iter().map(|name| natural(left.get(name), right.get(name)));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        Self { rows, varying, swept }
    }

    pub(crate) fn cases(&self) -> impl Iterator<Item = &'a Case> + Clone {
        self.rows.iter().map(|row| row.case)
    }

    /// The parameters that do not differ, in words.
    pub(crate) fn constants(&self) -> String {
        let constant = names(&self.rows).filter(|name| !self.varying.contains(name));
        let field = |name| {
            let asked = || Some(values(&self.rows, name).next()??.to_owned());
            let had = as_built(&self.rows, name).flatten().next();
            let range = || built::size_range(self.cases()).filter(|_| name == "size");
            let value = had.map(|had| range().unwrap_or(had)).or_else(asked)?;
            Some(built::shared(name, &value, self.cases()))
        };
        constant.filter_map(field).join(", ")
    }

    pub(crate) fn headings(&self) -> Vec<String> {
        self.varying.iter().map(|name| name.replace('_', "\n")).collect()
    }

    pub(crate) fn cells(&self, row: &Row) -> Vec<String> {
        let cell = |name: &&str| match row.get(name) {
            Some(asked) => match (built::instead(row.case, name), readable(name, asked)) {
                (Some(had), asked) if self.swept.contains(name) => format!("{had}, not {asked}"),
                (had, asked) => had.unwrap_or(asked),
            },
            None if LAYOUT_OPTIONS.contains(name) || ROW_NAMES.contains(name) => DASH.to_owned(),
            None => "default".to_owned(),
        };
        self.varying.iter().map(cell).collect()
    }
}

/// `cases` in tables: apart by kind, operation and mode, and further if much else varies.
pub(crate) fn tables<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<Group<'a>> {
    let family = |case: &&Case| {
        let params = &case.params;
        (
            params.cap.is_some(),
            params.hashbrown_load.map(|_| params.size),
            params.op,
            params.mode != Some(Mode::Independent),
            params.mode,
        )
    };
    let families = cases.into_iter().sorted_by_key(family).chunk_by(family);
    families.into_iter().flat_map(|(_, cases)| split(cases)).collect()
}

/// One group if few parameters vary. Otherwise a group for each way of departing from the usual
/// values, with the usual cases that it departs from.
fn split<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<Group<'a>> {
    let all = Group::new(cases.into_iter().map(Row::new).collect());
    if all.swept.iter().filter(|&&name| name != "layout").count() <= MOST_VARYING {
        return vec![all];
    }
    let splitting = all.swept.iter().filter(|name| !ROW_NAMES.contains(name));
    let usual = splitting.map(|&name| (name, commonest(values(&all.rows, name)))).collect_vec();
    let departures = |row: &Row| {
        let departs = |&&(name, usual): &&(&str, Option<&str>)| {
            row.get(name) != usual && (row.get(name).is_some() || !LAYOUT_OPTIONS.contains(&name))
        };
        usual.iter().filter(departs).map(|&(name, _)| name).collect_vec()
    };
    let by_departure = all.rows.iter().cloned().into_group_map_by(departures);
    let base = by_departure.get(&Vec::new()).cloned().unwrap_or_default();
    let group = |(names, mut rows): (Vec<&str>, Vec<Row<'a>>)| {
        if !names.is_empty() {
            let rests: HashSet<_> = rows.iter().map(|row| row.without(&names)).collect();
            rows.extend(base.iter().filter(|row| rests.contains(&row.without(&names))).cloned());
        }
        Group::new(rows)
    };
    by_departure.into_iter().sorted_by_key(|(names, _)| names.clone()).map(group).collect()
}

/// Every parameter that a row has.
fn names<'r>(rows: &'r [Row]) -> impl Iterator<Item = &'static str> + 'r {
    FIELD_ORDER.iter().copied().filter(|name| rows.iter().any(|row| row.get(name).is_some()))
}

fn values<'r>(rows: &'r [Row], name: &'r str) -> impl Iterator<Item = Option<&'r str>> {
    let applies = move |value: &Option<&str>| value.is_some() || !LAYOUT_OPTIONS.contains(&name);
    rows.iter().map(move |row| row.get(name)).filter(applies)
}

/// What each table had in place of the value asked for. A failed case has no table to tell of.
fn as_built<'r>(rows: &'r [Row], name: &'r str) -> impl Iterator<Item = Option<String>> + 'r {
    rows.iter()
        .filter(|row| row.case.table.is_some())
        .map(move |row| built::instead(row.case, name))
}

fn commonest<'r>(values: impl Iterator<Item = Option<&'r str>>) -> Option<&'r str> {
    values.counts().into_iter().max_by_key(|&(value, count)| (count, value))?.0
}

/// Numbers by size, then words by spelling.
fn natural(left: Option<&str>, right: Option<&str>) -> Ordering {
    let size = |text: Option<&str>| text.map_or(f64::MIN, |text| text.parse().unwrap_or(f64::MAX));
    size(left).total_cmp(&size(right)).then(left.cmp(&right))
}
