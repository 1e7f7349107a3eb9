//! Sweeps: cases that are equal but for one parameter, found nearest the base point.

use cacheline_record::{Case, Params};
use itertools::Itertools;

use super::base_point::distance;
use super::built;
use super::results::{Results, layout};

/// A numeric parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Axis {
    Width,
    TagBits,
    Bucket,
    Load,
    Absent,
    Size,
    Cap,
    Mix,
}

impl Axis {
    /// The parameter's value, and the other parameters.
    pub(crate) fn take(self, params: &Params) -> Option<(f64, Params)> {
        let mut rest = params.clone();
        let value = match self {
            Self::Width => rest.width.take()? as f64,
            Self::TagBits => rest.tag_bits.take()? as f64,
            Self::Bucket => rest.bucket.take()? as f64,
            Self::Load => rest.load.take()?,
            Self::Absent => rest.absent.take()?,
            Self::Size => rest.size.take()?.0 as f64,
            Self::Cap => f64::from(rest.cap.take()?),
            Self::Mix => rest.mix.take()?,
        };
        Some((value, rest))
    }
}

/// Two or more cases along an axis.
pub(crate) struct Sweep<'a> {
    /// What they share.
    pub rest: Params,
    /// In rising order.
    pub points: Vec<(f64, &'a Case)>,
}

impl<'a> Sweep<'a> {
    pub(crate) fn at(&self, value: f64) -> Option<&'a Case> {
        self.points.iter().find(|(x, _)| *x == value).map(|&(_, case)| case)
    }

    pub(crate) fn layout(&self) -> &'a str {
        layout(self.points[0].1)
    }
}

/// Every sweep along `axis`: those nearest the base point first, and of those the longest.
pub(crate) fn sweeps<'a>(results: &Results<'a>, axis: Axis) -> Vec<Sweep<'a>> {
    // A table that chose its own load has no place on an axis of the loads that were asked for.
    let is_in_place = |case: &&&Case| axis != Axis::Load || built::instead(case, "load").is_none();
    let tables = results.tables.iter().filter(is_in_place);
    let placed = tables.filter_map(|&case| Some((axis.take(&case.params)?, case)));
    let lines = placed.into_group_map_by(|((_, rest), _)| rest.id());
    let sweep = |line: Vec<((f64, Params), &'a Case)>| Sweep {
        rest: line[0].0.1.clone(),
        points: line
            .iter()
            .map(|((x, _), case)| (*x, *case))
            .sorted_by(|left, right| left.0.total_cmp(&right.0))
            .collect(),
    };
    let sweeps = lines.into_values().filter(|line| line.len() > 1).map(sweep);
    sweeps
        .sorted_by_cached_key(|sweep| {
            (distance(&sweep.rest), std::cmp::Reverse(sweep.points.len()), sweep.rest.id())
        })
        .collect()
}
