//! `model lines`.

use clap::builder::BoolishValueParser;

use super::grid::Grid;
use super::{Job, whole};
use crate::cli::values;
use crate::model::{CACHE_LINES, LINE_SIZES, LOADS, LineModel, SLOTS};
use crate::table::{Design, Layout};
use crate::terms::{Filter, InsertRule, TagSource, ZeroTag};

#[derive(clap::Args)]
#[command(next_help_heading = "Cases (comma lists give the cross product)")]
pub(in crate::cli) struct Args {
    /// Bytes in an entry (a multiple of 4 from 4 to 256) [default: 32]
    #[arg(long, value_name = "BYTES", value_delimiter = ',', value_parser = whole(Design::WIDTHS))]
    width: Vec<usize>,
    /// Slots in a bucket (2 to 32) [default: 8]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(Design::BUCKETS))]
    bucket: Vec<usize>,
    /// Bits in a tag (4 to 16) [default: 8]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(Design::TAG_BITS))]
    tag_bits: Vec<usize>,
    /// Keys over slots (0.001 to 1) [default: 0.9]
    #[arg(long, value_name = "SHARE", value_delimiter = ',', value_parser = values::share(LOADS))]
    load: Vec<f64>,
    /// Slots in a table, rounded up to whole buckets (1 to 16777216) [default: 8192]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(SLOTS))]
    slots: Vec<usize>,
    /// Kicks after which the build fails (0 to 100000) [default: 500]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(Design::KICKS))]
    max_kicks: Vec<usize>,
    /// Bytes in a cache line (16, 32, 64 or 128) [default: 64]
    #[arg(long, value_name = "BYTES", value_delimiter = ',', value_parser = line_size)]
    line_bytes: Vec<usize>,
    /// Keep the tagged table's buckets in tag order (yes or no) [default: no]
    #[arg(long, value_name = "YES|NO", value_delimiter = ',', value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, default_missing_value = "yes", hide_possible_values = true)]
    sorted: Vec<bool>,
    /// What the tagged table does with a tag of 0 [default: fold]
    #[arg(long, value_delimiter = ',')]
    zero_tag: Vec<ZeroTag>,
    /// Which hash bits make the tag [default: independent]
    #[arg(long, value_delimiter = ',')]
    tag_source: Vec<TagSource>,
    /// What an insertion tries before it kicks; no rule beats second_share_bound
    /// [default: kick-first]
    #[arg(long, value_delimiter = ',')]
    insert: Vec<InsertRule>,
    /// What a bucket remembers of its keys that live elsewhere [default: the layout's own]
    #[arg(long, value_delimiter = ',')]
    filter: Vec<Filter>,
    /// Add a third table, whose lines are hit_lines and absent_lines
    #[arg(long, value_delimiter = ',')]
    layout: Vec<Layout>,
    /// Compare with linear probing, in an LRU cache of this many lines (1 to 1048576)
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(CACHE_LINES))]
    cache_lines: Vec<usize>,
    #[command(flatten)]
    job: Job,
}

fn line_size(text: &str) -> Result<usize, String> {
    let bytes = text.trim().parse().ok().filter(|bytes| LINE_SIZES.contains(bytes));
    bytes.ok_or_else(|| format!("expected one of {LINE_SIZES:?}"))
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let models = Grid::<LineModel>::new(1)?
        .sweep(&args.width, |model, width| model.width = width)?
        .sweep(&args.bucket, |model, bucket| model.bucket = bucket)?
        .sweep(&args.tag_bits, |model, bits| model.tag_bits = bits)?
        .sweep(&args.load, |model, load| model.load = load)?
        .sweep(&args.slots, |model, slots| model.slots = slots)?
        .sweep(&args.max_kicks, |model, kicks| model.max_kicks = kicks as u32)?
        .sweep(&args.line_bytes, |model, bytes| model.line_bytes = bytes)?
        .sweep(&args.sorted, |model, sorted| model.sorted = sorted)?
        .sweep(&args.zero_tag, |model, zero_tag| model.zero_tag = zero_tag)?
        .sweep(&args.tag_source, |model, source| model.tag_source = source)?
        .sweep(&args.insert, |model, rule| model.insert = rule)?
        .sweep(&args.filter, |model, filter| model.filter = Some(filter))?
        .sweep(&args.layout, |model, layout| model.layout = Some(layout))?
        .sweep(&args.cache_lines, |model, lines| model.cache_lines = Some(lines))?
        .models();
    args.job.run(&models, LineModel::steps, |model, runs| Ok(vec![model.estimate(runs)?]))
}
