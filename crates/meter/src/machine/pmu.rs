//! The performance monitoring unit that serves a CPU.

use super::system::System;

const DEVICES: &str = "/sys/bus/event_source/devices";

/// The PMU of a core, as opposed to those of the uncore and the kernel's software events.
#[derive(Clone, Debug, PartialEq)]
pub struct Pmu {
    /// Its name in sysfs, such as `cpu`, `cpu_atom` or `armv8_pmuv3_0`.
    pub name: String,
    /// The `type` that directs an event to it.
    pub kind: u32,
}

impl Pmu {
    /// The PMU of `cpu`, if the kernel has one.
    pub(super) fn of(system: &System, cpu: usize) -> Option<Self> {
        // Core PMUs list their CPUs in `cpus`, and the others in `cpumask`.
        let serves = |name: &String| {
            system
                .list(format!("{DEVICES}/{name}/cpus"))
                .map_or(name == "cpu", |cpus| cpus.contains(&cpu))
        };
        let name = system.names(DEVICES).into_iter().find(serves)?;
        Some(Self { kind: system.value(format!("{DEVICES}/{name}/type"))?, name })
    }
}
