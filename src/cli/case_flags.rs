//! The flags that choose cases. Each takes a comma list, and the cases are their cross product.

use std::ops::RangeInclusive;

use clap::ValueEnum;
use itertools::Itertools;

use super::{Usage, values};
use crate::record::Params;
use crate::record::layouts::{AUTO, HASHBROWN};
use crate::suite::custom::Entrant;
use crate::suite::grid::Grid;
use crate::table::{Design, Kick, Layout};
use crate::terms::{Bytes, Filter, InsertRule, KeySet, Mode, Operation, Skew, TagSource};

/// Some hours' worth.
const MOST_CASES: usize = 10_000;

pub(super) const KEYS: RangeInclusive<u64> = 1..=2_000_000_000;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Cases (comma lists; the cross product is run)")]
pub(super) struct CaseFlags {
    /// inline, tagged, filtered, chunked, indexed, ordered, unreserved, bloom, probing, hashbrown or auto [default: inline,tagged]
    #[arg(long, value_delimiter = ',', value_parser = |name: &str| Ok::<_, Usage>(name.trim().to_owned()))]
    layout: Vec<String>,
    /// Bytes in an entry: a multiple of 4 from 4 to 256 [default: 32]
    #[arg(long, value_delimiter = ',', value_parser = width)]
    width: Vec<usize>,
    /// Slots in a bucket, 2 to 32 [default: 8]
    #[arg(long, value_delimiter = ',', value_parser = small(Design::BUCKETS))]
    bucket: Vec<usize>,
    /// Bits in a tag, 4 to 16 [default: 8]
    #[arg(long, value_delimiter = ',', value_parser = small(Design::TAG_BITS))]
    tag_bits: Vec<usize>,
    /// Keys over slots, 0.01 to 1 [default: 0.9]
    #[arg(long, value_delimiter = ',', value_parser = values::share(0.01..=1.0))]
    load: Vec<f64>,
    /// In place of --load: as many keys as fill hashbrown to this load, 0.44 to 0.875
    #[arg(long, value_delimiter = ',', value_parser = values::share(0.44..=0.875), conflicts_with_all = ["load", "keys"])]
    hashbrown_load: Vec<f64>,
    /// The share of lookups whose key is not held, 0 to 1 [default: 0]
    #[arg(long, value_delimiter = ',', value_parser = values::share(0.0..=1.0))]
    absent: Vec<f64>,
    /// How one operation relates to the next [default: independent]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    mode: Vec<Mode>,
    /// Bytes of entries, 1 KiB to 1 TiB [default: four times the LLC]
    #[arg(long, value_delimiter = ',', value_parser = values::size(Bytes::kib(1)..=Bytes::gib(1024)))]
    size: Vec<Bytes>,
    /// In place of --size: keys held, 1 to 2G
    #[arg(long, value_delimiter = ',', value_parser = values::count(KEYS), conflicts_with = "size")]
    keys: Vec<u64>,
    /// What to measure [default: lookup]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    op: Vec<Operation>,
    /// Which keys are held [default: uniform]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    key_set: Vec<KeySet>,
    /// Which keys are looked up most [default: uniform]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    skew: Vec<Skew>,
    /// What an insertion tries before it kicks [default: kick-first]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    insert: Vec<InsertRule>,
    /// How a victim is chosen [default: random]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    kick: Vec<Kick>,
    /// Churn the table, with this many kicks before overflow, 0 to 100000 [default for insert, remove and mix: 2]
    #[arg(long, value_delimiter = ',', value_parser = small(Design::KICKS))]
    cap: Vec<usize>,
    /// Insertions for which oldest-spare spares a kicked key, 1 to 256 [default: 1]
    #[arg(long, value_delimiter = ',', value_parser = small(Design::SPARES))]
    spare: Vec<usize>,
    /// Lookups an insertion, 0 to 10000; implies --op mix [default: 1]
    #[arg(long, value_delimiter = ',', value_parser = values::number(0.0..=10_000.0))]
    mix: Vec<f64>,
    /// What a bucket remembers of its keys that live elsewhere [default: the layout's own]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    filter: Vec<Filter>,
    /// Which hash bits make the tag [default: independent]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    tag_source: Vec<TagSource>,
}

