//! The cross product of comma lists.

use itertools::Itertools;

use crate::cli::Usage;

const MOST_CASES: usize = 1000;

/// Models that differ in the fields swept so far.
pub(super) struct Grid<M> {
    models: Vec<M>,
    /// The cases that each model gives.
    cases_each: usize,
}

impl<M: Copy + Default> Grid<M> {
    pub fn new(cases_each: usize) -> Result<Self, Usage> {
        Self { models: vec![M::default()], cases_each }.checked(1)
    }

    /// Gives each model each of `values`. With none, the field keeps its default.
    pub fn sweep<T: Copy + PartialEq>(
        self,
        values: &[T],
        set: impl Fn(&mut M, T),
    ) -> Result<Self, Usage> {
        if values.is_empty() {
            return Ok(self);
        }
        let values = distinct(values);
        let grid = self.checked(values.len())?;
        let models = grid.models.into_iter().cartesian_product(values).map(|(mut model, value)| {
            set(&mut model, value);
            model
        });
        Ok(Self { models: models.collect(), ..grid })
    }

    pub fn models(self) -> Vec<M> {
        self.models
    }

    fn checked(self, factor: usize) -> Result<Self, Usage> {
        if self.models.len() * self.cases_each * factor > MOST_CASES {
            return Err(Usage(format!("the lists multiply to more than {MOST_CASES} cases")));
        }
        Ok(self)
    }
}

/// `values` without repeats, or enough of them to be refused.
pub(super) fn distinct<T: Copy + PartialEq>(values: &[T]) -> Vec<T> {
    let mut distinct = Vec::new();
    for &value in values {
        if distinct.len() <= MOST_CASES && !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    distinct
}
