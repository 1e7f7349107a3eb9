//! The figures that a record has the cases for.

mod accuracy;
mod bars;
mod latency;
mod marks;
mod notes;
mod quantity;
mod sweeps;

use super::plot::Figure;
use super::results::Results;

/// In the order of the page.
pub(crate) fn figures(results: &Results) -> Vec<Figure> {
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
