//! Topology, pinning and the memory budget.

pub(crate) mod build;
mod cgroup;
mod cores;
pub(crate) mod cpu;
mod cpuid;
mod cpuinfo;
mod host;
pub(crate) mod memory;
mod mounts;
mod numa;
pub(crate) mod pages;
pub(crate) mod pin;
pub(crate) mod pmu;
mod smaps;
pub(crate) mod system;
pub(crate) mod topology;
pub(crate) mod warning;

pub use build::{build, is_optimised};
pub use host::{Host, MachineError, describe};

#[cfg(test)]
pub(crate) mod fixture;
#[cfg(test)]
mod tests;
