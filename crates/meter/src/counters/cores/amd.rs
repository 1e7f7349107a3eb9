//! AMD's cores. Their L3 counters cannot follow a thread, so its misses are added up on the core's side.

use super::common::{CoreEvents, GENERIC_DTLB, UNKNOWN};
use crate::counters::events::raw;

const ALL_FILLS: &str = "L1D fills for loads, stores, and software and hardware prefetches";
const DEMAND_FILLS: &str = "L1D fills for demand loads and stores, speculative ones included";
const DEMAND_DRAM_FILLS: &str = "L1D fills from DRAM for demand loads and stores";
const DRAM_FILLS: &str = "L1D fills from DRAM, plus L2 prefetches that missed L3; \
                          a load that overtakes its line's prefetch may count twice";

const AMD: CoreEvents = CoreEvents { dtlb: Some(GENERIC_DTLB), ..UNKNOWN };

/// The top three bits of the masks of events 0x71 and 0x72 are L1 prefetches, which the events that are
/// added to those have counted. The kernel's lists say so from Zen 4 on, and before that give only 0xff.
const ZEN1: CoreEvents = CoreEvents {
    l1: Some(raw(
        "l2_cache_accesses_from_dc_misses",
        &[0xc860],
        "L1D's requests to L2, of any cause",
    )),
    l1_demand: Some(raw("ls_mab_alloc.loads + stores", &[0x0341], DEMAND_FILLS).doubted()),
    l2: Some(raw(
        "l2_cache_req_stat.ls_rd_blk_c + l2_pf_miss_l2_hit_l3.l2_hwpf + l2_pf_miss_l2_l3.l2_hwpf",
        &[0x0864, 0x1f71, 0x1f72],
        "L1D's requests that missed L2, plus L2 prefetches",
    )),
    llc: None,
    llc_demand: None,
    dtlb: Some(raw("ls_l1_d_tlb_miss.all_l2_miss", &[0xf045], "misses of the L2 data TLB")),
};

const ZEN2: CoreEvents = CoreEvents {
    l1: Some(raw(
        "ls_refills_from_sys + ls_sw_pf_dc_fill + ls_hw_pf_dc_fill",
        &[0x5b43, 0x5b59, 0x5b5a],
        ALL_FILLS,
    )),
    l1_demand: Some(raw("ls_refills_from_sys", &[0x5b43], DEMAND_FILLS)),
    llc: Some(raw(
        "ls_refills_from_sys.dram + ls_sw_pf_dc_fill.dram + ls_hw_pf_dc_fill.dram \
         + l2_pf_miss_l2_l3.l2_hwpf",
        &[0x4843, 0x4859, 0x485a, 0x1f72],
        DRAM_FILLS,
    )),
    llc_demand: Some(raw("ls_refills_from_sys.dram", &[0x4843], DEMAND_DRAM_FILLS)),
    ..ZEN1
};

const ZEN3: CoreEvents = CoreEvents {
    l1: Some(raw("ls_any_fills_from_sys.all", &[0xff44], ALL_FILLS)),
    l1_demand: Some(raw("ls_dmnd_fills_from_sys.all", &[0x5f43], DEMAND_FILLS)),
    llc: Some(raw(
        "ls_any_fills_from_sys.dram + l2_pf_miss_l2_l3.l2_hwpf",
        &[0x4844, 0x1f72],
        DRAM_FILLS,
    )),
    llc_demand: Some(raw("ls_dmnd_fills_from_sys.dram", &[0x4843], DEMAND_DRAM_FILLS)),
    ..ZEN2
};

const ZEN4: CoreEvents = CoreEvents {
    l1_demand: Some(raw("ls_dmnd_fills_from_sys.all", &[0xff43], DEMAND_FILLS)),
    ..ZEN3
};

const ZEN5: CoreEvents = CoreEvents {
    l2: Some(raw("l2_fill_rsp_src.all", &[0x1_0000_de65], "L2 fills of any cause")),
    llc: Some(raw("l2_fill_rsp_src.dram", &[0x1_0000_4865], "L2 fills from DRAM")),
    ..ZEN4
};

const ZEN6: CoreEvents = CoreEvents {
    l1_demand: Some(raw("ls_dmnd_fills_from_sys.all", &[0xdf43], DEMAND_FILLS)),
    ..ZEN5
};

pub fn events(family: u32, model: u32) -> CoreEvents {
    match (family, model) {
        (0x17, ..0x30) => ZEN1,
        (0x17, _) => ZEN2,
        (0x19, 0x00..=0x0f | 0x20..=0x2f | 0x40..=0x5f) => ZEN3,
        (0x19, _) => ZEN4,
        (0x1a, 0x00..=0x2f | 0x40..=0x4f | 0x60..=0x7f) => ZEN5,
        (0x1a, _) => ZEN6,
        _ => AMD,
    }
}
