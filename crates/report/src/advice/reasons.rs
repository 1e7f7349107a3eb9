//! Why one design beats another, in words.

use super::entrant::Entrant;
use super::naming::design;
use crate::currency::Currency;
use crate::names::{self, HASHBROWN};
use crate::results::{layout, trusted};
use crate::text::{list, number};
use cacheline_base::terms::Mode;
use cacheline_record::{Case, Metric};

/// A count must be under this share of its rival's to be given as the reason.
const FEWER: f64 = 0.9;

/// What `choice` has less of than the slower `rival`.
pub(super) fn why(choice: &Entrant, rival: &Entrant) -> String {
    let fewer = |ours: &Case, theirs: &Case, metric: Metric| {
        let (ours, theirs) = (trusted(ours, metric)?.value, trusted(theirs, metric)?.value);
        (ours < FEWER * theirs).then(|| format!("{} against {}", number(ours), number(theirs)))
    };
    let (ours, theirs) = (choice.lookups, rival.lookups);
    let misses = Currency::LlcMisses.shared(&[ours, theirs]);
    let counts = misses.into_iter().chain([Metric::LinesTouched]);
    let lines = counts.filter_map(|metric| {
        Some(format!("{} {}", fewer(ours, theirs, metric)?, names::words(metric)))
    });
    let inserts = choice
        .inserts
        .zip(rival.inserts)
        .and_then(|(ours, theirs)| fewer(ours, theirs, Metric::Ns));
    let inserts = inserts.map(|ns| format!("{ns} ns an insertion"));
    let unbatched = ours.params.mode == Some(Mode::Batched) && layout(theirs) == HASHBROWN;
    let pipeline = unbatched.then(|| "a batch call, which hashbrown lacks".to_owned());
    let rival = design(theirs);
    let hashbrown = [ours, theirs].into_iter().find(|case| layout(case) == HASHBROWN);
    match (list(pipeline.into_iter().chain(lines).chain(inserts)), hashbrown) {
        (Some(reasons), _) => format!(" It beats {rival} with {reasons}."),
        (None, None) => format!(" It beats {rival}, though not by a tenth in any count of lines."),
        (None, Some(hashbrown)) => {
            let load = hashbrown.table.as_ref().and_then(|table| table.load).map(|load| {
                format!(
                    " These keys fill hashbrown to {load:.2}, and it slows as that nears 0.875."
                )
            });
            format!(" It beats {rival}.{}", load.unwrap_or_default())
        }
    }
}
