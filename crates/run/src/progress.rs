//! The progress bar. It has no thread of its own, so it is drawn only between samples.

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::case::Work;
use crate::plan::{Plan, PlannedTable};

/// Work is counted in rough milliseconds. The estimate scales them by the pace so far.
pub struct Progress(ProgressBar);

impl Progress {
    pub const TIMING: u64 = 630;
    pub const FINISH: u64 = 600;

    pub fn new(plan: &Plan) -> Self {
        let sets = plan.sets.iter();
        let work = sets.map(|set| {
            set.tables.iter().map(building).sum::<u64>()
                + set.cases().count() as u64 * (Self::TIMING + Self::FINISH)
        });
        let bar = ProgressBar::new(work.sum());
        let left = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            // The first seconds count as if at the nominal pace, so that the estimate starts steady.
            let pace = (state.elapsed().as_secs_f64() + 10.0) / (state.pos() as f64 + 10_000.0);
            let seconds =
                (state.len().unwrap_or(0).saturating_sub(state.pos()) as f64 * pace) as u64;
            let _ = write!(out, "{}:{:02}", seconds / 60, seconds % 60);
        };
        let style =
            ProgressStyle::with_template("{bar:40} {percent:>3}%  about {left} left  {msg}");
        let style = style.expect("the template is valid").with_key("left", left);
        Self(bar.with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn say(&self, doing: &'static str) {
        self.0.set_message(doing);
    }

    /// Prints a paragraph that stays above the bar.
    pub fn note(&self, text: &str) {
        use std::io::Write;
        let _ = self.0.suspend(|| writeln!(std::io::stderr(), "{}", textwrap::fill(text, 100)));
    }

    pub fn advance(&self, work: u64) {
        self.0.inc(work);
    }

    pub fn built(&self, table: &PlannedTable) {
        self.advance(building(table));
    }
}

fn building(table: &PlannedTable) -> u64 {
    let work = table.cases[0].work;
    let ns_per_key = match (work, work.cap()) {
        (Work::Build { .. }, _) => 300,
        // A longer chain would be stopped as too slow.
        (_, Some(cap)) => 1000 + 250 * u64::from(cap.min(200)),
        (_, None) => 60,
    };
    table.blueprint.held * ns_per_key / 1_000_000
}
