//! The churn model: the buckets read in a full table whose keys keep being replaced.

use std::{array, mem};

use cacheline_base::footprint::Footprint;
use cacheline_base::terms::{Filter, InsertRule, Term};
use cacheline_record::Metric;
use cacheline_subjects::workload::Random;
use cacheline_table::raw::{Plain, Tracer};
use cacheline_table::{Design, Kick, KickLimit, Layout};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use crate::census::{self, Filling, LARGE};
use crate::limits::{MIXES, ModelError, within};
use crate::runs::{Means, Runs, Sample, summarise};

/// Keys replaced in a run, for each slot.
const TURNOVERS: u64 = 8;

/// Replacements that are drawn at a time.
const LOOKAHEAD: usize = 128;

/// The costs that every case has, and their lookups an insertion.
pub(crate) const STANDARD_MIXES: [(Metric, f64); 7] = [
    (Metric::OpCostAt01, 0.1),
    (Metric::OpCostAt03, 0.3),
    (Metric::OpCostAt1, 1.0),
    (Metric::OpCostAt3, 3.0),
    (Metric::OpCostAt10, 10.0),
    (Metric::OpCostAt30, 30.0),
    (Metric::OpCostAt100, 100.0),
];

/// A table under churn. The default has the published size and load, and random kicks at cap 2.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChurnModel {
    /// Slots in the table. They are rounded up to whole buckets.
    pub slots: usize,
    /// Keys, those in overflow included, over slots.
    pub load: f64,
    /// Slots in a bucket.
    pub bucket: usize,
    /// How a victim is chosen.
    #[serde(deserialize_with = "word")]
    pub kick: Kick,
    /// Kicks before the key in hand goes to overflow.
    pub cap: u32,
    /// The insertions, this one included, for which [`Kick::OldestSpare`] spares a kicked key.
    pub spare: u32,
    /// What an insertion tries before it kicks.
    pub insert: InsertRule,
    /// What a bucket remembers of its keys that live elsewhere. `None` is no filter.
    pub filter: Option<Filter>,
}

impl Default for ChurnModel {
    fn default() -> Self {
        Self {
            slots: 16_384,
            load: 0.95,
            bucket: 8,
            kick: Kick::default(),
            cap: 2,
            spare: 1,
            insert: InsertRule::default(),
            filter: None,
        }
    }
}

impl ChurnModel {
    /// The metrics as means over runs, for each of `mixes`, the lookups an insertion behind
    /// [`Metric::OpCost`]. All come from the same runs.
    ///
    /// # Errors
    /// If a field or a mix is out of range, or memory is refused.
    pub fn estimate(&self, runs: Runs, mixes: &[f64]) -> Result<Vec<Means>, ModelError> {
        mixes.iter().try_for_each(|&mix| within("mix", mix, MIXES))?;
        let plan = self.plan()?;
        let mut samples = runs.samples(plan.footprint, |seed| replay(&plan, seed))?;
        let at_mix = |&mix: &f64| {
            for sample in &mut samples {
                for (metric, mix) in STANDARD_MIXES.into_iter().chain([(Metric::OpCost, mix)]) {
                    sample.insert(metric, op_cost(sample, mix));
                }
            }
            summarise(&samples)
        };
        Ok(mixes.iter().map(at_mix).collect())
    }

    /// Roughly the work of one run, in bucket reads, if a quarter of the chains reach the cap.
    #[doc(hidden)]
    pub fn steps(&self) -> Result<f64, ModelError> {
        let cap = f64::from(self.cap);
        let per_kick = match (self.kick, self.insert) {
            (Kick::OldestSpare, _) => 1.0 + cap * f64::from(self.spare) / 100.0,
            (_, InsertRule::HomeBiased) => self.bucket as f64,
            (Kick::Random | Kick::Oldest | Kick::OldestArrival | Kick::RoomBit, _) => 1.0,
            _ => self.bucket as f64,
        };
        let insertions = (TURNOVERS + 1) as f64 * self.plan()?.design.slots as f64;
        Ok(insertions * (4.0 + cap * per_kick / 4.0))
    }

    /// Bucket reads do not depend on the width, so entries are bare keys.
    pub(crate) fn plan(&self) -> Result<Filling, ModelError> {
        let mut design = Design::new(Layout::Tagged, size_of::<u32>(), self.slots);
        design.bucket = self.bucket;
        design.kick = self.kick;
        design.limit = KickLimit::Overflow(self.cap);
        design.spare = self.spare;
        design.insert = self.insert;
        design.filter = self.filter;
        Filling::new(design, self.load)
    }
}

fn op_cost(sample: &Sample, mix: f64) -> Result<f64, &'static str> {
    Ok((sample[&Metric::InsertReads]? + mix * sample[&Metric::RecencyLookup]?) / (1.0 + mix))
}

