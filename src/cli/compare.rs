//! `compare`: later records against the first.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;

use super::{records, values};
use crate::record::Metric;
use crate::report::compare::{self, Comparison};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The baseline, then the records to set against it.
    #[arg(required = true, num_args = 2.., value_name = "RECORD")]
    records: Vec<PathBuf>,
    /// The metrics to show case by case and to gate on, by their names in the record [default: ns].
    #[arg(long, value_delimiter = ',', value_parser = records::metric)]
    metric: Vec<Metric>,
    /// Exit with status 1 if a case rises by more than this (0 to 10000) and by more than the noise.
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    fail_over: Option<f64>,
}

/// `5` or `5%`.
fn percentage(text: &str) -> Result<f64, String> {
    values::number(0.0..=10_000.0)(text.trim().trim_end_matches('%'))
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let records = records::read(&args.records)?;
    let comparisons = Comparison::against_first(&records, &args.metric);
    let files: Vec<_> = args.records.iter().map(|path| path.display().to_string()).collect();
    let printed = io::stdout().write_all(compare::text(&files, &records, &comparisons).as_bytes());
    // The gate comes first, so that a reader who closes the pipe cannot turn a failure into a pass.
    if let Some(percent) = args.fail_over {
        let breaches: Vec<_> = comparisons
            .iter()
            .flat_map(|comparison| comparison.breaches(percent / 100.0))
            .collect();
        ensure!(
            breaches.is_empty(),
            "--fail-over {percent} is not met:\n  {}",
            breaches.join("\n  ")
        );
        printed?;
        return Ok(writeln!(
            io::stdout(),
            "\nNothing rose by more than {percent}% and the noise."
        )?);
    }
    Ok(printed?)
}
