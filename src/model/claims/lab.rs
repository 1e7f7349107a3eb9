//! Runs each configuration once, however many claims rest on it.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::model::{ChurnModel, LineModel, ModelError, Runs};
use crate::record::{Case, Metric, Params};

/// A missing value is NaN, which spoils any sum and fails any comparison that it enters.
pub(super) struct Lab {
    pub runs: Runs,
    cases: RefCell<HashMap<String, Result<Case, ModelError>>>,
}

impl Lab {
    pub fn new(runs: Runs) -> Self {
        Self { runs, cases: RefCell::default() }
    }

    pub fn lines(&self, model: LineModel, metric: Metric) -> f64 {
        self.value(model.params(), metric, || model.estimate(self.runs))
    }

    pub fn churn(&self, model: ChurnModel, metric: Metric) -> f64 {
        self.value(model.params(), metric, || Ok(model.estimate(self.runs, &[1.0])?.remove(0)))
    }

    fn value(
        &self,
        params: Params,
        metric: Metric,
        estimate: impl FnOnce() -> Result<Case, ModelError>,
    ) -> f64 {
        let mut cases = self.cases.borrow_mut();
        let case = cases.entry(params.id()).or_insert_with(estimate);
        case.as_ref().ok().and_then(|case| case.value(metric)).unwrap_or(f64::NAN)
    }

    /// Fails if any model could not be run.
    pub fn finish(self) -> Result<(), ModelError> {
        self.cases.into_inner().into_values().try_for_each(|case| case.map(drop))
    }
}
