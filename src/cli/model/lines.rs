//! `model lines`.

use cacheline_base::terms::{Filter, InsertRule, Operation, TagSource, ZeroTag};
use cacheline_model::{CACHE_LINES, LINE_SIZES, LOADS, LineModel, SLOTS};
use cacheline_record::Params;
use cacheline_run::Grid;
use cacheline_table::{Design, Layout};
use clap::builder::BoolishValueParser;

use super::job::{Job, MOST_CASES, too_many_cases};
use crate::cli::list::{List, items, list};
use crate::cli::values;
use crate::cli::values::{small, word};

#[derive(clap::Args)]
#[command(next_help_heading = "Cases (comma lists give the cross product)")]
pub(in crate::cli) struct Args {
    /// Bytes in an entry (a multiple of 4 from 4 to 256) [default: 32]
    #[arg(long, value_name = "BYTES", value_parser = list(values::width))]
    width: Vec<List<usize>>,
    /// Slots in a bucket (2 to 32) [default: 8]
    #[arg(long, value_name = "N", value_parser = list(small(Design::BUCKETS)))]
    bucket: Vec<List<usize>>,
    /// Bits in a tag (4 to 16) [default: 8]
    #[arg(long, value_name = "N", value_parser = list(small(Design::TAG_BITS)))]
    tag_bits: Vec<List<usize>>,
    /// Keys over slots (0.001 to 1) [default: 0.9]
    #[arg(long, value_name = "SHARE", value_parser = list(values::share(LOADS)))]
    load: Vec<List<f64>>,
    /// Slots in a table, rounded up to whole buckets (1 to 16777216) [default: 8192]
    #[arg(long, value_name = "N", value_parser = list(small(SLOTS)))]
    slots: Vec<List<usize>>,
    /// Kicks after which the build fails (0 to 100000) [default: 500]
    #[arg(long, value_name = "N", value_parser = list(small(Design::KICKS)))]
    max_kicks: Vec<List<usize>>,
    /// Bytes in a cache line (16, 32, 64 or 128) [default: 64]
    #[arg(long, value_name = "BYTES", value_parser = list(line_size))]
    line_bytes: Vec<List<usize>>,
    /// Keep the tagged table's buckets in tag order (yes or no) [default: no]
    #[arg(long, value_name = "YES|NO", value_parser = list(BoolishValueParser::new()))]
    #[arg(num_args = 0..=1, default_missing_value = "yes", hide_possible_values = true)]
    sorted: Vec<List<bool>>,
    /// What the tagged table does with a tag of 0 [default: fold]
    #[arg(long, value_parser = list(word::<ZeroTag>()))]
    zero_tag: Vec<List<ZeroTag>>,
    /// Which hash bits make the tag [default: independent]
    #[arg(long, value_parser = list(word::<TagSource>()))]
    tag_source: Vec<List<TagSource>>,
    /// What an insertion tries before it kicks; no rule beats second_share_bound
    /// [default: kick-first]
    #[arg(long, value_parser = list(word::<InsertRule>()))]
    insert: Vec<List<InsertRule>>,
    /// What a bucket remembers of its keys that live elsewhere [default: the layout's own]
    #[arg(long, value_parser = list(word::<Filter>()))]
    filter: Vec<List<Filter>>,
    /// Add a third table, whose lines are hit_lines and absent_lines
    #[arg(long, value_parser = list(word::<Layout>()))]
    layout: Vec<List<Layout>>,
    /// Compare with linear probing, in an LRU cache of this many lines (1 to 1048576)
    #[arg(long, value_name = "N", value_parser = list(small(CACHE_LINES)))]
    cache_lines: Vec<List<usize>>,
    #[command(flatten)]
    job: Job,
}

fn line_size(text: &str) -> Result<usize, String> {
    let bytes = text.trim().parse().ok().filter(|bytes| LINE_SIZES.contains(bytes));
    bytes.ok_or_else(|| format!("expected one of {LINE_SIZES:?}"))
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let models = Grid::new(LineModel::default(), MOST_CASES)
        .vary(&items(&args.width), |model, width| model.width = width)
        .vary(&items(&args.bucket), |model, bucket| model.bucket = bucket)
        .vary(&items(&args.tag_bits), |model, bits| model.tag_bits = bits)
        .vary(&items(&args.load), |model, load| model.load = load)
        .vary(&items(&args.slots), |model, slots| model.slots = slots)
        .vary(&items(&args.max_kicks), |model, kicks| model.max_kicks = kicks as u32)
        .vary(&items(&args.line_bytes), |model, bytes| model.line_bytes = bytes)
        .vary(&items(&args.sorted), |model, sorted| model.sorted = sorted)
        .vary(&items(&args.zero_tag), |model, zero_tag| model.zero_tag = zero_tag)
        .vary(&items(&args.tag_source), |model, source| model.tag_source = source)
        .vary(&items(&args.insert), |model, rule| model.insert = rule)
        .vary(&items(&args.filter), |model, filter| model.filter = Some(filter))
        .vary(&items(&args.layout), |model, layout| model.layout = Some(layout))
        .vary(&items(&args.cache_lines), |model, lines| model.cache_lines = Some(lines))
        .points()
        .map_err(too_many_cases)?;
    args.job.run(&models, LineModel::steps, |model, runs| {
        Ok(vec![(params(model), model.estimate(runs)?)])
    })
}

/// How a record names `model`.
fn params(model: &LineModel) -> Params {
    Params {
        op: Operation::ModelLines,
        layout: model.layout.map(|layout| layout.to_string()),
        slots: Some(model.slots as u64),
        load: Some(model.load),
        width: Some(model.width),
        bucket: Some(model.bucket),
        tag_bits: Some(model.tag_bits),
        max_kicks: Some(model.max_kicks),
        line_bytes: Some(model.line_bytes),
        sorted: Some(model.sorted),
        zero_tag: Some(model.zero_tag),
        tag_source: Some(model.tag_source),
        insert: Some(model.insert),
        filter: model.filter,
        cache_lines: model.cache_lines,
        ..Params::default()
    }
}
