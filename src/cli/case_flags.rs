//! The flags that choose cases. Each takes a comma list, and the cases are their cross product.

use std::ops::RangeInclusive;

use cacheline_base::terms::Term;
use itertools::Itertools;

use super::list::{List, items, list};
use super::values::{small, word};
use super::{Usage, values};
use crate::record::Params;
use crate::record::layouts::{AUTO, HASHBROWN};
use crate::suite::bearing;
use crate::suite::custom::{Entrant, built_in_names};
use crate::suite::grid::Grid;
use crate::table::{Design, Kick, Layout};
use crate::terms::{Bytes, Filter, InsertRule, KeySet, Mode, Operation, Skew, TagSource};

/// Some hours' worth.
const MOST_CASES: usize = 10_000;

pub(super) const KEYS: RangeInclusive<u64> = 1..=2_000_000_000;

/// Up to the most slots at the greatest width, in whole gibibytes.
const SIZES: RangeInclusive<Bytes> =
    Bytes::kib(1)..=Bytes::gib((*Design::SLOTS.end() as u64 * *Design::WIDTHS.end() as u64) >> 30);

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Cases (comma lists; the cross product is run)")]
pub(super) struct CaseFlags {
    /// inline, tagged, filtered, chunked, indexed, ordered, unreserved, bloom, probing, hashbrown or auto [default: inline,tagged]
    #[arg(long, value_parser = list(|name: &str| Ok::<_, Usage>(name.trim().to_owned())))]
    layout: Vec<List<String>>,
    /// Bytes in an entry: a multiple of 4 from 4 to 256 [default: 32]
    #[arg(long, value_parser = list(values::width))]
    width: Vec<List<usize>>,
    /// Slots in a bucket, 2 to 32 [default: 8]
    #[arg(long, value_parser = list(small(Design::BUCKETS)))]
    bucket: Vec<List<usize>>,
    /// Bits in a tag, 4 to 16 [default: 8]
    #[arg(long, value_parser = list(small(Design::TAG_BITS)))]
    tag_bits: Vec<List<usize>>,
    /// Keys over slots, 0.01 to 1 [default: 0.9]
    #[arg(long, value_parser = list(values::share(0.01..=1.0)))]
    load: Vec<List<f64>>,
    /// In place of --load: as many keys as fill hashbrown to this load, 0.44 to 0.875
    #[arg(long, value_parser = list(values::share(Params::HASHBROWN_LOADS)), conflicts_with_all = ["load", "keys"])]
    hashbrown_load: Vec<List<f64>>,
    /// The share of lookups whose key is not held, 0 to 1 [default: 0]
    #[arg(long, value_parser = list(values::share(0.0..=1.0)))]
    absent: Vec<List<f64>>,
    /// How one operation relates to the next [default: independent]
    #[arg(long, value_parser = list(word::<Mode>()))]
    mode: Vec<List<Mode>>,
    /// Bytes of entries, from 1 KiB up to 4 billion entries [default: four times the LLC]
    #[arg(long, value_parser = list(values::size(SIZES)))]
    size: Vec<List<Bytes>>,
    /// In place of --size: keys held, 1 to 2G
    #[arg(long, value_parser = list(values::count(KEYS)), conflicts_with = "size")]
    keys: Vec<List<u64>>,
    /// What to measure [default: lookup]
    #[arg(long, value_parser = list(values::one_of(&Operation::ALL[..5])))]
    op: Vec<List<Operation>>,
    /// Which keys are held [default: uniform]
    #[arg(long, value_parser = list(word::<KeySet>()))]
    key_set: Vec<List<KeySet>>,
    /// Which keys are looked up most [default: uniform]
    #[arg(long, value_parser = list(word::<Skew>()))]
    skew: Vec<List<Skew>>,
    /// What an insertion tries before it kicks [default: kick-first]
    #[arg(long, value_parser = list(word::<InsertRule>()))]
    insert: Vec<List<InsertRule>>,
    /// How a victim is chosen [default: random]
    #[arg(long, value_parser = list(word::<Kick>()))]
    kick: Vec<List<Kick>>,
    /// Churn the table, with this many kicks before overflow, 0 to 100000 [default for insert, remove and mix: 2]
    #[arg(long, value_parser = list(small(Design::KICKS)))]
    cap: Vec<List<usize>>,
    /// Insertions for which oldest-spare spares a kicked key, 1 to 256 [default: 1]
    #[arg(long, value_parser = list(small(Design::SPARES)))]
    spare: Vec<List<usize>>,
    /// Lookups per insertion, 0 to 10000; implies --op mix [default: 1]
    #[arg(long, value_parser = list(values::number(0.0..=10_000.0)))]
    mix: Vec<List<f64>>,
    /// What a bucket remembers of its keys that live elsewhere [default: the layout's own]
    #[arg(long, value_parser = list(word::<Filter>()))]
    filter: Vec<List<Filter>>,
    /// Which hash bits make the tag [default: independent]
    #[arg(long, value_parser = list(word::<TagSource>()))]
    tag_source: Vec<List<TagSource>>,
}

