//! `advise`: which design to use for one table, here or on the machine of a record.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::destination::Destination;
use super::machine_flags::MachineFlags;
use super::{Usage, case_flags, require_optimised, values};
use crate::machine::Host;
use crate::meter::calibration::Calibrator;
use crate::record::{Params, Record, Run};
use crate::report::advice;
use crate::suite::grid::{Grid, with_controls};
use crate::suite::runner::{Options, RunError, Runner, blank_record, room};
use crate::suite::shortlist::Question;
use crate::terms::{Bytes, Mode, Operation};

/// The largest tables that are measured within a minute, for lookups and for insertions.
const MOST_LOOKED_UP: Limits = Limits { keys: 24_000_000, bytes: Bytes::gib(1) };
const MOST_INSERTED: Limits = Limits { keys: 4_000_000, bytes: Bytes::mib(256) };

/// The memory of a whole shortlist, over the bytes of its keys' entries.
const SHORTLIST_TABLES: u64 = 12;

struct Limits {
    keys: u64,
    bytes: Bytes,
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// Bytes in an entry, key included: a multiple of 4 from 4 to 256
    #[arg(long, value_parser = case_flags::width)]
    width: usize,
    /// The share of lookups whose key is not held, 0 to 1
    #[arg(long, default_value = "0", value_parser = values::share(0.0..=1.0))]
    absent: f64,
    /// Keys held, 1 to 2G
    #[arg(long, value_parser = values::count(case_flags::KEYS))]
    keys: u64,
    /// How one lookup relates to the next
    #[arg(long, default_value_t, ignore_case = true)]
    mode: Mode,
    /// The share of operations that insert a key, 0 to 1
    #[arg(long, default_value = "0", value_parser = values::share(0.0..=1.0))]
    writes: f64,
    /// The most memory that your table may take, 1 KiB to 64 TiB
    #[arg(long, value_name = "SIZE", value_parser = values::size(Bytes::kib(1)..=Bytes::gib(65_536)))]
    max_table: Option<Bytes>,
    /// Measure nothing: predict lookups for the machine of this record
    #[arg(long, value_name = "RECORD")]
    #[arg(conflicts_with_all = ["writes", "json", "core", "max_memory", "llc", "require_counters", "label"])]
    from: Option<PathBuf>,
    /// Also write the measurements as a record; with - it is all that goes to standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineFlags,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let workload = Params {
        mode: Some(args.mode),
        width: Some(args.width),
        absent: Some(args.absent),
        keys: Some(args.keys),
        pages: Some(args.machine.pages.unwrap_or_default()),
        ..Params::default()
    };
    let question = Question { workload, max_table: args.max_table, seed: args.machine.seed };
    if !question.has_answer() {
        let entries = Bytes(args.keys * args.width as u64);
        return Err(Usage(format!(
            "no design fits in --max-table: the entries alone take {entries}"
        ))
        .into());
    }
    match &args.from {
        Some(path) => predict(&question, path),
        None => measure(&question, &args),
    }
}

fn predict(question: &Question, path: &Path) -> anyhow::Result<()> {
    let record = Record::read(path)?;
    let calibration =
        record.calibration.as_ref().filter(|calibration| calibration.is_usable(&record.machine));
    let calibration = calibration.with_context(|| {
        format!(
            "{} has no calibration to predict from: use a record of `run` without --time-only",
            path.display()
        )
    })?;
    let forecasts = question.forecasts(&record.machine, calibration);
    let listed = question.shortlisted(&forecasts);
    Ok(write!(io::stdout(), "{}", advice::predicted(&record, &question.workload, &listed))?)
}

fn measure(question: &Question, args: &Args) -> anyhow::Result<()> {
    let host = args.machine.host()?;
    require_optimised()?;
    // The whole shortlist must be alive together to be interleaved, however much that takes.
    let options = Options { takes_all_memory: true, ..args.machine.options() };
    let (machine, memory) = (host.record(), room(&options).bytes);
    let run = Run { seed: question.seed, ..Run::default() };
    let mut record = blank_record(&host, run, Vec::new());
    let claim = |path| Destination::claim(Some(path), &record.run.started);
    let mut destination = args.json.as_deref().map(claim).transpose()?;

    let calibrator =
        host.run_pinned(|| Calibrator::new(&machine, memory, true).map(|it| it.found().clone()))?;
    let calibration = calibrator.map_err(RunError::Calibration)?;
    let forecasts = question.forecasts(&machine, &calibration);
    let shortlist = question.shortlist(&forecasts);
    let mut notes = Vec::from_iter(
        question.autos_choice().map(|params| format!("`auto` chooses {}.", advice::name(&params))),
    );
    let (mut cases, mut tags_would_be_cached) = (Vec::new(), false);
    let usable_llc = calibration.levels.last().map_or(host.llc(), |level| level.effective_bytes);
    let kinds = [
        (Operation::Lookup, MOST_LOOKED_UP, "Lookups"),
        (Operation::Build, MOST_INSERTED, "Insertions"),
    ];
    for (operation, limits, name) in kinds.into_iter().take(if args.writes > 0.0 { 2 } else { 1 }) {
        let limits =
            Limits { bytes: limits.bytes.min(Bytes(memory.0 / SHORTLIST_TABLES)), ..limits };
        let keys = limits.scale_down(args.keys, args.width, &host);
        notes.extend(
            (keys < args.keys)
                .then(|| format!("{name} were measured with {keys} keys, at the same loads.")),
        );
        // A key has about a byte of tags.
        tags_would_be_cached |=
            operation == Operation::Lookup && keys < args.keys && keys < 2 * usable_llc.0;
        let scaled = |params: &Params| {
            Grid::of(Params { keys: Some(keys), op: operation, ..params.clone() }).cases()
        };
        cases.extend(shortlist.iter().flat_map(scaled));
    }
    record.run.pending = with_controls(cases);
    Runner::new(&host, &record, options)?
        .run(&mut record, |record| destination.as_mut().map_or(Ok(()), |to| to.save(record)))?;

    let mut out =
        destination.as_ref().map_or_else(|| Box::new(io::stdout()) as _, Destination::other_output);
    destination.map(|destination| destination.finish(&record)).transpose()?;
    write!(out, "{}", advice::measured(&record, &question.workload, args.writes, notes))?;
    if tags_would_be_cached {
        writeln!(
            out,
            "\nWith all your keys less of the tags will be cached, so trust this where the two differ.\n"
        )?;
        write!(
            out,
            "{}",
            advice::predicted(&record, &question.workload, &question.shortlisted(&forecasts))
        )?;
    }
    Ok(())
}

impl Limits {
    /// Halving keeps hashbrown's load. A table beyond the LLC stays beyond it.
    fn scale_down(&self, mut keys: u64, width: usize, host: &Host) -> u64 {
        let bytes = |keys: u64| Bytes(keys * width as u64);
        while (keys > self.keys || bytes(keys) > self.bytes)
            && bytes(keys / 2).0 >= 2 * host.llc().0
        {
            keys /= 2;
        }
        keys
    }
}
