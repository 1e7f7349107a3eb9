//! The counters on made-up machines, on this kernel's own events, and on an emulated PMU.

mod choice;
mod emulated;
mod faults;
mod kernel;
mod scripted;

use super::{Counters, Metric};
use crate::machine::Host;
use cacheline_base::terms::Bytes;
use cacheline_record::CounterEvent;

fn host() -> Host {
    Host::detect(None, Some(Bytes::mib(1)), None).unwrap()
}

fn event(counters: &Counters, metric: Metric) -> CounterEvent {
    counters.events().into_iter().find(|event| event.metric == metric).unwrap()
}
