//! The bounds on memory.

use cacheline_base::terms::Bytes;

use crate::machine::fixture::Fixture;
use crate::machine::memory::{self, Budget, Limit, Ulimits};
use crate::machine::system::System;

/// 8 GiB free, and 100 MiB mapped of which 40 MiB is data.
fn roomy() -> Fixture {
    Fixture::bare(1)
        .file(
            "/proc/meminfo",
            "MemAvailable: 8388608 kB\nCommitLimit: 3145728 kB\nCommitted_AS: 1048576 kB",
        )
        .file("/proc/self/status", "VmSize:\t  102400 kB\nVmData:\t   40960 kB")
}

fn assert_budget(tree: &Fixture, mib: u64, limited_by: Limit) {
    assert_eq!(
        memory::available_in(&tree.system(), Ulimits::default()),
        Budget { bytes: Bytes::mib(mib), limited_by }
    );
}

#[test]
fn ulimits_count_what_is_already_mapped() {
    let under = |address_space, data| {
        let budget = memory::available_in(&roomy().system(), Ulimits { address_space, data });
        (budget.bytes, budget.limited_by)
    };
    assert_eq!(under(None, None), (Bytes::gib(8), Limit::Free));
    assert_eq!(under(Some(1 << 30), None), (Bytes::mib(924), Limit::AddressSpace));
    assert_eq!(under(None, Some(1 << 30)), (Bytes::mib(984), Limit::Data));
}

#[test]
fn strict_overcommit_keeps_its_reserves() {
    let strict = roomy().file("/proc/sys/vm/overcommit_memory", 2);
    assert_budget(&strict, 2048, Limit::Commit);
    let strict = strict
        .file("/proc/self/status", "VmSize:\t131072 kB")
        .file("/proc/sys/vm/admin_reserve_kbytes", 8 << 10)
        .file("/proc/sys/vm/user_reserve_kbytes", 128 << 10);
    assert_budget(&strict, 2048 - 8 - 68, Limit::Commit);
    let strict = strict.file("/proc/sys/vm/user_reserve_kbytes", 16 << 10);
    assert_budget(&strict, 2048 - 8 - 16, Limit::Commit);
}

#[test]
fn the_tightest_cgroup_v2_ancestor_wins() {
    let tree = roomy()
        .file("/proc/self/cgroup", "0::/slice/job")
        .file("/proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw")
        .file("/sys/fs/cgroup/slice/job/memory.max", "max")
        .file("/sys/fs/cgroup/slice/job/memory.high", "max");
    assert_budget(&tree, 8192, Limit::Free);
    let tree = tree
        .file("/sys/fs/cgroup/slice/memory.max", 1000 << 20)
        .file("/sys/fs/cgroup/slice/memory.current", 700 << 20)
        .file("/sys/fs/cgroup/slice/memory.stat", "file 524288000\ninactive_file 209715200");
    assert_budget(&tree, 500, Limit::Cgroup);
    let tree = tree.file("/sys/fs/cgroup/slice/job/memory.high", 300 << 20);
    assert_budget(&tree, 300, Limit::Cgroup);
    assert_budget(
        &tree.file("/sys/fs/cgroup/slice/job/memory.current", 301 << 20),
        0,
        Limit::Cgroup,
    );
}

#[test]
fn a_container_finds_its_cgroup_v1_limit_at_the_mount_point() {
    let tree = roomy()
        .file("/proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/")
        .file("/proc/self/mountinfo", "40 36 0:36 /docker/abc /cg/mem rw - cgroup cgroup rw,memory")
        .file("/cg/mem/memory.limit_in_bytes", 9223372036854771712_u64)
        .file("/cg/mem/memory.usage_in_bytes", 112 << 20)
        .file("/cg/mem/memory.stat", "total_inactive_file 104857600");
    assert_budget(&tree, 8192, Limit::Free);
    let tree = tree.file("/cg/mem/memory.limit_in_bytes", 512 << 20);
    assert_budget(&tree, 500, Limit::Cgroup);

    // An ancestor that the container cannot see.
    let tree = tree.file("/cg/mem/memory.stat", "hierarchical_memory_limit 268435456");
    assert_budget(&tree, 144, Limit::Cgroup);
}

/// A process in `group`, with the part of a version 2 tree under `root` mounted at `/cg`.
fn mounted(root: &str, group: &str) -> Fixture {
    roomy()
        .file("/proc/self/cgroup", format!("1:name=systemd:/elsewhere\n0::{group}"))
        .file("/proc/self/mountinfo", format!("30 24 0:26 {root} /cg rw - cgroup2 none rw"))
}

