//! `export`: records in other tools' formats.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use cacheline_record::{Metric, Record};
use cacheline_report::export;
use itertools::Itertools;

use super::exit::Usage;
use super::list::{List, items, list};
use super::{output, records, values};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The records.
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<PathBuf>,
    /// What to write.
    #[arg(long, value_parser = values::clap_word::<Format>())]
    format: Format,
    /// The file to write, or for svg the directory; - is standard output.
    #[arg(long, value_name = "PATH", default_value = "-")]
    out: PathBuf,
    /// Only these metrics, by their names in the record. Not for markdown or svg.
    #[arg(long, value_parser = list(values::metric))]
    metric: Vec<List<Metric>>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One row for each metric of each case.
    Csv,
    /// The verdicts and tables.
    Markdown,
    /// A file for each figure, named RECORD-FIGURE.svg.
    Svg,
    /// Bencher Metric Format, for its json_v0 adapter.
    Bencher,
    /// For that action's customSmallerIsBetter tool.
    GithubActionBenchmark,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let records = records::read_all(&args.records)?;
    let metrics = items(&args.metric);
    records::require_metrics(&records, &metrics)?;
    let text = match (args.format, records.as_slice()) {
        (Format::Markdown | Format::Svg, _) if !args.metric.is_empty() => {
            Err(Usage("--metric does not apply to markdown or svg".to_owned()))?
        }
        (Format::Svg, _) => return figures(&args.records, &records, &args.out),
        (Format::Csv, _) => export::csv::text(&records, &metrics)?,
        (Format::Markdown, _) => export::markdown::text(&records),
        (Format::Bencher, [record]) => export::bencher::text(record, &metrics),
        (Format::GithubActionBenchmark, [record]) => export::github_action::text(record, &metrics),
        (Format::Bencher | Format::GithubActionBenchmark, _) => {
            Err(Usage("this --format tracks one machine, so it takes one record".to_owned()))?
        }
    };
    output::write_text(&args.out, &text)
}

fn figures(paths: &[PathBuf], records: &[Record], directory: &Path) -> anyhow::Result<()> {
    if directory == Path::new("-") {
        Err(Usage("--format svg writes several files, so it needs --out DIRECTORY".to_owned()))?;
    }
    let stems = paths.iter().map(|path| path.file_stem().unwrap_or_default().display().to_string());
    if let Some(stem) = stems.clone().duplicates().next() {
        Err(Usage(format!("figures are named after their records, and two are called {stem}")))?;
    }
    fs::create_dir_all(directory)
        .with_context(|| format!("cannot create {}", directory.display()))?;
    for (stem, record) in stems.zip(records) {
        let figures = export::svg(record);
        for (name, svg) in &figures {
            output::write_text(&directory.join(format!("{stem}-{name}.svg")), svg)?;
        }
        writeln!(
            io::stderr(),
            "wrote {} figures of {stem} to {}",
            figures.len(),
            directory.display()
        )?;
    }
    Ok(())
}
