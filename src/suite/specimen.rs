//! A table that has been built, and what is known of it.

use std::io;
use std::ops::Range;

use itertools::Itertools;

use super::blueprint::{Blueprint, Kind, Life};
use super::custom::Setup;
use super::pace::{self, TooSlow};
use super::subject::{self, Control, Subject};
use crate::machine::huge_page_share;
use crate::record::{ArrayFacts, Metric, Metrics, Reading, Source, TableFacts};
use crate::table::memory::Span;
use crate::table::{InsertError, KeyHasher, Residence, TableError, key_bytes};
use crate::terms::{Bytes, Mode};
use crate::workload::{Churn, Keys, KeysError};

/// Keys made at a time for a build. They stay in L1.
const BATCH: usize = 1024;

/// Why a case ended without results.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    /// The machine's fault and not the case's, which therefore stays pending.
    #[error("the kernel refused memory for a table")]
    NoMemory,
    #[error("{0}")]
    Unmade(String),
    #[error(transparent)]
    TooSlow(#[from] TooSlow),
    #[error("the build stopped at load {load:.3}: {cause}")]
    Build { load: f64, cause: InsertError },
    #[error("the table gave wrong answers")]
    WrongAnswers,
    #[error(transparent)]
    Keys(#[from] KeysError),
}

impl From<TableError> for Failure {
    fn from(error: TableError) -> Self {
        match error {
            TableError::Memory(cause) if cause.kind() == io::ErrorKind::OutOfMemory => {
                Self::NoMemory
            }
            other => Self::Unmade(other.to_string()),
        }
    }
}

impl From<InsertError> for Failure {
    /// A churned table has an overflow block, so it has no other reason to turn a key away.
    fn from(error: InsertError) -> Self {
        if error == InsertError::OutOfMemory { Self::NoMemory } else { Self::WrongAnswers }
    }
}

pub(super) struct Specimen {
    pub blueprint: Blueprint,
    pub subject: Box<dyn Subject>,
    pub keys: Keys,
    /// Present if the table churns.
    pub churn: Option<Churn>,
    census: Option<Metrics>,
}

impl Specimen {
    /// The table as its cases expect to find it, except that one which churns has yet to be aged.
    pub fn new(blueprint: Blueprint) -> Result<Self, Failure> {
        let subject = empty(&blueprint)?;
        let mut specimen =
            Self { blueprint, subject, keys: blueprint.keys()?, churn: None, census: None };
        // One whose builds are timed is filled too, which shows its size and that it fills in time.
        pace::FILLING.hold(blueprint.held, |keys| specimen.fill(Mode::Batched, keys))?;
        if blueprint.life == Life::Churned {
            specimen.churn = Some(Churn::new(
                blueprint.key_set,
                blueprint.width,
                blueprint.held,
                blueprint.seed,
            )?);
        }
        Ok(specimen)
    }

    /// Replaces the table with an empty one. The two are never alive together.
    pub fn clear(&mut self) -> Result<(), Failure> {
        self.subject = Box::new(Control(None));
        self.subject = empty(&self.blueprint)?;
        Ok(())
    }

    /// Inserts the keys that have these `indices`.
    pub fn fill(&mut self, mode: Mode, indices: Range<u64>) -> Result<(), Failure> {
        let mut batch = [0; BATCH];
        for start in indices.clone().step_by(BATCH) {
            let batch = &mut batch[..BATCH.min((indices.end - start) as usize)];
            batch.iter_mut().zip(start..).for_each(|(key, index)| *key = self.keys.key(index));
            match self.subject.insert_all(mode, batch) {
                Ok(()) => {}
                Err(InsertError::OutOfMemory) => return Err(Failure::NoMemory),
                Err(cause) => {
                    let table = self.subject.ours().map(|ours| ours.plain());
                    let load = table.map_or(0.0, |table| table.len() as f64 / table.slots() as f64);
                    return Err(Failure::Build { load, cause });
                }
            }
        }
        Ok(())
    }

    pub fn is_control(&self) -> bool {
        matches!(self.blueprint.kind, Kind::Control { .. })
    }

    /// Its arrays, or why those that it shows cannot be all its memory.
    pub fn arrays(&self) -> Result<Vec<Span>, &'static str> {
        let Blueprint { held, width, .. } = self.blueprint;
        let mut spans = self.subject.spans();
        spans.retain(|span| span.len > 0);
        if spans.is_empty() {
            Err("the table's `arrays` shows no memory")
        } else if Span::any_overlap(&spans) {
            Err("the table's `arrays` shows some memory twice")
        } else if total(&spans).0 < held * (width - key_bytes(width)) as u64 {
            Err("the table's `arrays` shows less memory than its values take")
        } else {
            Ok(spans)
        }
    }

    /// Its size, or the most that was planned for it if it does not show that.
    pub fn bytes_at_most(&self) -> Bytes {
        self.arrays().map_or(self.blueprint.bytes, |spans| total(&spans))
    }

    /// The memory of its largest array.
    pub fn largest_array(&self) -> &[u8] {
        let largest = self.subject.spans().into_iter().max_by_key(|span| span.len);
        // SAFETY: the span is of the table, which stays as it is while it is borrowed.
        largest.map_or(&[], |span| unsafe { span.bytes() })
    }

    pub fn facts(&self, llc: Bytes) -> TableFacts {
        let spans = self.arrays().map_or(Vec::new(), |_| self.subject.spans());
        let arrays = spans.iter().map(|span| span.array).sorted().dedup().map(|array| {
            let parts = spans.iter().filter(|span| span.array == array);
            ArrayFacts {
                array,
                bytes: parts.map(|span| Bytes(span.len as u64)).sum(),
                metrics: Metrics::new(),
            }
        });
        TableFacts {
            keys: self.blueprint.held,
            load: self
                .subject
                .slots()
                .filter(|&slots| slots > 0)
                .map(|slots| self.blueprint.held as f64 / slots as f64),
            llc_ratio: (!spans.is_empty()).then(|| total(&spans).0 as f64 / llc.0 as f64),
            huge_page_share: huge_page_share(&spans),
            specialised: self.subject.is_specialised(),
            compiled: None,
            arrays: arrays.collect(),
        }
    }

    /// Its size, and where its keys live. A churned table is steady, so one count serves its cases.
    pub fn metrics(&mut self) -> Metrics {
        let (bytes, held) = (self.arrays().map(|spans| total(&spans)), self.blueprint.held as f64);
        let has_buckets =
            matches!(self.blueprint.kind, Kind::Ours(design) if design.layout.features().buckets);
        let census = self.census.get_or_insert_with(|| {
            let Some(table) = self.subject.ours().filter(|_| has_buckets) else {
                return Metrics::new();
            };
            let mut in_second = 0;
            table.plain().for_each(&mut |_, _, residence| {
                in_second += usize::from(residence == Residence::Second)
            });
            let counts = [
                (Metric::SecondShare, in_second),
                (Metric::OverflowShare, table.plain().overflow_len()),
            ];
            counts
                .map(|(metric, keys)| (metric, Reading::exact(keys as f64 / held, Source::Trace)))
                .into()
        });
        let size = |per: f64| {
            bytes.map_or_else(Reading::missing, |bytes| {
                Reading::exact(bytes.0 as f64 / per, Source::Allocation)
            })
        };
        let sizes = [(Metric::TableBytes, size(1.0)), (Metric::BytesPerKey, size(held))];
        census.clone().into_iter().chain(sizes).collect()
    }
}

fn total(spans: &[Span]) -> Bytes {
    spans.iter().map(|span| Bytes(span.len as u64)).sum()
}

fn empty(blueprint: &Blueprint) -> Result<Box<dyn Subject>, TableError> {
    match blueprint.kind {
        Kind::Ours(design) => subject::ours(&design),
        Kind::Control { finds_keys } => Ok(Box::new(Control(finds_keys.then_some([0; _])))),
        Kind::Foreign(entrant) => {
            let (keys, hasher) = (blueprint.held as usize, KeyHasher::new(blueprint.seed));
            Ok((entrant.new)(&Setup { keys, hasher, pages: blueprint.pages })?)
        }
    }
}