/// Totals over insertions.
#[derive(Default)]
struct Insertions {
    count: u64,
    reads: u64,
    bit_reads: u64,
    kicks: u64,
    kicks_to_room: u64,
    guided: u64,
    guided_to_room: u64,
}

impl Insertions {
    fn add(&mut self, insertion: &Footprint) {
        self.count += 1;
        self.reads += u64::from(insertion.buckets_read);
        self.bit_reads += u64::from(insertion.bit_reads);
        self.kicks += u64::from(insertion.kicks.made);
        self.kicks_to_room += u64::from(insertion.kicks.found_room);
        self.guided += u64::from(insertion.guided_kicks.made);
        self.guided_to_room += u64::from(insertion.guided_kicks.found_room);
    }

    fn sample(&self) -> Sample {
        let over = |total: u64, why| {
            move |part: u64| if total > 0 { Ok(part as f64 / total as f64) } else { Err(why) }
        };
        let per_insertion = over(self.count, "nothing was inserted");
        let per_kick = over(self.kicks, "no key was kicked");
        let per_guided_kick = over(self.guided, "no kick was guided by a stored bit");
        Sample::from([
            (Metric::InsertReads, per_insertion(self.reads)),
            (Metric::KicksPerInsert, per_insertion(self.kicks)),
            (Metric::BitPrice, per_insertion(self.bit_reads)),
            (Metric::RoomAfterKick, per_kick(self.kicks_to_room)),
            (Metric::BitCoverage, per_kick(self.guided)),
            (Metric::BitAccuracy, per_guided_kick(self.guided_to_room)),
        ])
    }
}

fn replay(plan: &Filling, seed: u64) -> Result<Sample, ModelError> {
    let key = census::keys(seed);
    let mut table = plan.table(seed)?;
    // Indices rise with time, so they give the keys' order of age too.
    let mut held = (0..plan.keys as u32).collect_vec();
    for index in 0..plan.keys {
        table.insert_new(key(index), &[])?;
    }
    let mut random = Random::seed_from_u64(!seed);
    let mut insertions = Insertions::default();
    let unused = plan.keys + TURNOVERS * plan.design.slots as u64;
    for start in (plan.keys..unused).step_by(LOOKAHEAD) {
        let places: [_; LOOKAHEAD] = array::from_fn(|_| random.random_range(0..held.len()));
        if plan.bytes >= LARGE {
            let leaving = places.map(|place| key(held[place].into()));
            let arriving: [_; LOOKAHEAD] = array::from_fn(|ahead| key(start + ahead as u64));
            table.prefetch([leaving, arriving].as_flattened());
        }
        for (fresh, place) in (start..unused).zip(places) {
            let old = mem::replace(&mut held[place], fresh as u32);
            assert!(table.remove(key(old.into())), "the table lost a key");
            let mut tracer = Tracer::counting();
            table.trace_insert_new(key(fresh), &[], &mut tracer)?;
            insertions.add(&tracer.footprint);
        }
    }
    held.sort_unstable();
    let newest_first = held.iter().rev().map(|&index| key(index.into()));
    let mut sample = insertions.sample();
    sample.extend(final_state(&*table, newest_first, (unused..unused + plan.keys).map(key)));
    Ok(sample)
}

fn final_state(
    table: &dyn Plain,
    newest_first: impl Iterator<Item = u64>,
    absent: impl Iterator<Item = u64>,
) -> Sample {
    let reads = |key| {
        let mut tracer = Tracer::counting();
        table.trace_get(key, &mut tracer);
        tracer.footprint.buckets_read
    };
    let (mut second, mut all_reads, mut weighted_reads, mut weights) = (0.0, 0.0, 0.0, 0.0);
    for (reads, rank) in newest_first.map(reads).zip(1u32..) {
        second += f64::from(reads == 2);
        all_reads += f64::from(reads);
        weighted_reads += f64::from(reads) / f64::from(rank);
        weights += 1.0 / f64::from(rank);
    }
    let went_on = absent.filter(|&key| reads(key) > 1).count() as f64;
    let [keys, overflow, slots] =
        [table.held(), table.overflow_len(), table.slots()].map(|count| count as f64);
    Sample::from([
        (Metric::OverflowShare, Ok(overflow / keys)),
        (Metric::SecondShare, Ok(second / keys)),
        (Metric::EmptyShare, Ok((slots - (keys - overflow)) / slots)),
        (Metric::AbsentSecondShare, Ok(went_on / keys)),
        (Metric::EvenLookup, Ok(all_reads / keys)),
        (Metric::RecencyLookup, Ok(weighted_reads / weights)),
    ])
}

fn word<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Kick, D::Error> {
    let word = String::deserialize(deserializer)?;
    Kick::from_word(&word).ok_or_else(|| serde::de::Error::custom(word))
}
