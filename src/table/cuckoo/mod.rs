//! The one cuckoo core. Layout, insertion rule and kick policy vary independently.

mod away;
mod batch;
mod chain;
mod full_bucket;
mod lookahead;
mod marks;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use away::Away;
use marks::Marks;

use super::hash::Hashed;
use super::kick::Policy;
use super::layout::inline::EMPTY_KEY;
use super::layout::{Bucketing, checked_sizes, rarely};
use super::matching::Slots;
use super::memory::Span;
use super::observe::{Event, Observer, Unobserved, addresses};
use super::probing::Probing;
use super::registry::{Features, Lookahead, Structure, Visitor};
use super::shape::{Bucket, Place, Shape};
use super::store::Store;
use super::view::{Entry, View};
use super::{Design, InsertError, KickLimit, Residence};
use crate::terms::{Array, Filter, InsertRule};

pub(super) struct Cuckoo<L> {
    shape: Shape,
    store: Store,
    layout: L,
    overflow: Probing,
    away: Away,
    marks: Marks,
    len: usize,
    rule: InsertRule,
    policy: Policy,
    limit: KickLimit,
    /// The insertions for which a kicked key is spared. 0 unless the policy spares.
    spare: u64,
    /// Keys that kicks have placed within that time, with the insertion that did so.
    spared: VecDeque<(u64, Placed)>,
    /// The keys that the present chain has placed, kept if it may have to be undone.
    chain: Vec<Placed>,
}

/// A key, and the bucket that it was put in.
#[derive(Clone, Copy)]
struct Placed {
    key: Hashed,
    bucket: Bucket,
}

/// Where a search ended.
enum Outcome {
    Found(Place, Entry),
    TryOverflow,
    Absent,
}

impl<L: Bucketing> Cuckoo<L> {
    /// `shape` is the table's own, as it is in every method here.
    #[inline(always)]
    fn view(&self, shape: Shape) -> View<'_, L> {
        debug_assert!(shape.slots() == self.shape.slots() && shape.width == self.shape.width);
        // SAFETY: `new` sized the store by `L` for `self.shape`, and `Pinned` passes a shape only
        // once it has found the two equal. No operation has a second cuckoo table at hand.
        unsafe { View::new(&self.store, shape) }
    }

    #[inline(always)]
    fn locate(&self, shape: Shape, key: Hashed, observer: &mut impl Observer) -> Outcome {
        let view = self.view(shape);
        if L::admits(view, key, observer) {
            let first = shape.first(key);
            enter_bucket(observer);
            if let Some((slot, entry)) = L::search(view, first, key, observer) {
                return Outcome::Found(Place { bucket: first, slot }, entry);
            }
            if !self.away.may_include(view, first, key, observer) {
                return Outcome::Absent;
            }
            let second = shape.second(key);
            if second != first {
                enter_bucket(observer);
                if let Some((slot, entry)) = L::search(view, second, key, observer) {
                    return Outcome::Found(Place { bucket: second, slot }, entry);
                }
            }
        }
        if self.overflow_may_hold(key) { Outcome::TryOverflow } else { Outcome::Absent }
    }

    #[inline(always)]
    fn overflow_may_hold(&self, key: Hashed) -> bool {
        self.overflow.may_hold(key.key)
    }

    #[inline(always)]
    fn value(&self, shape: Shape, entry: Entry) -> &[u8] {
        self.view(shape).value(entry)
    }

    /// The slots of `bucket` that are in use.
    fn residents(&self, bucket: Bucket) -> Slots {
        let vacant = L::vacancies(self.view(self.shape), bucket, &mut Unobserved);
        Slots::below(self.shape.bucket).without(vacant)
    }
}

#[inline(always)]
fn enter_bucket(observer: &mut impl Observer) {
    observer.note(Event::Step);
    observer.note(Event::BucketRead);
}

