//! The designs worth measuring for a user's own table, by the cache and time models.

use std::time::Duration;

use itertools::{Itertools, iproduct};

use super::blueprint::{Blueprint, Context, Kind};
use super::grid::{Grid, with_controls};
use super::profile;
use super::specimen::Specimen;
use super::trial::Stream;
use crate::model::predict::Conditions;
use crate::record::layouts::{AUTO, HASHBROWN};
use crate::record::{Calibration, Case, Machine, Metric, Params, Reading, Source};
use crate::table::{Design, Layout};
use crate::terms::{Bytes, InsertRule, Operation};

/// Keys in the small table whose trace stands for the real one's.
const MODELLED_KEYS: u64 = 16_384;

const LOADS: [f64; 3] = [0.7, 0.85, 0.95];

/// A design that is predicted to be this many times slower than the best is not measured.
const HOPELESS: f64 = 2.5;

/// The most keys, and bytes of entries, that are measured within a minute.
const MOST_LOOKED_UP: (u64, Bytes) = (24_000_000, Bytes::gib(1));
const MOST_INSERTED: (u64, Bytes) = (4_000_000, Bytes::mib(256));

/// The memory of a whole shortlist, over the bytes of its keys' entries.
const SHORTLIST_TABLES: u64 = 12;

/// The designs that could serve a user's lookups.
pub(crate) struct Candidates {
    /// Their width, absent share, key count, mode and pages.
    pub workload: Params,
    pub max_table: Option<Bytes>,
    pub seed: u64,
}

impl Candidates {
    /// The memory of the smallest design, whether it fits or not.
    pub fn smallest(&self) -> Option<Bytes> {
        self.designs().iter().filter_map(|params| Some(self.unlimited(params)?.bytes)).min()
    }

    /// Every design that fits, with what the models expect of it on `machine`, fastest first.
    pub fn forecasts(&self, machine: &Machine, calibration: &Calibration) -> Vec<Case> {
        let conditions = Conditions {
            machine,
            calibration,
            pipeline: calibration.pipeline,
            idle_stay_ms: calibration.idle_stay_ms(),
            mode: self.workload.mode.unwrap_or_default(),
            pages: self.workload.pages.unwrap_or_default(),
        };
        let designs = self.designs().into_iter();
        let forecasts = designs.filter_map(|params| self.forecast(params, &conditions));
        forecasts.sorted_by(|left, right| predicted(left).total_cmp(&predicted(right))).collect()
    }

    /// Of `forecasts`, the fastest, the smallest that is within `tie` of it, and each other layout's
    /// best; then what `auto` would choose, and hashbrown, which the models cannot judge.
    pub fn shortlist(&self, forecasts: &[Case], tie: f64) -> Vec<Params> {
        let best = forecasts.first().map_or(0.0, predicted);
        let hopeful = forecasts.iter().filter(|case| predicted(case) <= HOPELESS * best);
        let leaders = hopeful.unique_by(|case| &case.params.layout);
        let tied = forecasts.iter().filter(|case| predicted(case) < (1.0 + tie) * best);
        let smallest = tied.min_by_key(|case| case.value(Metric::BytesPerKey).map(f64::to_bits));
        let ours =
            forecasts.iter().take(1).chain(smallest).chain(leaders).map(|case| case.params.clone());
        let all = ours.chain(self.autos_choice()).chain(self.named(HASHBROWN));
        all.filter(|params| self.blueprint(params).is_some()).unique_by(Params::id).collect()
    }

    /// The cases that measure `shortlist`: lookups, and with `writes` builds too. To end within a
    /// minute and `memory`, they may have fewer keys than were asked about.
    pub fn cases(
        &self,
        shortlist: &[Params],
        writes: bool,
        llc: Bytes,
        memory: Bytes,
    ) -> Vec<Params> {
        let kinds = [
            Some((Operation::Lookup, MOST_LOOKED_UP)),
            writes.then_some((Operation::Build, MOST_INSERTED)),
        ];
        let cases = kinds.into_iter().flatten().flat_map(|(op, (most_keys, most_bytes))| {
            let most_bytes = most_bytes.min(Bytes(memory.0 / SHORTLIST_TABLES));
            let bytes = |keys: u64| Bytes(keys * self.workload.width.unwrap_or_default() as u64);
            let mut keys = self.workload.keys.unwrap_or_default();
            // Halving keeps hashbrown's load. A table beyond the LLC stays beyond it.
            while (keys > most_keys || bytes(keys) > most_bytes) && bytes(keys / 2) > llc {
                keys /= 2;
            }
            let scaled = move |params: &Params| {
                Grid::of(Params { keys: Some(keys), op, ..params.clone() }).cases()
            };
            shortlist.iter().flat_map(scaled)
        });
        with_controls(cases.collect())
    }

    /// What `Design::auto` gives, as a design like any other.
    pub fn autos_choice(&self) -> Option<Params> {
        let auto = self.named(AUTO)?;
        let Params { layout, bucket, tag_bits, load, insert, .. } =
            self.blueprint(&auto)?.chosen(&auto)?;
        let load = load.map(|load| (load * 100.0).round() / 100.0);
        Some(self.at_true_load(Params { layout, bucket, tag_bits, load, insert, ..auto }))
    }

