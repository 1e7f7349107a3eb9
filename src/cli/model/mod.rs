//! `model`: the line model, the churn model and their published figures.

mod churn;
mod claims;
mod grid;
mod lines;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};

use super::output::Destination;
use super::{Usage, values};
use crate::model::{ModelError, RUNS, Runs};
use crate::record::{Case, FORMAT_VERSION, Record, Run};
use crate::{machine, report};

/// About ten minutes of one core.
const MOST_STEPS: f64 = 2e10;

#[derive(clap::Subcommand)]
pub(super) enum Model {
    /// The cache lines that a lookup is charged, inline and tagged.
    Lines(lines::Args),
    /// The buckets that insertions and lookups read in a full table whose keys keep changing.
    Churn(churn::Args),
    /// Recompute every published figure of both models. Fails if a result does not reproduce.
    Claims(claims::Args),
}

pub(super) fn run(model: Model) -> anyhow::Result<()> {
    match model {
        Model::Lines(args) => lines::run(args),
        Model::Churn(args) => churn::run(args),
        Model::Claims(args) => claims::run(args),
    }
}

/// The flags that say how a model is run and where its record goes.
#[derive(clap::Args)]
#[command(next_help_heading = "Runs and output")]
struct Job {
    /// Runs to average over, each with fresh keys (1 to 10000)
    #[arg(long, value_name = "N", default_value_t = Runs::default().count, value_parser = values::small(RUNS))]
    runs: usize,
    /// The seed of keys, hashes and kicks (any 64-bit number)
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = values::count(0..=u64::MAX))]
    seed: u64,
    /// The machine's name in the record, up to 200 characters [default: the CPU's]
    #[arg(long, value_name = "TEXT", value_parser = values::label)]
    label: Option<String>,
    /// Write the record to FILE; with - it is all that goes to standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

impl Job {
    /// Checks all the `models` and their work, then runs them and delivers the results.
    fn run<M>(
        self,
        models: &[M],
        steps: impl Fn(&M) -> Result<f64, ModelError>,
        estimate: impl Fn(&M, Runs) -> Result<Vec<Case>, ModelError>,
    ) -> anyhow::Result<()> {
        let steps = models.iter().map(steps).sum::<Result<f64, _>>();
        let steps = steps.map_err(|error| Usage(error.to_string()))? * self.runs as f64;
        if steps > MOST_STEPS {
            Err(Usage(format!(
                "this may take {steps:.1e} steps, and the limit is {MOST_STEPS:.0e}, about ten \
                 minutes: ask for fewer --runs, --slots, kicks or cases, or a lower --load"
            )))?;
        }
        let destination = self.json.as_deref().map(Destination::claim).transpose()?;
        let (started, began) = (SystemTime::now(), Instant::now());
        let progress = ProgressBar::new(models.len() as u64).with_finish(ProgressFinish::AndClear);
        let mut cases = Vec::new();
        for model in models.iter().progress_with(progress) {
            cases.extend(estimate(model, Runs { count: self.runs, seed: self.seed })?);
        }
        let record = Record {
            format_version: FORMAT_VERSION,
            build: crate::build::build(),
            machine: crate::suite::saved::machine(&machine::describe(self.label)),
            run: Run {
                started: humantime::format_rfc3339_seconds(started).to_string(),
                seconds: began.elapsed().as_secs_f64(),
                seed: self.seed,
                ..Run::default()
            },
            counters: Vec::new(),
            calibration: None,
            cases,
        };
        deliver(&record, destination)
    }
}

/// A file that cannot be written does not cost the table, nor a closed pipe the file.
fn deliver(record: &Record, destination: Option<Destination>) -> anyhow::Result<()> {
    let is_alone = matches!(destination, Some(Destination::Stdout));
    let saved = destination.map(|destination| destination.finish(record)).transpose();
    let table = if is_alone { String::new() } else { report::models::results(&record.cases) };
    let shown = io::stdout().write_all(table.as_bytes());
    saved.and(shown.map_err(Into::into))
}
