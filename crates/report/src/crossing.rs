//! The entry width from which tags beat inline entries.

use std::fmt;

use cacheline_base::stats::Estimate;
use cacheline_record::Case;

use super::names::{INLINE, TAGGED};
use super::results::{Results, layout};
use super::sweep::Sweep;

/// Where the layouts cross, to the nearest doubling of the width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Crossing {
    /// Tags win from this width on, and lose at half of it.
    At(f64),
    /// Tags win from the second width on. From the first, they were tied or not measured.
    Between(f64, f64),
    /// Tags win already at the narrowest width.
    Before(f64),
    /// Tags do not win at the widest width.
    Beyond(f64),
}

impl Crossing {
    /// From tagged cost over inline cost at two or more rising widths.
    pub(crate) fn of(ratios: &[(f64, Estimate)]) -> Self {
        let winning =
            ratios.iter().rposition(|(_, ratio)| ratio.high >= 1.0).map_or(0, |last| last + 1);
        let losing = ratios.iter().rfind(|(_, ratio)| ratio.low >= 1.0);
        let doubling_past = |width: f64| (width.log2().floor() + 1.0).exp2();
        let earliest = losing.map_or(ratios[0].0, |&(width, _)| doubling_past(width));
        match ratios.get(winning) {
            None => Self::Beyond(ratios[winning - 1].0),
            Some(&(width, _)) if winning == 0 => Self::Before(width),
            Some(&(width, _)) if earliest >= width => Self::At(width),
            Some(&(width, _)) => Self::Between(earliest, width),
        }
    }
}

impl fmt::Display for Crossing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(width) => write!(formatter, "at {width} B"),
            Self::Between(first, last) => write!(formatter, "at {first}-{last} B"),
            Self::Before(width) => write!(formatter, "by {width} B"),
            Self::Beyond(width) => write!(formatter, "not by {width} B"),
        }
    }
}

/// The inline table that differs from a tagged one only in having no tags.
pub(crate) fn inline_rival<'a>(results: &Results<'a>, tagged: &Case) -> Option<&'a Case> {
    let inline = results.changed(tagged, |params| {
        (params.layout, params.tag_bits) = (Some(INLINE.to_owned()), None);
    });
    inline.filter(|inline| {
        layout(tagged) == TAGGED && tagged.failure.is_none() && inline.failure.is_none()
    })
}

/// The tagged and the inline case at each width of a tagged sweep that has both.
pub(crate) fn pairs<'a>(
    results: &Results<'a>,
    sweep: &Sweep<'a>,
) -> Vec<(f64, (&'a Case, &'a Case))> {
    let pair = |&(width, tagged)| Some((width, (tagged, inline_rival(results, tagged)?)));
    sweep.points.iter().filter_map(pair).collect()
}
