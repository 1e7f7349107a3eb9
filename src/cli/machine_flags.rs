//! The flags that say where and how to measure.

use super::{Usage, case_flags, values};
use crate::machine::Host;
use crate::suite::DEFAULT_SEED;
use crate::suite::runner::Options;
use crate::terms::{Bytes, Pages};

const LONGEST_LABEL: usize = 200;

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub(super) struct MachineFlags {
    /// The CPU to pin to [default: a performance core other than 0]
    #[arg(long, value_parser = case_flags::small(0..=65_535))]
    pub core: Option<usize>,
    /// The page size to ask for [default: huge]
    #[arg(long, ignore_case = true)]
    pub pages: Option<Pages>,
    /// The most memory to use, 192 MiB to 64 TiB [default: about 2 GiB, more if rivals need it]
    #[arg(long, value_name = "SIZE", value_parser = values::size(Bytes::mib(192)..=Bytes::gib(65_536)))]
    max_memory: Option<Bytes>,
    /// The size of the last-level cache, 64 KiB to 16 GiB, if the kernel's is missing or wrong
    #[arg(long, value_name = "SIZE", value_parser = values::size(Bytes::kib(64)..=Bytes::gib(16)))]
    pub llc: Option<Bytes>,
    /// Fail unless cache misses can be counted
    #[arg(long)]
    require_counters: bool,
    /// The seed of keys, hashes and kicks
    #[arg(long, default_value_t = DEFAULT_SEED, value_parser = values::count(0..=u64::MAX))]
    pub seed: u64,
    /// This machine's name in reports, up to 200 characters [default: the CPU's]
    #[arg(long, value_parser = label)]
    label: Option<String>,
}

fn label(text: &str) -> Result<String, String> {
    let fits = (1..=LONGEST_LABEL).contains(&text.trim().chars().count());
    fits.then(|| text.trim().to_owned())
        .ok_or_else(|| format!("expected 1 to {LONGEST_LABEL} characters"))
}

impl MachineFlags {
    pub fn host(&self) -> anyhow::Result<Host> {
        Host::detect(self.core, self.llc, self.label.clone()).map_err(|error| {
            match error.is_usage() {
                true => Usage(error.to_string()).into(),
                false => error.into(),
            }
        })
    }

    pub fn options(&self) -> Options {
        Options {
            max_memory: self.max_memory,
            require_counters: self.require_counters,
            ..Options::default()
        }
    }
}
