//! Where a cuckoo table keeps its tags and entries, and how one bucket is searched.

pub(super) mod bloom;
pub(super) mod chunked;
pub(super) mod filtered;
pub(super) mod indexed;
pub(super) mod inline;
pub(super) mod ordered;
pub(super) mod tagged;
pub(super) mod unreserved;

use super::hash::Hashed;
use super::matching::{Packing, Slots, match_tags};
use super::observe::{Event, Observer};
use super::registry::{Structure, Visitor};
use super::shape::{Place, Shape};
use super::store::{Extent, Sizes, Store, View, prefetch_all};

/// The tag of an empty slot. A key whose hash gives this tag takes 1.
const EMPTY: u16 = 0;

/// An arrangement of buckets in a [`Store`]. The provided methods describe buckets that start with
/// their tags, and entries packed in an array of their own.
///
/// # Safety
/// For every bucket and slot of a shape, each extent that a method returns or reads must lie inside
/// the `sizes` of that shape: lookups do not check bounds.
pub(super) unsafe trait Bucketing: Default + Send + Sync + 'static {
    /// Whether the tag width makes a difference.
    const USES_TAG_BITS: bool = true;
    /// Whether buckets hold keys and no tags. A match is then certain, and key 0, which marks an
    /// empty slot, lives in overflow.
    const MATCHES_KEYS: bool = false;
    /// Whether a bucket's head ends with a byte for the filter.
    const HOLDS_FILTER: bool = false;
    /// Whether a lookup asks `admits` first.
    const GATED: bool = false;
    /// Whether a slot holds a reference to its entry, made by `stow`, and not the entry.
    const INDIRECT: bool = false;

    /// Hands `table` to `visitor` with the most specific pin that fits it. See `pins!`.
    fn specialise<S: Structure, V: Visitor>(table: S, visitor: V) -> V::Output;

    fn sizes(shape: Shape) -> Sizes;

    /// What a search of `bucket` starts by reading.
    fn head(shape: Shape, bucket: usize) -> Extent;

    /// How the tags lie in the head.
    #[inline(always)]
    fn packing(shape: Shape, _bucket: usize) -> Packing {
        Packing { skipped: 0, bits: shape.tag_bits, count: shape.bucket }
    }

    /// What a kick moves: the entry, or the reference to it.
    #[inline(always)]
    fn cell(shape: Shape, place: Place) -> Extent {
        Extent::entries(shape.index(place) * shape.width, shape.width)
    }

    /// The entry of a slot. It is inside the array even if the slot is empty.
    #[inline(always)]
    fn entry(view: View<'_>, place: Place, _observer: &mut impl Observer) -> Extent {
        Self::cell(view.shape, place)
    }

    /// Whether entries are aligned to their width.
    #[inline(always)]
    fn entries_aligned(shape: Shape) -> bool {
        shape.width & (shape.width - 1) == 0
    }

    #[inline(always)]
    fn prefetch_head(view: View<'_>, bucket: usize, observer: &mut impl Observer) {
        let head = view.bytes(Self::head(view.shape, bucket));
        let whole_bytes =
            Self::HOLDS_FILTER || (view.shape.bucket * view.shape.tag_bits).is_multiple_of(8);
        prefetch_all(head, whole_bytes && head.len().is_power_of_two(), observer);
    }

    /// The slots of `bucket` that may hold `key`.
    #[inline(always)]
    fn candidates(
        view: View<'_>,
        bucket: usize,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Slots {
        slots_tagged::<Self>(view, bucket, tag(view.shape, key), observer)
    }

    /// The slot of `bucket` that holds `key`, and its entry.
    #[inline(always)]
    fn search(
        view: View<'_>,
        bucket: usize,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Option<(usize, Extent)> {
        let mut slots = Self::candidates(view, bucket, key, observer);
        // The first candidate is nearly always the last, so it stays outside the loop.
        let slot = slots.next()?;
        if let Some(entry) = confirm::<Self>(view, Place { bucket, slot }, key.key, observer) {
            return Some((slot, entry));
        }
        rarely();
        for slot in slots {
            if let Some(entry) = confirm::<Self>(view, Place { bucket, slot }, key.key, observer) {
                return Some((slot, entry));
            }
        }
        None
    }

    /// The empty slots of `bucket`.
    #[inline(always)]
    fn vacancies(view: View<'_>, bucket: usize, observer: &mut impl Observer) -> Slots {
        slots_tagged::<Self>(view, bucket, EMPTY, observer)
    }

    /// Records that `key` now lives in `place`.
    #[inline(always)]
    fn occupy(
        store: &mut Store,
        shape: Shape,
        place: Place,
        key: Hashed,
        observer: &mut impl Observer,
    ) {
        write_tag::<Self>(store, shape, place, tag(shape, key), observer);
    }

    /// Records that `place` is empty.
    #[inline(always)]
    fn vacate(
        &mut self,
        store: &mut Store,
        shape: Shape,
        place: Place,
        observer: &mut impl Observer,
    ) {
        write_tag::<Self>(store, shape, place, EMPTY, observer);
    }

    /// The neighbour that a slot which has just changed must swap with, if any.
    #[inline(always)]
    fn misplaced(_view: View<'_>, _place: Place) -> Option<usize> {
        None
    }

    /// The bytes that `admits` reads.
    fn gate(shape: Shape, key: Hashed) -> Extent {
        Self::head(shape, shape.first(key))
    }

    /// False if `key` is certainly in neither of its buckets.
    #[inline(always)]
    fn admits(_view: View<'_>, _key: Hashed, _observer: &mut impl Observer) -> bool {
        true
    }

    /// Turns the entry in `cargo` into a cell.
    fn stow(
        &mut self,
        _store: &mut Store,
        _shape: Shape,
        _cargo: &mut [u8],
        _observer: &mut impl Observer,
    ) {
    }

    /// Turns the cell in `cargo`, which is in no slot, back into its entry.
    fn unstow(
        &mut self,
        _store: &mut Store,
        _shape: Shape,
        _cargo: &mut [u8],
        _observer: &mut impl Observer,
    ) {
    }
}

/// Tells the compiler that the path which calls it is seldom taken.
#[cold]
#[inline(always)]
pub(super) fn rarely() {}

#[inline(always)]
fn tag(shape: Shape, key: Hashed) -> u16 {
    let raw = u64::from(shape.raw_tag(key));
    (raw + u64::from(raw == u64::from(EMPTY))) as u16
}

#[inline(always)]
fn slots_tagged<L: Bucketing>(
    view: View<'_>,
    bucket: usize,
    tag: u16,
    observer: &mut impl Observer,
) -> Slots {
    let head = view.bytes(L::head(view.shape, bucket));
    observer.read(head);
    match_tags(head, L::packing(view.shape, bucket), tag)
}

#[inline(always)]
pub(super) fn read_tag<L: Bucketing>(view: View<'_>, place: Place) -> u16 {
    L::packing(view.shape, place.bucket)
        .read(view.bytes(L::head(view.shape, place.bucket)), place.slot)
}

#[inline(always)]
pub(super) fn write_tag<L: Bucketing>(
    store: &mut Store,
    shape: Shape,
    place: Place,
    tag: u16,
    observer: &mut impl Observer,
) {
    let head = store.write(L::head(shape, place.bucket), observer);
    L::packing(shape, place.bucket).write(head, place.slot, tag);
}

/// The entry of a candidate slot, if it holds `key`.
#[inline(always)]
fn confirm<L: Bucketing>(
    view: View<'_>,
    place: Place,
    key: u64,
    observer: &mut impl Observer,
) -> Option<Extent> {
    let entry = L::entry(view, place, observer);
    holds::<L>(view, entry, key, observer).then_some(entry)
}

/// Whether the entry of a candidate slot holds `key`.
#[inline(always)]
pub(super) fn holds<L: Bucketing>(
    view: View<'_>,
    entry: Extent,
    key: u64,
    observer: &mut impl Observer,
) -> bool {
    if L::MATCHES_KEYS {
        return true;
    }
    let held = view.bytes(Extent { len: view.shape.key_bytes, ..entry });
    observer.note(Event::Step);
    observer.charge(view.bytes(entry));
    observer.touch(held);
    let equal = view.shape.key_of(held) == key;
    if !equal {
        observer.note(Event::FalseMatch);
    }
    equal
}
