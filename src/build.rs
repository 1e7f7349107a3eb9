//! How this program was compiled.

use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use crate::record::Build;

/// The version, compiler and profile of this program.
pub fn build() -> Build {
    Build {
        version: env!("CARGO_PKG_VERSION").into(),
        source: env!("BUILD_SOURCE").into(),
        compiler: env!("BUILD_COMPILER").into(),
        profile: env!("BUILD_PROFILE").into(),
        target: env!("BUILD_TARGET").into(),
        opt_level: env!("BUILD_OPT_LEVEL").into(),
        target_cpu: Some(env!("BUILD_TARGET_CPU")).filter(|cpu| !cpu.is_empty()).map(Into::into),
        ..Build::default()
    }
}

/// A hash of the running executable. `None` if it cannot be read.
pub(crate) fn executable_hash() -> Option<String> {
    static HASH: LazyLock<Option<String>> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        // This link still leads to the running code after a rebuild has replaced its file.
        hasher.write(&std::fs::read("/proc/self/exe").ok()?);
        Some(format!("{:016x}", hasher.finish()))
    });
    HASH.clone()
}

/// Whether this build is fit to be timed: optimised for speed, with no debug assertions.
pub fn is_optimised() -> bool {
    matches!(env!("BUILD_OPT_LEVEL"), "2" | "3") && !cfg!(debug_assertions)
}
