//! How much of a table really lies on huge pages, from `/proc/self/smaps`.

use std::ops::Range;

use cacheline_base::Span;

use super::pages::huge_page_bytes;
use super::system::System;

/// The kernel's totals for one mapping.
struct Mapping {
    addresses: Range<usize>,
    resident: Option<u64>,
    huge: Option<u64>,
}

impl Mapping {
    /// The mappings that hold any of `spans`.
    fn holding(system: &System, spans: &[Span]) -> Option<Vec<Self>> {
        let address = |hex| usize::from_str_radix(hex, 16).ok();
        let text = system.text("/proc/self/smaps")?;
        let mut mappings = Vec::new();
        for line in text.lines() {
            let mut words = line.split_whitespace();
            let first = words.next().unwrap_or_default();
            let bytes = words.next().and_then(|kib| kib.parse::<u64>().ok()?.checked_mul(1024));
            let range =
                first.split_once('-').and_then(|(from, to)| Some(address(from)?..address(to)?));
            match (range, first, mappings.last_mut()) {
                (Some(addresses), ..) => {
                    mappings.push(Self { addresses, resident: None, huge: None })
                }
                (_, "Rss:", Some(mapping)) => mapping.resident = bytes,
                (_, "AnonHugePages:", Some(mapping)) => mapping.huge = bytes,
                _ => {}
            }
        }
        mappings.retain(|mapping| spans.iter().any(|span| mapping.overlap(span) > 0));
        Some(mappings)
    }

    fn overlap(&self, span: &Span) -> usize {
        let end = self.addresses.end.min(span.start.saturating_add(span.len));
        end.saturating_sub(self.addresses.start.max(span.start))
    }

    fn is_mixed(&self) -> bool {
        Some(0) < self.huge && self.huge < self.resident
    }
}

/// The share of the resident bytes of `spans` that lies on huge pages. `None` if nothing is
/// resident or the kernel does not say.
pub fn huge_page_share(spans: &[Span]) -> Option<f64> {
    huge_page_share_in(&System::real(), spans)
}

pub(super) fn huge_page_share_in(system: &System, spans: &[Span]) -> Option<f64> {
    let mut mappings = Mapping::holding(system, spans)?;
    let in_doubt =
        |span: &&Span| mappings.iter().any(|map| map.is_mixed() && map.overlap(span) > 0);
    let doubtful: Vec<&Span> = spans.iter().filter(in_doubt).collect();
    if let Some(page) = huge_page_bytes(system).filter(|_| !doubtful.is_empty()) {
        // The kernel merges neighbouring mappings and totals them, so another table's pages may
        // be in these figures. A flag that the neighbours lack gives ours an entry of their own.
        advise_whole_pages(&doubtful, page, libc::MADV_DONTDUMP);
        let apart = Mapping::holding(system, spans);
        advise_whole_pages(&doubtful, page, libc::MADV_DODUMP);
        mappings = apart?;
    }
    let (mut huge, mut total) = (0.0, 0.0);
    for mapping in mappings.iter().filter(|mapping| mapping.resident != Some(0)) {
        let ours: usize = spans.iter().map(|span| mapping.overlap(span)).sum();
        let weight = (ours as u64).min(mapping.resident?) as f64;
        huge += weight * (mapping.huge? as f64 / mapping.resident? as f64);
        total += weight;
    }
    (total > 0.0).then(|| huge / total)
}

/// Only spans that start on a huge page are advised, since a cut inside one would break it up.
fn advise_whole_pages(spans: &[&Span], page: usize, advice: libc::c_int) {
    for span in spans.iter().filter(|span| span.start.is_multiple_of(page)) {
        let Some(len) = span.len.checked_next_multiple_of(page) else { continue };
        // SAFETY: the advice changes only what a core dump would hold.
        unsafe { libc::madvise(std::ptr::without_provenance_mut(span.start), len, advice) };
    }
}
