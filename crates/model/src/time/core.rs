//! A sketch of an out-of-order core: its window, its queues and what it runs on a wrong path.

use std::collections::VecDeque;

use cacheline_record::{Chains, Pipeline};

use super::branches::Error;
use super::code::Work;
use super::lookup::{Lookup, Stage, Supply};
use super::path::Role;

/// Where an instruction runs.
#[derive(Clone, Copy)]
enum Unit {
    Scalar,
    Vector,
}

/// What the core ran past a mispredicted branch. It comes to the same later keys as the right path,
/// so it asks for their lines early.
struct WrongPath {
    /// How far it got, among the instructions.
    reach: f64,
    began: f64,
    /// When the memory system could take another of its lines.
    supplied: f64,
}

/// The core's state. Times are nanoseconds since the first lookup.
pub(super) struct Core<'a> {
    pub pipeline: &'a Pipeline,
    /// Left out where a record lacks them: they are short beside a missed line.
    chains: Chains,
    /// A lookup that goes as the branch predictor expects. Every lookup on a wrong path is like it.
    usual: &'a Lookup,
    /// When the latest instruction entered the core, and how many have.
    pub dispatched: f64,
    instructions: f64,
    /// When all of them will be done.
    pub retired: f64,
    /// Loads in the window: each one's place among the instructions, and when it can retire.
    unretired: VecDeque<(f64, f64)>,
    /// When each instruction that needs a load's value can run, latest first.
    waiting: Vec<f64>,
    waiting_vectors: Vec<f64>,
    wrong_paths: VecDeque<WrongPath>,
    /// When the memory system can take another line.
    supplied: f64,
}

impl<'a> Core<'a> {
    pub fn new(pipeline: &'a Pipeline, usual: &'a Lookup) -> Self {
        Self {
            pipeline,
            chains: pipeline.chains.unwrap_or_default(),
            usual,
            dispatched: 0.0,
            instructions: 0.0,
            retired: 0.0,
            unretired: VecDeque::new(),
            waiting: Vec::new(),
            waiting_vectors: Vec::new(),
            wrong_paths: VecDeque::new(),
            supplied: 0.0,
        }
    }

    /// When all that it has been given will be done.
    pub fn finished(&self) -> f64 {
        self.retired.max(self.dispatched).max(self.supplied)
    }

    /// One lookup, whose key may not be known until `key_known`.
    pub fn speculate(&mut self, lookup: &Lookup, key_known: Option<f64>) {
        let (Pipeline { cycle_ns, mispredict_ns, .. }, chains) = (*self.pipeline, self.chains);
        self.dispatch(lookup.start);
        while self.wrong_paths.pop_front_if(|path| path.reach < self.instructions).is_some() {}
        let hashed =
            |begun: f64| begun.max(key_known.unwrap_or(0.0)) + chains.start_cycles * cycle_ns;
        let begun = self.dispatched;
        // When the latest bucket or scan was decided, and when all the steps so far were.
        let (mut matched, mut decided, mut together) = (0.0, 0.0_f64, 0.0);
        let mut foreseen = self.usual.stages.iter().filter(|stage| stage.is_found_by_key()).count();
        for stage in &lookup.stages {
            self.dispatch(stage.work.free);
            self.dispatch_waiting(Unit::Scalar, stage.work.addressing, matched);
            let is_foreseen = stage.is_found_by_key() && foreseen > 0;
            foreseen -= usize::from(is_foreseen);
            let (asked, served) = match self.wrong_paths.front_mut().filter(|_| is_foreseen) {
                Some(path) => {
                    path.supplied += stage.busy_ns();
                    (hashed(path.began), path.supplied)
                }
                None => {
                    let is_entry = stage.step.role == Role::Entry;
                    let addressed = if is_entry { matched } else { hashed(begun) };
                    let asked = addressed.max(self.dispatched);
                    (asked, self.queue(stage))
                }
            };
            // A lone lookup waits for the slowest of all its lines in flight. Where lookups overlap,
            // the measured sizes of the queues allow for that already.
            let overlaps = key_known.is_some() && asked < decided;
            together = stage.missed_lines() + if overlaps { together } else { 0.0 };
            let done = self.read(stage, asked, served, together);
            decided = decided.max(done);
            if stage.step.role != Role::Entry {
                matched = done.max(matched);
            }
            let known = match stage.error {
                None => continue,
                Some(Error::Found) => decided,
                Some(Error::Match) => matched.max(self.dispatched),
            };
            self.run_wrong_path(known);
            self.dispatched = self.dispatched.max(known) + mispredict_ns;
        }
        if lookup.fences {
            self.retired = self.retired.max(self.dispatched) + chains.fence_cycles * cycle_ns;
        }
    }

