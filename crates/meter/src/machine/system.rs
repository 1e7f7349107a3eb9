//! Reading `/proc` and `/sys`, or a tree of files that imitates them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// No CPU or node has a number this high. Linux can be built for at most 8,192 CPUs.
pub const MOST_CPUS: usize = 1 << 16;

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

    /// A file as it is, for those that hold paths.
    pub fn bytes(&self, path: impl AsRef<Path>) -> Option<Vec<u8>> {
        fs::read(self.locate(path.as_ref())).ok()
    }

    /// A file's text, trimmed.
    pub fn text(&self, path: impl AsRef<Path>) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(path)?).trim().into())
    }

    /// The first line of a file that the kernel would take long to write in full.
    pub fn first_line(&self, path: impl AsRef<Path>) -> Option<String> {
        let file = fs::File::open(self.locate(path.as_ref())).ok()?;
        let line = BufReader::with_capacity(128, file).split(b'\n').next()?.ok()?;
        Some(String::from_utf8_lossy(&line).into())
    }

    /// The one value that a file holds.
    pub fn value<T: FromStr>(&self, path: impl AsRef<Path>) -> Option<T> {
        self.text(path)?.parse().ok()
    }

    /// The CPUs or nodes in a file that holds a list such as `0-3,8`.
    pub fn list(&self, path: impl AsRef<Path>) -> Option<Vec<usize>> {
        parse_list(&self.text(path)?)
    }

    /// The names in a directory, sorted.
    pub fn names(&self, directory: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.locate(directory.as_ref())).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// What follows `key` in a file of lines such as `MemAvailable: 5 kB` or `anon 4096`.
    pub fn field(&self, path: impl AsRef<Path>, key: &str) -> Option<String> {
        let text = self.text(path)?;
        let rest =
            text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix([':', ' ']))?;
        Some(rest.trim().into())
    }

    /// The number that a [`field`](Self::field) starts with.
    pub fn keyed(&self, path: impl AsRef<Path>, key: &str) -> Option<u64> {
        self.field(path, key)?.split_whitespace().next()?.parse().ok()
    }
}

/// Sorted CPU or node numbers in the kernel's notation, such as `0-3,8`.
pub fn format_list(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|before, after| before + 1 == *after).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

/// The numbers in a list such as `0-3,8`. The kernel accepts strides too, but never writes them.
pub fn parse_list(list: &str) -> Option<Vec<usize>> {
    let mut numbers = Vec::new();
    for run in list.split_terminator(',').map(str::trim) {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
        if first > last || last >= MOST_CPUS {
            return None;
        }
        numbers.extend(first..=last);
    }
    Some(numbers)
}
