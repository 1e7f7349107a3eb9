//! A case's table and loop without the runner, for another harness to time.

use std::time::{Duration, Instant};

use super::blueprint::Blueprint;
use super::catalogue::headlines;
use super::churning::Churning;
use super::runner::{Options, constraints};
use super::specimen::Specimen;
use super::trial::Stream;
use crate::machine::Host;
use crate::record::{Params, Run};
use crate::terms::Bytes;

/// The seed of a run that names none.
pub(crate) const DEFAULT_SEED: u64 = 1;

/// One case, ready to run.
pub struct Standalone {
    specimen: Specimen,
    stream: Stream,
}

impl Standalone {
    /// The cases that the criterion target times. The default suite has them too.
    pub fn headlines() -> Vec<Params> {
        headlines()
    }

    /// Builds the table that the suite would on `host`.
    ///
    /// # Errors
    /// If the case is invalid, or its table does not fit in memory.
    pub fn new(params: &Params, host: &Host) -> anyhow::Result<Self> {
        let constraints =
            constraints(host, &Run { seed: DEFAULT_SEED, ..Run::default() }, &Options::default());
        let plan = super::plan::Plan::new(std::slice::from_ref(params), &constraints);
        match plan.sets.first() {
            Some(set) => Self::build(params, set.tables[0]),
            None => anyhow::bail!("{}", plan.refused[0].failure.as_deref().unwrap_or_default()),
        }
    }

    /// The same case on a table of a few kibibytes, to check that it works.
    ///
    /// # Errors
    /// If the case is invalid.
    pub fn tiny(params: &Params) -> anyhow::Result<Self> {
        let context = super::blueprint::Context {
            default_size: Bytes::kib(16),
            seed: DEFAULT_SEED,
            custom: None,
        };
        Self::build(params, Blueprint::new(params, &context)?)
    }

    fn build(params: &Params, blueprint: Blueprint) -> anyhow::Result<Self> {
        let mut specimen = Specimen::new(blueprint)?;
        if specimen.churn.is_some() {
            Churning::of(&mut specimen).age()?;
        }
        Ok(Self { stream: Stream::new(params, &mut specimen, blueprint.seed), specimen })
    }

    /// The time of the next `operations`, on fresh keys.
    ///
    /// # Errors
    /// If the table gives a wrong answer.
    pub fn time(&mut self, operations: u64) -> anyhow::Result<Duration> {
        let mut elapsed = Duration::ZERO;
        self.stream.on(&mut self.specimen).perform(operations as usize, &mut |work| {
            let start = Instant::now();
            work();
            elapsed += start.elapsed();
        })?;
        Ok(elapsed)
    }
}
