//! Intel's cores.

use super::common::{CoreEvents, GENERIC_DTLB, UNKNOWN};
use crate::counters::events::{TYPE_HARDWARE, generic, raw};

const L1_MISS: &str = "retired loads that missed L1D, without those to a line in flight";
const L3_MISS: &str = "retired loads that missed L3";
const DRAM_HIT: &str = "retired loads served by DRAM";
const L2_FILLS: &str = "L2 line fills of any cause";
const L2_REQUESTS: &str = "requests of any kind that missed L2";
const WALKS: &str = "finished page walks for loads";

/// `cache-misses` is the last level only on Intel: it is L2 on AMD, and L1 on Arm.
const INTEL: CoreEvents = CoreEvents {
    llc: Some(generic(
        "LONGEST_LAT_CACHE.MISS",
        (TYPE_HARDWARE, 3),
        "L3 misses of loads, stores, code, speculation and prefetches into L1 and L2",
    )),
    dtlb: Some(GENERIC_DTLB),
    ..UNKNOWN
};

const SKYLAKE: CoreEvents = CoreEvents {
    l1: Some(raw("L1D.REPLACEMENT", &[0x0151], "L1D line fills of any cause")),
    l1_demand: Some(raw("MEM_LOAD_RETIRED.L1_MISS", &[0x08d1], L1_MISS)),
    l2: Some(raw("L2_LINES_IN.ALL", &[0x1ff1], L2_FILLS)),
    llc_demand: Some(raw("MEM_LOAD_RETIRED.L3_MISS", &[0x20d1], L3_MISS)),
    dtlb: Some(raw("DTLB_LOAD_MISSES.WALK_COMPLETED", &[0x0e08], WALKS)),
    ..INTEL
};

const HASWELL: CoreEvents = CoreEvents {
    l1_demand: Some(raw("MEM_LOAD_UOPS_RETIRED.L1_MISS", &[0x08d1], L1_MISS)),
    l2: Some(raw("L2_LINES_IN.ALL", &[0x07f1], L2_FILLS)),
    llc_demand: Some(raw("MEM_LOAD_UOPS_RETIRED.L3_MISS", &[0x20d1], L3_MISS)),
    ..SKYLAKE
};

const GOLDEN_COVE: CoreEvents = CoreEvents {
    l2: Some(raw("L2_LINES_IN.ALL", &[0x1f25], L2_FILLS)),
    dtlb: Some(raw("DTLB_LOAD_MISSES.WALK_COMPLETED", &[0x0e12], WALKS)),
    ..SKYLAKE
};

/// Its L1D has two levels. The probe and the cache model take the nearer, which Intel calls L0, as L1.
/// The list lacks the mask of `L1_HIT_L1`. It is that of `L1_HIT`, 0x101, less that of `L1_HIT_L0`.
const LION_COVE: CoreEvents = CoreEvents {
    l1: Some(raw("L1D.L0_REPLACEMENT", &[0x0151], "fills of the nearest data cache, of any cause")),
    l1_demand: Some(raw(
        "MEM_LOAD_RETIRED.L1_HIT_L1 + MEM_LOAD_RETIRED.L1_MISS",
        &[0x100_0000_00d1, 0x08d1],
        "retired loads that missed the nearest data cache",
    )),
    ..GOLDEN_COVE
};

/// No E-core counts its L1 fills.
const GRACEMONT: CoreEvents = CoreEvents {
    l1: None,
    l2: Some(raw("L2_REQUEST.MISS", &[0x0124], L2_REQUESTS)),
    llc_demand: Some(raw("MEM_LOAD_UOPS_RETIRED.DRAM_HIT", &[0x80d1], DRAM_HIT)),
    ..HASWELL
};

/// Crestmont and Skymont in servers and in Lunar Lake.
const CRESTMONT: CoreEvents = CoreEvents {
    l1_demand: Some(raw("MEM_LOAD_UOPS_RETIRED.L1_MISS", &[0x40d1], L1_MISS)),
    llc_demand: Some(raw("MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM", &[0x01d3], DRAM_HIT)),
    ..GRACEMONT
};

/// The same cores in Meteor Lake and Arrow Lake.
const METEOR_LAKE_ATOM: CoreEvents = CoreEvents {
    llc_demand: Some(raw("MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM", &[0x02d4], DRAM_HIT).doubted()),
    ..CRESTMONT
};

const DARKMONT: CoreEvents =
    CoreEvents { l2: Some(raw("L2_REQUEST.MISS", &[0x100_0000_7f24], L2_REQUESTS)), ..CRESTMONT };

/// A guest on a hybrid CPU has a PMU called `cpu`, and cannot tell which kind of core it has.
pub fn events(family: u32, model: u32, pmu: &str) -> CoreEvents {
    let (performance, efficiency) = match model {
        _ if family != 6 => return INTEL,
        0x3c | 0x3f | 0x45 | 0x46 | 0x3d | 0x47 | 0x4f | 0x56 => return HASWELL,
        0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6 | 0x55 => return SKYLAKE,
        // Ice, Tiger and Rocket Lake.
        0x6a | 0x6c | 0x7d | 0x7e | 0x8c | 0x8d | 0xa7 => return SKYLAKE,
        0x8f | 0xcf | 0xad | 0xae => return GOLDEN_COVE,
        0xbe => return GRACEMONT,
        0xaf | 0xb6 => return CRESTMONT,
        0xdd => return DARKMONT,
        0x97 | 0x9a | 0xb7 | 0xba | 0xbf => (GOLDEN_COVE, GRACEMONT),
        0xaa | 0xac | 0xb5 => (GOLDEN_COVE, METEOR_LAKE_ATOM),
        0xc5 | 0xc6 => (LION_COVE, METEOR_LAKE_ATOM),
        0xbd => (LION_COVE, CRESTMONT),
        0xcc | 0xd5 => (LION_COVE, DARKMONT),
        _ => return INTEL,
    };
    match pmu {
        "cpu_core" => performance,
        "cpu_atom" | "cpu_lowpower" => efficiency,
        _ => INTEL,
    }
}
