//! Reading `/proc` and `/sys`, or a tree of files that imitates them.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The kernel's files. Any of them may be absent, so every answer is optional.
#[derive(Clone, Debug)]
pub struct System {
    root: PathBuf,
}

impl System {
    /// The running kernel's.
    pub fn real() -> Self {
        Self::under(Path::new("/"))
    }

    /// The files under `root`.
    pub fn under(root: &Path) -> Self {
        Self { root: root.into() }
    }

    fn locate(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Whether there is a file or directory at `path`.
    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.locate(path.as_ref()).exists()
    }

    /// A file's text, trimmed.
    pub fn text(&self, path: impl AsRef<Path>) -> Option<String> {
        let bytes = fs::read(self.locate(path.as_ref())).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim().into())
    }

    /// The one value that a file holds.
    pub fn value<T: FromStr>(&self, path: impl AsRef<Path>) -> Option<T> {
        self.text(path)?.parse().ok()
    }

    /// The CPUs in a file that holds a list such as `0-3,8`.
    pub fn cpus(&self, path: impl AsRef<Path>) -> Option<Vec<usize>> {
        parse_cpus(&self.text(path)?)
    }

    /// The names in a directory, sorted.
    pub fn names(&self, directory: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.locate(directory.as_ref())).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// The number after `key` in a file of lines such as `MemAvailable: 5 kB` or `anon 4096`.
    pub fn keyed(&self, path: impl AsRef<Path>, key: &str) -> Option<u64> {
        let text = self.text(path)?;
        let rest =
            text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix([':', ' ']))?;
        rest.split_whitespace().next()?.parse().ok()
    }
}

/// Sorted CPU numbers in the kernel's notation, such as `0-3,8`.
pub fn cpu_list(cpus: &[usize]) -> String {
    let runs = cpus.chunk_by(|before, after| before + 1 == *after).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

/// The CPUs in a list such as `0-3,8`.
pub fn parse_cpus(list: &str) -> Option<Vec<usize>> {
    let mut cpus = Vec::new();
    for run in list.split_terminator(',') {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        cpus.extend(first.parse::<usize>().ok()?..=last.parse().ok()?);
    }
    Some(cpus)
}