    /// Notes how many lookups the core starts before it learns of its error, at `until`.
    fn run_wrong_path(&mut self, until: f64) {
        let lookup = self.usual;
        let Pipeline { window, waiting, waiting_vectors, instruction_ns, .. } = *self.pipeline;
        let work = || lookup.stages.iter().map(|stage| stage.work);
        let each = lookup.start + work().map(Work::total).sum::<f64>();
        let vectors = |work: Work| if waiting_vectors.is_some() { 0.0 } else { work.vectors };
        let each_waits: f64 =
            work().map(|work| work.addressing + work.waiting + vectors(work)).sum();
        let by_waiting = (waiting - each_waits) / each_waits * each;
        let reach = window.min(by_waiting).min((until - self.dispatched) / instruction_ns);
        let (began, supplied) = (self.dispatched, self.supplied.max(self.dispatched));
        self.wrong_paths.push_back(WrongPath { reach: self.instructions + reach, began, supplied });
    }

    /// Gives the lines of `stage` to the memory system, and returns when it has taken them all. Steps
    /// are played in program order and not in order of time, so this is a running total.
    pub fn queue(&mut self, stage: &Stage) -> f64 {
        self.supplied = self.supplied.max(self.dispatched) + stage.busy_ns();
        self.supplied
    }

    /// Loads the lines of `stage`, which were `asked` for and `served` as the last of some that miss
    /// `together`, and lets in the instructions that wait for them. Returns when those are done.
    fn read(&mut self, stage: &Stage, asked: f64, served: f64, together: f64) -> f64 {
        let (Pipeline { cycle_ns, instruction_ns, .. }, chains) = (*self.pipeline, self.chains);
        let Supply { latency_ns, doubling_ns, scattered_ns, .. } = stage.supply;
        let behind_first =
            (stage.busy_ns() - scattered_ns).max(together.max(1.0).log2() * doubling_ns);
        let arrived = (asked + behind_first).max(served - scattered_ns) + latency_ns;
        let Work { waiting, vectors, .. } = stage.work;
        let deciding = (chains.step_cycles * cycle_ns).max((waiting + vectors) * instruction_ns);
        let decided = arrived.max(self.dispatched) + deciding;
        self.retired = self.retired.max(decided);
        self.unretired.push_back((self.instructions, self.retired));
        self.dispatch_waiting(Unit::Vector, vectors, decided);
        self.dispatch_waiting(Unit::Scalar, waiting, decided);
        decided
    }

    /// Lets `instructions` in, as soon as the loads a whole window before them have retired.
    pub fn dispatch(&mut self, instructions: f64) {
        self.instructions += instructions;
        self.dispatched += instructions * self.pipeline.instruction_ns;
        let oldest = self.instructions - self.pipeline.window;
        while let Some((place, retires)) = self.unretired.pop_front_if(|load| load.0 < oldest) {
            let held_up = (oldest - place) * self.pipeline.instruction_ns;
            self.dispatched = self.dispatched.max(retires + held_up);
        }
    }

    /// The same for instructions that cannot run until `ready`, of which the core holds fewer.
    fn dispatch_waiting(&mut self, unit: Unit, instructions: f64, ready: f64) {
        for _ in 0..instructions as usize {
            let (queue, room) = match (unit, self.pipeline.waiting_vectors) {
                (Unit::Vector, Some(room)) => (&mut self.waiting_vectors, room),
                _ => (&mut self.waiting, self.pipeline.waiting),
            };
            if queue.len() >= (room as usize).max(1) {
                self.dispatched = self.dispatched.max(queue.pop().unwrap_or_default());
            }
            queue.insert(queue.partition_point(|&other| other >= ready), ready);
            self.dispatch(1.0);
        }
    }
}
