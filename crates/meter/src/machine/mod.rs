//! Topology, pinning and the memory budget.

mod cgroup;
mod cores;
mod cpu;
mod cpuid;
mod cpuinfo;
mod description;
mod host;
mod memory;
mod mounts;
mod numa;
mod pages;
pub(crate) mod pin;
mod pmu;
mod smaps;
mod system;
mod topology;
mod warning;

#[cfg(test)]
pub(crate) mod fixture;
#[cfg(test)]
mod tests;

pub use cpu::{CoreType, CpuId};
pub use description::{Description, describe};
pub use host::{Host, MachineError};
pub use memory::{Budget, Limit, available_memory};
pub use pages::HugePageMode;
pub use pin::share_out;
pub use pmu::Pmu;
pub use smaps::huge_page_share;
pub use topology::{Cache, Caches, POSSIBLE_LLC};
pub use warning::Warning;
