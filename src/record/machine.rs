//! The machine and the build that made a record. Nothing here names a host, a user or a path.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::terms::Bytes;

/// The program that wrote a record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    /// The version of cacheline-bench.
    pub version: String,
    /// The compiler and its version.
    pub compiler: String,
    /// The Cargo profile.
    pub profile: String,
    /// The target triple.
    pub target: String,
}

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
