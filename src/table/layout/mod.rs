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
use super::memory::prefetch_all;
use super::observe::{Event, Observer};
use super::registry::{Structure, Visitor};
use super::shape::{Bucket, Place, Shape};
use super::store::{Extent, Sizes, Store};
use super::view::{Entry, View};

/// The tag of an empty slot. A key whose hash gives this tag takes 1.
const EMPTY: u16 = 0;

/// An arrangement of buckets in a [`Store`]. The provided methods describe buckets that start with
/// their tags, and entries packed in an array of their own.
///
/// # Safety
/// Lookups do not check bounds, so for every shape:
///
/// - each bucket's `head`, each slot's `cell` and each key's `gate` must lie inside the `sizes`;
/// - each `entry_start` must leave a whole entry inside the array of entries, whatever the other
///   methods have written in the cell;
/// - `candidates` must give only slots that the bucket has.
///
/// [`checked_sizes`] tests the first for the buckets at both ends. Any other mistake gives a wrong
/// answer or a panic.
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
    fn head(shape: Shape, bucket: Bucket) -> Extent;

    /// How the tags lie in the head.
    #[inline(always)]
    fn packing(shape: Shape, _bucket: Bucket) -> Packing {
        Packing { skipped: 0, bits: shape.tag_bits, count: shape.bucket }
    }

    /// What a kick moves: the entry, or the reference to it.
    #[inline(always)]
    fn cell(shape: Shape, place: Place) -> Extent {
        Extent::entries(shape.index(place) * shape.width, shape.width)
    }

    /// Where the entry of a slot starts, given the bytes of its cell. The slot may be empty.
    #[inline(always)]
    fn entry_start(
        shape: Shape,
        place: Place,
        _cell: &[u8],
        _observer: &mut impl Observer,
    ) -> usize {
        Self::cell(shape, place).start
    }

    /// Whether entries are aligned to their width.
    #[inline(always)]
    fn entries_aligned(shape: Shape) -> bool {
        shape.width & (shape.width - 1) == 0
    }

    #[inline(always)]
    fn prefetch_head(view: View<'_, Self>, bucket: Bucket, observer: &mut impl Observer) {
        let head = view.head(bucket);
        let whole_bytes =
            Self::HOLDS_FILTER || (view.shape().bucket * view.shape().tag_bits).is_multiple_of(8);
        prefetch_all(head, whole_bytes && head.len().is_power_of_two(), observer);
    }

    /// The slots of `bucket` that may hold `key`.
    #[inline(always)]
    fn candidates(
        view: View<'_, Self>,
        bucket: Bucket,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Slots {
        slots_tagged(view, bucket, tag(view.shape(), key), observer)
    }

    /// The slot of `bucket` that holds `key`, and its entry.
    #[inline(always)]
    fn search(
        view: View<'_, Self>,
        bucket: Bucket,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Option<(usize, Entry)> {
        let mut slots = Self::candidates(view, bucket, key, observer);
        // The first candidate is nearly always the last, so it stays outside the loop.
        let slot = slots.next()?;
        // SAFETY: this trait promises that a candidate is a slot of the bucket.
        let entry = unsafe { view.entry_unchecked(Place { bucket, slot }, observer) };
        if holds(view, entry, key.key, observer) {
            return Some((slot, entry));
        }
        rarely();
        for slot in slots {
            // SAFETY: as above.
            let entry = unsafe { view.entry_unchecked(Place { bucket, slot }, observer) };
            if holds(view, entry, key.key, observer) {
                return Some((slot, entry));
            }
        }
        None
    }

    /// The empty slots of `bucket`.
    #[inline(always)]
    fn vacancies(view: View<'_, Self>, bucket: Bucket, observer: &mut impl Observer) -> Slots {
        slots_tagged(view, bucket, EMPTY, observer)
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
    fn misplaced(_view: View<'_, Self>, _place: Place) -> Option<usize> {
        None
    }

    /// The bytes that `admits` reads.
    fn gate(shape: Shape, key: Hashed) -> Extent {
        Self::head(shape, shape.first(key))
    }

    /// False if `key` is certainly in neither of its buckets.
    #[inline(always)]
    fn admits(_view: View<'_, Self>, _key: Hashed, _observer: &mut impl Observer) -> bool {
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

/// The sizes that `L` gives for `shape`. It panics if a bucket at either end would lie outside
/// them, which is how a slip in a layout's arithmetic usually shows.
pub(super) fn checked_sizes<L: Bucketing>(shape: Shape) -> Sizes {
    let sizes = L::sizes(shape);
    let gates = [0, u64::MAX].map(|hash| L::gate(shape, Hashed { key: 0, hash }));
    let mut extents = gates.to_vec();
    for bucket in shape.each_bucket().take(1).chain(shape.each_bucket().next_back()) {
        extents.push(L::head(shape, bucket));
        extents.extend([0, shape.bucket - 1].map(|slot| L::cell(shape, Place { bucket, slot })));
    }
    for extent in extents {
        assert!(sizes.hold(extent), "the layout puts {extent:?} outside {sizes:?}");
    }
    sizes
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
    view: View<'_, L>,
    bucket: Bucket,
    tag: u16,
    observer: &mut impl Observer,
) -> Slots {
    let head = view.head(bucket);
    observer.read(head);
    match_tags(head, L::packing(view.shape(), bucket), tag)
}

#[inline(always)]
pub(super) fn read_tag<L: Bucketing>(view: View<'_, L>, place: Place) -> u16 {
    L::packing(view.shape(), place.bucket).read(view.head(place.bucket), place.slot)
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

/// Whether the entry of a candidate slot holds `key`.
#[inline(always)]
pub(super) fn holds<L: Bucketing>(
    view: View<'_, L>,
    entry: Entry,
    key: u64,
    observer: &mut impl Observer,
) -> bool {
    if L::MATCHES_KEYS {
        return true;
    }
    let held = view.key(entry);
    observer.note(Event::Step);
    observer.charge(view.bytes(entry));
    observer.touch(held);
    let equal = view.shape().key_of(held) == key;
    if !equal {
        observer.note(Event::FalseMatch);
    }
    equal
}
