//! Batched lookups: one rolling prefetch pipeline for every cuckoo layout.
//!
//! Each round starts some keys, and takes those of the round before one step on. Its loops ask for new
//! lines as they use old ones, since some cores drop prefetches that come in a burst. A key leaves as
//! soon as its answer is known. The others are sorted into queues by arithmetic, not by a branch, since
//! whether a key is present cannot be predicted.

use std::hint::select_unpredictable;
use std::mem::{MaybeUninit, swap};

use super::state::{Cuckoo, enter_bucket, get_in_overflow};
use crate::bucketing::{Bucketing, Entry, holds};
use crate::hash::Hashed;
use crate::matching::Slots;
use crate::observe::{Event, Observer, Unobserved};
use crate::prefetch::{PREFETCH_STEP, prefetch_all};
use crate::shape::{Bucket, Place, Shape};

/// Keys started in a round, and so the distance between a prefetch and its use.
const ROUND: usize = 32;

/// No key starts while more than two rounds' worth wait, so at most four rounds' are in flight.
const CAPACITY: usize = 4 * ROUND;

/// A lookup that is waiting for memory.
#[derive(Clone, Copy)]
struct Job {
    key: u64,
    position: usize,
    /// The start of the entry that it waits for, or the bucket that it has left.
    at: usize,
}

/// The bucket left by a key that has only passed a gate.
const GATE: usize = usize::MAX;

/// The fields of jobs, apart, so that one index reaches each with no multiplication.
struct Columns {
    keys: [MaybeUninit<u64>; CAPACITY + 1],
    positions: [MaybeUninit<usize>; CAPACITY + 1],
    ats: [MaybeUninit<usize>; CAPACITY + 1],
}

struct Queue<'a> {
    columns: &'a mut Columns,
    len: usize,
}

impl Queue<'_> {
    #[inline(always)]
    fn push_if(&mut self, wanted: bool, job: Job) {
        // SAFETY: each key in flight is in at most one queue, and at most `CAPACITY` are in flight.
        unsafe { std::hint::assert_unchecked(self.len <= CAPACITY) };
        self.columns.keys[self.len].write(job.key);
        self.columns.positions[self.len].write(job.position);
        self.columns.ats[self.len].write(job.at);
        self.len += usize::from(wanted);
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Option<Job> {
        let Columns { keys, positions, ats } = &*self.columns;
        // SAFETY: `push_if` has written every job below `len`.
        (index < self.len).then(|| unsafe {
            Job {
                key: keys.get_unchecked(index).assume_init(),
                position: positions.get_unchecked(index).assume_init(),
                at: ats.get_unchecked(index).assume_init(),
            }
        })
    }

    #[inline(always)]
    fn jobs_from(&self, first: usize) -> impl Iterator<Item = Job> {
        (first..self.len).map_while(|index| self.get(index))
    }
}

/// The lookups in flight, by what they wait for.
struct Waiting<'a> {
    entries: Queue<'a>,
    buckets: Queue<'a>,
}

/// A key that has come to one of its buckets.
#[derive(Clone, Copy)]
struct Visit {
    key: Hashed,
    position: usize,
    bucket: Bucket,
    is_first: bool,
}

impl<L: Bucketing> Cuckoo<L> {
    #[inline(always)]
    pub(super) fn pipeline<'a, O: Observer>(
        &'a self,
        shape: Shape,
        count: usize,
        mut key_at: impl FnMut(usize) -> u64,
        mut found: impl FnMut(usize, &'a [u8]),
        observer: &mut O,
    ) {
        let view = self.view(shape);
        let mut storage = [(); 4].map(|()| Columns {
            keys: [MaybeUninit::uninit(); _],
            positions: [MaybeUninit::uninit(); _],
            ats: [MaybeUninit::uninit(); _],
        });
        let [entries, buckets, next_entries, next_buckets] =
            storage.each_mut().map(|columns| Queue { columns, len: 0 });
        let mut due = Waiting { entries, buckets };
        let mut next = Waiting { entries: next_entries, buckets: next_buckets };
        let (mut keys, mut hashes) = ([0; ROUND], [0; ROUND]);
        let (mut drawn, mut to_match) = (0, 0);

        loop {
            let backlog = due.entries.len + due.buckets.len;
            let to_start = if backlog > 2 * ROUND { 0 } else { ROUND.min(count - drawn) };
            if to_start + to_match + backlog == 0 {
                return;
            }
            observer.note(Event::Step);
            for turn in 0..to_start.max(to_match).min(ROUND) {
                if turn < to_match {
                    let (key, position) =
                        (Hashed { key: keys[turn], hash: hashes[turn] }, drawn - to_match + turn);
                    if L::GATED {
                        let passed = L::admits(view, key, observer) | self.overflow_may_hold(key);
                        next.buckets.push_if(passed, Job { key: key.key, position, at: GATE });
                    } else {
                        let visit =
                            Visit { key, position, bucket: shape.first(key), is_first: true };
                        self.match_bucket(shape, visit, &mut next, observer);
                    }
                }
                if turn < to_start {
                    let key = shape.hasher.hashed(key_at(drawn + turn));
                    (keys[turn], hashes[turn]) = (key.key, key.hash);
                    if L::GATED {
                        prefetch_all(view.gate(key), true, observer);
                    } else {
                        L::prefetch_head(view, shape.first(key), observer);
                    }
                }
            }
            for job in due.entries.jobs_from(0) {
                // SAFETY: only `queue` adds to this queue, and it gives the start of an entry.
                let entry = unsafe { Entry::at(job.at) };
                if holds(view, entry, job.key, observer) {
                    found(job.position, self.value(shape, entry));
                } else {
                    let (visit, rest) = self.after_false_match(job);
                    self.queue(shape, visit, rest, &mut next, observer);
                }
            }
            let mut prefetched = 0;
            for job in due.buckets.jobs_from(0) {
                if let Some(later) = next.buckets.get(prefetched) {
                    self.prefetch_next_visit(shape, later, observer);
                    prefetched += 1;
                }
                let key = shape.hasher.hashed(job.key);
                if let Some(visit) = Self::next_visit(shape, job) {
                    self.match_bucket(shape, visit, &mut next, observer);
                } else if self.overflow_may_hold(key)
                    && let Some(value) = get_in_overflow(&self.overflow, shape, key, observer)
                {
                    found(job.position, value);
                }
            }
            observer.note(Event::Step);
            for job in next.buckets.jobs_from(prefetched) {
                self.prefetch_next_visit(shape, job, observer);
            }
            (due.entries.len, due.buckets.len) = (0, 0);
            swap(&mut due, &mut next);
            (drawn, to_match) = (drawn + to_start, to_start);
        }
    }