/// Inlined though rare: a call would make the loop around it keep its variables on the stack.
#[inline(always)]
fn get_in_overflow<'a>(
    overflow: &'a Probing,
    shape: Shape,
    key: Hashed,
    observer: &mut impl Observer,
) -> Option<&'a [u8]> {
    rarely();
    enter_overflow(observer);
    overflow.get(shape, key, observer)
}

#[cold]
#[inline(never)]
fn get_mut_in_overflow<'a>(
    overflow: &'a mut Probing,
    key: Hashed,
    observer: &mut impl Observer,
) -> Option<&'a mut [u8]> {
    enter_overflow(observer);
    overflow.get_mut(overflow.shape(), key, observer)
}

#[cold]
#[inline(never)]
fn remove_in_overflow(overflow: &mut Probing, key: Hashed, observer: &mut impl Observer) -> bool {
    enter_overflow(observer);
    overflow.remove(overflow.shape(), key, observer)
}

#[inline(always)]
fn enter_overflow(observer: &mut impl Observer) {
    observer.note(Event::Step);
    observer.note(Event::OverflowRead);
}

impl<L: Bucketing> Structure for Cuckoo<L> {
    const FEATURES: Features = Features {
        buckets: true,
        tag_bits: L::USES_TAG_BITS,
        filter: if L::HOLDS_FILTER { Filter::Byte } else { Filter::None },
    };

    fn arrays(design: &Design, shape: Shape) -> Vec<usize> {
        let sizes = checked_sizes::<L>(shape);
        let marks = Marks::bytes(shape, design.kick.policy());
        vec![sizes.tags, sizes.entries, Away::bytes(shape), marks]
    }

    fn new(design: &Design, shape: Shape) -> io::Result<Self> {
        let policy = design.kick.policy();
        Ok(Self {
            shape,
            store: Store::new(checked_sizes::<L>(shape), design.pages)?,
            layout: L::default(),
            overflow: Probing::with_slots(shape, 0, design.pages)?,
            away: Away::new(shape, design.pages)?,
            marks: Marks::new(shape, policy, design.pages)?,
            len: 0,
            rule: design.insert,
            policy,
            limit: design.limit,
            spare: if policy.spares { design.spare.into() } else { 0 },
            spared: VecDeque::new(),
            chain: Vec::new(),
        })
    }

    fn specialise<V: Visitor>(self, visitor: V) -> V::Output {
        L::specialise(self, visitor)
    }

    #[inline(always)]
    fn shape(&self) -> Shape {
        self.shape
    }

    fn len(&self) -> usize {
        self.len
    }

    fn overflow_len(&self) -> usize {
        self.overflow.len()
    }

    fn spans(&self) -> Vec<Span> {
        let mut spans = [self.store.spans(), [self.marks.span(), self.away.span()]].concat();
        if self.overflow.shape().slots() + self.overflow.len() > 0 {
            spans.push(self.overflow.span(Array::Overflow));
        }
        spans
    }

    fn candidates(&self, key: Hashed) -> Vec<Range<usize>> {
        let (shape, view) = (self.shape, self.view(self.shape));
        let of_bucket = |bucket| {
            // Finding the records behind an indirect bucket would load lines that the lookup did not.
            let cells = (0..shape.bucket).map(move |slot| view.cell(Place { bucket, slot }));
            cells.chain([view.head(bucket)]).map(addresses)
        };
        [shape.first(key), shape.second(key)].into_iter().flat_map(of_bucket).collect()
    }

    fn for_each(&self, visit: &mut dyn FnMut(u64, &[u8], Residence)) {
        let (shape, view) = (self.shape, self.view(self.shape));
        for bucket in shape.each_bucket() {
            for slot in self.residents(bucket) {
                let entry = view.entry(Place { bucket, slot }, &mut Unobserved);
                let key = shape.key_of(view.bytes(entry));
                let home = shape.first(shape.hasher.hashed(key)) == bucket;
                visit(
                    key,
                    self.value(shape, entry),
                    if home { Residence::First } else { Residence::Second },
                );
            }
        }
        self.overflow.for_each(&mut |key, value, _| visit(key, value, Residence::Overflow));
    }

