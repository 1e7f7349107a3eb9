//! Which events each machine is asked for.

use super::super::Quantity::{self, *};
use super::super::events;
use crate::machine::fixture::Fixture;

/// The type and config of each counter behind `quantity`.
fn asked(machine: &Fixture, core: usize, quantity: Quantity) -> Vec<(u32, u64)> {
    let host = machine.host(core);
    let pmu = host.pmu();
    let mut chosen = events::choose(host.cpu_id(), pmu.as_ref()).into_iter();
    let event = chosen.find(|&(counted, _)| counted == quantity).unwrap().1;
    let selectors = event.into_iter().flat_map(|event| event.selectors(pmu.as_ref()));
    selectors.map(|selector| (selector.kind, selector.config)).collect()
}

fn x86(vendor: &str, family: u32, model: u32) -> Fixture {
    Fixture::usual().x86(vendor, family, model).pmu("cpu", 4, None)
}

#[test]
fn intel_codes_follow_the_model() {
    assert_eq!(asked(&x86("GenuineIntel", 6, 0x55), 0, DtlbWalks), [(4, 0x0e08)]);
    assert_eq!(asked(&x86("GenuineIntel", 6, 0x8f), 0, DtlbWalks), [(4, 0x0e12)]);
    // Arrow Lake reuses 0x0151, and a guest on Alder Lake cannot tell which core it has.
    for model in [0xc6, 0x97] {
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
    assert_eq!(asked(&meteor_lake, 2, LlcDemandMisses), [(3, 10 << 32 | 0x1_0002)]);
}

#[test]
fn amd_never_passes_l2_misses_off_as_last_level() {
    let llc = |family, model| asked(&x86("AuthenticAMD", family, model), 0, LlcMisses);
    assert_eq!(llc(0x17, 0x31), [(4, 0x4843), (4, 0x4859), (4, 0x485a), (4, 0x1f72)]);
    assert_eq!(llc(0x19, 0x01), [(4, 0x4844), (4, 0x1f72)]);
    assert_eq!(llc(0x1a, 0x44), [(4, 0x1_0000_4865)]);
    for (family, model) in [(0x17, 0x01), (0x1a, 0x50)] {
        assert_eq!(llc(family, model), [(3, 0x1_0002)]);
    }
    assert_eq!(asked(&x86("AuthenticAMD", 0x19, 0x21), 0, L1DemandMisses), [(4, 0x5f43)]);
    assert_eq!(asked(&x86("AuthenticAMD", 0x19, 0x61), 0, L1DemandMisses), [(4, 0xff43)]);
}

#[test]
fn arm_codes_go_only_to_a_standard_pmu() {
    let graviton = Fixture::usual().arm(0x41, |_| 0xd40).pmu("armv8_pmuv3_0", 9, Some("0-3"));
    assert_eq!(asked(&graviton, 0, L1Misses), []);
    assert_eq!(asked(&graviton, 0, L1DemandMisses), [(9, 0x42)]);

    let mixed = Fixture::usual().arm(0x41, |_| 0xd05).pmu("armv8_cortex_a55", 8, Some("0-1"));
    let mixed = mixed.pmu("armv8_cortex_a76", 9, Some("2-3"));
    assert_eq!(asked(&mixed, 3, DtlbWalks), [(9, 0x34)]);
    assert_eq!(asked(&mixed, 3, Cycles), [(0, 0)]);

    let apple = Fixture::usual().arm(0x61, |_| 0x23).pmu("apple_firestorm_pmu", 8, Some("0-3"));
    assert_eq!(asked(&apple, 0, DtlbWalks), []);
    assert_eq!(asked(&apple, 0, L1Misses), [(3, 0x1_0000)]);
}
