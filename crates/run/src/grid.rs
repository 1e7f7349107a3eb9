//! Cross products, for the suites, the case flags and the models' flags alike.

use cacheline_base::terms::{Bytes, InsertRule, Mode, Operation};
use cacheline_subjects::Registry;
use cacheline_table::Kick;
use itertools::Itertools;

use crate::case::Case;
use crate::request::Request;

/// A list of points that grows one dimension at a time.
#[derive(Clone)]
pub struct Grid<T> {
    points: Vec<T>,
    /// The points that it has, or would have if there were no limit.
    size: usize,
    limit: usize,
}

impl<T: Clone> Grid<T> {
    /// `point` alone. The grid stops growing when it would pass `limit` points.
    pub fn new(point: T, limit: usize) -> Self {
        Self { points: vec![point], size: 1, limit }
    }

    /// Every point with each distinct one of `values`. With no values, the points stay as they are.
    pub fn vary<V: Copy + PartialEq>(self, values: &[V], set: impl Fn(&mut T, V)) -> Self {
        let mut distinct = Vec::new();
        for &value in values {
            // Past the limit, repeats are not worth the search.
            if distinct.len() > self.limit || !distinct.contains(&value) {
                distinct.push(value);
            }
        }
        let size = self.size.saturating_mul(distinct.len().max(1));
        if distinct.is_empty() || size > self.limit {
            return Self { size, ..self };
        }
        let with = |(mut point, value)| {
            set(&mut point, value);
            point
        };
        let points = self.points.into_iter().cartesian_product(distinct).map(with).collect();
        Self { points, size, ..self }
    }

    /// The points, or how many there would be if that is over the limit.
    pub fn points(self) -> Result<Vec<T>, usize> {
        if self.size <= self.limit { Ok(self.points) } else { Err(self.size) }
    }
}

macro_rules! dimensions {
    ($($method:ident: $field:ident of $type:ty,)*) => {$(
        pub(crate) fn $method(self, values: &[$type]) -> Self {
            self.vary(values, |asked, value| asked.$field = value.into())
        }
    )*};
}

/// The words in which the suites are written.
impl Grid<Request<'static>> {
    /// The flags' defaults alone.
    pub(crate) fn base() -> Self {
        Self::new(Request::default(), usize::MAX)
    }

    dimensions! {
        tables: table of &'static str,
        operations: op of Operation,
        widths: width of usize,
        buckets: bucket of usize,
        tag_bits: tag_bits of usize,
        loads: load of f64,
        absent: absent of f64,
        modes: mode of Mode,
        sizes: size of Bytes,
        inserts: insert of InsertRule,
        kicks: kick of Kick,
        caps: cap of u32,
    }

    /// The points of both.
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.points.extend(other.points);
        Self { size: self.size + other.size, ..self }
    }

    pub(crate) fn requests(self) -> Vec<Request<'static>> {
        self.points
    }

    /// The distinct cases of a grid of built-in tables.
    pub(crate) fn cases(self) -> Vec<Case> {
        Case::distinct(&self.points, &Registry::default()).expect("the grid's values are valid")
    }
}
