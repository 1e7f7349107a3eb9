//! `doctor`: what this machine can measure, how noisy it is, and how to fix what is missing.

mod findings;
mod rejected;

use std::io::{self, Write};

use cacheline_base::terms::{Bytes, Mode, Pages};
use cacheline_meter::machine::{Host, MachineError, POSSIBLE_LLC, available_memory};
use cacheline_meter::{
    self as meter, Calibrator, Counters, GivenEvents, Operations, RandomLines, Timed,
    can_check_llc, check_llc, touched_region,
};
use cacheline_run::to_record;

use self::findings::{Finding, LEAST_MEMORY, Status};
use super::event_flag::EventFlag;
use super::exit::Usage;
use super::values;

/// Places the kernels when the real size is unknown. It is never shown as the machine's.
const STAND_IN_LLC: Bytes = Bytes::mib(32);

/// Faulting more in would take too long.
const MOST_MEMORY: Bytes = Bytes::gib(1);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The CPU to examine [default: the one that `run` would choose]
    #[arg(long, value_name = "N", value_parser = values::small(0..=65_535))]
    core: Option<usize>,
    /// The size of the last-level cache, if the kernel's is missing or wrong (64KiB to 16GiB)
    #[arg(long, value_name = "SIZE", value_parser = values::size(POSSIBLE_LLC))]
    llc: Option<Bytes>,
    #[command(flatten)]
    event: EventFlag,
}

/// Prints the findings as they come. What is missing is a finding, not a failure.
pub fn run(args: Args) -> anyhow::Result<()> {
    let given = to_record::given_events(&args.event.events()?);
    let detect = |llc| Host::detect(args.core, llc, None);
    let (host, llc_known) = match detect(args.llc) {
        Err(MachineError::UnknownLlc(_)) => (detect(Some(STAND_IN_LLC))?, false),
        Err(error) if error.is_usage() => return Err(Usage(error.to_string()).into()),
        detected => (detected?, true),
    };
    host.run_pinned(|| examine(&host, llc_known, &given, &mut io::stdout().lock()))?
}

fn examine(
    host: &Host,
    llc_known: bool,
    given: &GivenEvents,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    let mut report = |finding: Finding| finding.write(out);
    let (machine, caches, budget) = (host.description(), host.caches(), available_memory());
    findings::core(host.core(), machine, &host.warnings()).into_iter().try_for_each(&mut report)?;
    report(findings::caches(caches, llc_known))?;
    report(findings::room(budget, llc_known.then_some(host.llc())))?;

    let allowed = Bytes(budget.bytes.0 / 2).min(MOST_MEMORY);
    if allowed < LEAST_MEMORY {
        let finding = Finding::ok("meters", "There is too little memory to try them.");
        return Ok(report(finding.with_fix(Status::Missing, "see memory, above"))?);
    }
    let counters = Counters::open(host, given);
    findings::counters(&counters).into_iter().try_for_each(&mut report)?;
    write!(out, "{}", rejected::bug_report(host, counters.events()))?;
    let mut report = |finding: Finding| finding.write(out);
    let huge_pages =
        |granted| findings::huge_pages(machine.huge_pages, granted, &host.huge_page_remedy());
    if !crate::program::is_optimised() {
        report(huge_pages(None))?;
        let finding = Finding::ok("timing", "This build is not optimised, so nothing was timed.");
        return Ok(report(finding.with_fix(Status::Missing, "build with `--release`"))?);
    }
    if llc_known {
        let memory = Bytes(budget.bytes.0 / 2);
        let outcome = can_check_llc(caches, memory).then(|| check_llc(caches, memory));
        report(match outcome.transpose()? {
            Some(contradiction) => findings::llc_checked(caches, contradiction),
            None => findings::llc_unchecked(),
        })?;
    }
    let calibrator = Calibrator::new(caches, allowed, true)?;
    let found = calibrator.found();
    let huge = found.translation.iter().find(|translation| translation.pages == Pages::Huge);
    report(huge_pages(huge.and_then(|huge| huge.huge_page_share)))?;
    report(findings::probe(&found.probe))?;
    report(findings::calibration(found))?;
    Ok(report(findings::noise(&time_samples(host, allowed)?))?)
}

/// Equal samples of dependent reads from memory, each about as long as a case's.
fn time_samples(host: &Host, allowed: Bytes) -> io::Result<Vec<Timed>> {
    const SAMPLES: usize = 200;
    const READS: usize = 40_000;
    let bytes = Bytes(4 * host.llc().0).min(allowed);
    let memory = touched_region(bytes.0 as usize, Pages::Huge)?;
    let mut kernel = RandomLines::new(&memory, host.line_bytes(), Mode::Dependent);
    Ok((0..SAMPLES).map(|_| meter::time(|| kernel.run(READS))).collect())
}
