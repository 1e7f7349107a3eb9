//! Sixteen bits a slot for the policies that need them: a 15-bit age stamp and a room bit.

use std::io;

use cacheline_base::terms::{Array, Pages};
use cacheline_base::{Region, Span, prefetch};

use crate::matching::Slots;
use crate::observe::Observer;
use crate::policy::{Ages, Policy};
use crate::shape::{Bucket, Place, Shape};

/// Stamps advance about this often while as many keys go in as the table has slots. So a bucket's
/// oldest two residents rarely tie, and a stamp wraps only after 16 or more such turnovers.
const TICKS_A_TURNOVER: usize = 1024;

/// A stamp above a room bit.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(u16);

impl Mark {
    pub fn with_room_bit(self, set: bool) -> Self {
        Self(self.0 & !1 | u16::from(set))
    }
}

pub(super) struct Marks {
    marks: Region,
    insertions: u64,
    /// Insertions a tick, as a power of two.
    tick_shift: u32,
}

impl Marks {
    pub fn bytes(shape: Shape, policy: Policy) -> usize {
        if policy.ages == Ages::Unused { 0 } else { shape.slots() * size_of::<Mark>() }
    }

    pub fn new(shape: Shape, policy: Policy, pages: Pages) -> io::Result<Self> {
        let marks = Region::resident(Self::bytes(shape, policy), pages)?;
        Ok(Self {
            marks,
            insertions: 0,
            tick_shift: (shape.slots() / TICKS_A_TURNOVER).max(1).ilog2(),
        })
    }

    pub fn span(&self) -> Span {
        self.marks.span(Array::Policy)
    }

    #[inline(always)]
    pub fn kept(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Counts an insertion.
    #[inline(always)]
    pub fn tick(&mut self) {
        self.insertions += 1;
    }

    pub fn insertions(&self) -> u64 {
        self.insertions
    }

    /// The mark of a key that is new now.
    #[inline(always)]
    pub fn fresh(&self) -> Mark {
        Mark((self.insertions >> self.tick_shift << 1) as u16)
    }

    #[inline(always)]
    pub fn get(&self, shape: Shape, place: Place, observer: &mut impl Observer) -> Mark {
        let Some(mark) = self.marks.as_chunks().0.get(shape.index(place)) else {
            return Mark::default();
        };
        observer.touch(mark);
        Mark(u16::from_le_bytes(*mark))
    }

    #[inline(always)]
    pub fn set(&mut self, shape: Shape, place: Place, mark: Mark, observer: &mut impl Observer) {
        if let Some(stored) = self.marks.as_chunks_mut().0.get_mut(shape.index(place)) {
            observer.touch(stored);
            *stored = mark.0.to_le_bytes();
        }
    }

    #[inline(always)]
    fn of_bucket(&self, shape: Shape, bucket: Bucket, observer: &mut impl Observer) -> &[[u8; 2]] {
        let marks = &self.marks.as_chunks().0[bucket.index() * shape.bucket..][..shape.bucket];
        observer.touch(marks.as_flattened());
        marks
    }

    #[inline(always)]
    pub fn prefetch(&self, shape: Shape, bucket: Bucket, observer: &mut impl Observer) {
        if self.kept() {
            prefetch(self.of_bucket(shape, bucket, observer).as_ptr().cast());
        }
    }

    /// The oldest of `among`, or slot 0 if that is empty. No branch waits for the stamps.
    pub fn oldest(
        &self,
        shape: Shape,
        bucket: Bucket,
        among: Slots,
        observer: &mut impl Observer,
    ) -> usize {
        let now = self.fresh().0 | 1;
        let ranked = self.of_bucket(shape, bucket, observer).iter().zip(0..).map(|(mark, slot)| {
            let age = u32::from(now.wrapping_sub(u16::from_le_bytes(*mark)) | 1);
            (age * (among.0 >> slot & 1)) << 5 | (31 - slot)
        });
        31 - ranked.max().unwrap_or_default() as usize % 32
    }

    pub fn room_bits(&self, shape: Shape, bucket: Bucket, observer: &mut impl Observer) -> Slots {
        let marks = self.of_bucket(shape, bucket, observer);
        Slots::passing(marks.len(), |slot| marks[slot][0] & 1 == 1)
    }
}
