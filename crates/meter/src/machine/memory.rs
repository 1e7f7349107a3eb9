//! How much memory may be allocated without being refused, throttled or killed.

use cacheline_base::terms::Bytes;

use super::system::System;
use super::{cgroup, numa};

const MEMINFO: &str = "/proc/meminfo";

/// The memory that is left, and what sets the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// What can still be allocated.
    pub bytes: Bytes,
    /// The tightest bound.
    pub limited_by: Limit,
}

/// A bound on memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Limit {
    /// Memory that is unused or can be reclaimed.
    #[strum(to_string = "free memory")]
    Free,
    /// The limit of a container or service.
    #[strum(to_string = "the cgroup's memory limit")]
    Cgroup,
    /// The limit on all mappings.
    #[strum(to_string = "ulimit -v")]
    AddressSpace,
    /// The limit on private writable mappings.
    #[strum(to_string = "ulimit -d")]
    Data,
    /// What strict overcommit grants.
    #[strum(to_string = "the kernel's commit limit")]
    Commit,
    /// The NUMA nodes that memory is bound to.
    #[strum(to_string = "free memory on the allowed NUMA nodes")]
    Nodes,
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
            Self::Nodes => "allow more nodes, in `numactl --membind` or the cpuset",
        }
    }
}

/// The limits in bytes that `ulimit` sets on this process.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Ulimits {
    pub address_space: Option<u64>,
    pub data: Option<u64>,
}

impl Ulimits {
    pub fn real() -> Self {
        let [address_space, data] = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
            let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
            // SAFETY: the call writes only to `limit`, which still reads as unlimited if it fails.
            unsafe { libc::getrlimit64(resource, &mut limit) };
            // The kernel takes a soft data limit of 0 to mean the hard one.
            let defers = resource == libc::RLIMIT_DATA && limit.rlim_cur == 0;
            Some(if defers { limit.rlim_max } else { limit.rlim_cur })
                .filter(|&bytes| bytes < u64::MAX)
        });
        Self { address_space, data }
    }
}

/// What can be allocated now, on top of what this process already holds.
pub fn available_memory() -> Budget {
    available_in(&System::real(), Ulimits::real())
}

pub(super) fn available_in(system: &System, ulimits: Ulimits) -> Budget {
    let under_ulimit = |limit: Option<u64>, key| Some(limit?.saturating_sub(mapped(system, key)));
    let free = kibibytes(system, MEMINFO, "MemAvailable")
        .or_else(|| freeable(system, MEMINFO, ""))
        .unwrap_or_else(unused_memory);
    let others = [
        (cgroup::room(system), Limit::Cgroup),
        (under_ulimit(ulimits.address_space, "VmSize"), Limit::AddressSpace),
        (under_ulimit(ulimits.data, "VmData"), Limit::Data),
        (uncommitted(system), Limit::Commit),
        (on_bound_nodes(system), Limit::Nodes),
    ];
    let mut budget = Budget { bytes: Bytes(free), limited_by: Limit::Free };
    for (bytes, limited_by) in others {
        if let Some(bytes) = bytes.map(Bytes).filter(|&bytes| bytes < budget.bytes) {
            budget = Budget { bytes, limited_by };
        }
    }
    budget
}

/// The bytes in a field that the kernel gives in `kB`.
fn kibibytes(system: &System, file: &str, key: &str) -> Option<u64> {
    Some(system.keyed(file, key)?.saturating_mul(1024))
}

fn mapped(system: &System, key: &str) -> u64 {
    kibibytes(system, "/proc/self/status", key).unwrap_or(0)
}

/// Stands in for `MemAvailable`, which nodes and old kernels lack. The kernel's own estimate counts
/// on at least half of the page cache.
fn freeable(system: &System, meminfo: &str, prefix: &str) -> Option<u64> {
    let field = |key| kibibytes(system, meminfo, &format!("{prefix}{key}"));
    let page_cache: u64 = ["Active(file)", "Inactive(file)"].into_iter().filter_map(field).sum();
    Some(field("MemFree")? + page_cache / 2)
}

fn on_bound_nodes(system: &System) -> Option<u64> {
    let on_node = |node| {
        freeable(system, &format!("{}/node{node}/meminfo", numa::NODES), &format!("Node {node} "))
    };
    numa::binding(system)?.into_iter().map(on_node).sum()
}

/// What strict overcommit still grants. It holds back one reserve for root, and another of a 32nd
/// of the size that the process grows to.
fn uncommitted(system: &System) -> Option<u64> {
    let setting = |name| system.value::<u64>(format!("/proc/sys/vm/{name}"));
    setting("overcommit_memory").filter(|&mode| mode == 2)?;
    let left = kibibytes(system, MEMINFO, "CommitLimit")?.saturating_sub(kibibytes(
        system,
        MEMINFO,
        "Committed_AS",
    )?);
    let [for_root, most_for_user] = ["admin_reserve_kbytes", "user_reserve_kbytes"]
        .map(|name| setting(name).unwrap_or(0).saturating_mul(1024));
    let for_user = most_for_user.min((mapped(system, "VmSize") + left) / 32);
    Some(left.saturating_sub(for_root).saturating_sub(for_user))
}

/// Memory that not even the page cache uses: the answer when `/proc` is not mounted.
fn unused_memory() -> u64 {
    // SAFETY: `sysconf` takes no pointers.
    let setting = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
    setting(libc::_SC_AVPHYS_PAGES) * setting(libc::_SC_PAGESIZE)
}
