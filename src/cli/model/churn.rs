//! `model churn`.

use clap::builder::BoolishValueParser;
use itertools::Itertools;

use super::Job;
use super::grid::{Grid, distinct};
use crate::cli::list::{List, items, list};
use crate::cli::values::{small, word};
use crate::cli::{Usage, values};
use crate::model::{ChurnModel, LOADS, MIXES, SLOTS};
use crate::table::{Design, Kick};
use crate::terms::{Filter, InsertRule};

#[derive(clap::Args)]
#[command(next_help_heading = "Cases (comma lists give the cross product)")]
pub(in crate::cli) struct Args {
    /// How the victim of a kick is chosen [default: random]
    #[arg(long, value_parser = list(word::<Kick>()))]
    kick: Vec<List<Kick>>,
    /// Kicks before a key goes to overflow (0 to 100000) [default: 2]
    #[arg(long, value_name = "N", value_parser = list(small(Design::KICKS)))]
    cap: Vec<List<usize>>,
    /// Lookups an insertion, for op_cost (0 to 1000000)
    #[arg(long, value_name = "N", value_parser = list(values::number(MIXES)))]
    #[arg(default_value = "1")]
    mix: Vec<List<f64>>,
    /// Keys, overflow included, over slots (0.001 to 1) [default: 0.95]
    #[arg(long, value_name = "SHARE", value_parser = list(values::share(LOADS)))]
    load: Vec<List<f64>>,
    /// Slots in the table, rounded up to whole buckets (1 to 16777216) [default: 16384]
    #[arg(long, value_name = "N", value_parser = list(small(SLOTS)))]
    slots: Vec<List<usize>>,
    /// Slots in a bucket (2 to 32) [default: 8]
    #[arg(long, value_name = "N", value_parser = list(small(Design::BUCKETS)))]
    bucket: Vec<List<usize>>,
    /// Insertions for which oldest-spare spares a kicked key (1 to 256) [default: 1]
    #[arg(long, value_name = "N", value_parser = list(small(Design::SPARES)))]
    spare: Vec<List<usize>>,
    /// Turn --kick oldest into oldest-arrival (yes or no) [default: no]
    #[arg(long, value_name = "YES|NO", value_parser = list(BoolishValueParser::new()))]
    #[arg(num_args = 0..=1, default_missing_value = "yes", hide_possible_values = true)]
    age_from_arrival: Vec<List<bool>>,
    /// What an insertion tries before it kicks [default: kick-first]
    #[arg(long, value_parser = list(word::<InsertRule>()))]
    insert: Vec<List<InsertRule>>,
    /// What a bucket remembers of its keys that live elsewhere [default: none]
    #[arg(long, value_parser = list(word::<Filter>()))]
    filter: Vec<List<Filter>>,
    #[command(flatten)]
    job: Job,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let kicks = items(&args.kick);
    let only_oldest = !kicks.is_empty() && kicks.iter().all(|&kick| kick == Kick::Oldest);
    if items(&args.age_from_arrival).contains(&true) && !only_oldest {
        Err(Usage("--age-from-arrival needs --kick oldest, and no other policy".to_owned()))?;
    }
    if !args.spare.is_empty() && !kicks.contains(&Kick::OldestSpare) {
        Err(Usage("--spare needs --kick oldest-spare".to_owned()))?;
    }
    let mixes = distinct(&items(&args.mix));
    let models = Grid::<ChurnModel>::new(mixes.len())?
        .sweep(&kicks, |model, kick| model.kick = kick)?
        .sweep(&items(&args.age_from_arrival), |model, from_arrival| {
            model.kick = if from_arrival { Kick::OldestArrival } else { model.kick };
        })?
        .sweep(&items(&args.cap), |model, cap| model.cap = cap as u32)?
        .sweep(&items(&args.load), |model, load| model.load = load)?
        .sweep(&items(&args.slots), |model, slots| model.slots = slots)?
        .sweep(&items(&args.bucket), |model, bucket| model.bucket = bucket)?
        .sweep(&items(&args.spare), |model, spare| model.spare = spare as u32)?
        .sweep(&items(&args.insert), |model, rule| model.insert = rule)?
        .sweep(&items(&args.filter), |model, filter| model.filter = Some(filter))?
        .models();
    // Only one policy has a use for each value of --spare.
    let models = models.into_iter().unique_by(|model| model.params().id()).collect_vec();
    args.job.run(&models, ChurnModel::steps, |model, runs| model.estimate(runs, &mixes))
}
