//! The compiler's settings for the measured loops.

/// The optimisation level.
pub const OPT_LEVEL: &str = env!("BUILD_OPT_LEVEL");

/// The `target-cpu`, or nothing if none was given.
pub const TARGET_CPU: &str = env!("BUILD_TARGET_CPU");

/// Whether the loops are fit to be timed: optimised for speed, with no debug assertions in them or
/// in the tables.
pub fn is_optimised() -> bool {
    matches!(OPT_LEVEL, "2" | "3") && !cfg!(debug_assertions) && !cacheline_table::raw::IS_DEBUG
}
