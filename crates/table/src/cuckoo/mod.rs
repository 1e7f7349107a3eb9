//! The one cuckoo core. Layout, insertion rule and kick policy vary independently.

mod away;
mod batch;
mod chain;
mod full_bucket;
mod lookahead;
mod marks;
mod operations;
mod state;
#[cfg(test)]
mod tests;

pub use state::Cuckoo;