    /// Where a job goes from the bucket that it has left, unless only overflow remains.
    #[inline(always)]
    fn next_visit(shape: Shape, job: Job) -> Option<Visit> {
        let key = shape.hasher.hashed(job.key);
        let is_first = L::GATED && job.at == GATE;
        let bucket = if is_first { shape.first(key) } else { shape.second(key) };
        (bucket.index() != job.at).then_some(Visit {
            key,
            position: job.position,
            bucket,
            is_first,
        })
    }

    #[inline(always)]
    fn prefetch_next_visit(&self, shape: Shape, job: Job, observer: &mut impl Observer) {
        if let Some(visit) = Self::next_visit(shape, job) {
            L::prefetch_head(self.view(shape), visit.bucket, observer);
        }
    }

    #[inline(always)]
    fn match_bucket(
        &self,
        shape: Shape,
        visit: Visit,
        next: &mut Waiting<'_>,
        observer: &mut impl Observer,
    ) {
        enter_bucket(observer);
        let slots = L::candidates(self.view(shape), visit.bucket, visit.key, observer);
        self.queue(shape, visit, slots, next, observer);
    }

    /// Queues a key for the lowest of its candidate `slots` or, with none, for its next bucket.
    #[inline(always)]
    fn queue<O: Observer>(
        &self,
        shape: Shape,
        visit: Visit,
        slots: Slots,
        next: &mut Waiting<'_>,
        observer: &mut O,
    ) {
        let Visit { key, position, bucket, is_first } = visit;
        let view = self.view(shape);
        // With no candidate, the last slot gives an address and the first entry, which stays cached,
        // is prefetched. A trace leaves that out.
        if slots.any() || !O::WATCHING {
            observer.note(Event::Step);
            let slot = (slots.0 | 1 << (shape.bucket - 1)).trailing_zeros() as usize;
            // SAFETY: the bit of the last slot is set, so the lowest set bit is no higher.
            let entry = unsafe { view.entry_unchecked(Place { bucket, slot }, observer) };
            next.entries.push_if(slots.any(), Job { key: key.key, position, at: entry.start() });
            let came_with_key =
                L::MATCHES_KEYS && L::entries_aligned(shape) && shape.width <= PREFETCH_STEP;
            if !came_with_key {
                let wanted = select_unpredictable(slots.any(), entry, Entry::LOWEST);
                prefetch_all(view.bytes(wanted), L::entries_aligned(shape), observer);
            }
        }
        let goes_on = match is_first {
            true => self.away.may_include(view, bucket, key, observer),
            false => self.overflow_may_hold(key),
        };
        next.buckets
            .push_if(!slots.any() & goes_on, Job { key: key.key, position, at: bucket.index() });
    }

    /// The visit that led `job` to another key's entry, and the candidates after that one. Working
    /// these out again in the rare case keeps every other job small.
    #[inline(never)]
    fn after_false_match(&self, job: Job) -> (Visit, Slots) {
        let (shape, view) = (self.shape, self.view(self.shape));
        let key = shape.hasher.hashed(job.key);
        for (bucket, is_first) in [(shape.first(key), true), (shape.second(key), false)] {
            let mut rest = L::candidates(view, bucket, key, &mut Unobserved);
            let led_here = |&slot: &usize| {
                // SAFETY: `Bucketing` promises that a candidate is a slot of the bucket.
                let entry =
                    unsafe { view.entry_unchecked(Place { bucket, slot }, &mut Unobserved) };
                entry.start() == job.at
            };
            if rest.find(led_here).is_some() {
                return (Visit { key, position: job.position, bucket, is_first }, rest);
            }
        }
        unreachable!("the entry was a candidate")
    }
}
