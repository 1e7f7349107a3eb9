//! Which perf event stands for each quantity, by CPU model.
//!
//! Raw codes are those of Linux's `tools/perf/pmu-events`; on x86 they read `umask << 8 | event`.
//! Vendors reuse codes and the kernel accepts any, so a model not listed here never gets one.

use crate::machine::{CpuId, Pmu};

// From the kernel's `perf_event.h`.
const TYPE_HARDWARE: u32 = 0;
const TYPE_CACHE: u32 = 3;
const TYPE_RAW: u32 = 4;
const READ_MISS: u64 = 1 << 16;

/// What the counters measure. Each is shown under the name that users know it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Quantity {
    /// L1D line fills of any cause, prefetches included.
    L1Misses,
    /// Demand loads that missed L1D.
    L1DemandMisses,
    /// Last-level misses of any cause, prefetches included.
    LlcMisses,
    /// Demand loads that missed the last level.
    LlcDemandMisses,
    /// Page walks for data.
    DtlbWalks,
    /// Core cycles.
    Cycles,
    /// Instructions retired.
    Instructions,
    /// Mispredicted branches.
    BranchMisses,
}

/// The two fields of `perf_event_attr` that choose an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selector {
    /// A generic class of events, or the number of a PMU.
    pub kind: u32,
    /// The event within it.
    pub config: u64,
}

/// Something that a PMU can count.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// The vendor's or the kernel's name for it.
    pub name: &'static str,
    /// What it counts, in words.
    pub counts: &'static str,
    /// Whether cores differ on counting prefetches in it, so that only a check can tell.
    pub(super) may_count_prefetches: bool,
    code: Code,
}

#[derive(Clone, Copy, Debug)]
enum Code {
    /// A type and config that the kernel maps to this CPU's own event.
    Generic(u32, u64),
    /// The vendor's codes, whose counts are added.
    Raw(&'static [u64]),
}

impl Event {
    const fn new(name: &'static str, code: Code, counts: &'static str) -> Self {
        Self { name, counts, may_count_prefetches: false, code }
    }

    const fn raw(name: &'static str, codes: &'static [u64], counts: &'static str) -> Self {
        Self::new(name, Code::Raw(codes), counts)
    }

    const fn varying(self) -> Self {
        Self { may_count_prefetches: true, ..self }
    }

