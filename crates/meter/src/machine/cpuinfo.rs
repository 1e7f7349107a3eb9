//! What `/proc/cpuinfo` says of a CPU. Each architecture has its own fields.

use itertools::Itertools;

use super::cpu::{CpuId, Identity};
use super::system::System;
use super::topology;

/// An Arm core's own register outranks what CPUID has `stated`, since a translator that runs x86 code
/// there makes that up. Both outrank the file.
pub fn best_identity(system: &System, cpu: usize, stated: Option<Identity>) -> Identity {
    match topology::midr(system, cpu) {
        Some(midr) => Identity { id: Some(CpuId::arm(midr)), ..Identity::default() },
        None => stated.unwrap_or_else(|| identity(system, cpu)),
    }
}

/// The identity of `cpu`, which is empty unless the file settles it.
pub fn identity(system: &System, cpu: usize) -> Identity {
    let text = system.text("/proc/cpuinfo").unwrap_or_default();
    let paragraphs = text.split("\n\n").map(Paragraph);
    let listed =
        paragraphs.filter_map(|lines| Some((lines.cpu()?, lines.identity()))).collect_vec();
    // A container may list only its own CPUs, renumbered from 0.
    let is_whole = listed.len() >= topology::online(system).len();
    let own = listed.iter().find(|(number, _)| is_whole && *number as usize == cpu);
    let shared = || listed.iter().map(|(_, identity)| identity).all_equal_value().ok();
    own.map(|(_, identity)| identity).or_else(shared).cloned().unwrap_or_default()
}

struct Paragraph<'a>(&'a str);

impl Paragraph<'_> {
    fn field(&self, key: &str) -> Option<&str> {
        let mut fields = self.0.lines().filter_map(|line| line.split_once(':'));
        let value = fields.find(|(name, _)| name.trim() == key)?.1.trim();
        (!value.is_empty()).then_some(value)
    }

    fn number(&self, key: &str) -> Option<u32> {
        let text = self.field(key)?;
        text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
    }

    fn cpu(&self) -> Option<u32> {
        self.number("processor").or_else(|| self.number("cpu number"))
    }

    fn id(&self) -> Option<CpuId> {
        if let Some(implementer) = self.number("CPU implementer") {
            return Some(CpuId::Arm { implementer, part: self.number("CPU part")? });
        }
        CpuId::x86(self.field("vendor_id")?, self.number("cpu family")?, self.number("model")?)
    }

    fn identity(&self) -> Identity {
        // The names of x86, LoongArch, POWER and RISC-V.
        let name =
            ["model name", "Model Name", "cpu", "uarch"].iter().find_map(|key| self.field(key));
        let mainframe = || Some(format!("IBM Z machine {}", self.field("machine")?));
        Identity {
            id: self.id(),
            brand: name.map(Into::into).or_else(mainframe),
            virtualised: self.field("flags").map(|flags| flags.split(' ').contains(&"hypervisor")),
            core_type: None,
        }
    }
}
