//! Tells the program how it was compiled, for the record and to refuse timing unoptimised code.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src");
    let mut source = DefaultHasher::new();
    hash_files(Path::new("src"), &mut source).expect("the source can be read");
    println!("cargo::rustc-env=BUILD_SOURCE={:016x}", source.finish());
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let version = Command::new(variable("RUSTC")).arg("--version").output().expect("rustc runs");
    println!("cargo::rustc-env=BUILD_COMPILER={}", String::from_utf8_lossy(&version.stdout).trim());
    println!("cargo::rustc-env=BUILD_PROFILE={}", variable("PROFILE"));
    println!("cargo::rustc-env=BUILD_TARGET={}", variable("TARGET"));

    // RUSTFLAGS come after the profile's flags, so they win. Only these two values are kept,
    // because other flags can hold paths.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let setting = |name| flags.rsplit('\x1f').find_map(|flag| Some(flag.split_once(name)?.1));
    let opt_level = setting("opt-level=").map_or_else(|| variable("OPT_LEVEL"), str::to_owned);
    println!("cargo::rustc-env=BUILD_OPT_LEVEL={opt_level}");
    println!("cargo::rustc-env=BUILD_TARGET_CPU={}", setting("target-cpu=").unwrap_or_default());
}

fn hash_files(path: &Path, hasher: &mut impl Hasher) -> io::Result<()> {
    if path.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().try_for_each(|path| hash_files(path, hasher))?;
    } else if path.extension().is_some_and(|extension| extension == "rs") && path.is_file() {
        hasher.write(&fs::read(path)?);
    }
    Ok(())
}
