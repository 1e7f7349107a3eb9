//! A record's cases as sheets, for the terminal, the page and Markdown alike.

use cacheline_base::stats;
use cacheline_base::terms::Mode;
use cacheline_record::{Case, Metric, Params};
use itertools::Itertools;

use super::base_point::design;
use super::currency::Currency;
use super::grouping::{self, Group, Row};
use super::names::{heading, phrase, words};
use super::peers::Baseline;
use super::results::{Results, is_model, layout};
use super::sheet::Sheet;
use super::text::{DASH, number, percent, times, with_margin};
use super::{built, compiled, counted, models};

/// The metrics that a table of costs may show, in order.
const COLUMNS: [Metric; 22] = {
    use Metric::*;
    [
        LinesModelled,
        ReadsModelled,
        LinesTouched,
        LinesFetched,
        L1Misses,
        L1DemandMisses,
        L1MissesSampled,
        L1MissesPredicted,
        LlcMisses,
        LlcDemandMisses,
        LlcMissesSampled,
        LlcMissesPredicted,
        NsCold,
        NsPredictedCold,
        Ns,
        TagsCached,
        NsPredicted,
        NsP50,
        NsP99,
        NsP999,
        OverflowShare,
        BytesPerKey,
    ]
};

/// Every table of a record, and last the reasons for missing values.
pub(crate) fn sheets(results: &Results) -> Vec<Sheet> {
    let groups = grouping::tables(results.tables.iter().copied());
    let of_group = |group| [costs(group)].into_iter().chain(counted::sheets(group));
    let mut sheets = groups.iter().flat_map(of_group).collect_vec();
    for baseline in Baseline::all(results) {
        sheets.extend([Metric::NsCold, Metric::Ns].iter().flat_map(|&ns| speedups(&baseline, ns)));
    }
    let modelled = results.record.cases.iter().filter(|case| is_model(case)).cloned().collect_vec();
    if !modelled.is_empty() {
        sheets.extend(models::sheets(&modelled));
    }
    sheets.extend([
        counted::events(results.record),
        states(results),
        controls(results),
        gaps(results),
    ]);
    sheets.retain(|sheet| !sheet.rows.is_empty() || !sheet.notes.is_empty());
    sheets
}

fn costs(group: &Group) -> Sheet {
    use Metric::*;
    let known = |metric: &Metric| group.cases().any(|case| case.value(*metric).is_some());
    let cases = group.cases().collect_vec();
    let (l1, llc) = (Currency::L1Misses.best(&cases), Currency::LlcMisses.best(&cases));
    let modelled = if known(&ReadsModelled) { ReadsModelled } else { LinesModelled };

    let mut shown = vec![modelled, LinesTouched, l1, llc, Ns];
    shown.extend([NsCold, TagsCached].into_iter().filter(known));
    let sheet = |shown: &[Metric]| {
        metric_sheet(
            group,
            &COLUMNS.into_iter().filter(|metric| shown.contains(metric)).collect_vec(),
        )
    };
    let as_room_allows = [
        OverflowShare,
        NsP99,
        NsP999,
        NsP50,
        LinesFetched,
        BytesPerKey,
        NsPredictedCold,
        NsPredicted,
        LlcMissesPredicted,
    ];
    let churned = cases.iter().any(|case| case.params.cap.is_some());
    let telling = |metric: &Metric| known(metric) && (churned || *metric != OverflowShare);
    for metric in as_room_allows.into_iter().filter(telling) {
        shown.push(metric);
        if !sheet(&shown).fits(1) {
            shown.pop();
        }
    }
    sheet(&shown)
}

