//! How this program was compiled.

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
    }
}

/// Whether this build is fit to be timed: optimised for speed, with no debug assertions.
pub fn is_optimised() -> bool {
    matches!(env!("BUILD_OPT_LEVEL"), "2" | "3") && !cfg!(debug_assertions)
}
