//! The values of `layout` that runs and reports treat specially.

pub const INLINE: &str = "inline";
pub const TAGGED: &str = "tagged";
pub const HASHBROWN: &str = "hashbrown";
pub const AUTO: &str = "auto";

/// The loop with no table.
pub const CONTROL: &str = "control";
