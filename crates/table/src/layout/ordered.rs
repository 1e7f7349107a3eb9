//! The tagged layout with each bucket in ascending tag order, scanned a tag at a time until the key
//! or a larger tag.

use super::tagged::Tagged;
use crate::bucketing::{Bucketing, EMPTY, Entry, View, holds, read_tag, tag};
use crate::constants::shapes;
use crate::cuckoo::Cuckoo;
use crate::hash::Hashed;
use crate::matching::{Packing, Slots};
use crate::observe::{Event, Observer};
use crate::shape::{Bucket, Place, Shape};
use crate::store::{Extent, Sizes};

#[derive(Default)]
pub struct Ordered;

/// Orders tags with empty slots last.
#[inline(always)]
fn rank(tag: u16) -> u16 {
    tag.wrapping_sub(1)
}

/// Offers each slot with the key's tag to `accept`, until it takes one.
#[inline(always)]
fn scan<T, O: Observer>(
    view: View<'_, Ordered>,
    bucket: Bucket,
    key: Hashed,
    observer: &mut O,
    mut accept: impl FnMut(usize, &mut O) -> Option<T>,
) -> Option<T> {
    let head = view.head(bucket);
    let packing = Ordered::packing(view.shape(), bucket);
    let wanted = tag(view.shape(), key);
    observer.charge(head);
    for slot in 0..view.shape().bucket {
        if O::WATCHING {
            observer.touch(&head[packing.locate(slot).0]);
        }
        let held = packing.read(head, slot);
        if held != EMPTY {
            observer.note(Event::Comparison);
        }
        if rank(held) > rank(wanted) {
            break;
        }
        if held == wanted
            && let Some(taken) = accept(slot, observer)
        {
            return Some(taken);
        }
    }
    None
}

// SAFETY: the extents are those of `Tagged`, and a scan stops at the last slot.
unsafe impl Bucketing for Ordered {
    fn sizes(shape: Shape) -> Sizes {
        Tagged::sizes(shape)
    }

    #[inline(always)]
    fn head(shape: Shape, bucket: Bucket) -> Extent {
        Tagged::head(shape, bucket)
    }

    #[inline(always)]
    fn packing(shape: Shape, bucket: Bucket) -> Packing {
        Tagged::packing(shape, bucket)
    }

    #[inline(always)]
    fn candidates(
        view: View<'_, Self>,
        bucket: Bucket,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Slots {
        let mut found = Slots::NONE;
        scan(view, bucket, key, observer, |slot, _| {
            found.0 |= 1 << slot;
            None::<()>
        });
        found
    }

    #[inline(always)]
    fn search(
        view: View<'_, Self>,
        bucket: Bucket,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Option<(usize, Entry)> {
        scan(view, bucket, key, observer, |slot, observer| {
            let entry = view.entry(Place { bucket, slot }, observer);
            holds(view, entry, key.key, observer).then_some((slot, entry))
        })
    }

    fn misplaced(view: View<'_, Self>, place: Place) -> Option<usize> {
        let rank_at = |slot| rank(read_tag(view, Place { slot, ..place }));
        let own = rank_at(place.slot);
        let before = place.slot.checked_sub(1).filter(|&slot| rank_at(slot) > own);
        before
            .or(Some(place.slot + 1)
                .filter(|&slot| slot < view.shape().bucket && rank_at(slot) < own))
    }
}

// (bucket, tag bits) => [widths]
shapes! {
    Ordered => Cuckoo<Ordered>,
    lookups: {
        (8, 8) => [32 NARROW WIDE],
    },
    changes: {
        (8, 8) => [WIDE],
    },
}
