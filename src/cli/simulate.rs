//! `simulate`: the program that `.ci/callgrind` runs under Callgrind.

use std::io::{self, Write};

use cacheline_model::cache::Geometry;
use cacheline_run::simulation::{LINE_BYTES, LOOKUPS, rehearse};

use super::case_flags::CaseFlags;
use super::values::small;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Bytes in the simulated L1
    #[arg(long, value_parser = small(1024..=1 << 30))]
    l1_bytes: usize,
    /// Its ways
    #[arg(long, value_parser = small(1..=64))]
    l1_ways: usize,
    /// Bytes in the simulated last level
    #[arg(long, value_parser = small(1024..=1 << 30))]
    llc_bytes: usize,
    /// Its ways
    #[arg(long, value_parser = small(1..=64))]
    llc_ways: usize,
    #[command(flatten)]
    cases: CaseFlags,
}

/// Prints a line for each case: its name, the lookups watched, and the misses expected of each.
pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let caches = [(args.l1_bytes, args.l1_ways), (args.llc_bytes, args.llc_ways)]
        .map(|(bytes, ways)| Geometry::private((bytes / LINE_BYTES) as f64, ways as f64));
    for case in args.cases.cases(Default::default(), &Default::default())? {
        let [l1, llc] = rehearse(&case, caches)?;
        writeln!(io::stdout(), "{} {LOOKUPS} {l1} {llc}", case.id())?;
    }
    Ok(())
}