fn metric_sheet(group: &Group, metrics: &[Metric]) -> Sheet {
    let as_compiled = compiled::note(&group.cases().collect_vec());
    let troubles = group.cases().filter_map(trouble).unique().collect_vec();
    let cell = |case: &Case, metric: Metric| {
        let trouble = trouble(case).filter(|_| metric == Metric::Ns);
        let note = troubles.iter().position(|known| Some(*known) == trouble);
        let noted = trouble.zip(note).map(|((word, _), note)| format!("{word} [{}]", note + 1));
        noted.unwrap_or_else(|| cell(case, metric))
    };
    let row = |row: &Row| {
        let values = metrics.iter().map(|&metric| cell(row.case, metric));
        group.cells(row).into_iter().chain(values).collect()
    };
    let note = |(note, (_, reason)): (usize, &(&str, &str))| format!("[{}] {reason}", note + 1);
    Sheet {
        title: "Per operation".to_owned(),
        caption: group.constants(),
        headings: group
            .headings()
            .into_iter()
            .chain(metrics.iter().copied().map(heading))
            .collect(),
        word_columns: group.varying.len(),
        rows: group.rows.iter().map(row).collect(),
        notes: troubles
            .iter()
            .enumerate()
            .map(note)
            .chain(choices(group))
            .chain(as_compiled)
            .collect(),
    }
}

/// A reading in a table. Only times show their intervals.
pub(crate) fn cell(case: &Case, metric: Metric) -> String {
    case.estimate(metric).map_or(DASH.to_owned(), |reading| match metric {
        Metric::Ns | Metric::NsCold => with_margin(reading),
        Metric::OverflowShare => percent(reading.value),
        Metric::TagsCached => format!("{:.0}%", 100.0 * reading.value),
        _ => number(reading.value),
    })
}

/// The designs of the tables that chose their own.
fn choices(group: &Group) -> Option<String> {
    let designs =
        group.cases().filter_map(|case| Some((layout(case), design(case.chosen.as_ref()?))));
    let by_layout = designs.unique().into_group_map().into_iter().sorted();
    let text = by_layout
        .map(|(layout, designs)| format!("{layout} chose {}.", designs.join("; or ")))
        .join(" ");
    (!text.is_empty()).then_some(text)
}

/// Whether a case failed or was noisy, and why.
fn trouble(case: &Case) -> Option<(&'static str, &str)> {
    let failed = case.failure.as_deref().map(|reason| ("failed", reason));
    failed.or(case.noisy.as_deref().map(|reason| ("noisy", reason)))
}

fn speedups(baseline: &Baseline, time: Metric) -> Vec<Sheet> {
    const MODES: [Mode; 3] = [Mode::Batched, Mode::Independent, Mode::Dependent];
    let results = baseline.results;
    let unbatched = if baseline.has_batch_call() { "" } else { ", which has no batch call" };
    let modeless = |case: &Case| Case {
        chosen: case.chosen.clone(),
        table: case.table.clone(),
        ..Case::new(Params { mode: None, ..case.params.clone() })
    };
    let is_listed = |case: &&Case| time == Metric::Ns || baseline.speedup(case, time).is_some();
    let cells = baseline.challengers.iter().copied().filter(is_listed).map(modeless);
    let cells = cells.unique_by(|cell| cell.id.clone()).collect_vec();
    let sheet = |group: Group| {
        let chooses = group.cases().any(|case| case.chosen.is_some());
        let row = |row: &Row| {
            let speedup = |mode| {
                let case = results.changed(row.case, |params| params.mode = Some(mode))?;
                let speedup = baseline.speedup(case, time).map(with_margin);
                speedup.or(trouble(case).map(|(word, _)| word.to_owned()))
            };
            let chosen = chooses.then(|| row.case.chosen.as_ref().map(design));
            let rest = chosen.into_iter().chain(MODES.map(speedup));
            let rest = rest.map(|cell| cell.unwrap_or(DASH.to_owned()));
            group.cells(row).into_iter().chain(rest).collect()
        };
        let in_each_mode =
            |cell| MODES.map(|mode| results.changed(cell, |params| params.mode = Some(mode)));
        let cases = group.cases().flat_map(in_each_mode).flatten();
        let (cases, rivals): (Vec<_>, Vec<_>) =
            cases.filter_map(|case| Some((case, baseline.facing(case)?))).unzip();
        let as_compiled = compiled::note(&[cases.as_slice(), &rivals].concat());
        let mut headings = group.headings();
        headings.extend(chooses.then(|| "auto chose".to_owned()));
        Sheet {
            title: format!("Times as fast as {}{unbatched}, in {}", baseline.name, words(time)),
            caption: group.constants(),
            word_columns: headings.len(),
            headings: headings.into_iter().chain(MODES.map(|mode| mode.to_string())).collect(),
            rows: group.rows.iter().map(row).collect(),
            notes: built::note(&rivals).into_iter().chain(as_compiled).collect(),
        }
    };
    grouping::tables(&cells).into_iter().map(sheet).collect()
}

