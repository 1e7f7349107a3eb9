//! Real machines, as fixture trees, and what can be tried on this one.

use super::fixture::Fixture;
use super::memory::{self, Budget, Limit};
use super::{Host, MachineError, pages, pin};
use crate::record::{CoreType, HugePageMode};
use crate::table::memory::{Region, Span};
use crate::terms::{Array, Bytes, Pages};

fn default_core(tree: &Fixture, allowed: &[usize]) -> usize {
    Host::detect_in(tree.system(), allowed, None, None, None).unwrap().core()
}

#[test]
fn the_default_core_is_allowed_and_away_from_cpu_zero() {
    let tree = Fixture::usual();
    assert_eq!(default_core(&tree, &[0, 1, 2, 3]), 1);
    assert_eq!(default_core(&tree, &[2, 3]), 2);
    assert_eq!(default_core(&tree, &[0]), 0);

    let smt = tree.cpu_file(0..2, "topology/thread_siblings_list", "0-1");
    assert_eq!(default_core(&smt, &[0, 1, 2, 3]), 2);
    assert_eq!(smt.host(1).record().smt_siblings, [0]);
}

#[test]
fn a_core_that_is_absent_or_masked_is_bad_usage() {
    for core in [2, 1024, usize::MAX] {
        let refusal =
            Host::detect_in(Fixture::usual().system(), &[0, 1, 3], Some(core), None, None);
        let refusal = refusal.unwrap_err();
        assert!(refusal.is_usage());
        assert!(refusal.to_string().starts_with(&format!("--core {core} ")));
        assert!(refusal.to_string().contains("range is 0-1,3"));
    }
}

#[test]
fn a_hybrid_measures_on_a_performance_core_and_records_the_type() {
    let intel = Fixture::alder_lake();
    assert_eq!(default_core(&intel, &[0, 2, 3]), 0);
    assert_eq!(intel.host(1).record().core_type, Some(CoreType::Performance));
    assert_eq!(intel.host(2).record().core_type, Some(CoreType::Efficiency));

    let arm = Fixture::usual().arm(0x41, |cpu| if cpu < 2 { 0xd05 } else { 0xd0b });
    let arm = arm.cpu_file(0..2, "cpu_capacity", 414).cpu_file(2..4, "cpu_capacity", 1024);
    let big = arm.detect(None, None).unwrap().record();
    assert_eq!((big.core, big.core_type), (Some(2), Some(CoreType::Performance)));
    assert_eq!(big.cpu, "Arm implementer 0x41 part 0xd0b");
    assert_eq!(arm.host(1).record().core_type, Some(CoreType::Efficiency));

    let uniform = Fixture::usual().cpu_file(0..4, "cpu_capacity", 1024);
    assert_eq!(uniform.host(1).record().core_type, None);
}

#[test]
fn each_die_of_a_cpu_has_its_own_l3() {
    let tree = Fixture::bare(4).caches(0..2, &["32K", "1024K", "98304K"], 64);
    let tree = tree.caches(2..4, &["32K", "1024K", "32768K"], 64);
    assert_eq!((tree.host(1).llc(), tree.host(2).llc()), (Bytes::mib(96), Bytes::mib(32)));
    let caches = tree.host(2).record().caches;
    let levels: Vec<_> = caches.iter().map(|cache| (cache.level, cache.bytes.unwrap())).collect();
    assert_eq!(levels, [(1, Bytes::kib(32)), (2, Bytes::mib(1)), (3, Bytes::mib(32))]);
    assert_eq!(caches[2].shared_with, "2-3");
}

#[test]
fn a_huge_l3_and_wide_lines_are_read_as_they_are() {
    let host = Fixture::bare(1).caches(0..1, &["48K", "2048K", "516096K"], 128).host(0);
    assert_eq!((host.llc(), host.line_bytes()), (Bytes::mib(504), 128));
    assert!(!host.record().line_assumed && !host.record().llc_overridden);
}

#[test]
fn an_unknown_llc_is_asked_for_and_never_guessed() {
    for sizes in [&[][..], &[""], &["32K"], &["32K", "1024K", ""], &["32K", "0K"]] {
        let tree = Fixture::bare(1).caches(0..1, sizes, 0);
        let refusal = tree.detect(None, None).unwrap_err();
        assert!(matches!(refusal, MachineError::UnknownLlc(0)), "{sizes:?}");
        assert!(refusal.to_string().contains("--llc") && !refusal.is_usage());

        let record = tree.detect(None, Some(Bytes::mib(8))).unwrap().record();
        assert_eq!((record.llc_bytes, record.line_bytes), (Some(Bytes::mib(8)), 64));
        assert!(record.llc_overridden && record.line_assumed);
    }
}

