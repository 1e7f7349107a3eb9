//! Running a list of models, and delivering their record.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use cacheline_meter::machine::describe;
use cacheline_model::{Means, ModelError, RUNS, Runs};
use cacheline_record::{Case, Params, Record, Run};
use cacheline_report::models;
use cacheline_run::{blank_record, to_record};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};

use crate::cli::exit::Usage;
use crate::cli::output::Destination;
use crate::cli::values;
use crate::program::build;

/// About ten minutes of one core.
const MOST_STEPS: f64 = 2e10;

pub(super) const MOST_CASES: usize = 1000;

pub(super) fn too_many_cases(_count: usize) -> Usage {
    Usage(format!("the lists multiply to more than {MOST_CASES} cases"))
}

/// The flags that say how a model is run and where its record goes.
#[derive(clap::Args)]
#[command(next_help_heading = "Runs and output")]
pub(super) struct Job {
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
    pub fn run<M>(
        self,
        models: &[M],
        steps: impl Fn(&M) -> Result<f64, ModelError>,
        estimate: impl Fn(&M, Runs) -> Result<Vec<(Params, Means)>, ModelError>,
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
        let run = Run { seed: self.seed, ..Run::default() };
        let mut record = blank_record(build(), to_record::machine(&describe(self.label)), run);
        let began = Instant::now();
        let progress = ProgressBar::new(models.len() as u64).with_finish(ProgressFinish::AndClear);
        for model in models.iter().progress_with(progress) {
            for (params, means) in estimate(model, Runs { count: self.runs, seed: self.seed })? {
                let case = Case::new(Params { runs: Some(self.runs), ..params });
                record.cases.push(Case { metrics: means.into_metrics(), ..case });
            }
        }
        record.run.seconds = began.elapsed().as_secs_f64();
        deliver(&record, destination)
    }
}

/// A file that cannot be written does not cost the table, nor a closed pipe the file.
fn deliver(record: &Record, destination: Option<Destination>) -> anyhow::Result<()> {
    let is_alone = matches!(destination, Some(Destination::Stdout));
    let saved = destination.map(|destination| destination.finish(record)).transpose();
    let table = if is_alone { String::new() } else { models::results(&record.cases) };
    let shown = io::stdout().write_all(table.as_bytes());
    saved.and(shown.map_err(Into::into))
}
