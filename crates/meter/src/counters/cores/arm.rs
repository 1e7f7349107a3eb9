//! Arm cores. Their documents seldom say whether an event counts prefetches.

use super::common::{CoreEvents, UNKNOWN};
use crate::counters::events::{Listed, raw};

const L1_REFILLS: Listed =
    raw("L1D_CACHE_REFILL", &[0x03], "L1D refills for loads and stores").doubted();
const LOAD_REFILLS: Listed = raw("L1D_CACHE_REFILL_RD", &[0x42], "L1D refills for loads");
const L2_REFILLS: Listed =
    raw("L2D_CACHE_REFILL", &[0x17], "L2 refills for data, code and page walks").doubted();
const LAST_LEVEL: Listed = raw(
    "LL_CACHE_MISS_RD",
    &[0x37],
    "reads that missed the level which firmware has set as the last",
)
.doubted();

/// The architecture fixes these codes for every core with a standard PMU.
const ARM: CoreEvents = CoreEvents {
    l1: Some(L1_REFILLS),
    l1_demand: Some(L1_REFILLS),
    l2: Some(L2_REFILLS),
    llc: Some(LAST_LEVEL),
    llc_demand: Some(LAST_LEVEL),
    dtlb: Some(raw("DTLB_WALK", &[0x34], "page walks for data")),
};

/// Its L1D refills leave out every prefetch, so they are counted where they arrive in L2.
const NEOVERSE_N1: CoreEvents = CoreEvents {
    l1: Some(raw("L2D_CACHE_RD", &[0x50], "reads of L2, for data, code and page walks").doubted()),
    l1_demand: Some(LOAD_REFILLS),
    ..ARM
};

const NEOVERSE_N2: CoreEvents = CoreEvents { l1_demand: Some(LOAD_REFILLS.doubted()), ..ARM };

/// L2 is its last level.
const CORTEX_A72: CoreEvents =
    CoreEvents { llc: Some(L2_REFILLS), llc_demand: Some(L2_REFILLS), dtlb: None, ..NEOVERSE_N2 };

/// These codes are from the kernel's `apple_m1_cpu_pmu.c`, which maps no generic cache event.
const APPLE: CoreEvents = CoreEvents {
    l1: None,
    l1_demand: Some(raw("L1D_CACHE_MISS_LD", &[0xa3], "loads that missed L1D").doubted()),
    l2: None,
    llc: None,
    llc_demand: None,
    dtlb: Some(raw("MMU_TABLE_WALK_DATA", &[0x08], "page walks for data")),
};

pub fn events(implementer: u32, part: u32, pmu: &str) -> CoreEvents {
    match (implementer, part) {
        _ if pmu.starts_with("apple_") => APPLE,
        _ if !pmu.starts_with("armv") => UNKNOWN,
        // With Cortex-A76, and Neoverse V1.
        (0x41, 0xd0b | 0xd0c | 0xd40) => NEOVERSE_N1,
        // With V2, V3AE and V3.
        (0x41, 0xd49 | 0xd4f | 0xd83 | 0xd84) => NEOVERSE_N2,
        // With Cortex-A57.
        (0x41, 0xd07 | 0xd08) => CORTEX_A72,
        _ => ARM,
    }
}