/// A cross product that is being made, and each value that a flag put in it.
struct Product {
    grid: Grid,
    /// The cases that it has, or would have if there were no limit.
    size: usize,
    /// Each as a case with that parameter alone.
    asked: Vec<Params>,
}

impl Product {
    fn times<T: Clone>(mut self, field: fn(&mut Params) -> &mut Option<T>, values: &[T]) -> Self {
        self.size = self.size.saturating_mul(values.len().max(1));
        if self.size <= MOST_CASES {
            self.grid = self.grid.vary(field, values);
            self.asked.extend(values.iter().map(|value| {
                let mut alone = Params::default();
                *field(&mut alone) = Some(value.clone());
                alone
            }));
        }
        self
    }
}

impl CaseFlags {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }

    /// The cases, with `custom` as one more layout whose width is the default.
    pub fn cases(&self, custom: Option<Entrant>) -> Result<Vec<Params>, Usage> {
        let narrow =
            |lists| items(lists).into_iter().map(|value: usize| value as u32).collect_vec();
        let kicks = items(&self.kick).iter().map(Kick::to_string).collect_vec();
        let mixing = self.op.is_empty() && !self.mix.is_empty();
        let operations = if mixing { vec![Operation::Mix] } else { items(&self.op) };
        let grid = Grid::base()
            .widths(&custom.map(|custom| custom.width).into_iter().collect_vec())
            .absent(if custom.is_some() && !self.any() { &[0.0, 1.0] } else { &[] })
            .operations(&operations);
        let Product { grid, size, asked } =
            Product { grid, size: operations.len().max(1), asked: Vec::new() }
                .times(|params| &mut params.width, &items(&self.width))
                .times(|params| &mut params.size, &items(&self.size))
                .times(|params| &mut params.keys, &items(&self.keys))
                .times(|params| &mut params.load, &items(&self.load))
                .times(|params| &mut params.hashbrown_load, &items(&self.hashbrown_load))
                .times(|params| &mut params.key_set, &items(&self.key_set))
                .times(|params| &mut params.bucket, &items(&self.bucket))
                .times(|params| &mut params.layout, &self.layouts(custom)?)
                .times(|params| &mut params.tag_bits, &items(&self.tag_bits))
                .times(|params| &mut params.tag_source, &items(&self.tag_source))
                .times(|params| &mut params.filter, &items(&self.filter))
                .times(|params| &mut params.insert, &items(&self.insert))
                .times(|params| &mut params.cap, &narrow(&self.cap))
                .times(|params| &mut params.kick, &kicks)
                .times(|params| &mut params.spare, &narrow(&self.spare))
                .times(|params| &mut params.mix, &items(&self.mix))
                .times(|params| &mut params.skew, &items(&self.skew))
                .times(|params| &mut params.absent, &items(&self.absent))
                .times(|params| &mut params.mode, &items(&self.mode));
        if size > MOST_CASES {
            return Err(Usage(format!(
                "the case flags make {size} cases, and a run takes 1 to {MOST_CASES}: shorten their lists"
            )));
        }
        let asked = asked.iter().flat_map(Params::fields).filter(|(name, _)| *name != "op");
        let unheeded =
            bearing::unheeded(asked, grid.as_asked()).into_iter().map(|(name, value, needs)| {
                format!("--{} {value} bears on none of the cases: {needs}", name.replace('_', "-"))
            });
        match unheeded.format("\n").to_string() {
            refusal if refusal.is_empty() => Ok(grid.cases()),
            refusal => Err(Usage(refusal)),
        }
    }

    fn layouts(&self, custom: Option<Entrant>) -> Result<Vec<String>, Usage> {
        let custom = custom.map(|custom| custom.name.to_owned());
        if self.layout.is_empty() {
            let rivals =
                custom.into_iter().flat_map(|name| [name, HASHBROWN.to_owned(), AUTO.to_owned()]);
            return Ok([Layout::Inline, Layout::Tagged]
                .map(|layout| layout.to_string())
                .into_iter()
                .chain(rivals)
                .collect());
        }
        let known = built_in_names().chain(custom).collect_vec();
        let find = |name: &String| {
            let found = known.iter().find(|known| known.eq_ignore_ascii_case(name)).cloned();
            found.ok_or_else(|| {
                Usage(format!("--layout {name:?} is not one of {}", known.join(", ")))
            })
        };
        items(&self.layout).iter().map(find).collect()
    }
}
