//! Runs each configuration once, however many claims rest on it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Debug;

use cacheline_record::Metric;

use crate::{ChurnModel, LineModel, Means, ModelError, Runs};

/// A missing value is NaN, which spoils any sum and fails any comparison that it enters.
pub(super) struct Lab {
    pub runs: Runs,
    results: RefCell<HashMap<String, Result<Means, ModelError>>>,
}

impl Lab {
    pub fn new(runs: Runs) -> Self {
        Self { runs, results: RefCell::default() }
    }

    pub fn lines(&self, model: LineModel, metric: Metric) -> f64 {
        self.value(model, metric, || model.estimate(self.runs))
    }

    pub fn churn(&self, model: ChurnModel, metric: Metric) -> f64 {
        self.value(model, metric, || Ok(model.estimate(self.runs, &[1.0])?.remove(0)))
    }

    fn value(
        &self,
        model: impl Debug,
        metric: Metric,
        estimate: impl FnOnce() -> Result<Means, ModelError>,
    ) -> f64 {
        let mut results = self.results.borrow_mut();
        let means = results.entry(format!("{model:?}")).or_insert_with(estimate);
        means.as_ref().ok().and_then(|means| means.value(metric)).unwrap_or(f64::NAN)
    }

    /// Fails if any model could not be run.
    pub fn finish(self) -> Result<(), ModelError> {
        self.results.into_inner().into_values().try_for_each(|means| means.map(drop))
    }
}
