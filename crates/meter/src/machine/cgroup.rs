//! The room that control groups leave this process.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::mounts::{self, Mount};
use super::system::System;

/// One account that a memory controller keeps, by the names of its files.
struct Account {
    limits: &'static [&'static str],
    /// The key in `memory.stat` of the tightest limit among all ancestors, visible or not.
    inherited_limit: Option<&'static str>,
    usage: &'static str,
    /// The keys in `memory.stat` of the page cache, which is given up before anything is killed.
    reclaimable: [&'static str; 2],
}

const V1_MEMORY: Account = Account {
    limits: &["memory.limit_in_bytes"],
    inherited_limit: Some("hierarchical_memory_limit"),
    usage: "memory.usage_in_bytes",
    reclaimable: ["total_inactive_file", "total_active_file"],
};

const V1_MEMORY_AND_SWAP: Account = Account {
    limits: &["memory.memsw.limit_in_bytes"],
    inherited_limit: Some("hierarchical_memsw_limit"),
    usage: "memory.memsw.usage_in_bytes",
    ..V1_MEMORY
};

/// Past `memory.max` a process is killed, and past `memory.high` it is throttled.
const V2_MEMORY: Account = Account {
    limits: &["memory.max", "memory.high"],
    inherited_limit: None,
    usage: "memory.current",
    reclaimable: ["inactive_file", "active_file"],
};

impl Account {
    fn room_in(&self, system: &System, group: &Path) -> Option<u64> {
        let stat = |key| system.keyed(group.join("memory.stat"), key);
        let own = self.limits.iter().filter_map(|file| system.value(group.join(file)));
        let limit = own.chain(self.inherited_limit.and_then(stat)).min()?;
        let used: u64 = system.value(group.join(self.usage)).unwrap_or(0);
        let reclaimable = self.reclaimable.into_iter().filter_map(stat).sum();
        Some(limit.saturating_sub(used.saturating_sub(reclaimable)))
    }
}

/// The fewest bytes that this process's group, or any visible ancestor, has left.
pub fn room(system: &System) -> Option<u64> {
    let memberships = system.bytes("/proc/self/cgroup")?;
    let room_under = |mount: Mount| {
        let (accounts, controller): (&[Account], _) = match mount.file_system.as_str() {
            "cgroup2" => (&[V2_MEMORY], ""),
            "cgroup" if mount.has_option("memory") => (&[V1_MEMORY, V1_MEMORY_AND_SWAP], "memory"),
            _ => return None,
        };
        let own = directory(system, &mount, group_of(&memberships, controller)?)?;
        let groups = own.ancestors().take_while(|group| group.starts_with(&mount.point));
        let rooms = groups
            .flat_map(|group| accounts.iter().filter_map(|account| account.room_in(system, group)));
        rooms.min()
    };
    mounts::visible(system).into_iter().filter_map(room_under).min()
}

/// The path in the line `number:controllers:path` that lists `controller`. Version 2 lists none.
fn group_of<'a>(memberships: &'a [u8], controller: &str) -> Option<&'a Path> {
    memberships.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
        let mut controllers = fields.next()?.split(|&byte| byte == b',');
        let path = Path::new(OsStr::from_bytes(fields.next()?));
        controllers.any(|listed| listed == controller.as_bytes()).then_some(path)
    })
}

/// Where `mount` shows `group`. `None` if it shows another part of the tree.
///
/// The kernel gives both the group and the mount's root relative to this process's cgroup
/// namespace, with a leading `..` for each level above that.
fn directory(system: &System, mount: &Mount, group: &Path) -> Option<PathBuf> {
    let ((root_above, root), (group_above, group)) =
        (split_ascent(&mount.root), split_ascent(group));
    let unnamed_levels = root_above.checked_sub(group_above)?;
    if unnamed_levels == 0 {
        return Some(mount.point.join(group.strip_prefix(root).ok()?));
    }
    if root.components().next().is_some() {
        return None;
    }
    // The mount starts above the namespace, and the levels between have to be searched.
    let children = |parent: &PathBuf| -> Vec<_> {
        system.names(parent).iter().map(|name| parent.join(name)).collect()
    };
    let namespaces = (0..unnamed_levels)
        .fold(vec![mount.point.clone()], |level, _| level.iter().flat_map(children).collect());
    let process = std::process::id().to_string();
    let own = namespaces.into_iter().map(|namespace| namespace.join(&group)).find(|candidate| {
        let members = system.text(candidate.join("cgroup.procs"));
        members.is_some_and(|members| members.lines().any(|member| member == process))
    });
    Some(own.unwrap_or_else(|| mount.point.clone()))
}

/// How many levels `path` goes up, and the way down from there.
fn split_ascent(path: &Path) -> (usize, PathBuf) {
    let up = path.components().filter(|&part| part == Component::ParentDir).count();
    (up, path.components().filter(|part| matches!(part, Component::Normal(_))).collect())
}
