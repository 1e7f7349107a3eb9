//! Where a run's record goes. No run overwrites another's.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use crate::record::Record;
use crate::report::html;

/// Holds records that were given no name.
const DIRECTORY: &str = "cacheline-results";

pub(super) enum Destination {
    /// Standard output, which takes the record once, at the end.
    Stdout,
    /// A device or pipe, likewise.
    Stream(File),
    /// A file that is rewritten as the run goes on, and locked against other runs.
    File { path: PathBuf, lock: File },
}

impl Destination {
    /// Claims `path`, or with none a new name from the time `started`.
    pub fn claim(path: Option<&Path>, started: &str) -> anyhow::Result<Self> {
        let Some(path) = path else {
            let unnamed =
                Path::new(DIRECTORY).join(started.replace(':', "")).with_extension("json");
            let claimed = fs::create_dir_all(DIRECTORY).and_then(|()| create_unused(&unnamed));
            return Self::lock(claimed.with_context(|| {
                format!("cannot write to {DIRECTORY}/; name a file with --json")
            })?);
        };
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let opened = File::options().append(true).create(true).open(path);
        let file = opened.with_context(|| format!("cannot write {}", path.display()))?;
        if !file.metadata()?.is_file() {
            return Ok(Self::Stream(file));
        }
        let claimed = Self::lock((path.to_owned(), file))?;
        keep_aside(path)?;
        Ok(claimed)
    }

    /// Claims the file of a run that is to be resumed.
    pub fn reopen(path: &Path) -> anyhow::Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::lock((path.to_owned(), file))
    }

    fn lock((path, lock): (PathBuf, File)) -> anyhow::Result<Self> {
        // A file system with no locks is no reason to refuse.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another run is writing {}", path.display());
        }
        Ok(Self::File { path, lock })
    }

    /// Where text for the user goes: standard output, unless the record has that.
    pub fn other_output(&self) -> Box<dyn Write> {
        match self {
            Self::Stdout => Box::new(io::stderr()),
            _ => Box::new(io::stdout()),
        }
    }

    /// Keeps the record so far, where it can be replaced later.
    pub fn save(&mut self, record: &Record) -> io::Result<()> {
        if let Self::File { path, lock } = self {
            record.write(path)?;
            // The name now belongs to a new file.
            *lock = File::open(path)?;
            let _ = lock.try_lock();
        }
        Ok(())
    }

    /// Writes the finished record, and returns the file's name if it has one.
    pub fn finish(mut self, record: &Record) -> anyhow::Result<Option<PathBuf>> {
        self.save(record)?;
        match self {
            Self::Stdout => io::stdout().write_all(record.to_json().as_bytes())?,
            Self::Stream(mut stream) => stream.write_all(record.to_json().as_bytes())?,
            Self::File { path, .. } => return Ok(Some(path)),
        }
        Ok(None)
    }
}

/// Writes the page beside the record at `path`, and returns its name.
pub(super) fn write_page(record: &Record, path: &Path) -> anyhow::Result<PathBuf> {
    let written = create_unused(&path.with_extension("html")).and_then(|(page, mut file)| {
        file.write_all(html::page(std::slice::from_ref(record)).as_bytes()).map(|()| page)
    });
    written.with_context(|| format!("cannot write the page beside {}", path.display()))
}

/// Creates `wanted` or, if that exists, `wanted` with `-2`, `-3` and so on before its extension.
fn create_unused(wanted: &Path) -> io::Result<(PathBuf, File)> {
    let mut path = wanted.to_owned();
    for number in 2.. {
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created.map(|file| (path, file)),
        }
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path = wanted
            .with_file_name(name)
            .with_added_extension(wanted.extension().unwrap_or_default());
    }
    unreachable!("a directory cannot hold every number")
}

/// Copies what `path` holds to an unused name, if it holds anything.
fn keep_aside(path: &Path) -> anyhow::Result<()> {
    let mut old = File::open(path)?;
    if old.metadata()?.len() > 0 {
        let kept = create_unused(path)
            .and_then(|(kept, mut copy)| io::copy(&mut old, &mut copy).map(|_| kept));
        let kept = kept.with_context(|| format!("cannot keep a copy of {}", path.display()))?;
        // Its page goes with it. If that cannot be done, the new page takes another name.
        let page = path.with_extension("html");
        if Record::read(&kept).is_ok() && fs::hard_link(&page, kept.with_extension("html")).is_ok()
        {
            let _ = fs::remove_file(page);
        }
        let _ =
            writeln!(io::stderr(), "what {} held is kept as {}", path.display(), kept.display());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_file_is_kept_and_a_running_one_is_refused() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.b.json");
        fs::write(&path, "earlier").unwrap();
        let first = Destination::claim(Some(&path), "").unwrap();
        assert_eq!(fs::read_to_string(directory.path().join("a.b-2.json")).unwrap(), "earlier");
        let refusal = Destination::claim(Some(&path), "").err().unwrap().to_string();
        assert!(refusal.starts_with("another run is writing"), "{refusal}");
        drop(first);
    }

    #[test]
    fn an_unwritable_place_is_found_at_once() {
        let directory = tempfile::tempdir().unwrap();
        for path in [directory.path().join("missing/a.json"), directory.path().to_owned()] {
            assert!(
                Destination::claim(Some(&path), "")
                    .err()
                    .unwrap()
                    .to_string()
                    .starts_with("cannot write")
            );
        }
    }
}
