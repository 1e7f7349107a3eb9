//! Which pages an array gets, and how much memory it takes once rounded up to them.

use std::fs;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::terms::{Bytes, Pages};

/// The widest line in use. Every region starts on one.
pub const LINE_ALIGNMENT: usize = 128;

/// Under this size a region comes from the heap, where AddressSanitizer sees its end, and where the
/// models' many small tables cost no system calls.
const SMALLEST_MAPPING: usize = 64 << 10;

/// The huge page of a kernel with 4 KiB pages.
const USUAL_HUGE_PAGE: usize = 2 << 20;

/// Any other size of huge page is taken for a mistake.
const CREDIBLE_HUGE_PAGES: RangeInclusive<usize> = SMALLEST_MAPPING..=1 << 30;

/// Where huge pages are larger than usual, an array that would fill no more than one part in this
/// many gets small pages. It needs so few of them that the TLB holds them all.
const MOST_ROUNDING: usize = USUAL_HUGE_PAGE / SMALLEST_MAPPING;

/// A kernel's page sizes in bytes. Both are powers of two.
#[derive(Clone, Copy, Debug)]
pub struct PageSizes {
    /// A base page.
    pub small: usize,
    /// A transparent huge page.
    pub huge: usize,
}

/// Where the bytes of a region come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backing {
    Heap,
    /// A mapping of `len` bytes, which holds the region from its first multiple of `alignment`.
    Mapping {
        len: usize,
        alignment: usize,
        pages: Pages,
    },
}

impl PageSizes {
    /// Those of the running kernel.
    pub fn of_this_kernel() -> Self {
        static SIZES: LazyLock<PageSizes> = LazyLock::new(|| {
            let stated = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");
            let huge = huge_page(&stated.unwrap_or_default());
            // SAFETY: the call only reads a setting.
            let small = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
            PageSizes { small: small.try_into().expect("Linux always has a page size"), huge }
        });
        *SIZES
    }

    /// `None` if no address space could hold `len` bytes.
    pub(crate) fn backing(self, len: usize, pages: Pages) -> Option<Backing> {
        if len < SMALLEST_MAPPING {
            return Some(Backing::Heap);
        }
        let dwarfed = self.huge > USUAL_HUGE_PAGE && len <= self.huge / MOST_ROUNDING;
        let (pages, alignment) = match pages {
            Pages::Huge if !dwarfed => (Pages::Huge, self.huge),
            Pages::Huge | Pages::Small => (Pages::Small, LINE_ALIGNMENT),
        };
        let len = len.checked_next_multiple_of(alignment)?.checked_add(alignment)?;
        let len = len.checked_next_multiple_of(self.small)?;
        isize::try_from(len).is_ok().then_some(Backing::Mapping { len, alignment, pages })
    }

    /// The most memory, and address space, that a region of `len` bytes can take.
    pub fn footprint(self, len: usize, pages: Pages) -> Bytes {
        Bytes(match self.backing(len, pages) {
            // The allocator may skip up to a line to align it.
            Some(Backing::Heap) => (len.next_multiple_of(LINE_ALIGNMENT) + LINE_ALIGNMENT) as u64,
            Some(Backing::Mapping { len, .. }) => len as u64,
            None => u64::MAX,
        })
    }
}

fn huge_page(stated: &str) -> usize {
    let credible = |bytes: &usize| bytes.is_power_of_two() && CREDIBLE_HUGE_PAGES.contains(bytes);
    stated.trim().parse().ok().filter(credible).unwrap_or(USUAL_HUGE_PAGE)
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: PageSizes = PageSizes { small: 4 << 10, huge: 2 << 20 };
    const GIANT: PageSizes = PageSizes { small: 64 << 10, huge: 512 << 20 };

    #[test]
    fn an_absurd_huge_page_is_not_believed() {
        for stated in ["", "0", "1", "64", "3000000", "-2", "2M", "9223372036854775808"] {
            assert_eq!(huge_page(stated), 2 << 20, "{stated}");
        }
        assert_eq!(huge_page("536870912\n"), 512 << 20);
    }

    #[test]
    fn every_mapped_array_gets_whole_huge_pages_of_the_usual_size() {
        let footprint = |len| USUAL.footprint(len, Pages::Huge);
        assert_eq!(footprint((64 << 10) - 1), Bytes((64 << 10) + 128));
        assert_eq!([64 << 10, 2 << 20, (2 << 20) + 1].map(footprint), [4, 4, 6].map(Bytes::mib));
        assert_eq!(USUAL.footprint(1 << 20, Pages::Small), Bytes::kib(1024 + 4));
    }

    #[test]
    fn only_a_large_array_is_rounded_up_to_a_giant_page() {
        let footprint = |len| GIANT.footprint(len, Pages::Huge);
        assert_eq!(footprint(16 << 20), Bytes::kib(16 * 1024 + 64));
        assert_eq!([(16 << 20) + 1, 600 << 20].map(footprint), [1024, 1536].map(Bytes::mib));
    }
}
