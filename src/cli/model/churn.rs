//! `model churn`.

use cacheline_base::terms::{Filter, InsertRule, Operation};
use cacheline_model::{ChurnModel, LOADS, MIXES, SLOTS};
use cacheline_record::Params;
use cacheline_run::Grid;
use cacheline_table::{Design, Kick};
use clap::builder::BoolishValueParser;
use itertools::Itertools;

use super::job::{Job, MOST_CASES, too_many_cases};
use crate::cli::exit::Usage;
use crate::cli::list::{List, items, list};
use crate::cli::values;
use crate::cli::values::{small, word};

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
    let mixes = Grid::new(1.0, MOST_CASES).vary(&items(&args.mix), |point, mix| *point = mix);
    let mixes = mixes.points().map_err(too_many_cases)?;
    let models = Grid::new(ChurnModel::default(), MOST_CASES / mixes.len())
        .vary(&kicks, |model, kick| model.kick = kick)
        .vary(&items(&args.age_from_arrival), |model, from_arrival| {
            model.kick = if from_arrival { Kick::OldestArrival } else { model.kick };
        })
        .vary(&items(&args.cap), |model, cap| model.cap = cap as u32)
        .vary(&items(&args.load), |model, load| model.load = load)
        .vary(&items(&args.slots), |model, slots| model.slots = slots)
        .vary(&items(&args.bucket), |model, bucket| model.bucket = bucket)
        .vary(&items(&args.spare), |model, spare| model.spare = spare as u32)
        .vary(&items(&args.insert), |model, rule| model.insert = rule)
        .vary(&items(&args.filter), |model, filter| model.filter = Some(filter))
        .points()
        .map_err(too_many_cases)?;
    // Only one policy has a use for each value of --spare.
    let models = models.into_iter().unique_by(|model| params(model).id()).collect_vec();
    args.job.run(&models, ChurnModel::steps, |model, runs| {
        let at_each_mix = mixes.iter().map(|&mix| Params { mix: Some(mix), ..params(model) });
        Ok(at_each_mix.zip(model.estimate(runs, &mixes)?).collect())
    })
}

/// How a record names `model`.
fn params(model: &ChurnModel) -> Params {
    Params {
        op: Operation::ModelChurn,
        slots: Some(model.slots as u64),
        load: Some(model.load),
        bucket: Some(model.bucket),
        kick: Some(model.kick.to_string()),
        cap: Some(model.cap),
        spare: (model.kick == Kick::OldestSpare).then_some(model.spare),
        insert: Some(model.insert),
        filter: model.filter,
        ..Params::default()
    }
}
