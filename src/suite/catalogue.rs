//! The named suites.

use cacheline_base::terms::Term;

use super::grid::Grid;
use crate::record::layouts::{AUTO, HASHBROWN};
use crate::record::{Machine, Params};
use crate::table::{Kick, Layout};
use crate::terms::{Bytes, InsertRule, KeySet, Mode, Operation, Pages, Skew, TagSource};
use cacheline_base::term;

term! {
    /// A list of cases that answers one question.
    Suite (default Default) {
        /// The main sweeps, designs and policies, in five minutes.
        Default = "default",
        /// The headline cases, which `--quick` runs.
        Quick = "quick",
        /// Entry widths from 4 to 128 bytes, in each mode.
        Widths = "widths",
        /// Tag widths and tag sources.
        Tags = "tags",
        /// Bucket sizes, and where the layouts cross with 4 and 16 slots.
        Buckets = "buckets",
        /// Loads from 0.5 to 0.95.
        Loads = "loads",
        /// Absent shares from none to all.
        Mixes = "mixes",
        /// Huge pages against small ones.
        Pages = "pages",
        /// Tables from inside L1 to tags beyond the LLC.
        Sizes = "sizes",
        /// Every layout and insertion rule.
        Designs = "designs",
        /// Key sets and query skew.
        Keys = "keys",
        /// Kick policies under churn.
        Churn = "churn",
        /// `auto` against hashbrown.
        Peers = "peers",
        /// All of them.
        Full = "full",
    }
}

const WIDTHS: [usize; 6] = [4, 8, 16, 32, 64, 128];
const MODES: [Mode; 3] = [Mode::Independent, Mode::Dependent, Mode::Batched];
const OVERLAPPING: [Mode; 2] = [Mode::Independent, Mode::Batched];
const EXTREMES: [f64; 2] = [0.0, 1.0];
const THIRDS: [f64; 3] = [0.0, 0.5, 1.0];
const MIXES: [f64; 4] = [0.1, 1.0, 10.0, 100.0];
const CAPS: [u32; 4] = [1, 2, 8, 32];

/// Stands in for an L2 whose size the kernel does not report.
const SMALL_L2: Bytes = Bytes::kib(256);

impl Suite {
    pub(crate) fn cases(self, machine: &Machine) -> Vec<Params> {
        self.grid(machine).cases()
    }

    fn grid(self, machine: &Machine) -> Grid {
        let tagged = Grid::base;
        match self {
            Self::Default => default(),
            Self::Quick => both().widths(&[8, 32]).absent(&EXTREMES).and(peers(
                &[32],
                &[0.87],
                &EXTREMES,
                &OVERLAPPING,
            )),
            Self::Widths => both().widths(&WIDTHS).absent(&EXTREMES).modes(&MODES),
            Self::Tags => (tagged().tag_bits(&[4, 8, 12, 16]).modes(&MODES))
                .and(tagged().vary(|params| &mut params.tag_source, TagSource::ALL))
                .absent(&EXTREMES),
            Self::Buckets => (both().buckets(&[2, 4, 8, 16, 32]).absent(&EXTREMES))
                .and(both().buckets(&[4, 16]).widths(&WIDTHS)),
            Self::Loads => both().loads(&[0.5, 0.7, 0.8, 0.9, 0.95]).absent(&EXTREMES),
            Self::Mixes => (tagged().layouts(&["inline", "tagged", HASHBROWN, AUTO]))
                .absent(&[0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0])
                .modes(&OVERLAPPING),
            Self::Pages => {
                both().vary(|params| &mut params.pages, Pages::ALL).absent(&EXTREMES).modes(&MODES)
            }
            Self::Sizes => both().sizes(&sizes(machine)).absent(&EXTREMES),
            Self::Designs => designs()
                .absent(&THIRDS)
                .modes(&OVERLAPPING)
                .and(insert_rules().modes(&OVERLAPPING)),
            Self::Keys => {
                let rivals = || tagged().layouts(&["inline", "tagged", HASHBROWN]);
                (rivals().vary(|params| &mut params.key_set, KeySet::ALL).absent(&EXTREMES))
                    .and(rivals().vary(|params| &mut params.skew, &[Skew::Zipf]))
            }
            Self::Churn => {
                let inline = tagged().layouts(&[Layout::Inline]);
                let tables = (tagged().caps(&CAPS).kicks(Kick::ALL))
                    .and(sidestepping().caps(&[2]).kicks(&[Kick::Oldest, Kick::LookHome]))
                    .and(sidestepping().caps(&[2, 8, 32]).kicks(&[Kick::Random]))
                    .and(inline.caps(&[2]).kicks(&[Kick::Random, Kick::Oldest, Kick::RoomBit]));
                churned(tables, &MIXES)
            }
            Self::Peers => {
                let (widths, loads) = ([8, 32, 128], [0.6, 0.87]);
                let l2 = machine
                    .caches
                    .iter()
                    .find(|cache| cache.level == 2)
                    .and_then(|cache| cache.bytes);
                let in_l2 = [Bytes(l2.unwrap_or(SMALL_L2).0 / 2)];
                peers(&widths, &loads, &THIRDS, &MODES)
                    .and(peers(&widths, &loads, &[], &OVERLAPPING).operations(&[Operation::Build]))
                    .and(peers(&widths, &loads, &THIRDS, &OVERLAPPING).sizes(&in_l2))
            }
            Self::Full => {
                let others = Self::ALL.iter().filter(|&&suite| suite != Self::Full);
                others.map(|suite| suite.grid(machine)).reduce(Grid::and).expect("there are suites")
            }
        }
    }
}

