//! Finding a tag or a key among a bucket's slots.
//!
//! No function here reads outside the slice that it is given: a wider load could touch a line that
//! the bucket does not occupy.

mod bits;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(target_arch = "x86_64")]
mod sse2;
#[cfg(test)]
mod tests;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod vector;

pub use bits::{Packing, Slots, Spacing, word};
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use portable::{match_keys, match_tags};
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub use vector::{match_keys, match_tags};
