//! How this program was compiled.

use std::hash::{DefaultHasher, Hasher};

use cacheline_record::Build;
use cacheline_run::with_tables;
use cacheline_subjects::{Registry, compiler};

/// The version, compiler and profile of this program.
pub(crate) fn build() -> Build {
    Build {
        version: env!("CARGO_PKG_VERSION").into(),
        source: env!("BUILD_SOURCE").into(),
        compiler: env!("BUILD_COMPILER").into(),
        profile: env!("BUILD_PROFILE").into(),
        target: env!("BUILD_TARGET").into(),
        opt_level: compiler::OPT_LEVEL.into(),
        target_cpu: Some(compiler::TARGET_CPU).filter(|cpu| !cpu.is_empty()).map(Into::into),
        ..Build::default()
    }
}

/// The same with all that a time depends on: this very executable, and its `tables`.
pub(crate) fn measuring_build(tables: &Registry) -> Build {
    with_tables(Build { executable: executable_hash(), ..build() }, tables)
}

/// A hash of the running executable. `None` if it cannot be read.
fn executable_hash() -> Option<String> {
    let mut hasher = DefaultHasher::new();
    // This link still leads to the running code after a rebuild has replaced its file.
    hasher.write(&std::fs::read("/proc/self/exe").ok()?);
    Some(format!("{:016x}", hasher.finish()))
}

/// Whether this build is fit to be timed.
pub(crate) fn is_optimised() -> bool {
    compiler::is_optimised() && !cfg!(debug_assertions)
}

/// Refuses to go on in any other build.
pub fn require_optimised() -> anyhow::Result<()> {
    anyhow::ensure!(
        is_optimised(),
        "this build is not optimised, so its times would mean nothing: use `cargo bench` or `--release`"
    );
    Ok(())
}
