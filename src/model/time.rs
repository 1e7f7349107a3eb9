//! How long a lookup should take: traced lookups, played on a sketch of an out-of-order core.
//!
//! Every cost comes from a calibration kernel. The trace says which lines each lookup needs, what
//! they wait for, and where its path differs from the usual one.

use std::collections::{BTreeMap, HashMap, VecDeque};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::record::Pipeline;
use crate::terms::{Array, Mode};

/// The instructions that a lookup is taken to need: to make its key and hash it, for each step, and
/// for each read after a step's first. A pipeline also has to queue and prefetch each step.
const START_INSTRUCTIONS: f64 = 30.0;
const STEP_INSTRUCTIONS: f64 = 20.0;
const READ_INSTRUCTIONS: f64 = 3.0;
const QUEUE_INSTRUCTIONS: f64 = 20.0;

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
    /// Lines that the lookup had not touched yet, nor any line beside them.
    pub scattered_lines: usize,
    /// Its other new lines.
    pub following_lines: usize,
}

/// A place that a line can come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Supply {
    /// The share of an array's touched lines that it serves.
    pub share: f64,
    pub latency_ns: f64,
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
    /// When the memory system can take another line.
    supplied: f64,
}

impl Core<'_> {
    /// One lookup, whose key is known at `key_known`.
    fn speculate(&mut self, path: &Path, predictor: &Predictor, key_known: f64) {
        let turns = path.turns();
        self.dispatch(START_INSTRUCTIONS);
        let hashed = self.dispatched.max(key_known) + START_CYCLES * self.pipeline.cycle_ns;
        let mut decided = hashed;
        for (index, step) in path.steps.iter().enumerate() {
            let addressed = if step.from_key { hashed } else { decided };
            let arrived = self.load(step, addressed.max(self.dispatched));
            decided = arrived + STEP_CYCLES * self.pipeline.cycle_ns;
            self.retired = self.retired.max(decided);
            self.unretired.push_back((self.instructions, self.retired));
            self.dispatch(step.instructions());
            if predictor.errs(&turns[..=index], turns[index + 1]) {
                self.dispatched = self.dispatched.max(decided) + self.pipeline.mispredict_ns;
            }
        }
    }

    /// One lookup of a prefetch pipeline, which waits only for the memory system to take its lines.
    fn pipeline(&mut self, path: &Path) {
        self.dispatch(START_INSTRUCTIONS);
        for step in &path.steps {
            self.dispatch(step.instructions() + QUEUE_INSTRUCTIONS);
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
        let behind_first = (busy - supply.scattered_ns).max(0.0);
        (asked + behind_first).max(self.supplied - supply.scattered_ns) + supply.latency_ns
    }
}

impl Step {
    fn instructions(&self) -> f64 {
        STEP_INSTRUCTIONS + (self.reads - 1) as f64 * READ_INSTRUCTIONS
    }
}
