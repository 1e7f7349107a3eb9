//! From a case's parameters to the table that it needs.

use super::churning::FEWEST_IN_BURSTS;
use super::custom::Entrant;
use super::hashbrown;
use crate::record::Params;
use crate::record::layouts::{AUTO, CONTROL};
use crate::table::auto::hashbrown_slots;
use crate::table::{Design, KickLimit, Layout, Region, TableError};
use crate::terms::{Bytes, KeySet, Operation, Pages, Skew, Term};
use crate::workload::{Churn, Keys, KeysError, Lookups};

/// The keys that the control's stream is drawn from.
const CONTROL_KEYS: u64 = 1 << 20;

/// What a run decides for all its cases.
#[derive(Clone, Copy)]
pub(super) struct Context {
    /// The entry bytes of a table that has no size of its own.
    pub default_size: Bytes,
    pub seed: u64,
    pub custom: Option<Entrant>,
}

/// A table to build. Cases with equal blueprints share one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Blueprint {
    pub kind: Kind,
    pub width: usize,
    pub held: u64,
    pub key_set: KeySet,
    pub pages: Pages,
    pub seed: u64,
    pub life: Life,
    pub twin: bool,
    pub bytes: Bytes,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Ours(Design),
    Foreign(Entrant),
    Control { finds_keys: bool },
}

/// What happens to a table before it is measured.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Life {
    Filled,
    Churned,
    /// Nothing: filling it is what is measured, afresh for each sample.
    Rebuilt,
}

