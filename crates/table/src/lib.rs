//! Fixed-capacity cuckoo hash tables with a choice of layout, and batched calls that prefetch.
//! They are the tables that `cacheline-bench` measures. Start at [`Table`].

#![warn(missing_docs)]

mod auto;
mod bucketing;
#[doc(hidden)]
mod constants;
mod cuckoo;
mod design;
mod error;
mod hash;
mod kick;
mod layout;
mod matching;
#[doc(hidden)]
mod observe;
#[doc(hidden)]
mod plain;
mod policy;
mod prefetch;
mod probing;
mod shape;
#[cfg(test)]
mod size_tests;
#[doc(hidden)]
mod specialised;
mod store;
#[doc(hidden)]
mod structure;
mod table;
#[cfg(test)]
mod tests;

pub use cacheline_base::Region;
pub use cacheline_base::terms::{Bytes, Filter, InsertRule, Pages, TagSource};
pub use design::Design;
pub use error::{BatchError, InsertError, TableError};
pub use hash::KeyHasher;
pub use kick::Kick;
pub use layout::Layout;
pub use policy::KickLimit;
pub use shape::{key_bytes, largest_key};
pub use table::Table;

/// What the suite needs to trace a table and to compile its loops around one. It is not stable.
#[doc(hidden)]
pub mod raw {
    pub use crate::auto::{hashbrown_bytes, hashbrown_slots};
    pub use crate::constants::{Constants, IS_DEBUG, LoopKind, Loops};
    pub use crate::observe::Tracer;
    pub use crate::plain::Plain;
    pub use crate::specialised::Specialised;
    pub use crate::structure::{Features, Residence, Structure};
}
