//! `advise`: which design to use for one table, here or on the machine of a record.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use cacheline_base::terms::{Bytes, Mode, Pages};
use cacheline_meter::Calibrator;
use cacheline_model::predict::is_usable;
use cacheline_record::{Params, Run};
use cacheline_report::advice::{self, Advice, LEAST_PREDICTED_TIE, Question};
use cacheline_report::text::plain;
use cacheline_run::{
    Candidates, Request, RunError, Runner, Settings, blank_record, examine, to_record,
};

use super::exit::Usage;
use super::machine_flags::MachineFlags;
use super::output::Destination;
use super::{case_flags, records, values};
use crate::program::{measuring_build, require_optimised};

/// The time for the lookups' samples, and again for the builds', in an answer that takes a minute.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// Bytes in an entry, key included: a multiple of 4 from 4 to 256
    #[arg(long, value_parser = values::width)]
    width: usize,
    /// The share of lookups whose key is not held, 0 to 1
    #[arg(long, default_value = "0", value_parser = values::share(0.0..=1.0))]
    absent: f64,
    /// Keys held, 1 to 2G
    #[arg(long, value_parser = values::count(case_flags::KEYS))]
    keys: u64,
    /// How one lookup relates to the next
    #[arg(long, default_value_t, value_parser = values::word::<Mode>())]
    mode: Mode,
    /// The share of operations that insert a key, 0 to 1
    #[arg(long, default_value = "0", value_parser = values::share(0.0..=1.0))]
    writes: f64,
    /// The most memory that your table may take, 1 KiB to 64 TiB
    #[arg(long, value_name = "SIZE", value_parser = values::size(Bytes::kib(1)..=Bytes::gib(65_536)))]
    max_table: Option<Bytes>,
    /// Measure nothing: predict lookups for the machine of this record
    #[arg(long, value_name = "RECORD")]
    #[arg(conflicts_with_all = ["writes", "json", "core", "max_memory", "llc", "require_counters", "event", "wait", "label"])]
    from: Option<PathBuf>,
    /// Also write the measurements as a record; with - it is all that goes to standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineFlags,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let Args { mode, width, absent, keys, writes, max_table, .. } = args;
    let (keys, pages) = (Some(keys), args.machine.pages.unwrap_or_default());
    let asked = Request { mode, width, absent, keys, pages, ..Request::default() };
    let candidates = Candidates { asked, max_table, seed: args.machine.seed };
    if let Some(smallest) =
        candidates.smallest().filter(|&bytes| max_table.is_some_and(|most| bytes > most))
    {
        let entries = Bytes(args.keys * args.width as u64);
        Err(Usage(format!(
            "no design fits in --max-table: the smallest takes {smallest}, for {entries} of entries"
        )))?;
    }
    let (mode, width, absent, pages) = (Some(mode), Some(width), Some(absent), Some(pages));
    let workload = Params { mode, width, absent, keys, pages, ..Params::default() };
    let question = Question { workload, writes, max_table };
    match &args.from {
        Some(path) => deliver(predict(&question, &candidates, path)?, &mut io::stdout()),
        None => measure(&question, &candidates, &args),
    }
}

/// Prints the tables and the answer. Having no answer is a failure, even if the pipe is closed.
fn deliver(Advice { tables, answer }: Advice, out: &mut dyn Write) -> anyhow::Result<()> {
    let shown = writeln!(out, "{tables}");
    let answer = answer.map_err(|lack| anyhow!(plain(&lack)))?;
    Ok(shown.and_then(|()| write!(out, "{answer}"))?)
}

fn predict(question: &Question, candidates: &Candidates, path: &Path) -> anyhow::Result<Advice> {
    let (record, name) = (records::read(path)?, path.display());
    let calibration =
        record.calibration.as_ref().filter(|calibration| is_usable(calibration, &record.machine));
    let calibration = calibration.with_context(|| {
        format!(
            "{name} has no calibration to predict from: use a record of `run` without --time-only"
        )
    })?;
    ensure!(
        question.workload.pages != Some(Pages::Small) || !calibration.small_page_curve.is_empty(),
        "{name} has no calibration of small pages to predict from"
    );
    ensure!(
        !record.run.llc_contradicted,
        "{name} was calibrated for an LLC that the machine contradicts: use a record with the right --llc"
    );
    Ok(advice::predicted(&record, question, &candidates.forecasts(&record.machine, calibration)))
}

fn measure(question: &Question, candidates: &Candidates, args: &Args) -> anyhow::Result<()> {
    let host = args.machine.host()?;
    require_optimised()?;
    let mut destination = args.json.as_deref().map(Destination::claim).transpose()?;
    // The whole shortlist must be alive together to be interleaved, however much that takes.
    let settings = Settings {
        takes_all_memory: true,
        patience: Some(PATIENCE),
        needs_no_counts: true,
        ..args.machine.settings()
    };
    let run = Run { seed: candidates.seed, events: args.machine.event.events()?, ..Run::default() };
    let mut record = blank_record(
        measuring_build(&settings.tables),
        to_record::machine(host.description()),
        run,
    );
    examine(&host, &mut record.run, &settings)?;

    let memory = settings.memory().bytes;
    let calibrated = host.run_pinned(|| {
        cacheline_run::calibration(&Calibrator::new(host.caches(), memory, true)?, 0.0)
    })?;
    let calibration = calibrated.map_err(RunError::Calibration)?;
    let forecasts = candidates.forecasts(&record.machine, &calibration);
    let shortlist = candidates.shortlist(&forecasts, LEAST_PREDICTED_TIE);
    let cases = candidates.cases(&shortlist, question.writes > 0.0, host.llc(), memory);
    let runner = Runner::start(&host, &mut record, &cases, &settings)?;
    runner.run(&mut record, |record| destination.as_mut().map_or(Ok(()), |to| to.save(record)))?;

    let mut out =
        destination.as_ref().map_or_else(|| Box::new(io::stdout()) as _, Destination::other_output);
    let saved = destination.map(|destination| destination.finish(&record)).transpose();
    let auto = candidates
        .autos_choice()
        .map(|params| format!("`auto` chooses {}.", advice::name(&params)));
    let delivered = deliver(advice::measured(&record, question, Vec::from_iter(auto)), &mut out);
    saved.and(delivered)
}
