//! Which model of core a CPU number stands for.

use std::fmt;

use super::system::System;

/// A core design, by the numbers that its vendor gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuId {
    Intel { family: u32, model: u32 },
    Amd { family: u32, model: u32 },
    Arm { implementer: u32, part: u32 },
}

impl fmt::Display for CpuId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Intel { family, model } => {
                write!(formatter, "Intel family {family:#x} model {model:#x}")
            }
            Self::Amd { family, model } => {
                write!(formatter, "AMD family {family:#x} model {model:#x}")
            }
            Self::Arm { implementer, part } => {
                write!(formatter, "Arm implementer {implementer:#x} part {part:#x}")
            }
        }
    }
}

/// One CPU's paragraph of `/proc/cpuinfo`. On Arm the paragraphs differ between big and little.
pub struct CpuInfo(String);

impl CpuInfo {
    pub fn read(system: &System, cpu: usize) -> Self {
        let text = system.text("/proc/cpuinfo").unwrap_or_default();
        let mut paragraphs = text.split("\n\n").map(|paragraph| Self(paragraph.into()));
        paragraphs
            .find(|info| info.number("processor") == Some(cpu as u32))
            .unwrap_or(Self(String::new()))
    }

    fn field(&self, key: &str) -> Option<&str> {
        let mut fields = self.0.lines().filter_map(|line| line.split_once(':'));
        Some(fields.find(|(name, _)| name.trim() == key)?.1.trim())
    }

    fn number(&self, key: &str) -> Option<u32> {
        let text = self.field(key)?;
        text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
    }

    pub fn id(&self) -> Option<CpuId> {
        if let Some(implementer) = self.number("CPU implementer") {
            return Some(CpuId::Arm { implementer, part: self.number("CPU part")? });
        }
        let (family, model) = (self.number("cpu family")?, self.number("model")?);
        match self.field("vendor_id")? {
            "GenuineIntel" => Some(CpuId::Intel { family, model }),
            "AuthenticAMD" => Some(CpuId::Amd { family, model }),
            _ => None,
        }
    }

    /// The name that people know the CPU by. Arm kernels give only numbers.
    pub fn name(&self) -> String {
        let name = match self.id() {
            Some(CpuId::Arm { implementer: 0x41, part: 0xd0c }) => Some("Arm Neoverse N1"),
            Some(CpuId::Arm { implementer: 0x41, part: 0xd40 }) => Some("Arm Neoverse V1"),
            Some(CpuId::Arm { implementer: 0x41, part: 0xd49 }) => Some("Arm Neoverse N2"),
            Some(CpuId::Arm { implementer: 0x41, part: 0xd4f }) => Some("Arm Neoverse V2"),
            _ => self.field("model name").or(self.field("cpu")),
        };
        name.map(Into::into)
            .or(self.id().map(|id| id.to_string()))
            .unwrap_or_else(|| format!("unknown {} CPU", std::env::consts::ARCH))
    }

    /// Whether the CPU reports a hypervisor. Only x86 has such a flag.
    pub fn virtualised(&self) -> Option<bool> {
        Some(self.field("flags")?.split_whitespace().any(|flag| flag == "hypervisor"))
    }
}
