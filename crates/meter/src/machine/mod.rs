//! Topology, pinning and the memory budget.

mod cgroup;
mod cores;
pub mod cpu;
mod cpuid;
mod cpuinfo;
mod description;
mod host;
pub mod memory;
mod mounts;
mod numa;
pub mod pages;
pub mod pin;
pub mod pmu;
mod smaps;
pub mod system;
pub mod topology;
pub mod warning;

pub use cpu::CoreType;
pub use description::{Description, describe};
pub use host::{Host, MachineError};
pub use pages::HugePageMode;
pub use topology::{Cache, Caches};

#[cfg(test)]
pub mod fixture;
#[cfg(test)]
mod tests;
