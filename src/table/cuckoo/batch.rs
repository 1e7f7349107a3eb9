//! Batched lookups: one rolling prefetch pipeline for every cuckoo layout.
//!
//! Each turn of the main loop starts one key, matches one that was started a round ago, and reads
//! one entry that was matched a round ago, so that memory is never idle. A key leaves as soon as its
//! answer is known. The others are sorted into queues by arithmetic, not by a branch, since whether
//! a key is present cannot be predicted.

use std::hint::select_unpredictable;
use std::mem::{MaybeUninit, swap};

use super::{Cuckoo, enter_bucket, get_in_overflow};
use crate::table::hash::Hashed;
use crate::table::layout::Bucketing;
use crate::table::matching::Slots;
use crate::table::observe::{Event, Observer};
use crate::table::shape::{Place, Shape};
use crate::table::store::prefetch_all;

/// Keys started in a round, and so the distance between a prefetch and its use.
const ROUND: usize = 32;

/// No key starts while more than two rounds' worth wait, so at most four rounds' are in flight.
const CAPACITY: usize = 4 * ROUND;

/// A lookup that is waiting for memory.
#[derive(Clone, Copy)]
struct Job {
    key: u64,
    position: usize,
    bucket: u32,
    /// The candidates still to check, once the bucket has been matched.
    slots: Slots,
}

struct Queue<'a> {
    jobs: &'a mut [MaybeUninit<Job>; CAPACITY + 1],
    len: usize,
}

impl Queue<'_> {
    #[inline(always)]
    fn push_if(&mut self, wanted: bool, job: Job) {
        debug_assert!(self.len <= CAPACITY);
        // SAFETY: each key in flight is in at most one queue, and at most `CAPACITY` are in flight.
        unsafe { self.jobs.get_unchecked_mut(self.len) }.write(job);
        self.len += usize::from(wanted);
    }

    #[inline(always)]
    fn jobs(&self) -> &[Job] {
        // SAFETY: `push_if` has written every job below `len`.
        unsafe { self.jobs.get_unchecked(..self.len).assume_init_ref() }
    }
}

/// The lookups in flight, by what they wait for.
struct Waiting<'a> {
    /// For the entry of their lowest candidate.
    entries: Queue<'a>,
    /// For the bucket after `Job::bucket`: the second, or the first after a gate.
    buckets: Queue<'a>,
}

/// The `Job::bucket` of a key that has only passed the gate.
const GATE: u32 = u32::MAX;

impl<L: Bucketing> Cuckoo<L> {
    #[inline(always)]
    pub(super) fn pipeline<'a, O: Observer>(
        &'a self,
        shape: Shape,
        count: usize,
        mut next_key: impl FnMut() -> u64,
        mut found: impl FnMut(usize, &'a [u8]),
        observer: &mut O,
    ) {
        let view = self.store.view(shape);
        let mut storage = [[MaybeUninit::uninit(); CAPACITY + 1]; 4];
        let [entries, buckets, next_entries, next_buckets] =
            storage.each_mut().map(|jobs| Queue { jobs, len: 0 });
        let mut due = Waiting { entries, buckets };
        let mut next = Waiting { entries: next_entries, buckets: next_buckets };
        let mut started = [Hashed { key: 0, hash: 0 }; ROUND];
        let (mut drawn, mut to_match) = (0, 0);

        loop {
            let backlog = due.entries.len + due.buckets.len;
            let to_start = if backlog > 2 * ROUND { 0 } else { ROUND.min(count - drawn) };
            if to_start + to_match + backlog == 0 {
                return;
            }
            observer.note(Event::Step);
            let first_position = drawn - to_match;
            for turn in 0..to_start.max(to_match).max(due.entries.len) {
                if turn < to_match {
                    let key = started[turn % ROUND];
                    let position = first_position + turn;
                    if !L::GATED {
                        self.match_bucket(
                            shape,
                            key,
                            position,
                            shape.first(key),
                            true,
                            &mut next,
                            observer,
                        );
                    } else {
                        let passed = L::admits(view, key, observer) | self.overflow_may_hold(key);
                        next.buckets.push_if(
                            passed,
                            Job { key: key.key, position, bucket: GATE, slots: Slots::NONE },
                        );
                    }
                }
                if turn < to_start {
                    let key = shape.hasher.hashed(next_key());
                    started[turn % ROUND] = key;
                    if L::GATED {
                        prefetch_all(view.bytes(L::gate(shape, key)), true, observer);
                    } else {
                        L::prefetch_head(view, shape.first(key), observer);
                    }
                }
                if let Some(&job) = due.entries.jobs().get(turn) {
                    self.check_entry(shape, job, &mut next, &mut found, observer);
                }
            }
            for job in due.buckets.jobs() {
                let key = shape.hasher.hashed(job.key);
                let first = L::GATED && job.bucket == GATE;
                if first
                    || (job.bucket as usize == shape.first(key)
                        && shape.second(key) != shape.first(key))
                {
                    let bucket = if first { shape.first(key) } else { shape.second(key) };
                    self.match_bucket(shape, key, job.position, bucket, first, &mut next, observer);
                } else if self.overflow_may_hold(key)
                    && let Some(value) = get_in_overflow(&self.overflow, key, observer)
                {
                    found(job.position, value);
                }
            }
            observer.note(Event::Step);
            for job in next.buckets.jobs() {
                let key = shape.hasher.hashed(job.key);
                let first = L::GATED && job.bucket == GATE;
                L::prefetch_head(
                    view,
                    if first { shape.first(key) } else { shape.second(key) },
                    observer,
                );
            }
            (due.entries.len, due.buckets.len) = (0, 0);
            swap(&mut due, &mut next);
            (drawn, to_match) = (drawn + to_start, to_start);
        }
    }

