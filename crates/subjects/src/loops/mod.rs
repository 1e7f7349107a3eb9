//! The measured loops. Each is written once, and compiled for every table that it runs on. They are
//! in separate modules so that the compiler can work on them in parallel.

mod batched;
mod changes;
mod single;

pub(crate) use batched::batched;
pub(crate) use changes::{insert_batched, insert_singly, perform};
pub(crate) use single::{Lookup, one_at_a_time};
