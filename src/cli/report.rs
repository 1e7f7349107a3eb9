//! `report`: records as one HTML page.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cacheline_report::{html, terminal, verdicts};

use super::{output, records};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The records, one for each machine or run.
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<PathBuf>,
    /// Where to write the page; - is standard output.
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
    /// Print the tables and verdicts that the run ended with, and write no page.
    #[arg(long, conflicts_with = "out")]
    text: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let records = records::read_all(&args.records)?;
    if args.text {
        let text = |record| format!("{}\n{}", terminal::results(record), verdicts::text(record));
        let texts: Vec<_> = records.iter().map(text).collect();
        return Ok(io::stdout().write_all(texts.join("\n").as_bytes())?);
    }
    output::write_text(&args.out, &html::page(&records))?;
    if args.out != Path::new("-") {
        writeln!(io::stderr(), "wrote {}", args.out.display())?;
    }
    Ok(())
}
