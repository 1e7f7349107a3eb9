//! What the kernel and the CPU say of one core.

use super::cores::{self, Cores, RealCores};
use super::cpu::{CoreType, CpuId, Identity};
use super::cpuinfo;
use super::pages::{self, HugePageMode};
use super::system::System;
use super::topology::{self, Caches};

/// A core and the system around it. Nothing here names a host, a user or a path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    /// The user's name for the machine, by default the CPU's.
    pub label: String,
    /// The CPU's model name.
    pub cpu: String,
    /// The core's design, which decides the perf events.
    pub cpu_id: Option<CpuId>,
    /// The kernel's version.
    pub kernel: String,
    /// The CPU number that work is pinned to, if any is.
    pub core: Option<usize>,
    /// The core's caches.
    pub caches: Caches,
    /// `None` unless the CPU is a hybrid.
    pub core_type: Option<CoreType>,
    /// `None` if the kernel has no transparent huge pages.
    pub huge_pages: Option<HugePageMode>,
    /// The core's frequency governor, if the kernel shows one.
    pub governor: Option<String>,
    /// The other hardware threads of the core.
    pub smt_siblings: Vec<usize>,
    /// Whether the CPU reports a hypervisor. `None` where it cannot say.
    pub virtualised: Option<bool>,
}

impl Description {
    pub(super) fn of(
        system: &System,
        core: usize,
        identity: &Identity,
        label: Option<String>,
    ) -> Self {
        Self {
            label: label.unwrap_or_else(|| identity.name()),
            cpu: identity.name(),
            cpu_id: identity.id,
            kernel: kernel_version(system),
            core: None,
            caches: Caches::of(system, core),
            core_type: cores::core_type(system, core, identity.core_type),
            huge_pages: pages::mode(system),
            governor: topology::governor(system, core),
            smt_siblings: topology::siblings(system, core),
            virtualised: identity.virtualised,
        }
    }
}

/// The machine as seen from its default core, for work that is not timed.
pub fn describe(label: Option<String>) -> Description {
    let system = System::real();
    let inherited = RealCores.inherited().unwrap_or_default();
    let core = cores::default_core(&system, &RealCores, &inherited).unwrap_or(0);
    let stated = RealCores.visit(core).ok().flatten();
    let identity = cpuinfo::best_identity(&system, core, stated);
    Description::of(&system, core, &identity, label)
}

/// The numbers alone: the rest of a release string can name whoever built it, or their host.
fn kernel_version(system: &System) -> String {
    let release = system.text("/proc/sys/kernel/osrelease").unwrap_or_default();
    let numbers = release.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next();
    numbers.filter(|numbers| !numbers.is_empty()).unwrap_or("unknown").trim_end_matches('.').into()
}
