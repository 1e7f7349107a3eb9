//! One case's operations on its table. A workload draws its own keys, and checks every answer.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use cacheline_base::footprint::Footprint;
use cacheline_base::terms::{Ability, Mode, Skew};
use cacheline_base::{Span, fence};
use cacheline_meter::{Operations, on_core};
use cacheline_subjects::workload::{ChurnOp, Lookups, Mixing, Tally};
use cacheline_table::key_bytes;
use cacheline_table::raw::Tracer;

use crate::built::Built;
use crate::case::Work;
use crate::failure::Failure;
use crate::{churn, pace};

/// Is given each stretch of work that counts, and runs it under a clock or counters.
pub type Measure<'a> = &'a mut dyn FnMut(&mut dyn FnMut());

/// Lookups that check a table after a timed build.
const BUILD_CHECKS: u64 = 4096;

const CHURNS: &str = "a blueprint for churn is refused unless its table can churn";

pub struct Workload {
    /// The cases of a table share it, and take turns.
    pub table: Rc<RefCell<Built>>,
    mode: Mode,
    next: Next,
    /// What went wrong while a meter was driving it.
    pub failure: Option<Failure>,
}

/// Where the next operations come from.
enum Next {
    Lookups(Lookups),
    Churn { timed: ChurnOp, mixing: Mixing },
    Build,
}

impl Workload {
    /// Lookups in a churned table hold only until it next changes.
    pub fn new(work: Work, table: Rc<RefCell<Built>>, seed: u64) -> Self {
        let next = match work {
            Work::Build { .. } => Next::Build,
            Work::Churn { timed, .. } => Next::Churn { timed, mixing: Mixing::default() },
            Work::Lookups { absent, skew, .. } => {
                let (built, skew) = (&mut *table.borrow_mut(), skew.unwrap_or_default());
                Next::Lookups(match &mut built.churn {
                    Some(churn) => churn.lookups(absent, skew),
                    None => Lookups::new(built.keys, built.blueprint.held, absent, skew, seed),
                })
            }
        };
        Self { table, mode: work.mode(), next, failure: None }
    }

    /// The same on a table of its own.
    pub fn alone(work: Work, table: Built) -> Self {
        let seed = table.blueprint.seed;
        Self::new(work, Rc::new(RefCell::new(table)), seed)
    }

    pub fn builds(&self) -> bool {
        matches!(self.next, Next::Build)
    }

    /// Gets ready for `perform`: by emptying a table to build, or else by running `filling`
    /// operations to fill the caches. Lookups fill them faster, so `settling` more follow at their pace.
    pub fn warm(&mut self, filling: usize, settling: usize) -> Result<(), Failure> {
        match &mut self.next {
            Next::Build => self.table.borrow_mut().clear(),
            Next::Churn { .. } => self.perform(filling, &mut |work| work()),
            Next::Lookups(lookups) => {
                // Every mode leaves the same lines in a cache, and this one is the fastest. The pace
                // matters only where other cores evict lines, and they soon do.
                self.table.borrow().subject.look_up(Mode::Batched, lookups.take(filling), filling);
                self.run(settling);
                Ok(())
            }
        }
    }

    /// Brings the lines of the next `count` lookups into the core's caches. Another mode's loop does
    /// that, or the branch predictor would remember the keys when they are timed.
    pub fn fetch_ahead(&mut self, count: usize) {
        let other = if self.mode == Mode::Dependent { Mode::Independent } else { Mode::Dependent };
        if let Next::Lookups(lookups) = &mut self.next {
            self.table.borrow().subject.look_up(other, lookups.take(count), count);
            lookups.rewind(count);
        }
    }

    /// Performs `operations` under `measure`, or for a build all the insertions, and checks them.
    pub fn perform(&mut self, operations: usize, measure: Measure<'_>) -> Result<(), Failure> {
        let built = &mut *self.table.borrow_mut();
        match &mut self.next {
            Next::Lookups(lookups) => look_up(built, self.mode, lookups, operations, measure),
            Next::Build => build(built, self.mode, measure),
            Next::Churn { timed, mixing } => {
                let (table, keys) = built.churning().expect(CHURNS);
                let longest = keys.longest_burst(*timed);
                (0..operations).step_by(longest).try_for_each(|done| {
                    let script = keys.script(*timed, mixing, longest.min(operations - done));
                    churn::drive(table, &script, |table, actions, keys| {
                        let mut tally = Ok(Tally::default());
                        measure(&mut || tally = table.perform(actions, keys));
                        tally
                    })
                })
            }
        }
    }

