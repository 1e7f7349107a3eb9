//! The hash tables that are measured. [`Table`] is also a library in its own right.

pub(crate) mod allocator;
pub(crate) mod auto;
mod cuckoo;
mod design;
mod error;
mod handle;
mod hash;
mod kick;
mod layout;
pub(crate) mod map;
mod matching;
pub(crate) mod memory;
pub(crate) mod observe;
mod probing;
pub(crate) mod registry;
mod shape;
#[cfg(test)]
mod size_tests;
mod store;
#[cfg(test)]
mod tests;
mod view;

pub use design::{Design, KickLimit};
pub use error::{BatchError, InsertError, TableError};
pub use handle::{Table, largest_key};
pub use hash::KeyHasher;
pub use kick::Kick;
pub use memory::Region;
pub use registry::Layout;
pub use shape::key_bytes;

/// Where a held key lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Residence {
    First,
    Second,
    Overflow,
}
