//! Designs in order of time, and which of them tie.

use cacheline_base::stats::Estimate;
use cacheline_base::terms::Operation;
use cacheline_record::{Build, Case, Metric};
use itertools::Itertools;

use super::entrant::Entrant;
use super::naming::{USUAL_RULE, design};
use super::reasons;
use crate::compiled;
use crate::currency::Currency;
use crate::intervals::quotient;
use crate::names::heading;
use crate::readings::CONTROLLED;
use crate::results::{Results, layout};
use crate::sheet::Sheet;
use crate::tables::cell;
use crate::text::{factor, with_margin};

const ONE: Estimate = Estimate::exact(1.0);

/// Designs, fastest first, of which the first `tied` cannot be told apart.
pub(super) struct Ranking<'a> {
    /// Each with its time over the first's.
    entrants: Vec<(Entrant<'a>, Estimate)>,
    tied: usize,
    /// The fastest design that the choice clearly beats. One that loses to the first may still tie with it.
    beaten: Option<Entrant<'a>>,
    time: Metric,
    /// The same designs in another state of the cache.
    otherwise: Option<Box<Self>>,
}

impl<'a> Ranking<'a> {
    /// The designs of `lookups`, whose operations are insertions for the share `writes`. Tables
    /// larger than the LLC are ranked cold, and others as they ran. Each is then ranked again in
    /// the state that is furthest from that.
    pub(super) fn measured(results: &Results<'a>, lookups: &[&'a Case], writes: f64) -> Self {
        let built = lookups.iter().copied().filter(|case| case.failure.is_none()).collect_vec();
        let all_have = |time: &Metric| built.iter().all(|case| case.value(*time).is_some());
        let is_large = built.iter().all(|case| results.in_cache(case) == Some(false));
        let time = if is_large && all_have(&Metric::NsCold) { Metric::NsCold } else { Metric::Ns };
        let other = CONTROLLED.into_iter().filter(all_have).find(|&other| other != time);
        let in_state = |time| Self::measured_in(time, is_large, results, lookups, writes);
        Self { otherwise: other.map(|other| in_state(other).into()), ..in_state(time) }
    }

    /// A design that was disturbed is marked, and not left out.
    fn measured_in(
        time: Metric,
        is_large: bool,
        results: &Results<'a>,
        lookups: &[&'a Case],
        writes: f64,
    ) -> Self {
        let entrant = |&lookups: &&'a Case| {
            let ns = lookups.estimate(time)?;
            if writes == 0.0 {
                return Some(Entrant { lookups, inserts: None, ns });
            }
            let builds = |case: &&Case| {
                case.params.op == Operation::Build && design(case) == design(lookups)
            };
            let inserts = results.tables.iter().copied().find(builds)?;
            Some(Entrant {
                lookups,
                inserts: Some(inserts),
                ns: blend(ns, inserts.estimate(Metric::Ns)?, writes),
            })
        };
        let ratio = |top: &Case, bottom: &Case, time| {
            let apart = || quotient(top.estimate(time)?, bottom.estimate(time)?);
            results.ratio_as_measured(top, bottom, time).or_else(apart)
        };
        let over = |entrant: &Entrant<'a>, best: &Entrant<'a>| {
            // The steady times of large tables move with the cache, so only a clear lead counts.
            let in_any_state = results.ratio(entrant.lookups, best.lookups, time);
            let lookups = (in_any_state.filter(|_| is_large && time == Metric::Ns))
                .or_else(|| ratio(entrant.lookups, best.lookups, time))?;
            let Some((theirs, bests)) = entrant.inserts.zip(best.inserts) else {
                return Some(lookups);
            };
            let time_inserting = writes * bests.value(Metric::Ns)? / best.ns.value;
            Some(blend(lookups, ratio(theirs, bests, Metric::Ns)?, time_inserting))
        };
        Self::new(lookups.iter().filter_map(entrant).collect(), time, over, |ratio| {
            ratio.low <= 1.0
        })
    }

    /// All of `forecasts` that are within `tie` of the fastest, and each layout's best of the rest.
    /// They are ranked cold if they have that prediction.
    pub(super) fn predicted(forecasts: &'a [Case], tie: f64) -> Self {
        let steady = Self::predicted_in(Metric::NsPredicted, forecasts, tie);
        match Self::predicted_in(Metric::NsPredictedCold, forecasts, tie) {
            cold if cold.entrants.is_empty() => steady,
            cold => Self { otherwise: Some(steady.into()), ..cold },
        }
    }

    fn predicted_in(time: Metric, forecasts: &'a [Case], tie: f64) -> Self {
        let entrant =
            |lookups| Some(Entrant { lookups, inserts: None, ns: lookups.estimate(time)? });
        let entrants = forecasts.iter().filter_map(entrant).collect();
        let over = |entrant: &Entrant, best: &Entrant| quotient(entrant.ns, best.ns);
        let mut ranking = Self::new(entrants, time, over, |ratio| ratio.value < 1.0 + tie);
        let rest = ranking.entrants.split_off(ranking.tied);
        ranking.entrants.extend(rest.into_iter().unique_by(|(entrant, _)| layout(entrant.lookups)));
        ranking
    }

    fn new(
        mut entrants: Vec<Entrant<'a>>,
        time: Metric,
        over: impl Fn(&Entrant<'a>, &Entrant<'a>) -> Option<Estimate>,
        is_tie: impl Fn(&Estimate) -> bool,
    ) -> Self {
        entrants.sort_by(|left, right| left.ns.value.total_cmp(&right.ns.value));
        let others =
            entrants.iter().skip(1).map(|entrant| over(entrant, &entrants[0]).unwrap_or(ONE));
        let ratios = [ONE].into_iter().chain(others).collect_vec();
        let entrants = entrants
            .into_iter()
            .zip(ratios)
            .sorted_by_key(|(_, ratio)| !is_tie(ratio))
            .collect_vec();
        let tied = entrants.iter().filter(|(_, ratio)| is_tie(ratio)).count();
        let ranking = Self { tied, entrants, beaten: None, time, otherwise: None };
        let beaten = ranking.choice().and_then(|choice| {
            let mut rest = ranking.entrants[tied..].iter().map(|&(rival, _)| rival);
            rest.find(|rival| over(rival, choice).is_some_and(|ratio| !is_tie(&ratio)))
        });
        Self { beaten, ..ranking }
    }

    fn the_tied(&self) -> impl Iterator<Item = &Entrant<'a>> {
        self.entrants[..self.tied].iter().map(|(entrant, _)| entrant)
    }

    /// Of tied designs, the smallest is the one to choose.
    fn choice(&self) -> Option<&Entrant<'a>> {
        let size =
            |entrant: &Entrant| entrant.lookups.value(Metric::BytesPerKey).unwrap_or(f64::INFINITY);
        self.the_tied().min_by(|left, right| size(left).total_cmp(&size(right)))
    }

    /// The designs whose times were disturbed, in words.
    pub(super) fn disturbed(&self) -> Option<String> {
        let disturbed =
            self.entrants.iter().filter(|(entrant, _)| entrant.is_disturbed(self.time)).count();
        match disturbed {
            0 => None,
            _ if disturbed == self.entrants.len() => Some("every time".to_owned()),
            _ => Some(format!("the times of {disturbed} of the {} designs", self.entrants.len())),
        }
    }

    pub(super) fn sheet(&self, title: String, caption: String) -> Sheet {
        let cases = self.entrants.iter().map(|(entrant, _)| entrant.lookups).collect_vec();
        let beside = match self.time {
            Metric::NsCold => vec![Metric::Ns, Metric::TagsCached],
            Metric::NsPredictedCold => vec![Metric::NsPredicted],
            _ => vec![Currency::LlcMisses.best(&cases)],
        };
        let metrics = [vec![Metric::BytesPerKey, Metric::LinesTouched], beside].concat();
        let row = |(place, (entrant, ratio)): (usize, &(Entrant, Estimate))| {
            let rank = if place < self.tied && self.tied > 1 {
                "1=".to_owned()
            } else {
                (place + 1).to_string()
            };
            let mark = if entrant.is_disturbed(self.time) { " [noisy]" } else { "" };
            let cost =
                [rank, design(entrant.lookups) + mark, with_margin(entrant.ns), factor(*ratio)];
            let values = metrics.iter().map(|&metric| cell(entrant.lookups, metric));
            cost.into_iter().chain(values).collect()
        };
        let is_blend = self.entrants.iter().any(|(entrant, _)| entrant.inserts.is_some());
        let time = if is_blend { "ns\nblended".to_owned() } else { heading(self.time) };
        let headings = ["".to_owned(), "design".to_owned(), time, "over the\nfirst".to_owned()];
        let inserts = self.entrants.iter().filter_map(|(entrant, _)| entrant.inserts);
        let timed = cases.iter().copied().chain(inserts).collect_vec();
        let is_cuckoo = |case: &&Case| {
            case.params.bucket.or(case.chosen.as_ref().and_then(|it| it.bucket)).is_some()
        };
        let rule = cases.iter().any(is_cuckoo).then(|| {
            format!("Cuckoo designs insert by {USUAL_RULE} unless they name another rule.")
        });
        Sheet {
            title,
            caption,
            headings: headings.into_iter().chain(metrics.iter().copied().map(heading)).collect(),
            word_columns: 2,
            rows: self.entrants.iter().enumerate().map(row).collect(),
            notes: rule.into_iter().chain(compiled::note(&timed)).collect(),
        }
    }

    /// Which design to choose, or with `doubts` only the best that is known. `None` if there is none.
    pub(super) fn answer(&self, build: &Build, doubts: &[String]) -> Option<String> {
        let choice = self.choice()?;
        let name = design(choice.lookups);
        if !doubts.is_empty() {
            return Some(format!(
                "Undecided. The best that is known is {name}. {}",
                doubts.join(" ")
            ));
        }
        let standing = match self.tied {
            _ if self.entrants.len() == 1 => "it is the only design that could be built".to_owned(),
            1 => "it is the fastest".to_owned(),
            tied => format!("it is the smallest of {tied} that tie"),
        };
        let rival = self.beaten.map(|rival| reasons::why(build, choice, &rival, self.is_cold()));
        let state = match (self.is_cold(), choice.inserts) {
            (true, None) => ", with nothing cached",
            (true, Some(_)) => ", with nothing cached for its lookups",
            (false, _) => "",
        };
        let rest = rival.into_iter().chain(self.dependence(choice)).join("");
        Some(format!("Choose {name}: {standing}{state}.{rest}"))
    }

    fn is_cold(&self) -> bool {
        matches!(self.time, Metric::NsCold | Metric::NsPredictedCold)
    }

    /// Whether `choice` would be the choice in the other state of the cache too, in a sentence.
    fn dependence(&self, choice: &Entrant) -> Option<String> {
        let Some(other) = &self.otherwise else {
            let is_in_doubt =
                self.entrants.len() > 1 && choice.lookups.metrics.contains_key(&Metric::NsCold);
            let doubt = " Only this state of the cache could be measured, and another may differ.";
            return is_in_doubt.then(|| doubt.to_owned());
        };
        let state = match other.time {
            Metric::NsCold => "other work keeps the table out of the cache",
            Metric::NsWarm => "the caches keep all that they can of the table",
            _ => "the table gets the share of the LLC that this record had",
        };
        let is_choice = |entrant: &Entrant| design(entrant.lookups) == design(choice.lookups);
        if other.the_tied().any(is_choice) {
            return Some(format!(" No other design is clearly faster if {state}."));
        }
        let better = design(other.choice()?.lookups);
        Some(format!(" The answer depends on the cache: if {state}, {better} is better."))
    }
}

/// The share `part` of `second`, and the rest of `first`.
fn blend(first: Estimate, second: Estimate, part: f64) -> Estimate {
    let mix = |first: f64, second: f64| first * (1.0 - part) + second * part;
    Estimate {
        value: mix(first.value, second.value),
        low: mix(first.low, second.low),
        high: mix(first.high, second.high),
    }
}
