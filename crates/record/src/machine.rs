//! The machine that made a record. Nothing here names a host, a user or a path.

use cacheline_base::terms::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The pinned CPU and the system around it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    /// The user's name for the machine, by default the CPU's.
    pub label: String,
    /// The CPU's model name.
    pub cpu: String,
    /// The kernel's version.
    pub kernel: String,
    /// The CPU number that the measuring thread was pinned to. Null when nothing was timed.
    pub core: Option<usize>,
    /// The size of the last-level cache. Null only when it is unknown and nothing was timed.
    pub llc_bytes: Option<Bytes>,
    /// The size of a cache line.
    pub line_bytes: usize,
    /// The data caches of the pinned CPU, nearest first.
    pub caches: Vec<Cache>,
    /// Whether `llc_bytes` came from `--llc` and not from the kernel.
    #[serde(default)]
    pub llc_overridden: bool,
    /// Whether `line_bytes` is assumed, because the kernel reports none.
    #[serde(default)]
    pub line_assumed: bool,
    /// The vendor's numbers for the CPU model, which decide the perf events.
    #[serde(default)]
    pub cpu_id: Option<String>,
    /// The kind of the pinned core. Null unless the CPU is a hybrid.
    #[serde(default)]
    pub core_type: Option<CoreType>,
    /// When the kernel grants transparent huge pages. Null if it has none.
    #[serde(default)]
    pub huge_pages: Option<HugePageMode>,
    /// The frequency governor of the pinned CPU, if the kernel shows one.
    #[serde(default)]
    pub governor: Option<String>,
    /// The other hardware threads of the pinned core, which share its L1 and L2.
    #[serde(default)]
    pub smt_siblings: Vec<usize>,
    /// Whether the CPU says that it runs under a hypervisor. Null where it cannot say.
    #[serde(default)]
    pub virtualised: Option<bool>,
}

/// A kind of core in a hybrid CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CoreType {
    /// A P-core or big core.
    Performance,
    /// An E-core or little core.
    Efficiency,
}

/// The kernel's setting for transparent huge pages.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum HugePageMode {
    /// For every large mapping.
    Always,
    /// For mappings that ask, as the tables do.
    Madvise,
    /// For none.
    Never,
}

/// One data or unified cache, as the kernel reports it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cache {
    /// 1 for L1, and so on.
    pub level: u8,
    /// Its size, if known.
    pub bytes: Option<Bytes>,
    /// Its associativity, if known.
    pub ways: Option<usize>,
    /// The CPUs that share it, as a list such as `0-7`.
    pub shared_with: String,
}
