//! The machines that can be played. Their events are from the kernel's lists, not from the product's.

use std::sync::LazyLock;

use crate::hierarchy::{Cause::*, Counts, Level::*};

/// What an event adds up.
pub type Event = fn(&Counts) -> u64;

pub enum Identity {
    X86 { vendor: &'static [u8; 12], family: u32, model: u32, is_guest: bool },
    Arm { midr: u64 },
}

pub struct Pmu {
    pub name: &'static str,
    pub kind: u32,
    /// The first and last of its CPUs, if it serves only some.
    pub cpus: Option<(i32, i32)>,
    /// Its counters for any event, less those that the watchdog holds.
    pub counters: usize,
    /// The generic hardware events that have a free counter of their own.
    pub fixed: &'static [u64],
    /// The raw code of each generic event that it maps, by type and config.
    pub generic: &'static [((u32, u64), u64)],
    /// A code that it does not know counts nothing.
    pub raw: fn(u64) -> Event,
}

pub struct Machine {
    pub name: &'static str,
    pub identity: Identity,
    pub pmus: &'static [Pmu],
}

const INTEL: &[u8; 12] = b"GenuineIntel";
const AMD: &[u8; 12] = b"AuthenticAMD";

const CYCLES: u64 = 0;
const INSTRUCTIONS: u64 = 1;

const INTEL_CORE: Pmu = Pmu {
    name: "cpu",
    kind: 4,
    cpus: None,
    counters: 4,
    // The watchdog has the one for cycles.
    fixed: &[INSTRUCTIONS],
    generic: &[((0, 0), 0x3c), ((0, 1), 0xc0), ((0, 3), 0x412e), ((0, 5), 0xc5)],
    raw: skylake,
};

fn any_intel(code: u64) -> Event {
    match code {
        0x3c => Counts::cycles,
        0xc0 => |it| it.instructions,
        0xc5 => |it| it.mispredictions,
        0x412e => |it| it.all_misses(Llc),
        0x08d1 => |it| it.misses(Demand, L1),
        _ => |_| 0,
    }
}

fn skylake(code: u64) -> Event {
    match code {
        0x0151 => |it| it.all_misses(L1),
        0x1ff1 => |it| it.all_misses(L2),
        0x20d1 => |it| it.misses(Demand, Llc),
        0x0e08 => |it| it.walks,
        _ => any_intel(code),
    }
}

fn golden_cove(code: u64) -> Event {
    match code {
        0x0151 | 0x20d1 => skylake(code),
        0x1f25 => |it| it.all_misses(L2),
        0x0e12 => |it| it.walks,
        _ => any_intel(code),
    }
}

fn gracemont(code: u64) -> Event {
    match code {
        0x0124 => |it| it.all_misses(L2),
        0x80d1 => |it| it.misses(Demand, Llc),
        0x0e08 => |it| it.walks,
        _ => any_intel(code),
    }
}

/// A hypervisor that lets only the architecture's own events through.
fn filtered(code: u64) -> Event {
    if matches!(code, 0x3c | 0xc0) { any_intel(code) } else { |_| 0 }
}

const AMD_CORE: Pmu = Pmu {
    counters: 5,
    fixed: &[],
    generic: &[
        ((0, 0), 0x76),
        ((0, 1), 0xc0),
        ((0, 5), 0xc3),
        ((3, 0x1_0000), 0xc860),
        ((3, 0x1_0003), 0xf045),
    ],
    raw: zen2,
    ..INTEL_CORE
};

fn zen2(code: u64) -> Event {
    match code {
        0x76 => Counts::cycles,
        0xc0 => |it| it.instructions,
        0xc3 => |it| it.mispredictions,
        0xc860 => |it| it.all_misses(L1),
        0x5b43 => |it| it.misses(Demand, L1),
        0x5b59 => |it| it.misses(Software, L1),
        0x0864 => |it| it.misses(Demand, L2) + it.misses(Software, L2),
        0x4843 => |it| it.misses(Demand, Llc),
        0x4859 => |it| it.misses(Software, Llc),
        0x1f72 => |it| it.misses(Hardware, Llc),
        0xf045 => |it| it.walks,
        _ => |_| 0,
    }
}

fn neoverse_v1(code: u64) -> Event {
    match code {
        0x11 => Counts::cycles,
        0x08 => |it| it.instructions,
        0x22 => |it| it.mispredictions,
        0x03 | 0x42 => |it| it.misses(Demand, L1),
        0x50 => |it| it.all_misses(L1),
        0x17 => |it| it.all_misses(L2),
        0x37 => |it| it.all_misses(Llc),
        0x34 => |it| it.walks,
        _ => |_| 0,
    }
}

const fn x86(vendor: &'static [u8; 12], family: u32, model: u32) -> Identity {
    Identity::X86 { vendor, family, model, is_guest: false }
}

const MACHINES: &[Machine] = &[
    Machine { name: "skylake", identity: x86(INTEL, 6, 0x5e), pmus: &[INTEL_CORE] },
    Machine { name: "zen2", identity: x86(AMD, 0x17, 0x31), pmus: &[AMD_CORE] },
    Machine { name: "unlisted", identity: x86(AMD, 0x1f, 0), pmus: &[AMD_CORE] },
    Machine {
        name: "hybrid",
        identity: x86(INTEL, 6, 0x97),
        pmus: &[
            Pmu { name: "cpu_core", cpus: Some((0, 0)), raw: golden_cove, ..INTEL_CORE },
            Pmu {
                name: "cpu_atom",
                kind: 10,
                cpus: Some((1, 1023)),
                counters: 6,
                raw: gracemont,
                ..INTEL_CORE
            },
        ],
    },
    Machine {
        name: "graviton",
        identity: Identity::Arm { midr: 0x411f_d401 },
        pmus: &[Pmu {
            name: "armv8_pmuv3_0",
            kind: 9,
            cpus: Some((0, 1023)),
            // As in a small instance.
            counters: 2,
            fixed: &[CYCLES],
            generic: &[((0, 0), 0x11), ((0, 1), 0x08), ((0, 5), 0x22)],
            raw: neoverse_v1,
        }],
    },
    Machine {
        name: "guest",
        identity: Identity::X86 { vendor: INTEL, family: 6, model: 0x8f, is_guest: true },
        pmus: &[Pmu { raw: filtered, ..INTEL_CORE }],
    },
];

pub static PLAYED: LazyLock<&Machine> = LazyLock::new(|| {
    let name = std::env::var("SIMULATED_PMU").unwrap_or_default();
    MACHINES.iter().find(|machine| machine.name == name).expect("SIMULATED_PMU names no machine")
});
