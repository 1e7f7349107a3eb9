//! Transparent huge pages: what the kernel offers, and what it really granted.

use std::ops::Range;

use procfs::process::{MemoryMap, Process};

use super::system::System;
use crate::record::HugePageMode;
use crate::table::memory::Span;

const SETTINGS: &str = "/sys/kernel/mm/transparent_hugepage";

fn huge_page_bytes(system: &System) -> Option<usize> {
    system.value(format!("{SETTINGS}/hpage_pmd_size"))
}

/// When this process gets huge pages. `None` if the kernel was built without them.
pub fn mode(system: &System) -> Option<HugePageMode> {
    let chosen = |file: String| system.text(file)?.split(['[', ']']).nth(1)?.parse().ok();
    let general = chosen(format!("{SETTINGS}/enabled"))?;
    if system.keyed("/proc/self/status", "THP_enabled") == Some(0) {
        return Some(HugePageMode::Never);
    }
    // Since Linux 6.8 each size has a setting too, which is `inherit` unless someone changed it.
    let for_size = huge_page_bytes(system)
        .and_then(|bytes| chosen(format!("{SETTINGS}/hugepages-{}kB/enabled", bytes >> 10)));
    Some(for_size.unwrap_or(general))
}

/// The kernel's totals for one mapping.
struct Mapping {
    addresses: Range<usize>,
    resident: u64,
    huge: u64,
}

impl Mapping {
    fn all() -> Option<Vec<Self>> {
        let read = |map: MemoryMap| {
            Some(Self {
                addresses: map.address.0 as usize..map.address.1 as usize,
                resident: *map.extension.map.get("Rss")?,
                huge: *map.extension.map.get("AnonHugePages")?,
            })
        };
        Process::myself().ok()?.smaps().ok()?.into_iter().map(read).collect()
    }

    fn overlap(&self, span: &Span) -> usize {
        let end = self.addresses.end.min(span.start + span.len);
        end.saturating_sub(self.addresses.start.max(span.start))
    }

    fn is_mixed(&self) -> bool {
        0 < self.huge && self.huge < self.resident
    }
}

/// The share of the resident bytes of `spans` that lies on huge pages. `None` if nothing is
/// resident or the kernel does not say.
pub fn huge_page_share(spans: &[Span]) -> Option<f64> {
    let mut mappings = Mapping::all()?;
    let in_doubt =
        |span: &&Span| mappings.iter().any(|map| map.is_mixed() && map.overlap(span) > 0);
    let doubtful: Vec<&Span> = spans.iter().filter(in_doubt).collect();
    if !doubtful.is_empty() {
        // The kernel merges neighbouring mappings and totals them, so another table's pages may
        // be in these figures. A flag that the neighbours lack gives ours an entry of their own.
        advise_whole_pages(&doubtful, libc::MADV_DONTDUMP);
        let apart = Mapping::all();
        advise_whole_pages(&doubtful, libc::MADV_DODUMP);
        mappings = apart?;
    }
    let (mut huge, mut total) = (0.0, 0.0);
    for mapping in mappings.iter().filter(|mapping| mapping.resident > 0) {
        let ours: usize = spans.iter().map(|span| mapping.overlap(span)).sum();
        let weight = (ours as u64).min(mapping.resident) as f64;
        huge += weight * (mapping.huge as f64 / mapping.resident as f64);
        total += weight;
    }
    (total > 0.0).then(|| huge / total)
}

/// Only spans that start on a huge page are advised, since a cut inside one would break it up.
fn advise_whole_pages(spans: &[&Span], advice: libc::c_int) {
    let Some(page) = huge_page_bytes(&System::real()) else { return };
    for span in spans.iter().filter(|span| span.start.is_multiple_of(page)) {
        let start = std::ptr::without_provenance_mut(span.start);
        // SAFETY: the advice changes only what a core dump would hold.
        unsafe { libc::madvise(start, span.len.next_multiple_of(page), advice) };
    }
}
