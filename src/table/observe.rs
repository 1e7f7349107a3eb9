//! Watching an operation's memory accesses. The timed code is the same code, watched by nothing.

use std::collections::HashSet;
use std::ops::Range;

/// What table code reports as it runs.
pub(crate) trait Observer {
    /// False if reports are thrown away, so that none need be worked out.
    const WATCHING: bool = true;

    /// `bytes` are about to be read, written or prefetched.
    fn touch(&mut self, bytes: &[u8]);

    /// The published line model charges for `bytes`, however many of them the code reads.
    fn charge(&mut self, bytes: &[u8]);

    /// Something other than an access happened.
    fn note(&mut self, event: Event);

    /// `bytes` are both touched and charged.
    #[inline(always)]
    fn read(&mut self, bytes: &[u8]) {
        self.charge(bytes);
        self.touch(bytes);
    }
}

/// The things that [`Footprint`] counts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    /// What follows needs the data of what came before.
    Step,
    BucketRead,
    OverflowRead,
    FalseMatch,
    Comparison,
    Shift,
    BitRead,
    Look,
    Kick {
        guided: bool,
        found_room: bool,
    },
}

/// The observer of timed code. It compiles to nothing.
pub(crate) struct Unobserved;

impl Observer for Unobserved {
    const WATCHING: bool = false;

    #[inline(always)]
    fn touch(&mut self, _: &[u8]) {}

    #[inline(always)]
    fn charge(&mut self, _: &[u8]) {}

    #[inline(always)]
    fn note(&mut self, _: Event) {}
}

/// The memory and the work behind one operation of the timed code.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// What it read, wrote or prefetched, in program order. A line may come up more than once.
    pub touched: Vec<Touch>,
    /// What the published line model charges a lookup for.
    pub charged: Vec<Range<usize>>,
    /// The tags and entries of the key's two buckets, read or not. Lookups only.
    pub candidates: Vec<Range<usize>>,
    /// Whether the key was held.
    pub found: bool,
    /// Buckets read. For a lookup or removal 1, 2, or 3 when it went on to overflow, and 0 if a
    /// filter ended it first. For an insertion, the reads that the churn model charges.
    pub buckets_read: u32,
    /// Entries read that held another key.
    pub false_matches: u32,
    /// Tags compared one at a time.
    pub comparisons: u32,
    /// Swaps of neighbours that keep a bucket in order.
    pub shifts: u32,
    /// Second buckets read to set a room bit.
    pub bit_reads: u32,
    /// Times that all the residents' other buckets were read.
    pub looks: u32,
    /// Keys moved out of a full bucket.
    pub kicks: Kicks,
    /// Those of them that a stored bit chose.
    pub guided_kicks: Kicks,
}

/// A count of kicks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kicks {
    /// All of them.
    pub made: u32,
    /// Those whose victim found room in its other bucket.
    pub found_room: u32,
}

/// One access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Its addresses.
    pub bytes: Range<usize>,
    /// Touches of one step can be in flight together. A later step needs an earlier one's data.
    pub step: u32,
}

impl Footprint {
    /// The distinct lines that the line model charges, as line numbers in the order first met.
    pub fn lines_charged(&self, line_bytes: usize) -> Vec<usize> {
        lines(&self.charged, line_bytes)
    }
}

/// The distinct lines under `ranges`, as line numbers in the order first met.
pub fn lines<'a>(
    ranges: impl IntoIterator<Item = &'a Range<usize>>,
    line_bytes: usize,
) -> Vec<usize> {
    /// Up to here a search of the list is faster than a set. Linear probing can touch millions.
    const FEW: usize = 64;
    let (mut distinct, mut later) = (Vec::new(), HashSet::new());
    for range in ranges.into_iter().filter(|range| !range.is_empty()) {
        for line in range.start / line_bytes..range.end.div_ceil(line_bytes) {
            let is_known = distinct.last() == Some(&line)
                || distinct[..distinct.len().min(FEW)].contains(&line);
            if !is_known && (distinct.len() < FEW || later.insert(line)) {
                distinct.push(line);
            }
        }
    }
    distinct
}

/// The addresses of `bytes`.
pub(super) fn addresses(bytes: &[u8]) -> Range<usize> {
    let start = bytes.as_ptr().expose_provenance();
    start..start + bytes.len()
}

/// The observer that makes a [`Footprint`].
pub(crate) struct Tracer<'a> {
    pub footprint: Footprint,
    step: u32,
    /// Without one, only the counts are kept, which is several times faster.
    before_touch: Option<&'a mut dyn FnMut(Range<usize>)>,
}

impl<'a> Tracer<'a> {
    /// Keeps everything, and calls `before_touch` ahead of each access.
    pub fn new(before_touch: &'a mut dyn FnMut(Range<usize>)) -> Self {
        Self { before_touch: Some(before_touch), ..Self::counting() }
    }

    /// Keeps the counts and no addresses.
    pub fn counting() -> Self {
        Self { footprint: Footprint::default(), step: 0, before_touch: None }
    }

    pub(super) fn keeps_addresses(&self) -> bool {
        self.before_touch.is_some()
    }
}

impl Observer for Tracer<'_> {
    #[inline]
    fn touch(&mut self, bytes: &[u8]) {
        if let Some(before_touch) = &mut self.before_touch {
            before_touch(addresses(bytes));
            self.footprint.touched.push(Touch { bytes: addresses(bytes), step: self.step });
        }
    }

    #[inline]
    fn charge(&mut self, bytes: &[u8]) {
        if self.keeps_addresses() {
            self.footprint.charged.push(addresses(bytes));
        }
    }

    #[inline]
    fn note(&mut self, event: Event) {
        let footprint = &mut self.footprint;
        match event {
            Event::Step => self.step = footprint.touched.last().map_or(0, |touch| touch.step + 1),
            Event::BucketRead => footprint.buckets_read += 1,
            Event::OverflowRead => footprint.buckets_read = 3,
            Event::FalseMatch => footprint.false_matches += 1,
            Event::Comparison => footprint.comparisons += 1,
            Event::Shift => footprint.shifts += 1,
            Event::BitRead => footprint.bit_reads += 1,
            Event::Look => footprint.looks += 1,
            Event::Kick { guided, found_room } => {
                footprint.kicks.made += 1;
                footprint.kicks.found_room += u32::from(found_room);
                footprint.guided_kicks.made += u32::from(guided);
                footprint.guided_kicks.found_room += u32::from(guided && found_room);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_is_counted_once_however_many_came_between() {
        let ranges = [640..6400, 0..1, 63..65, 0..12_800, 5..5];
        let expected = (10..100).chain(0..10).chain(100..200);
        assert_eq!(super::lines(&ranges, 64), Vec::from_iter(expected));
    }
}
