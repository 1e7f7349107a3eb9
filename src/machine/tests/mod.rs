//! Real machines, as fixture trees, and what can be tried on this one.

mod memory;
mod pages;

use super::fixture::Fixture;
use super::{Host, MachineError, pin};
use crate::record::CoreType;
use crate::terms::Bytes;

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
