//! The cores and caches that sysfs describes.

use std::cmp::Reverse;

use super::pmu::Pmu;
use super::system::System;
use crate::record::{Cache, CoreType};
use crate::terms::Bytes;

/// The kernel scales the capacity of its fastest core to 1024. Cores of one design that differ
/// only in their top frequency stay above this.
const LITTLE_CAPACITY: u32 = 800;

fn path(cpu: usize, file: &str) -> String {
    format!("/sys/devices/system/cpu/cpu{cpu}/{file}")
}

/// The directories of the data and unified caches of `cpu`, with their levels, nearest first.
fn data_caches(system: &System, cpu: usize) -> Vec<(u8, String)> {
    let mut caches: Vec<_> = (system.names(path(cpu, "cache")).iter())
        .map(|index| path(cpu, &format!("cache/{index}")))
        .filter(|cache| system.text(format!("{cache}/type")).as_deref() != Some("Instruction"))
        .filter_map(|cache| Some((system.value(format!("{cache}/level"))?, cache)))
        .collect();
    caches.sort();
    caches
}

/// The data and unified caches of `cpu`, nearest first.
pub fn caches(system: &System, cpu: usize) -> Vec<Cache> {
    let describe = |(level, cache): (u8, String)| Cache {
        level,
        bytes: (system.text(format!("{cache}/size")))
            .and_then(|size| parse_size::Config::new().with_binary().parse_size(size).ok())
            .filter(|&bytes| bytes > 0)
            .map(Bytes),
        ways: system.value(format!("{cache}/ways_of_associativity")).filter(|&ways| ways > 0),
        shared_with: system.text(format!("{cache}/shared_cpu_list")).unwrap_or_default(),
    };
    data_caches(system, cpu).into_iter().map(describe).collect()
}

/// The size of the last of `caches`. A list that ends at L1 is incomplete, and an inner level
/// never stands in for an outer one of unknown size.
pub fn last_level(caches: &[Cache]) -> Option<Bytes> {
    caches.last().filter(|cache| cache.level > 1)?.bytes
}

/// The line size of the nearest data cache that states one.
pub fn line_bytes(system: &System, cpu: usize) -> Option<usize> {
    data_caches(system, cpu).iter().find_map(|(_, cache)| {
        system
            .value(format!("{cache}/coherency_line_size"))
            .filter(|line: &usize| line.is_power_of_two())
    })
}

/// The other hardware threads of the core that `cpu` is on.
pub fn siblings(system: &System, cpu: usize) -> Vec<usize> {
    let mut threads = system.list(path(cpu, "topology/thread_siblings_list")).unwrap_or_default();
    threads.retain(|&thread| thread != cpu);
    threads
}

/// The frequency governor of `cpu`.
pub fn governor(system: &System, cpu: usize) -> Option<String> {
    system.text(path(cpu, "cpufreq/scaling_governor"))
}

fn capacity(system: &System, cpu: usize) -> Option<u32> {
    system.value(path(cpu, "cpu_capacity"))
}

/// The kind of core that `cpu` is, if the machine has more than one kind.
pub fn core_type(system: &System, cpu: usize) -> Option<CoreType> {
    match Pmu::of(system, cpu).as_ref().map(|pmu| pmu.name.as_str()) {
        Some("cpu_core") => return Some(CoreType::Performance),
        Some("cpu_atom" | "cpu_lowpower") => return Some(CoreType::Efficiency),
        _ => {}
    }
    if capacity(system, cpu)? < LITTLE_CAPACITY {
        return Some(CoreType::Efficiency);
    }
    let mut all = system.list("/sys/devices/system/cpu/online")?.into_iter();
    all.any(|other| capacity(system, other).is_some_and(|capacity| capacity < LITTLE_CAPACITY))
        .then_some(CoreType::Performance)
}

/// The first performance core that is away from CPU 0, which takes the most interrupts.
pub fn default_core(system: &System, allowed: &[usize]) -> Option<usize> {
    let beside_zero = siblings(system, 0);
    allowed.iter().copied().min_by_key(|&cpu| {
        let little = core_type(system, cpu) == Some(CoreType::Efficiency);
        (little, cpu == 0, beside_zero.contains(&cpu), Reverse(capacity(system, cpu)))
    })
}