    /// Calls `work` with the lookups of a mix spread out, as the cold state needs.
    pub fn spread<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.set_spread(true);
        let outcome = work(self);
        self.set_spread(false);
        outcome
    }

    fn set_spread(&mut self, is_spread: bool) {
        if let Next::Churn { mixing, .. } = &mut self.next {
            mixing.is_spread = is_spread;
        }
    }

    /// The time of all the work that `perform` gives to its measure.
    pub fn timed(
        perform: impl FnOnce(Measure<'_>) -> Result<(), Failure>,
    ) -> Result<Duration, Failure> {
        let mut elapsed = Duration::ZERO;
        perform(&mut |work| {
            let start = Instant::now();
            work();
            fence();
            elapsed += start.elapsed();
        })?;
        Ok(elapsed)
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
    built: &Built,
    mode: Mode,
    lookups: &mut Lookups,
    count: usize,
    measure: Measure<'_>,
) -> Result<(), Failure> {
    let (keys, mut tally) = (lookups.take(count), Tally::default());
    measure(&mut || tally = built.subject.look_up(mode, keys, count));
    let value_bytes = built.blueprint.width - key_bytes(built.blueprint.width);
    let right = !built.can(Ability::Hold) || tally == lookups.expected(count, value_bytes);
    if right { Ok(()) } else { Err(Failure::WrongAnswers) }
}

/// Fills an empty table under `measure`, and checks it.
fn build(built: &mut Built, mode: Mode, measure: Measure<'_>) -> Result<(), Failure> {
    let (mut filled, held) = (Ok(()), built.blueprint.held);
    measure(&mut || filled = built.fill(mode, 0..held));
    filled?;
    let mut checks = Lookups::new(built.keys, held, 0.5, Skew::Uniform, 0);
    // Absent keys can be far slower than insertions.
    pace::SAMPLING.hold(BUILD_CHECKS, |some| {
        look_up(built, Mode::Independent, &mut checks, some.count(), &mut |work| work())
    })
}

// SAFETY: spans and traces name the table's own memory, which this keeps alive. Only lookups rewind,
// and a lookup never borrows the table mutably, so not even a custom table can free an array. The
// workloads that share the table are on this thread, and none runs while a meter drives another.
unsafe impl Operations for Workload {
    fn spans(&self) -> Vec<Span> {
        self.table.borrow().subject.spans()
    }

    fn run(&mut self, operations: usize) {
        if let Next::Lookups(lookups) = &mut self.next {
            self.table.borrow().subject.look_up(self.mode, lookups.take(operations), operations);
        } else if let Err(failure) = self.perform(operations, &mut |work| work()) {
            self.failure.get_or_insert(failure);
        }
    }

    fn trace(&mut self, before_touch: &mut dyn FnMut(Range<usize>)) -> Option<Footprint> {
        let built = &mut *self.table.borrow_mut();
        let mut tracer = built.can(Ability::Trace).then(|| Tracer::new(before_touch))?;
        match &mut self.next {
            Next::Build => return None,
            Next::Lookups(lookups) => {
                built.subject.trace_lookup(self.mode, lookups.take(1).next_key(), &mut tracer);
            }
            Next::Churn { timed, mixing } => {
                let (table, keys) = built.churning().expect(CHURNS);
                let traced =
                    churn::drive(table, &keys.script(*timed, mixing, 1), |table, actions, keys| {
                        table.trace(actions, keys, &mut tracer)
                    });
                self.failure = self.failure.take().or(traced.err());
            }
        }
        Some(tracer.footprint)
    }

    fn rewind(&mut self, operations: usize) -> bool {
        let Next::Lookups(lookups) = &mut self.next else { return false };
        lookups.rewind(operations);
        true
    }
}