#[test]
fn the_kernel_version_does_not_name_its_builder() {
    for release in ["6.8.12-alice-laptop", "6.8.12+alice", "6.8.12.alice", "6.8.12"] {
        let tree = Fixture::usual().file("/proc/sys/kernel/osrelease", release);
        assert_eq!(tree.host(0).record().kernel, "6.8.12");
    }
}

#[test]
fn huge_pages_can_be_off_in_four_ways() {
    let set = |tree: Fixture, file: &str, text: &str| {
        tree.file(&format!("/sys/kernel/mm/transparent_hugepage/{file}"), text)
    };
    let on = || {
        let tree = set(Fixture::bare(1), "enabled", "always [madvise] never");
        let tree = set(tree, "hpage_pmd_size", "2097152");
        set(tree, "hugepages-2048kB/enabled", "always [inherit] madvise never")
    };
    let mode = |tree: Fixture| pages::mode(&tree.system());
    let never = Some(HugePageMode::Never);
    assert_eq!(mode(on()), Some(HugePageMode::Madvise));
    assert_eq!(mode(Fixture::bare(1)), None);
    assert_eq!(mode(set(on(), "enabled", "always madvise [never]")), never);
    assert_eq!(mode(set(on(), "hugepages-2048kB/enabled", "always inherit [never]")), never);
    assert_eq!(mode(on().file("/proc/self/status", "THP_enabled:\t0")), never);
}

/// 8 GiB free, no ulimit, and 100 MiB mapped of which 40 MiB is data.
fn roomy() -> Fixture {
    Fixture::bare(1)
        .file(
            "/proc/meminfo",
            "MemAvailable: 8388608 kB\nCommitLimit: 3145728 kB\nCommitted_AS: 1048576 kB",
        )
        .file("/proc/self/status", "VmSize:\t  102400 kB\nVmData:\t   40960 kB")
        .file("/proc/self/limits", "Max address space   unlimited   unlimited   bytes")
}

fn assert_budget(tree: &Fixture, mib: u64, limited_by: Limit) {
    assert_eq!(memory::available_in(&tree.system()), Budget { bytes: Bytes::mib(mib), limited_by });
}

#[test]
fn ulimits_and_strict_overcommit_count_what_is_already_mapped() {
    assert_budget(&roomy(), 8192, Limit::Free);
    let limit =
        |name| roomy().file("/proc/self/limits", format!("{name}   1073741824   unlimited"));
    assert_budget(&limit("Max address space"), 924, Limit::AddressSpace);
    assert_budget(&limit("Max data size"), 984, Limit::Data);
    assert_budget(&roomy().file("/proc/sys/vm/overcommit_memory", 2), 2048, Limit::Commit);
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

fn this_host() -> Host {
    Host::detect(None, Some(Bytes::mib(1)), None).unwrap()
}

#[test]
fn pinned_work_stays_on_its_core_and_leaves_the_caller_free() {
    let (host, before) = (this_host(), pin::allowed());
    assert_eq!(host.run_pinned(pin::allowed).unwrap(), [host.core()]);
    assert_eq!(pin::allowed(), before);
}

#[test]
#[should_panic(expected = "from the pinned thread")]
fn a_panic_in_pinned_work_reaches_the_caller() {
    let _: Result<(), _> = this_host().run_pinned(|| panic!("from the pinned thread"));
}

#[test]
fn the_huge_page_share_is_of_the_spans_and_not_of_their_neighbours() {
    const HALF: usize = 4 << 20;
    let mut region = Region::new(2 * HALF, Pages::Huge).unwrap();
    let whole = region.span(Array::Entries);
    let half = |index| Span { start: whole.start + index * HALF, len: HALF, ..whole };
    let share = |span| memory::huge_page_share(&[span]);
    region[..HALF].fill(1);
    let Some(granted) = share(half(0)) else {
        return eprintln!("skipped: this kernel has no smaps");
    };

    // Small pages in the second half, in a mapping that the kernel then merges with the first.
    let second = region[HALF..].as_mut_ptr().cast();
    // SAFETY: the range is inside the region, and neither advice changes its contents.
    let advise = |advice| unsafe { libc::madvise(second, HALF, advice) };
    advise(libc::MADV_NOHUGEPAGE);
    region[HALF..].fill(1);
    advise(libc::MADV_HUGEPAGE);

    assert_eq!(share(half(0)), Some(granted));
    assert_eq!(share(half(1)), Some(0.0));
    assert_eq!(share(whole), Some(granted / 2.0));
}
