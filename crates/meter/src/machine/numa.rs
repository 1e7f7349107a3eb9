//! NUMA nodes: which one a CPU is on, and which ones this process may take memory from.

use super::system::{System, parse_list};

pub const NODES: &str = "/sys/devices/system/node";

/// The node of `cpu`. `None` if the kernel was built without NUMA.
pub fn node_of(system: &System, cpu: usize) -> Option<usize> {
    let names = system.names(format!("/sys/devices/system/cpu/cpu{cpu}"));
    names.iter().find_map(|name| name.strip_prefix("node")?.parse().ok())
}

/// The nodes that a cpuset or `numactl --membind` confines memory to. `None` if all may be used.
pub fn binding(system: &System) -> Option<Vec<usize>> {
    let all = system.list(format!("{NODES}/has_memory")).filter(|all| all.len() > 1)?;
    let cpuset = system.field("/proc/self/status", "Mems_allowed_list");
    let mut nodes = all.clone();
    for allowed in [cpuset.as_deref().and_then(parse_list), policy(system)].into_iter().flatten() {
        nodes.retain(|node| allowed.contains(node));
    }
    (nodes != all && !nodes.is_empty()).then_some(nodes)
}

/// The nodes of a policy such as `bind:0-1` or `bind=static:2`. The other policies fall back on any
/// node. The first mapping is the program's file, which has no policy but the process's.
fn policy(system: &System) -> Option<Vec<usize>> {
    let mapping = system.first_line("/proc/self/numa_maps")?;
    parse_list(mapping.split_whitespace().nth(1)?.strip_prefix("bind")?.split_once(':')?.1)
}