#[test]
fn swapped_memory_counts_against_the_version_1_limit_on_both() {
    let tree = roomy()
        .file("/proc/self/cgroup", "4:cpu,memory:/")
        .file("/proc/self/mountinfo", "40 36 0:36 / /cg rw - cgroup cgroup rw,cpu,memory")
        .file("/cg/memory.limit_in_bytes", 512 << 20)
        .file("/cg/memory.usage_in_bytes", 100 << 20)
        .file("/cg/memory.memsw.limit_in_bytes", 600 << 20)
        .file("/cg/memory.memsw.usage_in_bytes", 400 << 20);
    assert_budget(&tree, 200, Limit::Cgroup);
}

#[test]
fn cgroup_paths_may_hold_escapes_colons_and_spaces() {
    let tree = roomy()
        .file("/proc/self/cgroup", r"0::/a\x2db.slice/cri:job ")
        .raw_file(
            "/proc/self/mountinfo",
            b"9 1 8:1 / /caf\xe9 rw - ext4  rw\n\
              30 24 0:26 /a\\134x2db.slice /my\\040cg rw shared:4 master:1 - cgroup2  rw\n",
        )
        .file("/my cg/cri:job /memory.max", 300 << 20);
    assert_budget(&tree, 300, Limit::Cgroup);
}

#[test]
fn the_limit_of_another_group_is_not_ours() {
    for (root, group) in [("/other", "/job"), ("/job", "/job2"), ("/", "/../job"), ("/../x", "/")] {
        let tree = mounted(root, group).file("/cg/memory.max", 1).file("/job/memory.max", 1);
        assert_budget(&tree, 8192, Limit::Free);
    }
    let covered = "1 0 0:26 / /cg rw - cgroup2 none rw\n2 1 0:26 /job /cg rw - cgroup2 none rw";
    let tree = mounted("/", "/job").file("/proc/self/mountinfo", covered);
    assert_budget(&tree.file("/cg/job/memory.max", 1), 8192, Limit::Free);
}

#[test]
fn a_group_is_found_in_a_mount_from_outside_its_namespace() {
    let tree = mounted("/../..", "/job")
        .file("/cg/pods/a/job/cgroup.procs", 0)
        .file("/cg/pods/a/memory.max", 100 << 20)
        .file("/cg/pods/b/job/cgroup.procs", format!("0\n{}", std::process::id()))
        .file("/cg/pods/b/memory.max", 300 << 20);
    assert_budget(&tree, 300, Limit::Cgroup);
    let moved_out = mounted("/..", "/../job").file("/cg/job/memory.max", 200 << 20);
    assert_budget(&moved_out, 200, Limit::Cgroup);
}

#[test]
fn without_an_estimate_half_of_the_page_cache_counts_as_free() {
    let meminfo = "MemFree: 102400 kB\nActive(file): 204800 kB\nInactive(file): 409600 kB";
    assert_budget(&roomy().file("/proc/meminfo", meminfo), 400, Limit::Free);
}

#[test]
fn memory_bound_to_a_node_is_limited_by_that_node() {
    let two_nodes = || {
        roomy()
            .file("/sys/devices/system/node/has_memory", "0-1")
            .file("/sys/devices/system/node/node0/meminfo", "Node 0 MemFree: 1048576 kB")
            .file("/sys/devices/system/node/node1/meminfo", "Node 1 MemFree: 2097152 kB")
    };
    let policy = |policy| two_nodes().file("/proc/self/numa_maps", format!("55a4 {policy} N0=2"));
    for unbound in ["default", "prefer:1", "prefer (many):1", "interleave:0", "bind:0-1"] {
        assert_budget(&policy(unbound), 8192, Limit::Free);
    }
    assert_budget(&policy("bind:0"), 1024, Limit::Nodes);
    assert_budget(&policy("bind=static|balancing:1"), 2048, Limit::Nodes);
    let cpuset = "Mems_allowed:\t00000002\nMems_allowed_list:\t1";
    assert_budget(&two_nodes().file("/proc/self/status", cpuset), 2048, Limit::Nodes);
}

#[test]
fn the_real_ulimits_are_those_that_proc_lists() {
    let listed = |name| System::real().keyed("/proc/self/limits", name);
    let listed =
        Ulimits { address_space: listed("Max address space"), data: listed("Max data size") };
    assert_eq!(Ulimits::real(), listed);
}
