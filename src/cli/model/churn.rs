//! `model churn`.

use clap::builder::BoolishValueParser;
use itertools::Itertools;

use super::grid::{Grid, distinct};
use super::{Job, whole};
use crate::cli::{Usage, values};
use crate::model::{ChurnModel, LOADS, MIXES, SLOTS};
use crate::table::{Design, Kick};
use crate::terms::{Filter, InsertRule};

#[derive(clap::Args)]
#[command(next_help_heading = "Cases (comma lists give the cross product)")]
pub(in crate::cli) struct Args {
    /// How the victim of a kick is chosen [default: random]
    #[arg(long, value_delimiter = ',')]
    kick: Vec<Kick>,
    /// Kicks before a key goes to overflow (0 to 100000) [default: 2]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(Design::KICKS))]
    cap: Vec<usize>,
    /// Lookups an insertion, for op_cost (0 to 1000000)
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = values::number(MIXES))]
    #[arg(default_value = "1")]
    mix: Vec<f64>,
    /// Keys, overflow included, over slots (0.001 to 1) [default: 0.95]
    #[arg(long, value_name = "SHARE", value_delimiter = ',', value_parser = values::share(LOADS))]
    load: Vec<f64>,
    /// Slots in the table, rounded up to whole buckets (1 to 16777216) [default: 16384]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(SLOTS))]
    slots: Vec<usize>,
    /// Slots in a bucket (2 to 32) [default: 8]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(Design::BUCKETS))]
    bucket: Vec<usize>,
    /// Insertions for which oldest-spare spares a kicked key (1 to 256) [default: 1]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = whole(Design::SPARES))]
    spare: Vec<usize>,
    /// Turn --kick oldest into oldest-arrival (yes or no) [default: no]
    #[arg(long, value_name = "YES|NO", value_delimiter = ',', value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, default_missing_value = "yes", hide_possible_values = true)]
    age_from_arrival: Vec<bool>,
    /// What an insertion tries before it kicks [default: kick-first]
    #[arg(long, value_delimiter = ',')]
    insert: Vec<InsertRule>,
    /// What a bucket remembers of its keys that live elsewhere [default: none]
    #[arg(long, value_delimiter = ',')]
    filter: Vec<Filter>,
    #[command(flatten)]
    job: Job,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let only_oldest = !args.kick.is_empty() && args.kick.iter().all(|&kick| kick == Kick::Oldest);
    if args.age_from_arrival.contains(&true) && !only_oldest {
        Err(Usage("--age-from-arrival needs --kick oldest, and no other policy".to_owned()))?;
    }
    if !args.spare.is_empty() && !args.kick.contains(&Kick::OldestSpare) {
        Err(Usage("--spare needs --kick oldest-spare".to_owned()))?;
    }
    let mixes = distinct(&args.mix);
    let models = Grid::<ChurnModel>::new(mixes.len())?
        .sweep(&args.kick, |model, kick| model.kick = kick)?
        .sweep(&args.age_from_arrival, |model, from_arrival| {
            model.kick = if from_arrival { Kick::OldestArrival } else { model.kick };
        })?
        .sweep(&args.cap, |model, cap| model.cap = cap as u32)?
        .sweep(&args.load, |model, load| model.load = load)?
        .sweep(&args.slots, |model, slots| model.slots = slots)?
        .sweep(&args.bucket, |model, bucket| model.bucket = bucket)?
        .sweep(&args.spare, |model, spare| model.spare = spare as u32)?
        .sweep(&args.insert, |model, rule| model.insert = rule)?
        .sweep(&args.filter, |model, filter| model.filter = Some(filter))?
        .models();
    // Only one policy has a use for each value of --spare.
    let models = models.into_iter().unique_by(|model| model.params().id()).collect_vec();
    args.job.run(&models, ChurnModel::steps, |model, runs| model.estimate(runs, &mixes))
}
