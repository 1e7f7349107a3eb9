//! Tells the crate how its measured loops are compiled. A profile can set that for each crate.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    // RUSTFLAGS come after the profile's flags, so they win. Only these two values are kept,
    // because other flags can hold paths.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let setting = |name| flags.rsplit('\x1f').find_map(|flag| Some(flag.split_once(name)?.1));
    let opt_level = setting("opt-level=").map_or_else(|| variable("OPT_LEVEL"), str::to_owned);
    println!("cargo::rustc-env=BUILD_OPT_LEVEL={opt_level}");
    println!("cargo::rustc-env=BUILD_TARGET_CPU={}", setting("target-cpu=").unwrap_or_default());
}
