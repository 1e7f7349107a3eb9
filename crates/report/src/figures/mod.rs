//! The figures that a record has the cases for.

mod accuracy;
mod bars;
mod latency;
mod sweeps;

use itertools::Itertools;

use super::plot::{Figure, Key, Pen};
use super::results::{Results, layout};
use super::{built, names};
use cacheline_record::{Case, Metric};

/// In the order of the page.
pub fn figures(results: &Results) -> Vec<Figure> {
    let mut figures = sweeps::lookups(results);
    figures.extend(bars::designs(results));
    figures.extend(bars::fetched(results));
    figures.extend(sweeps::kicks(results));
    figures.extend(bars::against_hashbrown(results));
    figures.extend([accuracy::misses(results), accuracy::times(results)]);
    figures.extend(latency::curve(results));
    for figure in &mut figures {
        figure.panels.retain(|panel| !panel.is_empty());
    }
    figures.retain(|figure| !figure.panels.is_empty());
    figures
}

fn layout_key(case: &Case) -> Key {
    Key { name: layout(case).to_owned(), pen: Pen::layout(layout(case)) }
}

/// The notes of a figure at one setting: where `cases` departed from that, and what is not drawn.
fn notes(cases: &[&Case], metrics: &[Metric]) -> Vec<String> {
    built::note(cases).into_iter().chain(omissions(cases, metrics)).collect()
}

/// Why some of `metrics` are not drawn for some of `cases`.
fn omissions(cases: &[&Case], metrics: &[Metric]) -> Vec<String> {
    let readings = cases.iter().cartesian_product(metrics);
    let reasons = readings.filter_map(|(case, &metric)| {
        Some((case.metrics.get(&metric)?.reason.as_ref()?, names::words(metric)))
    });
    let missing = reasons.unique().into_group_map().into_iter().sorted();
    let missing =
        missing.map(|(reason, what)| format!("Not drawn ({}): {reason}", what.join(", ")));
    let failures = cases.iter().filter_map(|case| case.failure.as_ref()).unique();
    let noisy = cases.iter().filter(|case| case.noisy.is_some()).count();
    missing
        .chain(failures.map(|reason| format!("Not drawn, because it failed: {reason}")))
        .chain(
            (noisy > 0).then(|| format!("Noisy cases, whose measurements are not drawn: {noisy}.")),
        )
        .collect()
}

/// The marks that show where each cache level ends.
fn cache_marks(results: &Results) -> Vec<(f64, String)> {
    let record = results.record;
    let measured = record.calibration.iter().flat_map(|calibration| &calibration.levels);
    let mut levels = measured.map(|level| (level.level, level.effective_bytes)).collect_vec();
    if levels.is_empty() {
        let reported = record.machine.caches.iter();
        levels.extend(reported.filter_map(|cache| Some((cache.level, cache.bytes?))));
    }
    levels.into_iter().map(|(level, bytes)| (bytes.0 as f64, format!("L{level}"))).collect()
}

/// One quantity as a model has it and as it was measured.
#[derive(Clone, Copy)]
struct Quantity {
    title: &'static str,
    unit: &'static str,
    model: Option<Metric>,
    measured: Option<Metric>,
}

impl Quantity {
    const LINES: Self = Self {
        title: "Lines",
        unit: "lines",
        model: Some(Metric::LinesModelled),
        measured: Some(Metric::LinesTouched),
    };
    const TIME: Self = Self {
        title: "Time",
        unit: "ns",
        model: Some(Metric::NsPredicted),
        measured: Some(Metric::Ns),
    };

    /// LLC misses, from the most direct source that `cases` have.
    fn misses(cases: &[&Case]) -> Self {
        let model = Some(Metric::LlcMissesPredicted);
        let best = Some(super::currency::Currency::LlcMisses.best(cases));
        Self {
            title: "LLC misses",
            unit: "misses",
            model,
            measured: best.filter(|_| best != model),
        }
    }

    /// The title, with how the model and the measurements that `cases` have were come by.
    fn heading(self, cases: &[&Case], model_mark: &str, measured_mark: &str) -> String {
        let known = |metric: &Metric| cases.iter().any(|case| case.value(*metric).is_some());
        let origins = [(measured_mark, self.measured), (model_mark, self.model)].into_iter();
        let origins = origins.filter_map(|(mark, metric)| {
            Some(format!("{mark}{}", names::origin(metric.filter(known)?)))
        });
        format!("{}: {}", self.title, origins.format(", "))
    }

    fn metrics(quantities: &[Self]) -> Vec<Metric> {
        quantities
            .iter()
            .flat_map(|quantity| [quantity.model, quantity.measured])
            .flatten()
            .collect()
    }
}
