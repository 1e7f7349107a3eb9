//! What about the pinned core may spoil a run.

use std::fmt;

use super::cpu::CoreType;
use super::description::Description;
use super::numa;
use super::system::{System, format_list};

/// Something about `core` that may spoil a run. It is shown with its fix.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Warning {
    /// It is the slow kind in a hybrid CPU.
    EfficiencyCore { core: usize },
    /// Its `governor` may change its frequency.
    Governor { core: usize, governor: String },
    /// Its NUMA `node` is not among those that memory is `bound_to`.
    RemoteMemory { core: usize, node: usize, bound_to: Vec<usize> },
}

impl Warning {
    /// The warnings for `core`.
    pub(super) fn all(system: &System, core: usize, machine: &Description) -> Vec<Self> {
        let is_slow = machine.core_type == Some(CoreType::Efficiency);
        let governor = machine.governor.clone().filter(|governor| governor != "performance");
        let remote = || {
            let (node, bound_to) = (numa::node_of(system, core)?, numa::binding(system)?);
            (!bound_to.contains(&node)).then_some(Self::RemoteMemory { core, node, bound_to })
        };
        let all = [
            is_slow.then_some(Self::EfficiencyCore { core }),
            governor.map(|governor| Self::Governor { core, governor }),
            remote(),
        ];
        all.into_iter().flatten().collect()
    }

    /// A word or two to head it with.
    pub fn topic(&self) -> &'static str {
        match self {
            Self::EfficiencyCore { .. } => "core type",
            Self::Governor { .. } => "governor",
            Self::RemoteMemory { .. } => "NUMA",
        }
    }

    /// What is wrong, as a sentence.
    pub fn problem(&self) -> String {
        match self {
            Self::EfficiencyCore { core } => {
                format!(
                    "CPU {core} is an efficiency core, which is slower than this machine's others."
                )
            }
            Self::Governor { core, governor } => format!(
                "The frequency governor of CPU {core} is `{governor}`, so the clock may be slow or \
                 change within a run."
            ),
            Self::RemoteMemory { core, node, bound_to } => format!(
                "CPU {core} is on NUMA node {node} but memory is bound to node {}, so every miss \
                 takes longer.",
                format_list(bound_to)
            ),
        }
    }

    /// What the user can do about it, as a clause.
    pub fn fix(&self) -> String {
        match self {
            Self::EfficiencyCore { .. } => {
                "choose a performance core with `--core`, unless this one is meant".into()
            }
            Self::Governor { core, .. } => {
                format!("run `sudo cpupower -c {core} frequency-set -g performance`")
            }
            Self::RemoteMemory { .. } => {
                "choose a CPU near the memory with `--core`, unless remote memory is meant".into()
            }
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} Fix: {}.", self.problem(), self.fix())
    }
}