    /// Slots come in whole buckets, so with few keys several loads make one table, which has none of them.
    fn at_true_load(&self, params: Params) -> Params {
        let true_load = || {
            let (keys, bucket) = (params.keys? as f64, params.bucket?);
            let slots = ((keys / params.load?).ceil() as usize).next_multiple_of(bucket);
            Some((100.0 * keys / slots as f64).ceil() / 100.0)
        };
        Params {
            load: true_load().filter(|&load| Some(load) < params.load).or(params.load),
            ..params
        }
    }

    fn named(&self, layout: &str) -> Option<Params> {
        Grid::of(self.workload.clone()).layouts(&[layout]).cases().pop()
    }

    /// The shapes that have compiled loops and can win somewhere, at each load.
    fn designs(&self) -> Vec<Params> {
        use Layout::*;
        let chunk = match self.workload.width {
            Some(4) => 12,
            Some(8) => 7,
            Some(12) => 8,
            _ => 14,
        };
        let shapes = [
            (Inline, 4, 8),
            (Inline, 8, 8),
            (Inline, 16, 8),
            (Tagged, 8, 8),
            (Tagged, 8, 16),
            (Tagged, 16, 8),
            (Filtered, 7, 8),
            (Filtered, 7, 16),
            (Filtered, 15, 8),
            (Chunked, chunk, 8),
        ];
        let design = |((layout, bucket, tag_bits), load): ((Layout, _, _), _)| {
            let ruled = Params { insert: Some(InsertRule::TrySecond), ..self.workload.clone() };
            let grid = Grid::of(ruled).layouts(&[layout]).buckets(&[bucket]);
            grid.tag_bits(&[tag_bits]).loads(&[load]).cases()
        };
        let designs =
            iproduct!(shapes, LOADS).flat_map(design).map(|params| self.at_true_load(params));
        designs.chain(self.autos_choice()).unique_by(Params::id).collect()
    }

    /// `None` if the table cannot be built, or is too large.
    fn blueprint(&self, params: &Params) -> Option<Blueprint> {
        self.unlimited(params).filter(|table| self.max_table.is_none_or(|most| table.bytes <= most))
    }

    fn unlimited(&self, params: &Params) -> Option<Blueprint> {
        Blueprint::new(params, &Context { default_size: Bytes(0), seed: self.seed, custom: None })
            .ok()
    }

    fn forecast(&self, params: Params, conditions: &Conditions) -> Option<Case> {
        let real = self.blueprint(&params)?;
        let Kind::Ours(design) = real.kind else { return None };
        let held = real.held.min(MODELLED_KEYS);
        let scale = real.held as f64 / held as f64;
        let kind = Kind::Ours(Design { slots: (design.slots as f64 / scale) as usize, ..design });
        let mut small = Specimen::new(Blueprint { kind, held, ..real }).ok()?;
        let mut stream = Stream::new(&params, &mut small, self.seed);
        let line_bytes = conditions.machine.line_bytes;
        let traced = profile::trace(&mut stream.on(&mut small), line_bytes, 1, Duration::MAX)?;
        let profile = traced.scaled(scale, line_bytes);
        let prediction = conditions.predict(&profile);
        let touched = profile.popularity.values().map(|used| used.touches()).sum();
        let readings = [
            (Metric::NsPredicted, prediction.ns, Source::Model),
            (Metric::LlcMissesPredicted, prediction.llc.values().sum(), Source::Model),
            (Metric::LinesTouched, touched, Source::Trace),
            (Metric::BytesPerKey, real.bytes.0 as f64 / real.held as f64, Source::Allocation),
        ];
        let metrics =
            readings.map(|(metric, value, source)| (metric, Reading::exact(value, source)));
        Some(Case { metrics: metrics.into(), ..Case::new(params) })
    }
}

fn predicted(case: &Case) -> f64 {
    case.value(Metric::NsPredicted).unwrap_or(f64::INFINITY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_designs_are_one_table_and_each_has_the_load_in_its_name() {
        for (keys, width, absent) in
            iproduct!([1, 10, 100, 1000, 50_000_000], [8, 16, 32], [0.0, 1.0])
        {
            let workload = Params {
                keys: Some(keys),
                width: Some(width),
                absent: Some(absent),
                ..Params::default()
            };
            let candidates = Candidates { workload, max_table: None, seed: 1 };
            let tables = candidates.designs().into_iter().map(|params| {
                let Kind::Ours(design) = candidates.unlimited(&params).unwrap().kind else {
                    panic!("{params:?}")
                };
                let slots = design.slots.next_multiple_of(design.bucket);
                let load = keys as f64 / slots as f64;
                assert!((load - params.load.unwrap()).abs() <= 0.011, "{load} in {params:?}");
                (design.layout, design.bucket, design.tag_bits, (load * 100.0).round() as u32)
            });
            assert!(tables.collect_vec().iter().all_unique(), "{keys} keys of {width} bytes");
        }
    }
}
