//! Which events each machine is asked for.

use super::super::Quantity::{self, *};
use super::super::cores;
use crate::machine::fixture::Fixture;

/// The type and config of each counter behind `quantity`.
fn asked(machine: &Fixture, core: usize, quantity: Quantity) -> Vec<(u32, u64)> {
    let host = machine.host(core);
    let event = cores::choose(quantity, host.cpu_id(), host.pmu().as_ref());
    let selectors = event.into_iter().flat_map(|event| event.selectors);
    selectors.map(|selector| (selector.kind, selector.config)).collect()
}

fn x86(vendor: &str, family: u32, model: u32) -> Fixture {
    Fixture::usual().x86(vendor, family, model).pmu("cpu", 4, None)
}

#[test]
fn intel_codes_follow_the_model() {
    assert_eq!(asked(&x86("GenuineIntel", 6, 0x55), 0, DtlbWalks), [(4, 0x0e08)]);
    assert_eq!(asked(&x86("GenuineIntel", 6, 0x8f), 0, DtlbWalks), [(4, 0x0e12)]);
    for (model, code) in
        [(0x3f, 0x07f1), (0x4f, 0x07f1), (0x8c, 0x1ff1), (0xa7, 0x1ff1), (0xaf, 0x0124)]
    {
        assert_eq!(asked(&x86("GenuineIntel", 6, model), 0, L2Misses), [(4, code)]);
    }
    assert_eq!(asked(&x86("GenuineIntel", 6, 0xaf), 0, LlcDemandMisses), [(4, 0x01d3)]);
    // A guest on a hybrid CPU cannot tell which core it has.
    for model in [0xc6, 0x97, 0xfe] {
        assert_eq!(asked(&x86("GenuineIntel", 6, model), 0, L1Misses), [(3, 0x1_0000)]);
    }
}

#[test]
fn a_hybrid_binds_every_event_to_the_pinned_cores_pmu() {
    let machine = Fixture::alder_lake();
    assert_eq!(asked(&machine, 1, LlcDemandMisses), [(4, 0x20d1)]);
    assert_eq!(asked(&machine, 2, LlcDemandMisses), [(10, 0x80d1)]);
    assert_eq!(asked(&machine, 1, Instructions), [(0, 4 << 32 | 1)]);
    assert_eq!(asked(&machine, 2, Instructions), [(0, 10 << 32 | 1)]);
    assert_eq!(asked(&machine, 2, L1Misses), []);
    // On Meteor Lake's E-cores 0x80d1 counts L2 misses.
    let meteor_lake = machine.x86("GenuineIntel", 6, 0xaa);
    assert_eq!(asked(&meteor_lake, 2, LlcDemandMisses), [(10, 0x02d4)]);
    assert_eq!(asked(&meteor_lake, 2, L1DemandMisses), [(10, 0x40d1)]);
    // Arrow Lake's own L1D.REPLACEMENT adds up two levels.
    assert_eq!(asked(&meteor_lake.x86("GenuineIntel", 6, 0xc6), 1, L1Misses), [(4, 0x0151)]);
}

#[test]
fn amd_never_passes_l2_misses_off_as_last_level() {
    let llc = |family, model| asked(&x86("AuthenticAMD", family, model), 0, LlcMisses);
    assert_eq!(llc(0x17, 0x31), [(4, 0x4843), (4, 0x4859), (4, 0x485a), (4, 0x1f72)]);
    assert_eq!(llc(0x19, 0x01), [(4, 0x4844), (4, 0x1f72)]);
    assert_eq!(llc(0x1a, 0x44), [(4, 0x1_0000_4865)]);
    assert_eq!(llc(0x1a, 0x50), llc(0x1a, 0x44));
    assert_eq!(llc(0x17, 0x01), []);
    assert_eq!(llc(0x1f, 0), [(3, 0x1_0002)]);
    assert_eq!(asked(&x86("AuthenticAMD", 0x1a, 0x50), 0, L1DemandMisses), [(4, 0xdf43)]);
    assert_eq!(asked(&x86("AuthenticAMD", 0x19, 0x21), 0, L1DemandMisses), [(4, 0x5f43)]);
    assert_eq!(asked(&x86("AuthenticAMD", 0x19, 0x61), 0, L1DemandMisses), [(4, 0xff43)]);
}

#[test]
fn arm_codes_go_only_to_a_standard_pmu() {
    let graviton = Fixture::usual().arm(0x41, |_| 0xd40).pmu("armv8_pmuv3_0", 9, Some("0-3"));
    assert_eq!(asked(&graviton, 0, L1Misses), [(9, 0x50)]);
    assert_eq!(asked(&graviton, 0, L1DemandMisses), [(9, 0x42)]);
    assert_eq!(asked(&graviton.arm(0x41, |_| 0xd08), 0, LlcMisses), [(9, 0x17)]);

    let mixed = Fixture::usual().arm(0x41, |_| 0xd05).pmu("armv8_cortex_a55", 8, Some("0-1"));
    let mixed = mixed.pmu("armv8_cortex_a76", 9, Some("2-3"));
    assert_eq!(asked(&mixed, 3, DtlbWalks), [(9, 0x34)]);
    assert_eq!(asked(&mixed, 3, Cycles), [(0, 0)]);

    let apple = Fixture::usual().arm(0x61, |_| 0x23).pmu("apple_firestorm_pmu", 8, Some("0-3"));
    assert_eq!(asked(&apple, 0, DtlbWalks), [(8, 0x08)]);
    assert_eq!(asked(&apple, 0, L1Misses), []);
}
