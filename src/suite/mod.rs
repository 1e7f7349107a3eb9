//! Cases, named suites and the runner.

pub(crate) mod explain;
mod profile;
