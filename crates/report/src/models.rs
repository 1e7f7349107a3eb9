//! The line and churn models, for a terminal.

use cacheline_base::stats::Estimate;
use cacheline_record::{Case, Metric, Reading};
use itertools::Itertools;

use super::grouping::{Group, Row};
use super::names::phrase;
use super::sheet::Sheet;
use super::text::{DASH, decimals};

/// The metrics of modelled `cases`, and the notes on them.
pub fn results(cases: &[Case]) -> String {
    sheets(cases).iter().map(Sheet::terminal).join("\n")
}

/// A row for each metric and a column for each case, in as many tables as that takes.
pub(super) fn sheets(cases: &[Case]) -> Vec<Sheet> {
    let group = Group::new(cases.iter().map(Row::new).collect());
    let mut sheets = Vec::new();
    let mut rest = group.rows.as_slice();
    while !rest.is_empty() {
        let fits = |&count: &usize| columns(&group, &rest[..count]).fits(2);
        let (shown, later) = rest.split_at((2..=rest.len()).take_while(fits).last().unwrap_or(1));
        sheets.push(columns(&group, shown));
        rest = later;
    }
    sheets.push(Sheet { title: "Notes".to_owned(), notes: notes(cases), ..Sheet::default() });
    sheets
}

fn columns(group: &Group, rows: &[Row]) -> Sheet {
    let heading = |row: &Row| {
        let cells = group.varying.iter().zip(group.cells(row)).filter(|(_, cell)| cell != DASH);
        let heading = cells.map(|(name, cell)| phrase(name, &cell)).join("\n");
        if heading.is_empty() { "value".to_owned() } else { heading }
    };
    let line = |metric: &Metric| {
        let cells = rows.iter().map(|row| row.case.metrics.get(metric).map(reading));
        [metric.to_string()].into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
    };
    let metrics = rows.iter().flat_map(|row| row.case.metrics.keys()).sorted().dedup();
    Sheet {
        title: "Modelled".to_owned(),
        caption: group.constants(),
        headings: ["metric".to_owned()].into_iter().chain(rows.iter().map(heading)).collect(),
        word_columns: 1,
        rows: metrics.map(line).collect(),
        notes: Vec::new(),
    }
}

fn reading(reading: &Reading) -> String {
    let Some(Estimate { value, low, high }) = reading.estimate() else { return DASH.to_owned() };
    let text = |number: f64| format!("{number:.*}", decimals(value));
    let (below, above) = (value - low, high - value);
    match reading.low {
        None => text(value),
        Some(_) if (above - below).abs() < 0.005 => {
            format!("{} ±{}", text(value), text(above.max(below)))
        }
        Some(_) => format!("{} ({low:.2}-{high:.2})", text(value)),
    }
}

fn notes(cases: &[Case]) -> Vec<String> {
    let mut notes =
        vec!["Counts, not times: means over the runs, with their 95% intervals.".to_owned()];
    let some_built = |share: f64| 0.0 < share && share < 1.0;
    if cases.iter().any(|case| case.value(Metric::Builds).is_some_and(some_built)) {
        notes.push("Where builds is under 1, lookups are of the tables that built.".to_owned());
    }
    let readings = cases.iter().flat_map(|case| &case.metrics);
    let reasons = readings.filter_map(|(_, reading)| reading.reason.as_ref()).unique();
    notes.extend(reasons.map(|reason| format!("A dash: {reason}.")));
    notes
}
