//! What the hardware counters found, as sheets: beside the lines and the sampled misses, and by event.

use cacheline_record::{Case, CounterEvent, Metric, Record};
use itertools::Itertools;

use super::grouping::{Group, Row};
use super::sheet::Sheet;
use super::text::{DASH, number};

#[derive(Clone, Copy)]
enum Column {
    Plain(Metric),
    /// The metric less the lines touched.
    Excess(Metric),
}

use Column::{Excess, Plain};

/// What misses are set beside.
const LINES: [(&str, Column); 3] = [
    ("lines\nmodel", Plain(Metric::LinesModelled)),
    ("reads\nmodel", Plain(Metric::ReadsModelled)),
    ("lines\ntouched", Plain(Metric::LinesTouched)),
];

/// At each level the misses should rise from left to right.
const STEADY: [(&str, Column); 7] = [
    ("L1\ndemand", Plain(Metric::L1DemandMisses)),
    ("L1\nsampled", Plain(Metric::L1MissesSampled)),
    ("L1\nany", Plain(Metric::L1Misses)),
    ("L2\nany", Plain(Metric::L2Misses)),
    ("LLC\ndemand", Plain(Metric::LlcDemandMisses)),
    ("LLC\nsampled", Plain(Metric::LlcMissesSampled)),
    ("LLC\nany", Plain(Metric::LlcMisses)),
];

const COLD: [(&str, Column); 4] = [
    ("L1\nany", Plain(Metric::L1MissesCold)),
    ("L1\nadded", Excess(Metric::L1MissesCold)),
    ("LLC\nany", Plain(Metric::LlcMissesCold)),
    ("LLC\nadded", Excess(Metric::LlcMissesCold)),
];

const CORE: [(&str, Column); 4] = [
    ("cycles", Plain(Metric::Cycles)),
    ("instructions", Plain(Metric::Instructions)),
    ("mispredicted", Plain(Metric::BranchMisses)),
    ("page walks", Plain(Metric::DtlbWalks)),
];

impl Column {
    fn metric(self) -> Metric {
        let (Plain(metric) | Excess(metric)) = self;
        metric
    }

    fn cell(self, case: &Case) -> Option<String> {
        let value = case.value(self.metric())?;
        match self {
            Plain(_) => Some(number(value)),
            Excess(_) => Some(format!("{:+.2}", value - case.value(Metric::LinesTouched)?)),
        }
    }
}

/// The counts of `group`. A sheet with nothing counted in it is left out.
pub(crate) fn sheets(group: &Group) -> Vec<Sheet> {
    let sheet = |(title, columns): (&str, &[(&str, Column)])| {
        let is_known = |column: &Column| group.cases().any(|case| column.cell(case).is_some());
        let (headings, columns): (Vec<_>, Vec<_>) =
            columns.iter().copied().filter(|(_, column)| is_known(column)).unzip();
        let row = |row: &Row| {
            let cell = |column: &Column| column.cell(row.case).unwrap_or(DASH.to_owned());
            group.cells(row).into_iter().chain(columns.iter().map(cell)).collect()
        };
        columns.iter().any(|column| column.metric().counted_as().is_some()).then(|| Sheet {
            title: title.to_owned(),
            caption: "the same cases".to_owned(),
            headings: group.headings().into_iter().chain(headings.into_iter().map_into()).collect(),
            word_columns: group.varying.len(),
            rows: group.rows.iter().map(row).collect(),
            notes: Vec::new(),
        })
    };
    let kinds: [(_, &[_]); 3] = [
        ("Counted misses, steady", &[&LINES[..], &STEADY].concat()),
        ("Counted misses, cold", &[&LINES[..], &COLD].concat()),
        ("Counted work of the core, steady", &CORE),
    ];
    let mut sheets = kinds.into_iter().filter_map(sheet).collect_vec();
    sheets.iter_mut().take(1).for_each(|first| first.caption = group.constants());
    sheets
}

/// The event behind each counted metric, and how to read the counts. It is empty if none was counted.
pub(crate) fn events(record: &Record) -> Sheet {
    const NOTES: [&str; 2] = [
        "Counts are per operation. Demand misses are those of the program's own accesses, so a batch, \
         which prefetches, has few. Misses of any cause add prefetches and speculation. The probe's \
         sampled misses cover the touched lines, and belong between the two.",
        "In a cold table every touched line misses. What is added to those is the work of the \
         prefetchers and of speculation. In L1, a batch also adds its queues, and lines that \
         it fetches twice.",
    ];
    let row = |it: &CounterEvent| {
        Some(vec![it.metric.to_string(), it.event.clone()?, it.counts.clone()?])
    };
    let rows =
        record.counters.iter().filter(|it| it.unusable.is_none()).filter_map(row).collect_vec();
    let is_of_the_core = |metric| CORE.iter().any(|(_, column)| column.metric() == metric);
    let has_misses = |it: &CounterEvent| it.unusable.is_none() && !is_of_the_core(it.metric);
    Sheet {
        title: "The events that were counted".to_owned(),
        headings: ["metric", "event", "counts"].map(str::to_owned).into(),
        word_columns: 3,
        rows,
        notes: if record.counters.iter().any(has_misses) {
            NOTES.map(Into::into).into()
        } else {
            Vec::new()
        },
        ..Sheet::default()
    }
}
