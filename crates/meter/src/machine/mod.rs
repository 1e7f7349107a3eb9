//! Topology, pinning and the memory budget.

mod cgroup;
mod cores;
pub mod cpu;
mod cpuid;
mod cpuinfo;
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

pub use host::{Host, MachineError, describe};

pub mod fixture;
#[cfg(test)]
mod tests;
