//! How long a lookup should take: traced lookups, played on a sketch of an out-of-order core.
//!
//! Every cost comes from a calibration kernel. The trace says which lines each lookup needs, what
//! they wait for, and where its path differs from the usual one.

use std::collections::{BTreeMap, HashMap, VecDeque};

use cacheline_base::terms::{Array, Mode};
use cacheline_record::Pipeline;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The instructions that a lookup is taken to need, as Callgrind counts them in the tagged and inline
/// loops: to make its key and hash it, for each step, and for each read of a key or a bucket's tags.
/// A pipeline also has to prefetch and queue each visit to a bucket.
const START_INSTRUCTIONS: f64 = 40.0;
const STEP_INSTRUCTIONS: f64 = 4.0;
const READ_INSTRUCTIONS: f64 = 4.0;
const QUEUE_INSTRUCTIONS: f64 = 56.0;

/// The cycles from a lookup's start to its first address, and from a line to what it decides.
const START_CYCLES: f64 = 30.0;
const STEP_CYCLES: f64 = 12.0;

/// What one traced lookup did.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub steps: Vec<Step>,
    pub found: bool,
}

/// Reads that can be in flight together.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub array: Array,
    /// Whether the key alone gives the addresses, so that only a branch lies between this step and
    /// the one before.
    pub from_key: bool,
    pub reads: usize,
    /// The bytes in those reads, and from the first of them to the last.
    pub bytes: usize,
    pub reach: usize,
    /// Lines that the lookup had not touched yet, nor any line beside them.
    pub scattered_lines: usize,
    /// Its other new lines.
    pub following_lines: usize,
}

/// A place that a line can come from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Supply {
    /// The share of an array's touched lines that it serves.
    pub share: f64,
    pub latency_ns: f64,
    /// What is added to that each time that the lines asked for together double.
    pub doubling_ns: f64,
    /// How long a scattered line, and a following one, hold up the lines behind them.
    pub scattered_ns: f64,
    pub following_ns: f64,
}

/// The nanoseconds that a lookup takes, if lookups go as `paths` do.
pub fn lookup_ns(
    paths: &[Path],
    mode: Mode,
    supplies: &BTreeMap<Array, Vec<Supply>>,
    pipeline: &Pipeline,
) -> f64 {
    let mut core = Core {
        pipeline,
        supplies,
        random: Xoshiro256PlusPlus::seed_from_u64(0),
        dispatched: 0.0,
        instructions: 0.0,
        retired: 0.0,
        unretired: VecDeque::new(),
        waiting: Vec::new(),
        wrong_paths: VecDeque::new(),
        supplied: 0.0,
    };
    let predictor = Predictor::trained_on(paths);
    for path in paths {
        match mode {
            Mode::Batched => core.pipeline(path),
            Mode::Independent => core.speculate(path, &predictor, 0.0),
            Mode::Dependent => core.speculate(path, &predictor, core.retired),
        }
    }
    core.retired.max(core.dispatched) / paths.len() as f64
}

/// What a lookup does next, as far as its branches can tell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Turn {
    Read { array: Array, from_key: bool },
    End { found: bool },
}

impl Path {
    fn turns(&self) -> Vec<Turn> {
        let read = |&Step { array, from_key, .. }| Turn::Read { array, from_key };
        self.steps.iter().map(read).chain([Turn::End { found: self.found }]).collect()
    }
}

/// Keys are random, so the best that a branch predictor can do is to expect the commonest turn.
struct Predictor {
    expected: HashMap<Vec<Turn>, Turn>,
}

impl Predictor {
    fn trained_on(paths: &[Path]) -> Self {
        let choices = paths.iter().map(Path::turns).flat_map(|turns| {
            (1..turns.len()).map(move |taken| (turns[..taken].to_vec(), turns[taken]))
        });
        let rarest_first = choices.counts().into_iter().sorted_by_key(|((_, turn), n)| (*n, *turn));
        Self { expected: rarest_first.map(|(choice, _)| choice).collect() }
    }

    fn errs(&self, taken: &[Turn], next: Turn) -> bool {
        self.expected.get(taken) != Some(&next)
    }
}

/// The core's state. Times are nanoseconds since the first lookup.
struct Core<'a> {
    pipeline: &'a Pipeline,
    supplies: &'a BTreeMap<Array, Vec<Supply>>,
    random: Xoshiro256PlusPlus,
    /// When the latest instruction entered the core, and how many have.
    dispatched: f64,
    instructions: f64,
    /// When all of them will be done.
    retired: f64,
    /// Loads in the window: each one's place among the instructions, and when it can retire.
    unretired: VecDeque<(f64, f64)>,
    /// When each instruction that needs a load's value can run, latest first.
    waiting: Vec<f64>,
    /// How far the core ran past each mispredicted branch, among the instructions, and when.
    wrong_paths: VecDeque<(f64, f64)>,
    /// When the memory system can take another line.
    supplied: f64,
}

