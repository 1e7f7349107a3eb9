//! Which perf event stands for each quantity, by CPU model.
//!
//! Raw codes are those of `tools/perf/pmu-events` in Linux 7.2. `docs/counters.md` says how to read one.
//! Vendors reuse codes and the kernel accepts any, so a model not listed here never gets one.

mod amd;
mod arm;
mod common;
mod intel;

use super::events::{Event, Quantity};
use crate::machine::{CpuId, Pmu};

/// The event for `quantity`, if this core has one.
pub fn choose(quantity: Quantity, cpu: Option<CpuId>, pmu: Option<&Pmu>) -> Option<Event> {
    let pmu_name = pmu.map_or("", |pmu| &pmu.name);
    let core = match cpu {
        Some(CpuId::Intel { family, model }) => intel::events(family, model, pmu_name),
        Some(CpuId::Amd { family, model }) => amd::events(family, model),
        Some(CpuId::Arm { implementer, part }) => arm::events(implementer, part, pmu_name),
        None => common::UNKNOWN,
    };
    core.event(quantity).map(|listed| listed.on(pmu))
}