    /// Matches `key` in a bucket that has arrived, and queues it for whatever comes next.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "a struct would have to stay in memory")]
    fn match_bucket(
        &self,
        shape: Shape,
        key: Hashed,
        position: usize,
        bucket: usize,
        is_first: bool,
        next: &mut Waiting<'_>,
        observer: &mut impl Observer,
    ) {
        enter_bucket(observer);
        let slots = L::candidates(self.store.view(shape), bucket, key, observer);
        let job = Job { key: key.key, position, bucket: bucket as u32, slots };
        self.queue_entry(shape, job, next, observer);
        let goes_on = self.goes_on(shape, key, bucket, is_first, observer);
        next.buckets.push_if(!slots.any() & goes_on, job);
    }

    /// Whether a key that is not in `bucket` may still be held.
    #[inline(always)]
    fn goes_on(
        &self,
        shape: Shape,
        key: Hashed,
        bucket: usize,
        is_first: bool,
        observer: &mut impl Observer,
    ) -> bool {
        if is_first {
            self.away.may_include::<L>(self.store.view(shape), bucket, key, observer)
        } else {
            self.overflow_may_hold(key)
        }
    }

    /// Prefetches and queues the job's lowest candidate, if it has one.
    #[inline(always)]
    fn queue_entry<O: Observer>(
        &self,
        shape: Shape,
        job: Job,
        next: &mut Waiting<'_>,
        observer: &mut O,
    ) {
        let wanted = job.slots.any();
        next.entries.push_if(wanted, job);
        // The search has fetched an inline entry already, unless it runs past its key's line.
        if L::MATCHES_KEYS
            && L::entries_aligned(shape)
            && shape.width <= crate::table::store::PREFETCH_STEP
        {
            return;
        }
        if O::WATCHING && !wanted {
            return;
        }
        // With no candidate, the table's first entry stands in, and stays cached.
        let view = self.store.view(shape);
        let place =
            Place { bucket: job.bucket as usize, slot: job.slots.0.trailing_zeros() as usize };
        let place = select_unpredictable(wanted, place, Place { bucket: 0, slot: 0 });
        observer.note(Event::Step);
        prefetch_all(
            view.bytes(L::entry(view, place, observer)),
            L::entries_aligned(shape),
            observer,
        );
    }

    /// Reads the entry that a job waited for. Nearly always that ends the job.
    #[inline(always)]
    fn check_entry<'a>(
        &'a self,
        shape: Shape,
        mut job: Job,
        next: &mut Waiting<'_>,
        found: &mut impl FnMut(usize, &'a [u8]),
        observer: &mut impl Observer,
    ) {
        let bucket = job.bucket as usize;
        let Some(slot) = job.slots.next() else { return };
        let view = self.store.view(shape);
        if let Some(entry) =
            crate::table::layout::confirm::<L>(view, Place { bucket, slot }, job.key, observer)
        {
            found(job.position, self.value(shape, entry));
        } else if job.slots.any() {
            self.queue_entry(shape, job, next, observer);
        } else {
            let key = shape.hasher.hashed(job.key);
            next.buckets.push_if(
                self.goes_on(shape, key, bucket, bucket == shape.first(key), observer),
                job,
            );
        }
    }
}
