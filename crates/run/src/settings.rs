//! How to measure, apart from what the record itself says.

use std::time::Duration;

use cacheline_base::terms::Bytes;
use cacheline_meter::machine::available_memory;
use cacheline_subjects::Registry;

/// The seed of a run that names none.
pub const DEFAULT_SEED: u64 = 1;

/// Kept back for the program itself: its threads' stacks and heaps, the probe and the record.
const RESERVE: Bytes = Bytes::mib(160);

#[derive(Clone, Default)]
pub struct Settings {
    pub tables: Registry,
    pub max_memory: Option<Bytes>,
    /// Whether one table set may take all the memory that there is.
    pub takes_all_memory: bool,
    /// Once a set has been timed for this long, it gets no retakes and only the fewest rounds.
    pub patience: Option<Duration>,
    /// How long the run may wait in all for cold and warm samples with the core to itself.
    pub wait: Duration,
    pub require_counters: bool,
    /// Whether counts are of no use to the caller, as they are not to a run that measures time only.
    pub needs_no_counts: bool,
}

/// The memory that tables may take.
#[derive(Clone, Debug)]
pub struct Memory {
    pub bytes: Bytes,
    /// Whether the user named it, and so means it to be used.
    pub asked_for: bool,
    /// What sets it and how to raise it, in words.
    pub origin: String,
}

impl Settings {
    pub fn memory(&self) -> Memory {
        let available = available_memory();
        let asked = self.max_memory.filter(|&asked| asked <= available.bytes);
        let origin = match asked {
            Some(_) => "--max-memory".to_owned(),
            None => {
                format!("{} (to lift it, {})", available.limited_by, available.limited_by.remedy())
            }
        };
        let bytes = Bytes(asked.unwrap_or(available.bytes).0.saturating_sub(RESERVE.0));
        Memory { bytes, asked_for: self.takes_all_memory || self.max_memory.is_some(), origin }
    }
}
