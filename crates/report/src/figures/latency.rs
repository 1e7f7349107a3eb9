//! The machine's own curve.

use cacheline_base::stats::Estimate;
use cacheline_base::terms::Mode;

use super::marks::cache_marks;
use crate::plot::{Body, Dimension, Figure, Key, Panel, Pen, Series, Spacing};
use crate::results::{Results, line_cost};

pub(super) fn curve(results: &Results) -> Option<Figure> {
    let curve = &results.record.calibration.as_ref()?.curve;
    let reads = [
        (Mode::Dependent, "dependent"),
        (Mode::Independent, "independent"),
        (Mode::Batched, "prefetched"),
    ];
    let series = |(index, (mode, name)): (usize, (Mode, &str))| Series {
        key: Key { name: name.to_owned(), pen: Pen::nth(index) },
        line: Vec::new(),
        points: curve
            .iter()
            .map(|point| (point.bytes.0 as f64, line_cost(point, mode)))
            .map(|(bytes, ns)| (bytes, Estimate::exact(ns)))
            .collect(),
        joined: true,
    };
    let panel = Panel {
        title: "One random line".to_owned(),
        x: Dimension::new("footprint", Spacing::Sizes),
        body: Body::Curves {
            y: Dimension::new("ns a line", Spacing::Log),
            series: reads.into_iter().enumerate().map(series).collect(),
        },
        marks: cache_marks(results),
    };
    Some(Figure {
        name: "latency".to_owned(),
        title: "The machine's latency curve".to_owned(),
        caption:
            "Reads with no table. Dashed lines mark what each cache level holds for this core."
                .to_owned(),
        panels: vec![panel],
        notes: Vec::new(),
    })
}
