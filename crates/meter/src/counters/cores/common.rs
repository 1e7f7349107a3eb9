//! What differs between core designs, and the kernel's generic events for any core.

use crate::counters::events::{Listed, Quantity, TYPE_CACHE, TYPE_HARDWARE, generic};

const READ_MISS: u64 = 1 << 16;

const CYCLES: Listed = generic("cycles", (TYPE_HARDWARE, 0), "core cycles");
const INSTRUCTIONS: Listed = generic("instructions", (TYPE_HARDWARE, 1), "instructions retired");
const BRANCH_MISSES: Listed = generic("branch-misses", (TYPE_HARDWARE, 5), "mispredicted branches");
const GENERIC_L1: Listed = generic(
    "L1-dcache-load-misses",
    (TYPE_CACHE, READ_MISS),
    "the kernel's choice of L1D miss event for this CPU, which may include stores",
)
.doubted();
const GENERIC_LLC: Listed = generic(
    "LLC-load-misses",
    (TYPE_CACHE, READ_MISS | 2),
    "the kernel's choice of last-level read miss event for this CPU",
)
.doubted();

/// Off x86, this counts first-level refills and not walks.
pub const GENERIC_DTLB: Listed = generic(
    "dTLB-load-misses",
    (TYPE_CACHE, READ_MISS | 3),
    "misses of the last data TLB, as the kernel maps them for this CPU",
);

/// The events of one core design that differ between designs.
pub struct CoreEvents {
    pub l1: Option<Listed>,
    pub l1_demand: Option<Listed>,
    pub l2: Option<Listed>,
    pub llc: Option<Listed>,
    pub llc_demand: Option<Listed>,
    pub dtlb: Option<Listed>,
}

pub const UNKNOWN: CoreEvents = CoreEvents {
    l1: Some(GENERIC_L1),
    l1_demand: Some(GENERIC_L1),
    l2: None,
    llc: Some(GENERIC_LLC),
    llc_demand: Some(GENERIC_LLC),
    dtlb: None,
};

impl CoreEvents {
    pub fn event(&self, quantity: Quantity) -> Option<Listed> {
        match quantity {
            Quantity::L1Misses => self.l1,
            Quantity::L1DemandMisses => self.l1_demand,
            Quantity::L2Misses => self.l2,
            Quantity::LlcMisses => self.llc,
            Quantity::LlcDemandMisses => self.llc_demand,
            Quantity::DtlbWalks => self.dtlb,
            Quantity::Cycles => Some(CYCLES),
            Quantity::Instructions => Some(INSTRUCTIONS),
            Quantity::BranchMisses => Some(BRANCH_MISSES),
        }
    }
}
