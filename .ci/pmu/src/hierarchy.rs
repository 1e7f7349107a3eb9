//! The simulated core: two caches, a TLB, a prefetcher of adjacent lines and a branch predictor.

use rustc_hash::FxHashSet;

use crate::silicon::Silicon;

pub const L2_LINES: usize = 8192;

#[derive(Clone, Copy)]
pub enum Cause {
    Demand,
    Software,
    Hardware,
}

#[derive(Clone, Copy)]
pub enum Level {
    L1,
    L2,
    Llc,
}

#[derive(Default)]
pub struct Counts {
    pub instructions: u64,
    pub mispredictions: u64,
    pub walks: u64,
    misses: [[u64; 3]; 3],
}

impl Counts {
    pub fn misses(&self, cause: Cause, level: Level) -> u64 {
        self.misses[level as usize][cause as usize]
    }

    pub fn all_misses(&self, level: Level) -> u64 {
        self.misses[level as usize].iter().sum()
    }

    pub fn cycles(&self) -> u64 {
        let waits = 10 * self.misses(Cause::Demand, Level::L1)
            + 80 * self.misses(Cause::Demand, Level::Llc);
        self.instructions / 3 + 15 * self.mispredictions + waits
    }
}

/// Sets of eight, each with its latest entry first.
struct Lru(Vec<[u64; 8]>);

impl Lru {
    fn of(entries: usize) -> Self {
        Self(vec![[u64::MAX; 8]; entries / 8])
    }

    /// Whether `entry` was there. It is now.
    fn touch(&mut self, entry: u64) -> bool {
        let index = entry as usize & (self.0.len() - 1);
        let set = &mut self.0[index];
        let way = set.iter().position(|&held| held == entry);
        set.copy_within(..way.unwrap_or(7), 1);
        set[0] = entry;
        way.is_some()
    }
}

pub struct Core {
    pub counts: Counts,
    l1: Lru,
    l2: Lru,
    tlb: Lru,
    silicon: Silicon,
    /// The lines of this stretch. It is far slower than the real one, and would lose them to other work.
    seen: FxHashSet<u64>,
    /// The real prefetchers fetch the neighbours of these lines long before the next step asks for one.
    latest_from_memory: [u64; 4],
    history: u64,
    predictions: Vec<u8>,
}

impl Core {
    pub fn new() -> Self {
        Self {
            counts: Counts::default(),
            l1: Lru::of(512),
            l2: Lru::of(L2_LINES),
            tlb: Lru::of(8192),
            silicon: Silicon::new(),
            seen: FxHashSet::default(),
            latest_from_memory: [0; _],
            history: 0,
            predictions: vec![0; 4096],
        }
    }

    /// Starts a stretch.
    pub fn resume(&mut self, has_lost_translations: bool) {
        self.seen.clear();
        self.latest_from_memory.fill(0);
        if has_lost_translations {
            self.tlb.0.fill([u64::MAX; 8]);
        }
    }

    /// A system call is not counted, but takes room in L1.
    pub fn run_the_kernel(&mut self) {
        (0..128).for_each(|line| _ = self.l1.touch(1 << 60 | line));
    }

    pub fn access(&mut self, address: u64, cause: Cause) {
        let line = address / 64;
        self.counts.walks += u64::from(!self.tlb.touch(address / 4096));
        if self.l1.touch(line) {
            return;
        }
        let is_near_a_miss = self.latest_from_memory.iter().any(|other| other.abs_diff(line) < 16);
        let is_in_memory =
            self.seen.insert(line) && (is_near_a_miss || self.silicon.is_in_memory(address));
        let levels = if is_in_memory { 3 } else { 1 + usize::from(!self.l2.touch(line)) };
        self.counts.misses[..levels].iter_mut().for_each(|misses| misses[cause as usize] += 1);
        if is_in_memory {
            self.l2.touch(line);
            self.latest_from_memory.rotate_right(1);
            self.latest_from_memory[0] = line;
            if self.seen.insert(line ^ 1) {
                self.l2.touch(line ^ 1);
                self.counts.misses[1..]
                    .iter_mut()
                    .for_each(|misses| misses[Cause::Hardware as usize] += 1);
            }
        }
    }

    pub fn branch(&mut self, address: u64, is_taken: bool) {
        let prediction = &mut self.predictions[(address ^ self.history << 6) as usize % 4096];
        self.counts.mispredictions += u64::from((*prediction >= 2) != is_taken);
        *prediction =
            if is_taken { (*prediction + 1).min(3) } else { prediction.saturating_sub(1) };
        self.history = self.history << 1 | u64::from(is_taken);
    }
}
