//! One case's operations on its table.

use std::ops::Range;
use std::time::Duration;

use super::churning::{Churning, Rhythm};
use super::pace;
use super::specimen::{Failure, Specimen};
use crate::meter::Operations;
use crate::meter::on_core;
use crate::record::Params;
use crate::table::key_bytes;
use crate::table::memory::Span;
use crate::table::observe::{Footprint, Tracer};
use crate::terms::{Mode, Operation, Skew};
use crate::workload::{Lookups, Tally};

/// Runs the stretches of an operation that count, under a clock or counters.
pub(super) type Window<'a> = &'a mut dyn FnMut(&mut dyn FnMut());

/// Lookups that check a table after a timed build.
const BUILD_CHECKS: u64 = 4096;

/// A case's stream of operations. It outlives any one borrow of the table, which others share.
pub(super) struct Stream {
    mode: Mode,
    source: Source,
}

enum Source {
    Lookups(Lookups),
    Churn(Rhythm),
    Build,
}

impl Stream {
    /// Lookups in a churned table hold only until it next changes.
    pub fn new(params: &Params, specimen: &mut Specimen, seed: u64) -> Self {
        let (absent, skew) = (params.absent.unwrap_or_default(), params.skew.unwrap_or_default());
        let source = match (params.op, &mut specimen.churn) {
            (Operation::Build, _) => Source::Build,
            (Operation::Lookup, Some(churn)) => Source::Lookups(churn.lookups(absent, skew)),
            (_, None) => Source::Lookups(Lookups::new(
                specimen.keys,
                specimen.blueprint.held,
                absent,
                skew,
                seed,
            )),
            (operation, Some(_)) => {
                Source::Churn(Rhythm { operation, mix: params.mix.unwrap_or_default(), owed: 0.0 })
            }
        };
        Self { mode: params.mode.unwrap_or_default(), source }
    }

    pub fn on<'a>(&'a mut self, specimen: &'a mut Specimen) -> Trial<'a> {
        Trial { stream: self, specimen, failure: None }
    }
}

pub(super) struct Trial<'a> {
    stream: &'a mut Stream,
    pub specimen: &'a mut Specimen,
    /// What went wrong while a meter was driving it.
    pub failure: Option<Failure>,
}

impl Trial<'_> {
    /// Gets ready for `perform`: by emptying a table to build, or else by running `filling`
    /// operations to fill the caches. Lookups fill them faster, so `settling` more follow at their pace.
    pub fn warm(&mut self, filling: usize, settling: usize) -> Result<(), Failure> {
        match &mut self.stream.source {
            Source::Build => self.specimen.clear(),
            Source::Churn(_) => self.perform(filling, &mut |work| work()),
            Source::Lookups(lookups) => {
                // Every mode leaves the same lines in a cache, and this one is the fastest. The pace
                // matters only where other cores evict lines, and they soon do.
                self.specimen.subject.look_up(Mode::Batched, lookups.take(filling), filling);
                self.run(settling);
                Ok(())
            }
        }
    }

    /// Performs `operations` inside `window`, or for a build all the insertions, and checks them.
    pub fn perform(&mut self, operations: usize, window: Window<'_>) -> Result<(), Failure> {
        let mode = self.stream.mode;
        match &mut self.stream.source {
            Source::Churn(rhythm) => {
                Churning::of(self.specimen).perform(rhythm, operations, window)
            }
            Source::Lookups(lookups) => look_up(self.specimen, mode, lookups, operations, window),
            Source::Build => self.build(0..self.specimen.blueprint.held, window),
        }
    }

    /// Inserts the keys that have these `indices` inside `window`, and checks a table that is then full.
    pub fn build(&mut self, indices: Range<u64>, window: Window<'_>) -> Result<(), Failure> {
        let (mut filled, held) = (Ok(()), self.specimen.blueprint.held);
        window(&mut || filled = self.specimen.fill(self.stream.mode, indices.clone()));
        if filled.is_err() || indices.end < held {
            return filled;
        }
        let mut checks = Lookups::new(self.specimen.keys, held, 0.5, Skew::Uniform, 0);
        // Absent keys can be far slower than insertions.
        pace::SAMPLING.hold(BUILD_CHECKS, |some| {
            look_up(self.specimen, Mode::Independent, &mut checks, some.count(), &mut |work| work())
        })
    }

    /// About how long an operation takes, drawing and checking included. It is known within some
    /// milliseconds, and leaves a stream of lookups where it was.
    pub fn pace(&mut self) -> Result<Duration, Failure> {
        const ENOUGH: Duration = Duration::from_millis(20);
        const MOST: usize = 2048;
        let (began, mut done) = (on_core(), 0);
        while done < MOST && on_core() - began < ENOUGH {
            self.perform(done.max(1), &mut |work| work())?;
            done += done.max(1);
        }
        let each = (on_core() - began) / done as u32;
        self.rewind(done);
        Ok(pace::SAMPLING.admit(each)?)
    }
}

fn look_up(
    specimen: &Specimen,
    mode: Mode,
    lookups: &mut Lookups,
    count: usize,
    window: Window<'_>,
) -> Result<(), Failure> {
    let (keys, mut tally) = (lookups.take(count), Tally::default());
    window(&mut || tally = specimen.subject.look_up(mode, keys, count));
    let width = specimen.blueprint.width;
    let right = specimen.is_control() || tally == lookups.expected(count, width - key_bytes(width));
    if right { Ok(()) } else { Err(Failure::WrongAnswers) }
}

// SAFETY: spans and traces name the borrowed table's own memory. Only a stream of lookups rewinds,
// and a lookup never borrows the table mutably, so not even a custom table can free an array.
unsafe impl Operations for Trial<'_> {
    fn spans(&self) -> Vec<Span> {
        self.specimen.subject.spans()
    }

    fn run(&mut self, operations: usize) {
        if let Source::Lookups(lookups) = &mut self.stream.source {
            self.specimen.subject.look_up(self.stream.mode, lookups.take(operations), operations);
        } else if let Err(failure) = self.perform(operations, &mut |work| work()) {
            self.failure.get_or_insert(failure);
        }
    }

    fn trace(&mut self, before_touch: &mut dyn FnMut(Range<usize>)) -> Option<Footprint> {
        let mut tracer = Tracer::new(before_touch);
        match &mut self.stream.source {
            Source::Build => return None,
            Source::Churn(rhythm) => {
                let traced = Churning::of(self.specimen).trace(rhythm, &mut tracer);
                self.failure = self.failure.take().or(traced.err());
            }
            Source::Lookups(lookups) => {
                let table = self.specimen.subject.ours()?.plain();
                let key = lookups.take(1).next_key();
                match self.stream.mode {
                    Mode::Batched => table.trace_get_each(key, &mut tracer),
                    Mode::Dependent | Mode::Independent => table.trace_get(key, &mut tracer),
                };
            }
        }
        Some(tracer.footprint)
    }

    fn rewind(&mut self, operations: usize) -> bool {
        let Source::Lookups(lookups) = &mut self.stream.source else { return false };
        lookups.rewind(operations);
        true
    }
}
