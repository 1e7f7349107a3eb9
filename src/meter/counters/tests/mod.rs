//! The counters on made-up machines, on this kernel's own events, and on an emulated PMU.

mod choice;
mod faults;
mod kernel;
mod scripted;

use super::{Counters, Metric};
use crate::record::CounterEvent;

fn event(counters: &Counters, metric: Metric) -> CounterEvent {
    counters.events().into_iter().find(|event| event.metric == metric).unwrap()
}
