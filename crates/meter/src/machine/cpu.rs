//! Which model of core a CPU number stands for.

use std::fmt;

/// A core design, by the numbers that its vendor gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields have the vendors' own names")]
pub enum CpuId {
    /// As CPUID gives them.
    Intel { family: u32, model: u32 },
    /// As CPUID gives them.
    Amd { family: u32, model: u32 },
    /// As the MIDR register gives them.
    Arm { implementer: u32, part: u32 },
}

impl CpuId {
    /// Other vendors, Hygon among them, get none: nothing says that they share these two's events.
    pub(super) fn x86(vendor: &str, family: u32, model: u32) -> Option<Self> {
        match vendor {
            "GenuineIntel" => Some(Self::Intel { family, model }),
            "AuthenticAMD" => Some(Self::Amd { family, model }),
            _ => None,
        }
    }

    /// The design that an Arm core names in its MIDR register.
    pub(super) fn arm(midr: u64) -> Self {
        Self::Arm { implementer: (midr >> 24 & 0xff) as u32, part: (midr >> 4 & 0xfff) as u32 }
    }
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

/// A kind of core in a hybrid CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreType {
    /// A P-core or big core.
    Performance,
    /// An E-core or little core.
    Efficiency,
}

/// What one core is. The cores of a hybrid CPU differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub id: Option<CpuId>,
    /// The vendor's name for the CPU.
    pub brand: Option<String>,
    /// Whether the CPU reports a hypervisor. Only x86 has such a flag.
    pub virtualised: Option<bool>,
    pub core_type: Option<CoreType>,
}

impl Identity {
    /// The name that people know the CPU by. Arm cores give only numbers.
    pub fn name(&self) -> String {
        let name = match self.id {
            Some(CpuId::Arm { implementer: 0x41, part: 0xd0c }) => Some("Arm Neoverse N1"),
            Some(CpuId::Arm { implementer: 0x41, part: 0xd40 }) => Some("Arm Neoverse V1"),
            Some(CpuId::Arm { implementer: 0x41, part: 0xd49 }) => Some("Arm Neoverse N2"),
            Some(CpuId::Arm { implementer: 0x41, part: 0xd4f }) => Some("Arm Neoverse V2"),
            _ => self.brand.as_deref(),
        };
        name.map(Into::into)
            .or(self.id.map(|id| id.to_string()))
            .unwrap_or_else(|| format!("unknown {} CPU", std::env::consts::ARCH))
    }
}
