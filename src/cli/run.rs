//! `run`: measure cases, and write the record, the page and the verdicts.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use cacheline_meter::machine::{Host, describe};
use cacheline_record::{Machine, Record, Run};
use cacheline_report::{terminal, verdicts};
use cacheline_run::{
    Case, Runner, Settings, Suite, blank_record, examine, to_record, with_controls,
};
use cacheline_subjects::Registry;
use clap::Parser;
use itertools::Itertools;
use regex_lite::Regex;

use super::case_flags::CaseFlags;
use super::exit::{Usage, is_delivered};
use super::machine_flags::MachineFlags;
use super::output::{Destination, write_page};
use super::values;
use crate::program::{measuring_build, require_optimised};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// Run only the cases whose names match this regular expression
    #[arg(id = "pattern", value_name = "FILTER")]
    pattern: Option<Regex>,
    /// The headline cases, shorter samples and tables twice the LLC: 30 s
    #[arg(long)]
    quick: bool,
    /// A named list of cases, in place of case flags
    #[arg(long, value_parser = values::word::<Suite>(), conflicts_with = "CaseFlags")]
    suite: Option<Suite>,
    /// Print the cases' names and measure nothing
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// Skip calibration, the counters, the residency probe and the predictions
    #[arg(long)]
    time_only: bool,
    /// Where to write the record; with - it is all that goes to standard output [default: a new file in cacheline-results/]
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Finish the interrupted run whose record is FILE
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["pattern", "quick", "suite", "list", "time_only", "json", "CaseFlags", "pages", "seed", "label", "llc", "core", "event"])]
    resume: Option<PathBuf>,
    /// Cargo passes this to a bench target.
    #[arg(long, hide = true)]
    bench: bool,
    #[command(flatten)]
    cases: CaseFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

pub(super) fn run(args: Args, tables: Registry) -> anyhow::Result<()> {
    let settings = Settings { tables, ..args.machine.settings() };
    let tables = &settings.tables;
    if let Some(path) = &args.resume {
        return resume(path, &settings);
    }
    let suite = match args.suite {
        None if args.cases.any() || tables.custom().next().is_some() => None,
        None if args.quick => Some(Suite::Quick),
        named => Some(named.unwrap_or_default()),
    };
    if args.list {
        // The names can be listed on a machine that cannot measure.
        let machine = match args.machine.host() {
            Ok(host) => to_record::machine(host.description()),
            Err(error) if error.is::<Usage>() => return Err(error),
            Err(_) => to_record::machine(&describe(None)),
        };
        let ids = args.cases(suite, &machine, tables)?.iter().map(Case::id).join("\n");
        return Ok(writeln!(io::stdout(), "{ids}")?);
    }
    let host = args.machine.host()?;
    let machine = to_record::machine(host.description());
    let cases = args.cases(suite, &machine, tables)?;
    let (seed, quick, time_only) = (args.machine.seed, args.quick, args.time_only);
    let suite = suite.map(|suite| suite.to_string());
    let events = args.machine.event.events()?;
    let run = Run { seed, quick, time_only, suite, events, ..Run::default() };
    let mut record = blank_record(measuring_build(tables), machine, run);
    let runner = Runner::start(&host, &mut record, &cases, &settings)?;
    require_optimised()?;
    let destination = match &args.json {
        Some(path) => Destination::claim(path)?,
        None => Destination::unnamed(&record.run.started)?,
    };
    examine(&host, &mut record.run, &settings)?;
    measure(runner, &mut record, destination)
}

/// Measures hash-table layouts on a pinned core, beside the lines that a model charges them.
#[derive(clap::Parser)]
pub(super) struct RunAlone {
    #[command(flatten)]
    pub args: Args,
}

impl Args {
    /// The machine flags among `flags`, if a run with those can be made again and again.
    pub(super) fn repeatable(flags: &[OsString]) -> Result<MachineFlags, Usage> {
        let args = RunAlone::parse_from([&["run".into()], flags].concat()).args;
        let is_fit = args.json.is_none() && args.resume.is_none() && !args.list;
        let unfit =
            || Usage("`repeat` takes no --json, --resume or --list for its runs".to_owned());
        is_fit.then_some(args.machine).ok_or_else(unfit)
    }

    fn cases(
        &self,
        suite: Option<Suite>,
        machine: &Machine,
        tables: &Registry,
    ) -> Result<Vec<Case>, Usage> {
        let mut cases = match suite {
            None => self.cases.cases(self.machine.pages.unwrap_or_default(), tables)?,
            Some(suite) => suite.cases(machine, self.machine.pages, tables),
        };
        let has_case = |name| cases.iter().any(|case| case.table_name() == name);
        if let Some(suite) = suite
            && let Some(table) = tables.custom().next()
            && !tables.custom().any(|table| has_case(table.name()))
        {
            return Err(Usage(format!(
                "--suite {suite} has no case for your table {}, which has {}-byte entries and cannot be churned",
                table.name(),
                table.width().unwrap_or_default()
            )));
        }
        cases.retain(|case| {
            self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(&case.id()))
        });
        if cases.is_empty() {
            return Err(Usage(
                "no case matches FILTER; --list without it shows their names".to_owned(),
            ));
        }
        Ok(with_controls(cases))
    }
}

fn resume(path: &Path, settings: &Settings) -> anyhow::Result<()> {
    let (destination, mut record) = Destination::reopen(path)?;
    let (then, name) = (&record.machine, path.display());
    ensure!(
        record.build.executable.is_some() && record.build == measuring_build(&settings.tables),
        "{name} was begun by another build, so its times would not compare. Resume it with the same \
         program, unchanged: for a run of `cargo bench`, that is `cargo bench --bench suite -- --resume FILE`"
    );
    let host = Host::detect(
        then.core,
        then.llc_bytes.filter(|_| then.llc_overridden),
        Some(then.label.clone()),
    );
    let Some(host) = host.ok().filter(|host| to_record::machine(host.description()) == *then)
    else {
        bail!(
            "{name} was begun on another machine, or the kernel, its settings or the allowed CPUs have changed"
        );
    };
    require_optimised()?;
    let runner = Runner::resume(&host, &record, settings)?;
    let before = record.clone();
    examine(&host, &mut record.run, settings)?;
    destination.remove_page_of(&before);
    let shown = measure(runner, &mut record, destination);
    match record.run.pending_because.filter(|_| is_delivered(&shown)) {
        Some(reason) => bail!("{} cases are still pending: {reason}", record.run.pending.len()),
        None => shown,
    }
}

fn measure(
    runner: Runner,
    record: &mut Record,
    mut destination: Destination,
) -> anyhow::Result<()> {
    runner.run(record, |record| destination.save(record))?;
    let mut out = destination.other_output();
    // The files come first, so that a closed pipe loses nothing. A full disk does not cost the tables.
    let files = destination
        .finish(record)
        .and_then(|path| path.map(|path| Ok((write_page(record, &path)?, path))).transpose());
    let shown = write!(out, "{}\n{}", terminal::results(record), verdicts::text(record));
    if let Some((page, path)) = files? {
        writeln!(out, "\nrecord: {}\nreport: {}", path.display(), page.display())?;
    }
    Ok(shown?)
}
