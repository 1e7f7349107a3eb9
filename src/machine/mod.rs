//! Topology, pinning and the memory budget.

mod build;
mod cgroup;
pub(crate) mod cpu;
mod host;
pub(crate) mod memory;
mod mounts;
mod numa;
pub(crate) mod pages;
pub(crate) mod pin;
pub(crate) mod pmu;
mod smaps;
pub(crate) mod system;
mod topology;

pub use build::{build, is_optimised};
pub use host::{Host, MachineError, describe};

#[cfg(test)]
pub(crate) mod fixture;
#[cfg(test)]
mod tests;
