//! The figures that a record has the cases for.

mod accuracy;
mod bars;
mod latency;
mod marks;
mod notes;
mod quantity;
mod sweeps;

use std::collections::HashSet;

use super::peers::Baseline;
use super::plot::Figure;
use super::results::Results;

/// In the order of the page.
pub(crate) fn figures(results: &Results) -> Vec<Figure> {
    let mut figures = sweeps::lookups(results);
    figures.extend(bars::designs(results));
    figures.extend(bars::fetched(results));
    figures.extend(sweeps::kicks(results));
    figures.extend(Baseline::all(results).filter_map(|baseline| bars::against(&baseline)));
    figures.extend([
        accuracy::counted(results),
        accuracy::misses(results),
        accuracy::times(results),
    ]);
    figures.extend(latency::curve(results));
    for figure in &mut figures {
        figure.panels.retain(|panel| !panel.is_empty());
    }
    figures.retain(|figure| !figure.panels.is_empty());
    make_file_names(&mut figures);
    figures
}

/// A baseline's figure takes its name from the record. That must not lead out of the directory, or
/// overwrite another figure.
fn make_file_names(figures: &mut [Figure]) {
    let is_unfit = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let mut taken = HashSet::new();
    for figure in figures {
        let stem = figure.name.replace(is_unfit, "-");
        figure.name = stem.clone();
        let mut copy = 1;
        while !taken.insert(figure.name.clone()) {
            copy += 1;
            figure.name = format!("{stem}-{copy}");
        }
    }
}