/// What the columns of time mean, and how cold the cold tables were.
fn states(results: &Results) -> Sheet {
    let arrays = results.tables.iter().flat_map(|case| &case.table).flat_map(|table| &table.arrays);
    let cached = arrays.filter_map(|array| array.metrics.get(&Metric::CachedShareCold)?.value);
    let cold = cached.reduce(f64::max).map(|most| {
        format!(
            "Cold: the table is flushed from every cache. The probe found at least {:.1}% of the \
             touched lines of every array in memory.",
            100.0 * (1.0 - most)
        )
    });
    let shared = results.tables.iter().filter_map(|case| case.value(Metric::CoreShared));
    let shared = stats::mean(&shared.collect_vec()).map(|shared| shared.value);
    let steady = (cold.is_some() || shared.is_some()).then(|| {
        "Steady: the caches keep what they can, here the share of the tags that is shown. Other \
         work changes that, so the range runs from the best case to the cold one. An end that \
         could not be measured is taken as half or twice the time."
            .to_owned()
    });
    let shared = shared.filter(|&share| share >= 0.01).map(|share| {
        format!(
            "Other work ran on the core's other hardware thread in {:.0}% of the steady samples, \
             which can double their time.",
            100.0 * share
        )
    });
    let notes = [cold, steady, shared].into_iter().flatten().collect();
    Sheet { title: "Cache states".to_owned(), notes, ..Sheet::default() }
}

fn controls(results: &Results) -> Sheet {
    let is_bare = |case: &&Case| case.is_control() && case.params.twin != Some(true);
    let bare = results.record.cases.iter().filter(is_bare);
    let cost = |case: &Case| {
        let ns = number(case.value(Metric::Ns)?);
        let absent = case.params.absent.filter(|&share| share > 0.0);
        let kind = Params { layout: None, absent, ..case.params.clone() };
        let kind = kind.fields().into_iter().skip(1).map(|(name, value)| phrase(name, &value));
        Some(format!("{ns} ns {}", kind.format(", ")))
    };
    let loops = bare.filter_map(cost).join("; ");
    let mut notes = Vec::new();
    if !loops.is_empty() {
        notes.push(format!("The loop with no table, included in every time: {loops}."));
    }
    for twin in results.record.cases.iter().filter(|case| case.params.twin == Some(true)) {
        let time = Currency::Time.best(&[twin]);
        let ratio = results.twins(time).find(|(case, _)| std::ptr::eq(*case, twin));
        let outcome = ratio.map_or("failed or noisy".to_owned(), |(_, ratio)| {
            format!("{} in {}", times(ratio), words(time))
        });
        let params = Params { twin: None, pages: None, ..twin.params.clone() };
        notes.push(format!("A/A {outcome}: {}", built::caption(&params, &[twin])));
    }
    Sheet { title: "Controls".to_owned(), notes, ..Sheet::default() }
}

/// Each reason for a missing value, once.
fn gaps(results: &Results) -> Sheet {
    let readings = results.tables.iter().flat_map(|case| &case.metrics);
    let readings =
        readings.filter(|(metric, _)| COLUMNS.contains(metric) || metric.counted_as().is_some());
    let missing = readings.filter_map(|(metric, reading)| Some((reading.reason.as_ref()?, metric)));
    let by_reason = missing.unique().into_group_map().into_iter().sorted();
    let note = |(reason, metrics): (&String, Vec<&Metric>)| {
        format!("{}: {reason}", metrics.into_iter().sorted().format(", "))
    };
    Sheet {
        title: "Missing values, shown as a dash".to_owned(),
        notes: by_reason.map(note).collect(),
        ..Sheet::default()
    }
}