/// Tables that are compared come together, since a set that outgrows the memory is cut in order.
fn default() -> Grid {
    let tagged = Grid::base;
    let kickers = (tagged().kicks(&[Kick::Random, Kick::Oldest, Kick::RoomBit]).caps(&[2]))
        .and(sidestepping().kicks(&[Kick::LookHome]).caps(&[2]));
    (both().absent(&[0.0, 0.5, 0.7, 1.0]))
        .and(both().absent(&EXTREMES).modes(&MODES))
        .and(tagged().tag_bits(&[4, 12, 16]).absent(&EXTREMES))
        .and(tagged().layouts(&[HASHBROWN, AUTO]).absent(&[0.0, 0.7, 1.0]))
        .and(tagged().loads(&[0.5, 0.95]))
        .and(designs().absent(&EXTREMES))
        .and(insert_rules())
        .and(both().loads(&[0.5, 0.95]))
        .and(both().widths(&WIDTHS).absent(&EXTREMES))
        .and(both().buckets(&[4]).widths(&[16, 32]))
        .and(both().buckets(&[16]).widths(&[4, 8, 32]))
        .and(both().sizes(&[Bytes::kib(16), Bytes::kib(256), Bytes::mib(4), Bytes::mib(32)]))
        .and(peers(&[8, 32, 128], &[0.87], &EXTREMES, &OVERLAPPING))
        .and(peers(&[32], &[0.87], &EXTREMES, &[]).layouts(&[Layout::Tagged]))
        .and(churned(kickers, &[1.0, 10.0]))
}

/// The cases that criterion times too.
pub(super) fn headlines() -> Vec<Params> {
    both().absent(&EXTREMES).and(peers(&[32], &[0.87], &[], &[Mode::Batched])).cases()
}

fn both() -> Grid {
    Grid::base().layouts(&[Layout::Inline, Layout::Tagged])
}

fn designs() -> Grid {
    // Eight tags and a filter byte would be padded to 16 bytes.
    let bucket = |layout| if layout == Layout::Filtered { 7 } else { 8 };
    let design = |&layout: &Layout| Grid::base().layouts(&[layout]).buckets(&[bucket(layout)]);
    Layout::ALL.iter().map(design).reduce(Grid::and).expect("there are layouts")
}

fn insert_rules() -> Grid {
    Grid::base().vary(|params| &mut params.insert, InsertRule::ALL)
}

fn sidestepping() -> Grid {
    Grid::base().vary(|params| &mut params.insert, &[InsertRule::TrySecond])
}

fn peers(widths: &[usize], loads: &[f64], absent: &[f64], modes: &[Mode]) -> Grid {
    let rivals = Grid::base().widths(widths).vary(|params| &mut params.hashbrown_load, loads);
    rivals.layouts(&[HASHBROWN, AUTO]).absent(absent).modes(modes)
}

/// Every operation on each of `tables`, at the churn model's load.
fn churned(tables: Grid, mixes: &[f64]) -> Grid {
    let tables = tables.loads(&[0.95]);
    (tables.clone().operations(&[Operation::Insert, Operation::Remove]))
        .and(tables.clone().operations(&[Operation::Mix]).vary(|params| &mut params.mix, mixes))
        .and(tables.clone().absent(&EXTREMES))
        .and(tables.vary(|params| &mut params.skew, &[Skew::Recency]))
}

/// By fours from inside L1, until the tags alone are twice the LLC.
fn sizes(machine: &Machine) -> Vec<Bytes> {
    const ENTRY_BYTES_A_TAG_BYTE: u64 = 32;
    let largest = 2 * ENTRY_BYTES_A_TAG_BYTE * machine.llc_bytes.unwrap_or_default().0;
    let fourfold = |size: &Bytes| (size.0 < largest).then_some(Bytes(size.0 * 4));
    std::iter::successors(Some(Bytes::kib(8)), fourfold).collect()
}
