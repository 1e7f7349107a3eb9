//! How much memory may be allocated without being refused, throttled or killed.

use super::cgroup;
pub use super::pages::huge_page_share;
use super::system::System;
use crate::terms::Bytes;

/// The memory that is left, and what sets the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub bytes: Bytes,
    pub limited_by: Limit,
}

/// A bound on memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Limit {
    #[strum(to_string = "free memory")]
    Free,
    #[strum(to_string = "the cgroup's memory limit")]
    Cgroup,
    #[strum(to_string = "ulimit -v")]
    AddressSpace,
    #[strum(to_string = "ulimit -d")]
    Data,
    #[strum(to_string = "the kernel's commit limit")]
    Commit,
}

impl Limit {
    /// How to lift it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Free => "close other programs",
            Self::Cgroup => "raise it, with Docker's `--memory` or systemd's `MemoryMax`",
            Self::AddressSpace => "run `ulimit -v unlimited`",
            Self::Data => "run `ulimit -d unlimited`",
            Self::Commit => "run `sudo sysctl vm.overcommit_memory=0`",
        }
    }
}

/// What can be allocated now, on top of what this process already holds.
pub fn available() -> Budget {
    available_in(&System::real())
}

pub(super) fn available_in(system: &System) -> Budget {
    let meminfo = |key| Some(system.keyed("/proc/meminfo", key)? << 10);
    let under_ulimit = |limit, mapped| {
        let mapped = system.keyed("/proc/self/status", mapped).unwrap_or(0) << 10;
        Some(system.keyed("/proc/self/limits", limit)?.saturating_sub(mapped))
    };
    let uncommitted = || {
        let strict = system.value("/proc/sys/vm/overcommit_memory") == Some(2);
        strict.then_some(meminfo("CommitLimit")?.saturating_sub(meminfo("Committed_AS")?))
    };
    let free = meminfo("MemAvailable").unwrap_or_else(unused_memory);
    let others = [
        (cgroup::room(system), Limit::Cgroup),
        (under_ulimit("Max address space", "VmSize"), Limit::AddressSpace),
        (under_ulimit("Max data size", "VmData"), Limit::Data),
        (uncommitted(), Limit::Commit),
    ];
    let mut budget = Budget { bytes: Bytes(free), limited_by: Limit::Free };
    for (bytes, limited_by) in others {
        if let Some(bytes) = bytes.map(Bytes).filter(|&bytes| bytes < budget.bytes) {
            budget = Budget { bytes, limited_by };
        }
    }
    budget
}

/// Memory that not even the page cache uses: the answer when `/proc` is not mounted.
fn unused_memory() -> u64 {
    // SAFETY: `sysconf` takes no pointers.
    let setting = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
    setting(libc::_SC_AVPHYS_PAGES) * setting(libc::_SC_PAGESIZE)
}
