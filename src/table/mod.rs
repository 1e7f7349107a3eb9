//! The hash tables that are measured.

pub(crate) mod memory;
pub(crate) mod observe;