/// Why a case has no table.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unbuildable {
    #[error("there is no layout {0:?} with entries of {1} bytes")]
    Layout(String, usize),
    #[error("{0:?} has entries of {1} bytes only")]
    OtherWidth(&'static str, usize),
    #[error("there is no kick policy {0:?}")]
    Kick(String),
    #[error("only the cuckoo layouts can be churned")]
    NotCuckoo,
    #[error("{0} is out of range")]
    OutOfRange(&'static str),
    #[error("this size and load leave no room for a key")]
    NoKeys,
    #[error(
        "insertions and removals are timed apart only with {FEWEST_IN_BURSTS} keys or more; use --op mix"
    )]
    TooFewForBursts,
    #[error("--size or --keys asks for {0} slots, and a table has 1 to {most}", most = Design::SLOTS.end())]
    TooManySlots(usize),
    #[error(transparent)]
    Design(#[from] TableError),
    #[error(transparent)]
    Keys(#[from] KeysError),
}

impl Blueprint {
    pub fn new(params: &Params, context: &Context) -> Result<Self, Unbuildable> {
        let name = params.layout.as_deref().unwrap_or_default();
        let width = params.width.unwrap_or(16);
        check_ranges(params, width)?;
        let (held, slots) = if name == CONTROL {
            (CONTROL_KEYS, 0)
        } else {
            keys_and_slots(params, width, context)
        };
        if held == 0 {
            return Err(Unbuildable::NoKeys);
        }
        if slots > *Design::SLOTS.end() {
            return Err(Unbuildable::TooManySlots(slots));
        }
        if matches!(params.op, Operation::Insert | Operation::Remove) && held < FEWEST_IN_BURSTS {
            return Err(Unbuildable::TooFewForBursts);
        }
        let (pages, seed) = (params.pages.unwrap_or_default(), context.seed);
        let foreign = [hashbrown::entrant(width), context.custom].into_iter().flatten();
        let kind = if let Some(layout) = Layout::from_word(name) {
            Kind::Ours(Design { pages, seed, ..design(params, Design::new(layout, width, slots))? })
        } else if name == AUTO {
            Kind::Ours(Design {
                pages,
                seed,
                ..Design::auto(width, params.absent.unwrap_or(0.5), held as usize)
            })
        } else if name == CONTROL {
            Kind::Control { finds_keys: params.absent == Some(0.0) }
        } else {
            let entrant =
                { foreign }.find(|entrant| (entrant.name, entrant.width) == (name, width));
            Kind::Foreign(entrant.ok_or_else(|| match context.custom {
                Some(custom) if custom.name == name => {
                    Unbuildable::OtherWidth(custom.name, custom.width)
                }
                _ => Unbuildable::Layout(name.to_owned(), width),
            })?)
        };
        let life = match (params.op, params.cap) {
            (Operation::Build, _) => Life::Rebuilt,
            (_, None) => Life::Filled,
            _ if Layout::from_word(name)
                .is_some_and(|layout: Layout| layout.features().buckets) =>
            {
                Life::Churned
            }
            _ => return Err(Unbuildable::NotCuckoo),
        };
        let bytes = match kind {
            Kind::Ours(design) => design.bytes()?,
            Kind::Foreign(entrant) => (entrant.bytes_for)(held as usize),
            Kind::Control { .. } => Bytes(0),
        };
        let (key_set, twin) = (params.key_set.unwrap_or_default(), params.twin.is_some());
        let blueprint = Self { kind, width, held, key_set, pages, seed, life, twin, bytes };
        blueprint.keys()?;
        Ok(blueprint)
    }

    /// The keys to hold and, after them, as many to miss.
    pub fn keys(&self) -> Result<Keys, KeysError> {
        match self.life {
            Life::Churned => Churn::keys(self.key_set, self.width, self.held, self.seed),
            Life::Filled | Life::Rebuilt => {
                Keys::new(self.key_set, self.width, 2 * self.held, self.seed)
            }
        }
    }

    /// The most memory that the table takes, with each array rounded up to this kernel's pages.
    pub fn peak_bytes(&self) -> Bytes {
        /// For scripts, samples and the case itself.
        const ASIDE: Bytes = Bytes::mib(4);
        /// Another's table does not say beforehand how many arrays it has.
        const FOREIGN_ARRAYS: u64 = 2;
        let mapped = |bytes: u64| Region::footprint(bytes as usize, self.pages).0;
        let table = match self.kind {
            Kind::Ours(design) if self.life == Life::Churned => {
                // A bound on the share in overflow, times the block's three slots a key.
                let share =
                    0.12 + 0.25 / f64::from(design.limit.kicks() + 1) + 0.5 / design.bucket as f64;
                let overflow =
                    self.bytes.0 as f64 * share * 3.0 * self.held as f64 / design.slots as f64;
                // The record of live keys has a bit for each that ever went in, and grows by doubling.
                let roster = 4 * self.held;
                design
                    .footprint()
                    .map_or(u64::MAX, |table| table.0 + mapped(overflow as u64) + roster)
            }
            Kind::Ours(design) => design.footprint().map_or(u64::MAX, |table| table.0),
            Kind::Foreign(_) => {
                let rounding = mapped(self.bytes.0) - self.bytes.0;
                self.bytes.0.saturating_add(rounding.saturating_mul(FOREIGN_ARRAYS))
            }
            Kind::Control { .. } => 0,
        };
        Bytes(table.saturating_add(ASIDE.0))
    }

    /// The memory of the list of keys that `params` looks up, if it has one.
    pub fn list_bytes(&self, params: &Params) -> Bytes {
        if lists_its_keys(params) { Lookups::list_bytes(self.held) } else { Bytes(0) }
    }

    /// What `auto` chose, in the terms of a case.
    pub fn chosen(&self, params: &Params) -> Option<Params> {
        let Kind::Ours(design) = self.kind else { return None };
        (params.layout.as_deref() == Some(AUTO)).then(|| Params {
            op: params.op,
            layout: Some(design.layout.to_string()),
            bucket: Some(design.bucket),
            tag_bits: design.layout.features().tag_bits.then_some(design.tag_bits),
            load: Some(
                (self.held as f64 / design.slots.next_multiple_of(design.bucket) as f64 * 1e3)
                    .round()
                    / 1e3,
            ),
            insert: Some(design.insert),
            ..Params::default()
        })
    }
}

/// Flags have ranges of their own, but a library call or an edited record may hold anything.
fn check_ranges(params: &Params, width: usize) -> Result<(), Unbuildable> {
    let is_share = |share: f64| (0.0..=1.0).contains(&share);
    let checks = [
        ("width", Design::WIDTHS.contains(&width)),
        ("absent", params.absent.is_none_or(is_share)),
        ("load", params.load.is_none_or(|load| is_share(load) && load > 0.0)),
        (
            "hashbrown_load",
            params.hashbrown_load.is_none_or(|load| Params::HASHBROWN_LOADS.contains(&load)),
        ),
        ("mix", params.mix.is_none_or(|mix| (0.0..f64::INFINITY).contains(&mix))),
    ];
    checks
        .iter()
        .find(|(_, holds)| !holds)
        .map_or(Ok(()), |(name, _)| Err(Unbuildable::OutOfRange(name)))
}

/// Whether the keys of a case's lookups are read from a list, and not computed.
pub(super) fn lists_its_keys(params: &Params) -> bool {
    let irregular = params.skew.unwrap_or_default() != Skew::Uniform
        || params.key_set == Some(KeySet::Colliding)
        || (params.cap.is_some() && params.absent != Some(1.0));
    params.op == Operation::Lookup && irregular
}

fn keys_and_slots(params: &Params, width: usize, context: &Context) -> (u64, usize) {
    let load = params.hashbrown_load.or(params.load).unwrap_or(1.0);
    if let Some(keys) = params.keys {
        return (keys, (keys as f64 / load).ceil() as usize);
    }
    let entries = params.size.unwrap_or(context.default_size).0.div_ceil(width as u64) as usize;
    let slots = match (params.hashbrown_load, params.size) {
        // A table under half full grows, or its keys and a compact rival would fit in the cache.
        (None, None) => entries.max((entries as f64 * 0.5 / load) as usize),
        (None, Some(_)) => entries,
        (Some(_), Some(_)) => 1 << entries.max(1).ilog2(),
        // The keys alone fill the default size, so that the most compact rival has it too.
        (Some(_), None) => hashbrown_slots((entries as f64 * 0.875 / load) as usize),
    };
    ((slots as f64 * load) as u64, slots)
}

fn design(params: &Params, usual: Design) -> Result<Design, Unbuildable> {
    let kick = params.kick.as_ref().map(|name| {
        crate::table::Kick::from_word(name).ok_or_else(|| Unbuildable::Kick(name.clone()))
    });
    Ok(Design {
        bucket: params.bucket.unwrap_or(usual.bucket),
        tag_bits: params.tag_bits.unwrap_or(usual.tag_bits),
        tag_source: params.tag_source.unwrap_or(usual.tag_source),
        filter: params.filter,
        insert: params.insert.unwrap_or(usual.insert),
        kick: kick.transpose()?.unwrap_or(usual.kick),
        limit: params.cap.map_or(usual.limit, KickLimit::Overflow),
        spare: params.spare.unwrap_or(usual.spare),
        ..usual
    })
}
