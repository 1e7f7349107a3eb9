//! The values of `layout` that runs and reports treat specially.

pub(crate) const INLINE: &str = "inline";
pub(crate) const TAGGED: &str = "tagged";
pub(crate) const HASHBROWN: &str = "hashbrown";
pub(crate) const AUTO: &str = "auto";

/// The loop with no table.
pub(crate) const CONTROL: &str = "control";
