//! The event behind one quantity, and what to tell the user of those that cannot be used.

use itertools::Itertools;

use super::cause::{Cause, CounterCheck};
use super::events::{Event, Quantity, Selector};

/// The event chosen for one quantity, and how far it got.
#[derive(Clone, Debug)]
pub struct EventChoice {
    /// What the event stands for.
    pub quantity: Quantity,
    /// `None` if this CPU has no suitable event.
    pub event: Option<Event>,
    /// What it counted on kernels whose answers are known.
    pub checks: Vec<CounterCheck>,
    pub(super) unusable: Option<Cause>,
}

impl EventChoice {
    /// Why the event is not used, if it is not.
    pub fn unusable(&self) -> Option<String> {
        self.unusable.as_ref().map(Cause::to_string)
    }

    /// Whether the event opened, but did not count what it should have.
    pub fn is_rejected(&self) -> bool {
        matches!(self.unusable, Some(Cause::FailedCheck(_) | Cause::Dead))
    }

    /// What the kernel is asked for.
    pub fn selectors(&self) -> &[Selector] {
        self.event.as_ref().map_or(&[], |event| &event.selectors)
    }
}

/// What is missing and why, in a line for each cause, and each fix once. `None` if nothing is.
pub fn advice(choices: &[EventChoice]) -> Option<String> {
    let loss = |cause: &Cause| {
        let lost = choices.iter().filter(|lost| lost.unusable.as_ref() == Some(cause));
        let lost: Vec<Quantity> = lost.map(|choice| choice.quantity).collect();
        match lost.len() == choices.len() {
            true => format!("No hardware counters: {cause}."),
            false => format!("No {}: {cause}.", lost.iter().format(", ")),
        }
    };
    let causes = || choices.iter().filter_map(|choice| choice.unusable.as_ref());
    let lines = causes().map(Cause::fix).unique().flat_map(|fix| {
        let losses = causes().filter(move |cause| cause.fix() == fix).map(loss).unique();
        losses.chain(fix.map(|fix| format!("Fix: {fix}.")))
    });
    Some(lines.format("\n").to_string()).filter(|advice| !advice.is_empty())
}
