//! The counters on made-up machines, on this kernel's own events, and on an emulated PMU.

mod choice;
mod emulated;
mod faults;
mod kernel;
mod scripted;

use cacheline_base::terms::Bytes;

use super::{Counters, EventChoice, Quantity};
use crate::machine::Host;

fn host() -> Host {
    Host::detect(None, Some(Bytes::mib(1)), None).unwrap()
}

fn event(counters: &Counters, quantity: Quantity) -> &EventChoice {
    counters.events().iter().find(|event| event.quantity == quantity).unwrap()
}
