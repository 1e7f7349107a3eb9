//! The core chosen for measuring, and what is known about it.

use std::io;

use cacheline_base::terms::Bytes;

use super::cores::{self, Cores, RealCores};
use super::cpu::CpuId;
use super::description::Description;
use super::pmu::Pmu;
use super::system::{System, format_list, parse_list};
use super::topology::Caches;
use super::warning::Warning;
use super::{cpuinfo, numa, pages, pin};

/// Why nothing can be measured here.
#[derive(Debug, thiserror::Error)]
pub enum MachineError {
    /// The core asked for does not exist, is offline or is outside the cpuset.
    #[error(
        "--core {core} is not a CPU that this process may use: the allowed range is {} \
         (the others are absent, offline or outside its cpuset)",
        format_list(allowed)
    )]
    CoreNotAllowed {
        /// The core asked for.
        core: usize,
        /// The cores that would do.
        allowed: Vec<usize>,
    },
    /// The affinity mask cannot be read.
    #[error("the kernel does not say which CPUs this process may use")]
    NoCores,
    /// Tables cannot be sized against the cache.
    #[error(
        "the kernel reports no credible size for the last-level cache of CPU {0}: \
         give it with --llc, such as --llc 32MiB"
    )]
    UnknownLlc(usize),
    /// The measuring thread could not be started or pinned.
    #[error("cannot pin a thread to CPU {0}")]
    Pin(usize, #[source] io::Error),
}

impl MachineError {
    /// Whether the fault is in the flags and not in the machine.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::CoreNotAllowed { .. })
    }
}

/// A core that may be measured on, with a known last-level cache.
#[derive(Clone, Debug)]
pub struct Host {
    system: System,
    core: usize,
    neighbours: Vec<usize>,
    llc: Bytes,
    description: Description,
}

impl Host {
    /// Examines `core`, or a performance core away from CPU 0. `llc` overrides the kernel's size.
    /// Call it from a thread that is not pinned yet.
    pub fn detect(
        core: Option<usize>,
        llc: Option<Bytes>,
        label: Option<String>,
    ) -> Result<Self, MachineError> {
        Self::detect_in(System::real(), &RealCores, core, llc, label)
    }

    pub(super) fn detect_in(
        system: System,
        cores: &impl Cores,
        core: Option<usize>,
        llc_override: Option<Bytes>,
        label: Option<String>,
    ) -> Result<Self, MachineError> {
        let inherited = cores.inherited().map_err(|_| MachineError::NoCores)?;
        let core = core.or_else(|| cores::default_core(&system, cores, &inherited));
        let core = core.ok_or(MachineError::NoCores)?;
        let identity = match cores.visit(core) {
            Ok(stated) => cpuinfo::best_identity(&system, core, stated),
            Err(cause) => {
                return Err(match cores.grantable() {
                    Ok(allowed) if !allowed.contains(&core) => {
                        MachineError::CoreNotAllowed { core, allowed }
                    }
                    _ => MachineError::Pin(core, cause),
                });
            }
        };
        let mut description = Description::of(&system, core, &identity, label);
        description.core = Some(core);
        let caches = &mut description.caches;
        let llc = llc_override.or(caches.llc).ok_or(MachineError::UnknownLlc(core))?;
        (caches.llc, caches.llc_overridden) = (Some(llc), llc_override.is_some());
        let shares_llc = caches.levels.last().and_then(|cache| parse_list(&cache.shared_with));
        let mut neighbours = shares_llc.unwrap_or_default();
        let node = numa::node_of(&system, core);
        neighbours.retain(|&other| {
            other != core && inherited.contains(&other) && numa::node_of(&system, other) == node
        });
        Ok(Self { system, core, neighbours, llc, description })
    }

    /// What the kernel and the CPU say of the core.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The core's caches.
    pub fn caches(&self) -> &Caches {
        &self.description.caches
    }

    /// What about the core may spoil a run.
    pub fn warnings(&self) -> Vec<Warning> {
        Warning::all(&self.system, self.core, &self.description)
    }

    /// How to get huge pages, if they are off.
    pub fn huge_page_remedy(&self) -> String {
        pages::remedy(&self.system)
    }

    /// The CPU number that work is pinned to.
    pub fn core(&self) -> usize {
        self.core
    }

    /// The size of that CPU's last-level cache.
    pub fn llc(&self) -> Bytes {
        self.llc
    }

    /// The size of its cache lines.
    pub fn line_bytes(&self) -> usize {
        self.caches().line_bytes()
    }

    /// Runs `work` on a thread of its own, once the pin is confirmed. A panic passes through.
    pub fn run_pinned<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, MachineError> {
        pin::run_on(self.core, work).map_err(|cause| MachineError::Pin(self.core, cause))
    }

    /// The other allowed CPUs that share the last level and allocate from the same memory.
    pub fn neighbours(&self) -> &[usize] {
        &self.neighbours
    }

    pub(crate) fn system(&self) -> &System {
        &self.system
    }

    pub(crate) fn cpu_id(&self) -> Option<CpuId> {
        self.description.cpu_id
    }

    /// The core's PMU, if the kernel has one.
    pub fn pmu(&self) -> Option<Pmu> {
        Pmu::of(&self.system, self.core)
    }
}
