//! The flags that say where and how to measure.

use std::time::Duration;

use cacheline_base::terms::{Bytes, Pages};
use cacheline_meter::machine::{Host, POSSIBLE_LLC};
use cacheline_run::{DEFAULT_SEED, Settings};

use super::event_flag::EventFlag;
use super::exit::Usage;
use super::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub(super) struct MachineFlags {
    /// The CPU to pin to [default: a performance core other than 0]
    #[arg(long, value_parser = values::small(0..=65_535))]
    pub core: Option<usize>,
    /// The page size to ask for [default: huge]
    #[arg(long, value_parser = values::word::<Pages>())]
    pub pages: Option<Pages>,
    /// The most memory to use, 192 MiB to 64 TiB [default: about 2 GiB, more if rivals need it]
    #[arg(long, value_name = "SIZE", value_parser = values::size(Bytes::mib(192)..=Bytes::gib(65_536)))]
    max_memory: Option<Bytes>,
    /// The size of the last-level cache, 64 KiB to 16 GiB, if the kernel's is missing or wrong
    #[arg(long, value_name = "SIZE", value_parser = values::size(POSSIBLE_LLC))]
    pub llc: Option<Bytes>,
    /// Fail unless cache misses can be counted
    #[arg(long)]
    require_counters: bool,
    #[command(flatten)]
    pub event: EventFlag,
    /// How long to wait in all for the core's other hardware thread to be idle, 0 to 100000
    // With this default, a default run on a busy host still ends within four minutes.
    #[arg(long, value_name = "SECONDS", default_value = "12")]
    #[arg(value_parser = values::number(0.0..=100_000.0))]
    wait: f64,
    /// The seed of keys, hashes and kicks
    #[arg(long, default_value_t = DEFAULT_SEED, value_parser = values::count(0..=u64::MAX))]
    pub seed: u64,
    /// This machine's name in reports, up to 200 characters [default: the CPU's]
    #[arg(long, value_parser = values::label)]
    label: Option<String>,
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

    pub fn settings(&self) -> Settings {
        Settings {
            wait: Duration::from_secs_f64(self.wait),
            max_memory: self.max_memory,
            require_counters: self.require_counters,
            ..Settings::default()
        }
    }
}
