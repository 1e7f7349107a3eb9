//! Huge pages: the settings, and the share granted.

use cacheline_base::terms::{Array, Pages};
use cacheline_base::{Region, Span};

use crate::machine::fixture::Fixture;
use crate::machine::{HugePageMode, pages, smaps};

fn set(tree: Fixture, file: &str, text: &str) -> Fixture {
    tree.file(&format!("/sys/kernel/mm/transparent_hugepage/{file}"), text)
}

fn on() -> Fixture {
    let tree = set(Fixture::bare(1), "enabled", "always [madvise] never");
    let tree = set(tree, "hpage_pmd_size", "2097152");
    set(tree, "hugepages-2048kB/enabled", "always [inherit] madvise never")
}

#[test]
fn huge_pages_can_be_off_in_four_ways_each_with_its_own_fix() {
    let never = Some(HugePageMode::Never);
    for (tree, mode, fix) in [
        (Fixture::bare(1), None, "CONFIG_TRANSPARENT_HUGEPAGE"),
        (set(on(), "enabled", "always madvise [never]"), never, "transparent_hugepage/enabled"),
        (set(on(), "hugepages-2048kB/enabled", "inherit [never]"), never, "2048kB/enabled"),
        (on().file("/proc/self/status", "THP_enabled:\t0"), never, "prctl"),
    ] {
        assert_eq!(pages::mode(&tree.system()), mode);
        assert!(pages::remedy(&tree.system()).contains(fix), "{fix}");
    }
}

#[test]
fn the_setting_for_the_size_overrides_the_general_one() {
    assert_eq!(pages::mode(&on().system()), Some(HugePageMode::Madvise));
    let tree = set(on(), "enabled", "always madvise [never]");
    let tree = set(tree, "hugepages-2048kB/enabled", "[always] inherit madvise never");
    assert_eq!(pages::mode(&tree.system()), Some(HugePageMode::Always));
}

#[test]
fn only_the_mappings_of_a_table_need_to_be_complete() {
    let tree = Fixture::bare(1).raw_file(
        "/proc/self/smaps",
        b"1000-2000 r-xp 00000000 08:01 7 /opt/caf\xe9/bench (deleted)\nRss: 4 kB\n\
          200000-400000 rw-p 00000000 00:00 0\nRss: 2048 kB\nAnonHugePages: 2048 kB\nVmFlags: hg\n\
          600000-c00000 rw-p 00000000 00:00 0\nRss: 6144 kB\nAnonHugePages: 0 kB\n",
    );
    let span = |start, len| Span { array: Array::Entries, start, len };
    let share = |spans: &[Span]| smaps::huge_page_share_in(&tree.system(), spans);
    assert_eq!(share(&[span(2 << 20, 2 << 20), span(6 << 20, 6 << 20)]), Some(0.25));
    assert_eq!(share(&[span(0x1000, 64)]), None);
    assert_eq!(share(&[span(64 << 20, 64)]), None);
}

#[test]
fn the_huge_page_share_is_of_the_spans_and_not_of_their_neighbours() {
    const HALF: usize = 4 << 20;
    let mut region = Region::new(2 * HALF, Pages::Huge).unwrap();
    let whole = region.span(Array::Entries);
    let half = |index| Span { start: whole.start + index * HALF, len: HALF, ..whole };
    let share = |span| smaps::huge_page_share(&[span]);
    region[..HALF].fill(1);
    let granted = share(half(0)).expect("the kernel has smaps");

    // From now on the mapping gets small pages, and keeps the huge ones that it has.
    // SAFETY: the range is the region, and the advice does not change its contents.
    unsafe { libc::madvise(region.as_mut_ptr().cast(), 2 * HALF, libc::MADV_NOHUGEPAGE) };
    region[HALF..].fill(1);

    assert_eq!(share(half(0)), Some(granted));
    assert_eq!(share(half(1)), Some(0.0));
    assert_eq!(share(whole), Some(granted / 2.0));
}
