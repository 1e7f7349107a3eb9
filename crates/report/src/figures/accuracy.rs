//! Predicted against measured.

use cacheline_record::Metric;
use itertools::Itertools;

use super::marks::layout_key;
use super::notes;
use crate::names;
use crate::plot::{Body, Dimension, Figure, Key, Panel, Pen, Series, Spacing};
use crate::readings::trusted;
use crate::results::Results;

const CAPTION: &str = "One point a case. On the diagonal, the prediction is right.";

fn miss_panel(results: &Results, (title, lines, misses): (&str, Metric, Metric)) -> Panel {
    let [x, y] = [lines, misses].map(|metric| {
        Dimension::new(format!("{} an operation", names::words(metric)), Spacing::FromZero)
    });
    scatter(results, title, (lines, x), (misses, y))
}

pub(super) fn counted(results: &Results) -> Figure {
    let panels = [
        ("L1, cold", Metric::LinesTouched, Metric::L1MissesCold),
        ("LLC, cold", Metric::LinesTouched, Metric::LlcMissesCold),
        ("L1, steady", Metric::L1MissesSampled, Metric::L1Misses),
        ("LLC, steady", Metric::LlcMissesSampled, Metric::LlcMisses),
    ];
    Figure {
        name: "counted-misses".to_owned(),
        title: "Misses of any cause, as counted".to_owned(),
        caption: "One point a case. Its height above the diagonal is what prefetchers and speculation added."
            .to_owned(),
        panels: panels.map(|panel| miss_panel(results, panel)).into(),
        notes: notes::anywhere(&results.tables, &[Metric::L1MissesCold, Metric::LlcMissesCold]),
    }
}

/// Against the sampled misses, which like the predicted ones cover the touched lines alone.
pub(super) fn misses(results: &Results) -> Figure {
    let levels = [
        ("L1 misses", Metric::L1MissesPredicted, Metric::L1MissesSampled),
        ("LLC misses", Metric::LlcMissesPredicted, Metric::LlcMissesSampled),
    ];
    Figure {
        name: "predicted-misses".to_owned(),
        title: "Misses, predicted against measured".to_owned(),
        caption: CAPTION.to_owned(),
        panels: levels.map(|panel| miss_panel(results, panel)).into(),
        notes: notes::anywhere(&results.tables, &[Metric::LlcMissesPredicted]),
    }
}

pub(super) fn times(results: &Results) -> Figure {
    let panel = |(title, predicted, measured)| {
        let [x, y] = ["predicted", "measured"]
            .map(|origin| Dimension::new(format!("{origin} ns an operation"), Spacing::Log));
        scatter(results, title, (predicted, x), (measured, y))
    };
    let predictions = [
        ("Cold, from the trace and the calibration", Metric::NsPredictedCold, Metric::NsCold),
        ("Cold, from line counts alone", Metric::NsFromLines, Metric::NsCold),
        ("Steady, from the trace and the calibration", Metric::NsPredicted, Metric::Ns),
        ("Steady, from line counts alone", Metric::NsFromLines, Metric::Ns),
    ];
    Figure {
        name: "predicted-time".to_owned(),
        title: "Time, predicted against measured".to_owned(),
        caption: CAPTION.to_owned(),
        panels: predictions.map(panel).into(),
        notes: notes::anywhere(&results.tables, &[Metric::NsPredicted]),
    }
}

fn scatter(
    results: &Results,
    title: &str,
    (predicted, x): (Metric, Dimension),
    (measured, y): (Metric, Dimension),
) -> Panel {
    let points = results.tables.iter().filter_map(|case| {
        Some((layout_key(results, case), (case.value(predicted)?, trusted(case, measured)?)))
    });
    let values = points.clone().flat_map(|(_, (x, y))| [x, y.value]);
    let ends = values.minmax().into_option().into_iter().flat_map(|(least, most)| [least, most]);
    let diagonal = Series {
        key: Key { name: String::new(), pen: Pen::GUIDE },
        line: ends.map(|end| (end, end)).collect(),
        points: Vec::new(),
        joined: false,
    };
    // The rarest layouts are drawn last, on top.
    let by_layout = points.into_group_map().into_iter();
    let by_layout = by_layout.sorted_by_key(|(key, points)| (points.len(), key.name.clone()));
    let series =
        by_layout.map(|(key, points)| Series { key, line: Vec::new(), points, joined: false });
    let body = Body::Curves { y, series: series.chain([diagonal]).collect() };
    Panel { title: title.to_owned(), x, body, marks: Vec::new() }
}