impl Core<'_> {
    /// One lookup, whose key is known at `key_known`.
    fn speculate(&mut self, path: &Path, predictor: &Predictor, key_known: f64) {
        let turns = path.turns();
        self.dispatch(START_INSTRUCTIONS);
        // A wrong path comes to the same later keys, so their first lines are on the way.
        while self.wrong_paths.pop_front_if(|(reach, _)| *reach < self.instructions).is_some() {}
        let begun = self.wrong_paths.front().map_or(self.dispatched, |&(_, time)| time);
        let hashed = begun.max(key_known) + START_CYCLES * self.pipeline.cycle_ns;
        let mut decided = hashed;
        for (index, step) in path.steps.iter().enumerate() {
            let addressed = if step.from_key { hashed } else { decided };
            let arrived = self
                .load(step, if index == 0 { addressed } else { addressed.max(self.dispatched) });
            decided = arrived.max(self.dispatched) + STEP_CYCLES * self.pipeline.cycle_ns;
            self.retired = self.retired.max(decided);
            self.unretired.push_back((self.instructions, self.retired));
            self.dispatch_waiting(step.instructions(), decided);
            if predictor.errs(&turns[..=index], turns[index + 1]) {
                self.run_wrong_path(path, decided);
                self.dispatched = self.dispatched.max(decided) + self.pipeline.mispredict_ns;
            }
        }
    }

    /// Notes how many lookups like `path` the core starts before it learns of its error, at `until`.
    fn run_wrong_path(&mut self, path: &Path, until: f64) {
        let Pipeline { window, waiting, instruction_ns, .. } = *self.pipeline;
        let each_waits: f64 = path.steps.iter().map(Step::instructions).sum();
        let by_waiting = (waiting - each_waits) / each_waits * (each_waits + START_INSTRUCTIONS);
        let reach = window.min(by_waiting).min((until - self.dispatched) / instruction_ns);
        self.wrong_paths.push_back((self.instructions + reach, self.dispatched));
    }

    /// One lookup of a prefetch pipeline, which waits only for the memory system to take its lines.
    fn pipeline(&mut self, path: &Path) {
        self.dispatch(START_INSTRUCTIONS);
        for step in &path.steps {
            let is_visit = step.from_key && step.scattered_lines > 0;
            self.dispatch(step.instructions() + if is_visit { QUEUE_INSTRUCTIONS } else { 0.0 });
            self.load(step, 0.0);
        }
        self.retired = self.supplied;
    }

    /// Lets `instructions` in, as soon as the loads a whole window before them have retired.
    fn dispatch(&mut self, instructions: f64) {
        self.instructions += instructions;
        self.dispatched += instructions * self.pipeline.instruction_ns;
        let oldest = self.instructions - self.pipeline.window;
        while let Some((place, retires)) = self.unretired.pop_front_if(|load| load.0 < oldest) {
            let held_up = (oldest - place) * self.pipeline.instruction_ns;
            self.dispatched = self.dispatched.max(retires + held_up);
        }
    }

    /// The same for instructions that cannot run until `ready`, of which the core holds fewer.
    fn dispatch_waiting(&mut self, instructions: f64, ready: f64) {
        let room = (self.pipeline.waiting as usize).max(1);
        for _ in 0..instructions as usize {
            if self.waiting.len() >= room {
                self.dispatched = self.dispatched.max(self.waiting.pop().unwrap_or_default());
            }
            self.waiting.insert(self.waiting.partition_point(|&other| other >= ready), ready);
            self.dispatch(1.0);
        }
    }

    /// When the lines of `step` arrive, if they are asked for at `asked`.
    fn load(&mut self, step: &Step, asked: f64) -> f64 {
        let supplies = &self.supplies[&step.array];
        let mut draw: f64 = self.random.random();
        let serves = |supply: &&Supply| {
            draw -= supply.share;
            draw < 0.0
        };
        let supply = match step.scattered_lines + step.following_lines {
            0 => &supplies[0],
            _ => supplies.iter().find(serves).unwrap_or(&supplies[0]),
        };
        let busy = step.scattered_lines as f64 * supply.scattered_ns
            + step.following_lines as f64 * supply.following_ns;
        // Steps are played in program order and not in order of time, so this is a running total.
        self.supplied = self.supplied.max(self.dispatched.min(asked)) + busy;
        let lines = (step.scattered_lines + step.following_lines).max(1) as f64;
        let behind_first = (busy - supply.scattered_ns).max(lines.log2() * supply.doubling_ns);
        (asked + behind_first).max(self.supplied - supply.scattered_ns) + supply.latency_ns
    }
}

impl Step {
    /// A value is read by words, and keys that lie close together are compared by vectors.
    fn instructions(&self) -> f64 {
        let singly = (self.reads as f64 * READ_INSTRUCTIONS).max(self.bytes as f64 / 8.0);
        STEP_INSTRUCTIONS + singly.min(self.reach as f64 / 4.0).max(READ_INSTRUCTIONS)
    }
}

#[cfg(test)]
mod tests;