    /// What to ask the kernel for. Left to itself it binds events to a hybrid's P-cores, where
    /// they count nothing for a thread on an E-core.
    pub(super) fn selectors(&self, pmu: Option<&Pmu>) -> Vec<Selector> {
        match self.code {
            Code::Raw(codes) => {
                let kind = pmu.map_or(TYPE_RAW, |pmu| pmu.kind);
                codes.iter().map(|&config| Selector { kind, config }).collect()
            }
            Code::Generic(kind, config) => {
                let hybrid = pmu.filter(|pmu| pmu.name.starts_with("cpu_"));
                let config = config | hybrid.map_or(0, |pmu| u64::from(pmu.kind) << 32);
                vec![Selector { kind, config }]
            }
        }
    }
}

const CYCLES: Event = Event::new("cycles", Code::Generic(TYPE_HARDWARE, 0), "core cycles");
const INSTRUCTIONS: Event =
    Event::new("instructions", Code::Generic(TYPE_HARDWARE, 1), "instructions retired");
const BRANCH_MISSES: Event =
    Event::new("branch-misses", Code::Generic(TYPE_HARDWARE, 5), "mispredicted branches");
const GENERIC_L1: Event = Event::new(
    "L1-dcache-load-misses",
    Code::Generic(TYPE_CACHE, READ_MISS),
    "the kernel's choice of L1D miss event for this CPU, which may include stores",
)
.varying();
const GENERIC_LLC: Event = Event::new(
    "LLC-load-misses",
    Code::Generic(TYPE_CACHE, READ_MISS | 2),
    "the kernel's choice of last-level read miss event for this CPU",
)
.varying();
const GENERIC_DTLB: Event = Event::new(
    "dTLB-load-misses",
    Code::Generic(TYPE_CACHE, READ_MISS | 3),
    "misses of the last data TLB, as the kernel maps them for this CPU",
);

/// The events of one core design that differ between designs.
struct CoreEvents {
    l1: Option<Event>,
    l1_demand: Option<Event>,
    llc: Option<Event>,
    llc_demand: Option<Event>,
    dtlb: Option<Event>,
}

/// Off x86, the generic TLB event counts first-level refills and not walks.
const UNKNOWN: CoreEvents = CoreEvents {
    l1: Some(GENERIC_L1),
    l1_demand: Some(GENERIC_L1),
    llc: Some(GENERIC_LLC),
    llc_demand: Some(GENERIC_LLC),
    dtlb: None,
};

/// `cache-misses` is the last level only on Intel: it is L2 on AMD, and L1 on Arm.
const INTEL: CoreEvents = CoreEvents {
    llc: Some(Event::new(
        "LONGEST_LAT_CACHE.MISS",
        Code::Generic(TYPE_HARDWARE, 3),
        "L3 misses of loads, stores, code, speculation and prefetches into L1 and L2",
    )),
    dtlb: Some(GENERIC_DTLB),
    ..UNKNOWN
};

const RETIRED_L1_MISS: &str = "retired loads that missed L1D, without those to a line in flight";
const INTEL_WALKS: &str = "finished page walks for loads";

const SKYLAKE: CoreEvents = CoreEvents {
    l1: Some(Event::raw("L1D.REPLACEMENT", &[0x0151], "L1D line fills of any cause")),
    l1_demand: Some(Event::raw("MEM_LOAD_RETIRED.L1_MISS", &[0x08d1], RETIRED_L1_MISS)),
    llc_demand: Some(Event::raw(
        "MEM_LOAD_RETIRED.L3_MISS",
        &[0x20d1],
        "retired loads that missed L3",
    )),
    dtlb: Some(Event::raw("DTLB_LOAD_MISSES.WALK_COMPLETED", &[0x0e08], INTEL_WALKS)),
    ..INTEL
};

const GOLDEN_COVE: CoreEvents = CoreEvents {
    dtlb: Some(Event::raw("DTLB_LOAD_MISSES.WALK_COMPLETED", &[0x0e12], INTEL_WALKS)),
    ..SKYLAKE
};

const GRACEMONT: CoreEvents = CoreEvents {
    l1: None,
    l1_demand: Some(Event::raw(
        "MEM_LOAD_UOPS_RETIRED.L1_MISS",
        &[0x08d1],
        "retired loads that missed L1D",
    )),
    llc_demand: Some(Event::raw(
        "MEM_LOAD_UOPS_RETIRED.DRAM_HIT",
        &[0x80d1],
        "retired loads served by DRAM",
    )),
    ..SKYLAKE
};

const AMD: CoreEvents = CoreEvents { dtlb: Some(GENERIC_DTLB), ..UNKNOWN };

const ALL_FILLS: &str = "L1D fills for loads, stores, and software and hardware prefetches";
const DEMAND_FILLS: &str = "L1D fills for demand loads and stores, speculative ones included";
const DEMAND_DRAM_FILLS: &str = "L1D fills from DRAM for demand loads and stores";
/// AMD's L3 counters cannot follow a thread, so its misses are added up on the core's side.
const DRAM_FILLS: &str = "L1D fills from DRAM, plus L2 prefetches that missed L3; \
                          a load that overtakes its line's prefetch may count twice";

const ZEN2: CoreEvents = CoreEvents {
    l1: Some(Event::raw(
        "ls_refills_from_sys + ls_sw_pf_dc_fill + ls_hw_pf_dc_fill",
        &[0x5b43, 0x5b59, 0x5b5a],
        ALL_FILLS,
    )),
    l1_demand: Some(Event::raw("ls_refills_from_sys", &[0x5b43], DEMAND_FILLS)),
    llc: Some(Event::raw(
        "ls_refills_from_sys.dram + ls_sw_pf_dc_fill.dram + ls_hw_pf_dc_fill.dram \
         + l2_pf_miss_l2_l3.l2_hwpf",
        &[0x4843, 0x4859, 0x485a, 0x1f72],
        DRAM_FILLS,
    )),
    llc_demand: Some(Event::raw("ls_refills_from_sys.dram", &[0x4843], DEMAND_DRAM_FILLS)),
    dtlb: Some(Event::raw("ls_l1_d_tlb_miss.all_l2_miss", &[0xf045], "misses of the L2 data TLB")),
};

/// The top three bits of event 0x72's mask are L1 prefetches, which event 0x44 has counted.
const ZEN3: CoreEvents = CoreEvents {
    l1: Some(Event::raw("ls_any_fills_from_sys.all", &[0xff44], ALL_FILLS)),
    l1_demand: Some(Event::raw("ls_dmnd_fills_from_sys.all", &[0x5f43], DEMAND_FILLS)),
    llc: Some(Event::raw(
        "ls_any_fills_from_sys.dram + l2_pf_miss_l2_l3.l2_hwpf",
        &[0x4844, 0x1f72],
        DRAM_FILLS,
    )),
    llc_demand: Some(Event::raw("ls_dmnd_fills_from_sys.dram", &[0x4843], DEMAND_DRAM_FILLS)),
    ..ZEN2
};

const ZEN4: CoreEvents = CoreEvents {
    l1_demand: Some(Event::raw("ls_dmnd_fills_from_sys.all", &[0xff43], DEMAND_FILLS)),
    ..ZEN3
};

const ZEN5: CoreEvents = CoreEvents {
    llc: Some(Event::raw("l2_fill_rsp_src.dram", &[0x1_0000_4865], "L2 fills from DRAM")),
    ..ZEN4
};

const ARM_L1: Event =
    Event::raw("L1D_CACHE_REFILL", &[0x03], "L1D refills for loads and stores").varying();
const ARM_LLC: Event = Event::raw(
    "LL_CACHE_MISS_RD",
    &[0x37],
    "reads that missed the level which firmware has set as the last",
)
.varying();

/// The architecture fixes these codes for every core with a standard PMU.
const ARM: CoreEvents = CoreEvents {
    l1: Some(ARM_L1),
    l1_demand: Some(ARM_L1),
    llc: Some(ARM_LLC),
    llc_demand: Some(ARM_LLC),
    dtlb: Some(Event::raw("DTLB_WALK", &[0x34], "page walks for data")),
};

const LOAD_REFILLS: Event = Event::raw("L1D_CACHE_REFILL_RD", &[0x42], "L1D refills for loads");

const NEOVERSE: CoreEvents = CoreEvents { l1_demand: Some(LOAD_REFILLS.varying()), ..ARM };

/// N1 and V1 leave every prefetch out of their L1D refills.
const FIRST_NEOVERSE: CoreEvents = CoreEvents { l1: None, l1_demand: Some(LOAD_REFILLS), ..ARM };

fn design(cpu: Option<CpuId>, pmu: Option<&Pmu>) -> CoreEvents {
    let pmu_name = pmu.map_or("", |pmu| &pmu.name);
    match cpu {
        Some(CpuId::Intel { family: 6, model }) => match (model, pmu_name) {
            (0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6 | 0x55 | 0x6a | 0x6c, _) => SKYLAKE,
            (0x8f | 0xcf | 0xad | 0xae, _) => GOLDEN_COVE,
            (0x97 | 0x9a | 0xb7 | 0xba | 0xbf | 0xaa | 0xac | 0xb5, "cpu_core") => GOLDEN_COVE,
            (0x97 | 0x9a | 0xb7 | 0xba | 0xbf, "cpu_atom") | (0xbe, _) => GRACEMONT,
            _ => INTEL,
        },
        Some(CpuId::Intel { .. }) => INTEL,
        Some(CpuId::Amd { family, model }) => match (family, model) {
            (0x17, 0x30..) => ZEN2,
            (0x19, 0x00..=0x0f | 0x20..=0x2f | 0x40..=0x5f) => ZEN3,
            (0x19, _) => ZEN4,
            (0x1a, 0x00..=0x2f | 0x40..=0x4f | 0x60..=0x7f) => ZEN5,
            _ => AMD,
        },
        Some(CpuId::Arm { implementer, part }) if pmu_name.starts_with("armv") => {
            match (implementer, part) {
                (0x41, 0xd0c | 0xd40) => FIRST_NEOVERSE,
                (0x41, 0xd4f) => NEOVERSE,
                _ => ARM,
            }
        }
        _ => UNKNOWN,
    }
}

/// Every quantity, with the event for it if this core has one.
pub fn choose(cpu: Option<CpuId>, pmu: Option<&Pmu>) -> [(Quantity, Option<Event>); 8] {
    let design = design(cpu, pmu);
    [
        (Quantity::L1Misses, design.l1),
        (Quantity::L1DemandMisses, design.l1_demand),
        (Quantity::LlcMisses, design.llc),
        (Quantity::LlcDemandMisses, design.llc_demand),
        (Quantity::DtlbWalks, design.dtlb),
        (Quantity::Cycles, Some(CYCLES)),
        (Quantity::Instructions, Some(INSTRUCTIONS)),
        (Quantity::BranchMisses, Some(BRANCH_MISSES)),
    ]
}