    #[inline(always)]
    fn get(&self, shape: Shape, key: Hashed, observer: &mut impl Observer) -> Option<&[u8]> {
        match self.locate(shape, key, observer) {
            Outcome::Found(_, entry) => Some(self.value(shape, entry)),
            Outcome::TryOverflow => get_in_overflow(&self.overflow, shape, key, observer),
            Outcome::Absent => None,
        }
    }

    #[inline(always)]
    fn get_mut(
        &mut self,
        shape: Shape,
        key: Hashed,
        observer: &mut impl Observer,
    ) -> Option<&mut [u8]> {
        match self.locate(shape, key, observer) {
            Outcome::Found(_, entry) => {
                Some(&mut self.store.write(entry.extent(shape), observer)[shape.key_bytes..])
            }
            Outcome::TryOverflow => get_mut_in_overflow(&mut self.overflow, key, observer),
            Outcome::Absent => None,
        }
    }

    #[inline(always)]
    fn get_each<'a>(
        &'a self,
        shape: Shape,
        count: usize,
        next_key: impl FnMut() -> u64,
        found: impl FnMut(usize, &'a [u8]),
        observer: &mut impl Observer,
    ) {
        self.pipeline(shape, count, next_key, found, observer);
    }

    #[inline(always)]
    fn insert_new(
        &mut self,
        shape: Shape,
        key: Hashed,
        write: impl FnOnce(&mut [u8]),
        observer: &mut impl Observer,
    ) -> Result<(), InsertError> {
        self.marks.tick();
        enter_bucket(observer);
        self.prefetch_for_policy(shape, shape.first(key), observer);
        let mut vacancy = self.vacancy(shape, shape.first(key), observer);
        if vacancy.is_none() && self.rule == InsertRule::TrySecond {
            enter_bucket(observer);
            vacancy = self.vacancy(shape, shape.second(key), observer);
        }
        observer.note(Event::Step);
        match vacancy {
            Some(place) if !(L::INDIRECT || (L::MATCHES_KEYS && key.key == EMPTY_KEY)) => {
                write(shape.write_key(self.store.write(L::cell(shape, place), observer), key.key));
                L::occupy(&mut self.store, shape, place, key, observer);
                if self.marks.kept() {
                    self.mark_straight_placement(place, key, observer);
                }
                self.count_if_away(shape, key, place.bucket, away::Change::Remember, observer);
                self.settle(shape, place, observer);
            }
            _ => {
                let mut hand = chain::Hand::new(key, self.marks.fresh());
                write(shape.write_key(&mut hand.cargo[..shape.width], key.key));
                self.place(&mut hand, vacancy, observer)?;
            }
        }
        self.len += 1;
        Ok(())
    }

    #[inline(always)]
    fn prefetch_insert(&self, shape: Shape, key: Hashed, stage: Lookahead) -> bool {
        self.prefetch_for_insert(shape, key, stage)
    }

    #[inline(always)]
    fn remove(&mut self, shape: Shape, key: Hashed, observer: &mut impl Observer) -> bool {
        let was_home = match self.locate(shape, key, observer) {
            Outcome::Found(place, _) => {
                if L::INDIRECT {
                    let mut hand = self.lift(place, observer);
                    self.layout.unstow(&mut self.store, shape, &mut hand.cargo, observer);
                }
                self.layout.vacate(&mut self.store, shape, place, observer);
                self.settle(shape, place, observer);
                place.bucket == shape.first(key)
            }
            Outcome::TryOverflow if remove_in_overflow(&mut self.overflow, key, observer) => false,
            _ => return false,
        };
        if shape.filter != Filter::None && !was_home {
            self.away.count::<L>(&mut self.store, shape, key, away::Change::Forget, observer);
        }
        self.len -= 1;
        true
    }
}
