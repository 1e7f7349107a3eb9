//! The room that control groups leave this process.

use std::path::{Path, PathBuf};

use procfs::ProcessCGroups;
use procfs::prelude::FromBufRead;
use procfs::process::MountInfo;

use super::system::System;

/// What one version of the memory controller calls its files.
struct Controller {
    limits: &'static [&'static str],
    usage: &'static str,
    /// The keys in `memory.stat` of the page cache, which is given up before anything is killed.
    reclaimable: [&'static str; 2],
}

const V1: Controller = Controller {
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    reclaimable: ["total_inactive_file", "total_active_file"],
};

/// Past `memory.max` a process is killed, and past `memory.high` it is throttled.
const V2: Controller = Controller {
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    reclaimable: ["inactive_file", "active_file"],
};

impl Controller {
    fn room_in(&self, system: &System, group: &Path) -> Option<u64> {
        let stat = |key| system.keyed(group.join("memory.stat"), key);
        let own = self.limits.iter().filter_map(|file| system.value(group.join(file)));
        // Version 1 also gives the limit of ancestors that a container cannot see.
        let limit = own.chain(stat("hierarchical_memory_limit")).min()?;
        let used: u64 = system.value(group.join(self.usage)).unwrap_or(0);
        let reclaimable = self.reclaimable.into_iter().filter_map(stat).sum();
        Some(limit.saturating_sub(used.saturating_sub(reclaimable)))
    }
}

/// The fewest bytes that this process's group, or any visible ancestor, has left.
pub fn room(system: &System) -> Option<u64> {
    let groups =
        ProcessCGroups::from_buf_read(system.text("/proc/self/cgroup")?.as_bytes()).ok()?;
    let room_under = |mount: MountInfo| {
        let (controller, name) = match mount.fs_type.as_str() {
            "cgroup2" => (V2, None),
            "cgroup" if mount.super_options.contains_key("memory") => (V1, Some("memory")),
            _ => return None,
        };
        let group = groups.0.iter().find(|group| match name {
            Some(name) => group.controllers.iter().any(|controller| controller == name),
            None => group.hierarchy == 0,
        })?;
        // A container may see only its own part of the tree, mounted as if it were the whole.
        let path = PathBuf::from(&group.pathname);
        let visible = path.strip_prefix(&mount.root).unwrap_or(Path::new(""));
        let groups = visible.ancestors().map(|group| mount.mount_point.join(group));
        groups.filter_map(|group| controller.room_in(system, &group)).min()
    };
    let mounts = system.text("/proc/self/mountinfo")?;
    mounts.lines().filter_map(|line| room_under(MountInfo::from_line(line).ok()?)).min()
}
