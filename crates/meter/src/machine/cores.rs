//! The kinds of core in a machine, and the choice of one to measure on.

use std::cmp::Reverse;
use std::io;

use itertools::Itertools;

use super::cpu::{CoreType, Identity};
use super::pmu::Pmu;
use super::system::System;
use super::{cpuid, pin, topology};

/// The kernel scales the capacity of its fastest core to 1024. Cores of one design that differ
/// only in their top frequency stay above this.
const LITTLE_CAPACITY: u32 = 800;

/// What no file tells: where a thread may run, and what the core there says of itself.
pub trait Cores {
    /// The CPUs that this process was started on.
    fn inherited(&self) -> io::Result<Vec<usize>>;

    /// The CPUs that the kernel would pin a thread to. `taskset` and `isolcpus` do not narrow them.
    fn grantable(&self) -> io::Result<Vec<usize>>;

    /// Pins a thread to `cpu`, and reads CPUID there if the architecture has it.
    fn visit(&self, cpu: usize) -> io::Result<Option<Identity>>;
}

/// This machine's.
pub struct RealCores;

impl Cores for RealCores {
    fn inherited(&self) -> io::Result<Vec<usize>> {
        pin::affinity()
    }

    fn grantable(&self) -> io::Result<Vec<usize>> {
        pin::grantable()
    }

    fn visit(&self, cpu: usize) -> io::Result<Option<Identity>> {
        pin::run_on(cpu, cpuid::here)
    }
}

/// The kind of core that `cpu` is, if the machine has more than one kind. `stated` is its own word.
pub fn core_type(system: &System, cpu: usize, stated: Option<CoreType>) -> Option<CoreType> {
    let by_pmu = || match Pmu::of(system, cpu)?.name.as_str() {
        "cpu_core" => Some(CoreType::Performance),
        "cpu_atom" | "cpu_lowpower" => Some(CoreType::Efficiency),
        _ => None,
    };
    let is_little = |cpu| Some(topology::capacity(system, cpu)? < LITTLE_CAPACITY);
    let by_capacity = || match is_little(cpu)? {
        true => Some(CoreType::Efficiency),
        false => (topology::online(system).into_iter().any(|other| is_little(other) == Some(true)))
            .then_some(CoreType::Performance),
    };
    stated.or_else(by_pmu).or_else(by_capacity)
}

/// The first performance core among `cpus` that is away from CPU 0, which takes the most interrupts.
pub fn default_core(system: &System, cores: &impl Cores, cpus: &[usize]) -> Option<usize> {
    let beside_zero = topology::siblings(system, 0);
    let rank = |&cpu: &usize| {
        (cpu == 0, beside_zero.contains(&cpu), Reverse(topology::capacity(system, cpu)))
    };
    let ranked = cpus.iter().copied().sorted_by_cached_key(rank).collect_vec();
    let is_fast = |&&cpu: &&usize| {
        let stated = cores.visit(cpu).ok().flatten().and_then(|identity| identity.core_type);
        core_type(system, cpu, stated) != Some(CoreType::Efficiency)
    };
    ranked.iter().find(is_fast).or(ranked.first()).copied()
}