pub(super) fn small(
    range: RangeInclusive<usize>,
) -> impl Fn(&str) -> Result<usize, String> + Clone + Send + Sync {
    let count = values::count(*range.start() as u64..=*range.end() as u64);
    move |text| count(text).map(|count| count as usize)
}

pub(super) fn width(text: &str) -> Result<usize, String> {
    let width = small(Design::WIDTHS)(text.trim().trim_end_matches(['B', 'b'])).ok();
    width.filter(|width| width.is_multiple_of(4)).ok_or_else(|| {
        format!(
            "expected a multiple of 4 from {} to {}",
            Design::WIDTHS.start(),
            Design::WIDTHS.end()
        )
    })
}

impl CaseFlags {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }

    /// The cases, with `custom` as one more layout whose width is the default.
    pub fn cases(&self, custom: Option<Entrant>) -> Result<Vec<Params>, Usage> {
        let lengths = [
            self.layout.len().max(2),
            self.width.len(),
            self.bucket.len(),
            self.tag_bits.len(),
            self.load.len(),
            self.hashbrown_load.len(),
            self.absent.len(),
            self.mode.len(),
            self.size.len(),
            self.keys.len(),
            self.op.len(),
            self.key_set.len(),
            self.skew.len(),
            self.insert.len(),
            self.kick.len(),
            self.cap.len(),
            self.spare.len(),
            self.mix.len(),
            self.filter.len(),
            self.tag_source.len(),
        ];
        let product =
            lengths.into_iter().fold(1usize, |product, len| product.saturating_mul(len.max(1)));
        if product > MOST_CASES {
            return Err(Usage(format!(
                "the case flags make {product} cases, and a run takes 1 to {MOST_CASES}: shorten their lists"
            )));
        }
        let narrow = |values: &[usize]| values.iter().map(|&value| value as u32).collect_vec();
        let mixing = self.op.is_empty() && !self.mix.is_empty();
        let grid = Grid::base()
            .widths(&custom.map(|custom| custom.width).into_iter().collect_vec())
            .absent(if custom.is_some() && !self.any() { &[0.0, 1.0] } else { &[] })
            .operations(if mixing { &[Operation::Mix] } else { &self.op })
            .widths(&self.width)
            .sizes(&self.size)
            .vary(|params| &mut params.keys, &self.keys)
            .loads(&self.load)
            .vary(|params| &mut params.hashbrown_load, &self.hashbrown_load)
            .vary(|params| &mut params.key_set, &self.key_set)
            .buckets(&self.bucket)
            .layouts(&self.layouts(custom)?)
            .tag_bits(&self.tag_bits)
            .vary(|params| &mut params.tag_source, &self.tag_source)
            .vary(|params| &mut params.filter, &self.filter)
            .vary(|params| &mut params.insert, &self.insert)
            .caps(&narrow(&self.cap))
            .kicks(&self.kick)
            .vary(|params| &mut params.spare, &narrow(&self.spare))
            .vary(|params| &mut params.mix, &self.mix)
            .vary(|params| &mut params.skew, &self.skew)
            .absent(&self.absent)
            .modes(&self.mode);
        Ok(grid.cases())
    }

    fn layouts(&self, custom: Option<Entrant>) -> Result<Vec<String>, Usage> {
        let custom = custom.map(|custom| custom.name.to_owned());
        let ours = Layout::value_variants().iter().map(Layout::to_string);
        let known =
            ours.chain([HASHBROWN, AUTO].map(str::to_owned)).chain(custom.clone()).collect_vec();
        if !known.iter().all_unique() {
            return Err(Usage(format!(
                "your table needs a name other than {}",
                custom.unwrap_or_default()
            )));
        }
        if self.layout.is_empty() {
            let rivals =
                custom.into_iter().flat_map(|name| [name, HASHBROWN.to_owned(), AUTO.to_owned()]);
            return Ok([Layout::Inline, Layout::Tagged]
                .map(|layout| layout.to_string())
                .into_iter()
                .chain(rivals)
                .collect());
        }
        let find = |name: &String| {
            let found = known.iter().find(|known| known.eq_ignore_ascii_case(name)).cloned();
            found.ok_or_else(|| {
                Usage(format!("--layout {name:?} is not one of {}", known.join(", ")))
            })
        };
        self.layout.iter().map(find).collect()
    }
}
