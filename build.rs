//! Tells the program how it was compiled, for the record.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let mut source = DefaultHasher::new();
    // A package has no `crates`. Its version then names the other crates exactly.
    for directory in ["src", "crates"].map(Path::new).into_iter().filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", directory.display());
        hash_files(directory, &mut source).expect("the source can be read");
    }
    println!("cargo::rustc-env=BUILD_SOURCE={:016x}", source.finish());
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let version = Command::new(variable("RUSTC")).arg("--version").output().expect("rustc runs");
    println!("cargo::rustc-env=BUILD_COMPILER={}", String::from_utf8_lossy(&version.stdout).trim());
    println!("cargo::rustc-env=BUILD_PROFILE={}", variable("PROFILE"));
    println!("cargo::rustc-env=BUILD_TARGET={}", variable("TARGET"));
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
