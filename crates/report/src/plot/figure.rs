//! What a figure holds.

use cacheline_base::stats::Estimate;
use itertools::Itertools;

use super::palette::Pen;
use super::scale::Dimension;

/// Panels that share a legend.
#[derive(Default)]
pub(crate) struct Figure {
    /// Stable, and fit for a file name.
    pub name: String,
    pub title: String,
    /// What was held constant, and how to read the marks.
    pub caption: String,
    pub panels: Vec<Panel>,
    /// Why something is not drawn.
    pub notes: Vec<String>,
}

/// One pair of axes.
pub(crate) struct Panel {
    pub title: String,
    pub x: Dimension,
    pub body: Body,
    /// Places on the x axis to point out.
    pub marks: Vec<(f64, String)>,
}

pub(crate) enum Body {
    Curves { y: Dimension, series: Vec<Series> },
    Bars(Vec<Bar>),
}

/// A model as a line and measurements as points, in one colour. Either may be empty.
pub(crate) struct Series {
    pub key: Key,
    pub line: Vec<(f64, f64)>,
    pub points: Vec<(f64, Estimate)>,
    /// Whether a faint, dotted line leads the eye from point to point.
    pub joined: bool,
}

/// A named row of stacked parts.
pub(crate) struct Bar {
    pub name: String,
    pub parts: Vec<(Key, f64)>,
    pub total: Estimate,
    /// What a model expects the total to be.
    pub model: Option<f64>,
}

/// An entry of the legend. One with no name is left out of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub name: String,
    pub pen: Pen,
}

impl Panel {
    pub(crate) fn is_empty(&self) -> bool {
        match &self.body {
            Body::Curves { series, .. } => series.iter().all(|series| !series.is_drawn()),
            Body::Bars(bars) => bars.is_empty(),
        }
    }

    fn keys(&self) -> Vec<&Key> {
        match &self.body {
            Body::Curves { series, .. } => {
                series.iter().filter(|series| series.is_drawn()).map(|series| &series.key).collect()
            }
            Body::Bars(bars) => {
                bars.iter().flat_map(|bar| &bar.parts).map(|(key, _)| key).collect()
            }
        }
    }
}

impl Series {
    /// A series with no name, such as a diagonal, is only a guide.
    fn is_drawn(&self) -> bool {
        !self.key.name.is_empty() && (self.line.len() > 1 || !self.points.is_empty())
    }
}

impl Figure {
    pub(crate) fn legend(&self) -> Vec<&Key> {
        let keys = self.panels.iter().flat_map(Panel::keys);
        keys.filter(|key| !key.name.is_empty()).unique().collect()
    }
}
