//! Keys, values and operation streams, all from a seed.

mod keys;
mod lookups;
mod roster;
mod script;
mod values;
mod zipf;

pub(crate) use keys::{Keys, KeysError};
pub(crate) use lookups::{Cursor, Lookups};
pub(crate) use roster::Roster;
pub(crate) use script::{Action, Churn, Script};
pub(crate) use values::{Tally, digest, write_value};

/// The generator behind every stream that is drawn ahead of time.
pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;
