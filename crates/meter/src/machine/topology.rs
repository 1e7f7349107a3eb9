//! The CPUs and caches that sysfs describes.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use cacheline_base::terms::Bytes;
use itertools::Itertools;

use super::system::System;

const CPUS: &str = "/sys/devices/system/cpu";

/// Firmware and hypervisors supply these sizes, and the kernel passes on whatever they say.
pub const POSSIBLE_LLC: RangeInclusive<Bytes> = Bytes::kib(64)..=Bytes::gib(16);
const POSSIBLE_LINE_BYTES: RangeInclusive<usize> = 16..=512;

const ASSUMED_LINE_BYTES: usize = 64;

fn path(cpu: usize, file: &str) -> String {
    format!("{CPUS}/cpu{cpu}/{file}")
}

/// The CPUs that are online, in no order. The one list of them is not used, since a container may
/// rewrite it.
pub fn online(system: &System) -> Vec<usize> {
    let present =
        system.names(CPUS).into_iter().filter_map(|name| name.strip_prefix("cpu")?.parse().ok());
    present.filter(|&cpu| system.value(path(cpu, "online")) != Some(0)).collect()
}

/// One data or unified cache, as the kernel reports it.
#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    /// 1 for L1, and so on.
    pub level: u8,
    /// Its size, if known.
    pub bytes: Option<Bytes>,
    /// Its associativity, if known.
    pub ways: Option<usize>,
    /// The CPUs that share it, as a list such as `0-7`.
    pub shared_with: String,
}

/// The data and unified caches of one CPU.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caches {
    /// One for each level, nearest first.
    pub levels: Vec<Cache>,
    /// The size that a table must exceed to be out of cache.
    pub llc: Option<Bytes>,
    /// Whether `llc` came from the user and not from the kernel.
    pub llc_overridden: bool,
    /// The line size of the nearest cache that states one.
    pub stated_line_bytes: Option<usize>,
}

impl Caches {
    pub(super) fn of(system: &System, cpu: usize) -> Self {
        let directories = (system.names(path(cpu, "cache")).into_iter())
            .filter(|name| name.starts_with("index"))
            .map(|index| path(cpu, &format!("cache/{index}")))
            .filter(|cache| system.text(format!("{cache}/type")).as_deref() != Some("Instruction"));
        let found = directories.map(|directory| read_cache(system, &directory)).collect_vec();
        let all_have_levels = found.iter().all(Option::is_some);
        let (levels, lines): (Vec<_>, Vec<_>) = (found.into_iter().flatten())
            .sorted_by_key(|(cache, _)| (cache.level, Reverse(cache.bytes)))
            .unique_by(|(cache, _)| cache.level)
            .unzip();
        let llc = last_level(&levels).filter(|_| all_have_levels);
        let stated_line_bytes = lines.into_iter().flatten().next();
        Self { levels, llc, llc_overridden: false, stated_line_bytes }
    }

    /// The size of a line, stated or assumed.
    pub fn line_bytes(&self) -> usize {
        self.stated_line_bytes.unwrap_or(ASSUMED_LINE_BYTES)
    }

    /// Whether the kernel states no size for a line.
    pub fn is_line_assumed(&self) -> bool {
        self.stated_line_bytes.is_none()
    }
}

/// A cache and its line size. The kernel leaves out the file of any value that it does not know.
fn read_cache(system: &System, directory: &str) -> Option<(Cache, Option<usize>)> {
    let file = |name| format!("{directory}/{name}");
    let cache = Cache {
        level: system.value(file("level")).filter(|&level| level > 0)?,
        bytes: (system.text(file("size")))
            .and_then(|size| parse_size::Config::new().with_binary().parse_size(size).ok())
            .map(Bytes)
            .filter(|bytes| bytes.0 > 0 && bytes <= POSSIBLE_LLC.end()),
        ways: system.value(file("ways_of_associativity")).filter(|&ways| ways > 0),
        shared_with: system.text(file("shared_cpu_list")).unwrap_or_default(),
    };
    let line_bytes = (system.value(file("coherency_line_size")))
        .filter(|line: &usize| line.is_power_of_two() && POSSIBLE_LINE_BYTES.contains(line));
    Some((cache, line_bytes))
}

/// A list that ends at L1 is incomplete, and an inner level never stands in for an outer one of
/// unknown size. It does stand in for one that is smaller.
fn last_level(levels: &[Cache]) -> Option<Bytes> {
    let last = levels.last().filter(|cache| cache.level > 1)?.bytes?;
    POSSIBLE_LLC.contains(&last).then(|| levels.iter().filter_map(|cache| cache.bytes).max())?
}

/// The other hardware threads of the core that `cpu` is on.
pub fn siblings(system: &System, cpu: usize) -> Vec<usize> {
    let threads = ["topology/core_cpus_list", "topology/thread_siblings_list"]
        .into_iter()
        .find_map(|file| system.list(path(cpu, file)));
    threads.into_iter().flatten().filter(|&thread| thread != cpu).collect()
}

/// The frequency governor of `cpu`.
pub fn governor(system: &System, cpu: usize) -> Option<String> {
    system.text(path(cpu, "cpufreq/scaling_governor")).filter(|governor| !governor.is_empty())
}

/// The scheduler's rating of the speed of `cpu`.
pub fn capacity(system: &System, cpu: usize) -> Option<u32> {
    system.value(path(cpu, "cpu_capacity")).filter(|&capacity| capacity > 0)
}

/// The register in which a 64-bit Arm core names its design.
pub fn midr(system: &System, cpu: usize) -> Option<u64> {
    let register = system.text(path(cpu, "regs/identification/midr_el1"))?;
    u64::from_str_radix(register.strip_prefix("0x")?, 16).ok()
}
