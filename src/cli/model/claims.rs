//! `model claims`.

use std::io::{self, Write};

use itertools::Itertools;

use crate::cli::values;
use crate::model::{Runs, claims};
use crate::record::claim::Outcome;
use crate::report;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Runs to average over (10, the fewest that the tolerances suit, to 500)
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = values::small(10..=500))]
    runs: usize,
    /// The seed of keys, hashes and kicks (any 64-bit number)
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = values::count(0..=u64::MAX))]
    seed: u64,
}

pub(super) fn run(Args { runs, seed }: Args) -> anyhow::Result<()> {
    let claims = claims::recompute(Runs { count: runs, seed })?;
    let caption = format!("ours are means of {runs} runs from seed {seed}");
    let shown = io::stdout().write_all(report::models::claims(&claims, caption).as_bytes());
    let failed = claims.iter().filter(|claim| claim.outcome() == Outcome::Failed);
    let failed = failed.map(|claim| &claim.id).join(", ");
    anyhow::ensure!(failed.is_empty(), "these published results did not reproduce: {failed}");
    Ok(shown?)
}
