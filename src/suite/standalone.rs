//! A case's table and loop without the runner, for another harness to time.

use std::time::{Duration, Instant};

use anyhow::{bail, ensure};

use super::bearing::{canonical, unheeded};
use super::blueprint::{Blueprint, Context, Life};
use super::catalogue::headlines;
use super::churning::Churning;
use super::plan::Plan;
use super::runner::{Options, constraints, examine};
use super::specimen::Specimen;
use super::trial::Stream;
use crate::machine::Host;
use crate::record::{Params, Run};
use crate::terms::{Bytes, Operation};

/// The seed of a run that names none.
pub(crate) const DEFAULT_SEED: u64 = 1;

/// One case, ready to run.
pub struct Standalone {
    specimen: Specimen,
    stream: Stream,
    /// The keys that the table holds, if building it is what is timed.
    built: u64,
}

impl Standalone {
    /// The cases that the criterion target times. The default suite has them too.
    pub fn headlines() -> Vec<Params> {
        headlines()
    }

    /// Builds the table that the suite would on `host`. A parameter that is absent has the default
    /// of its flag.
    ///
    /// # Errors
    /// If the case is invalid, a parameter has no bearing on it, its table does not fit in memory,
    /// or the kernel's size for the LLC is found to be wrong.
    pub fn new(params: &Params, host: &Host) -> anyhow::Result<Self> {
        let params = completed(params)?;
        let (mut run, options) = (Run { seed: DEFAULT_SEED, ..Run::default() }, Options::default());
        examine(host, &mut run, &options)?;
        let constraints = constraints(host, &run, &options);
        let plan = Plan::new(std::slice::from_ref(&params), &constraints);
        match plan.obstacle() {
            Some(reason) => bail!("{reason}"),
            None => Self::build(&params, plan.sets[0].tables[0]),
        }
    }

    /// The same case, on a table of a few kibibytes unless it names a size, to check that it works.
    ///
    /// # Errors
    /// If the case is invalid, or a parameter has no bearing on it.
    pub fn tiny(params: &Params) -> anyhow::Result<Self> {
        let params = completed(params)?;
        let context = Context { default_size: Bytes::kib(16), seed: DEFAULT_SEED, custom: None };
        Self::build(&params, Blueprint::new(&params, &context)?)
    }

    fn build(params: &Params, blueprint: Blueprint) -> anyhow::Result<Self> {
        let mut specimen = Specimen::new(blueprint)?;
        if specimen.churn.is_some() {
            Churning::of(&mut specimen).age()?;
        }
        let stream = Stream::new(params, &mut specimen, blueprint.seed);
        Ok(Self { stream, specimen, built: blueprint.held })
    }

    /// The time of the next `operations`, on fresh keys. A build goes on where it stopped, and
    /// starts on an empty table when it is complete, so time whole tables for a true mean.
    ///
    /// # Errors
    /// If the table gives a wrong answer.
    pub fn time(&mut self, operations: u64) -> anyhow::Result<Duration> {
        let mut elapsed = Duration::ZERO;
        let mut window = |work: &mut dyn FnMut()| {
            let start = Instant::now();
            work();
            elapsed += start.elapsed();
        };
        let Blueprint { life, held, .. } = self.specimen.blueprint;
        let mut trial = self.stream.on(&mut self.specimen);
        if life != Life::Rebuilt {
            trial.perform(operations as usize, &mut window)?;
            return Ok(elapsed);
        }
        let mut left = operations;
        while left > 0 {
            if self.built == held {
                trial.specimen.clear()?;
                self.built = 0;
            }
            let count = left.min(held - self.built);
            trial.build(self.built..self.built + count, &mut window)?;
            (self.built, left) = (self.built + count, left - count);
        }
        Ok(elapsed)
    }
}

/// `params` with the defaults of the case flags, as `run` would have it.
fn completed(params: &Params) -> anyhow::Result<Params> {
    let is_model = matches!(params.op, Operation::ModelLines | Operation::ModelChurn);
    ensure!(!is_model, "{} is a model, which is not timed", params.op);
    let (given, base) = (params.clone(), Params::base());
    let whole = Params {
        layout: given.layout.or(base.layout),
        mode: given.mode.or(base.mode),
        width: given.width.or(base.width),
        bucket: given.bucket.or(base.bucket),
        tag_bits: given.tag_bits.or(base.tag_bits),
        load: given.load.or(base.load),
        absent: given.absent.or(base.absent),
        pages: given.pages.or(base.pages),
        ..given
    };
    // A case's name may hold the default load where the table chooses its own.
    let asked =
        Params { load: params.load.filter(|&load| Some(load) != base.load), ..params.clone() };
    match unheeded(asked.fields().into_iter(), std::slice::from_ref(&whole)).first() {
        Some((name, value, needs)) => bail!("{name} {value} has no bearing on this case: {needs}"),
        None => Ok(canonical(whole)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::Mode;

    fn tiny(op: Operation) -> Standalone {
        Standalone::tiny(&Params { op, keys: Some(100), ..Params::default() }).unwrap()
    }

    #[test]
    fn a_build_always_inserts_as_many_new_keys_as_are_timed() {
        let mut case = tiny(Operation::Build);
        for (operations, held) in [(100, 100), (30, 30), (30, 60), (250, 10)] {
            case.time(operations).unwrap();
            assert_eq!(case.specimen.subject.ours().unwrap().plain().len(), held);
        }
    }

    #[test]
    fn a_mix_with_no_cap_churns_at_the_usual_one() {
        let mut case = tiny(Operation::Mix);
        let keys = |case: &mut Standalone| {
            let mut keys = Vec::new();
            case.specimen.subject.ours().unwrap().plain().for_each(&mut |key, _, _| keys.push(key));
            keys
        };
        let before = keys(&mut case);
        case.time(2000).unwrap();
        let after = keys(&mut case);
        assert!(after.len() == 100 && after.iter().all(|key| !before.contains(key)));
    }

    #[test]
    fn what_would_not_be_timed_as_asked_is_refused() {
        let lookup = Params::default;
        for (params, words) in [
            (Params { op: Operation::Mix, mode: Some(Mode::Batched), ..lookup() }, "mode batched"),
            (Params { mix: Some(5.0), ..lookup() }, "mix 5"),
            (Params { slots: Some(64), ..lookup() }, "slots 64"),
            (Params { op: Operation::ModelLines, ..lookup() }, "not timed"),
            (Params { absent: Some(7.0), ..lookup() }, "absent"),
            (Params { load: Some(f64::NAN), ..lookup() }, "load"),
            (Params { width: Some(0), ..lookup() }, "width"),
        ] {
            let refusal = Standalone::tiny(&params).err().unwrap().to_string();
            assert!(refusal.contains(words), "{refusal}");
        }
    }
}
