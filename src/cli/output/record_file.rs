//! A record's file while a run owns it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cacheline_record::Record;

use super::draft::{Draft, is_at};
use super::journal::{self, Journal};

/// A record this small is simply rewritten after each case.
const SMALL_RECORD: usize = 64 << 10;

/// A larger one is rewritten when its journal has grown to this part of it. The sizes written then
/// form a geometric series, whose sum is a few times the last.
const JOURNAL_PART: usize = 4;

pub(in crate::cli) struct RecordFile {
    path: PathBuf,
    holder: Holder,
    /// The size of the file.
    bytes: usize,
    /// The cases in the file and its journal.
    cases: usize,
    journal: Option<Journal>,
}

/// What has the name. An open file is locked against other runs for as long as it stays open.
enum Holder {
    /// Nothing yet, and any name like it will do.
    AnyName,
    Nothing,
    /// Someone else's file, which has to be kept.
    Earlier(File),
    ThisRun {
        _lock: File,
    },
}

impl RecordFile {
    /// A file that will be at `path`, or else at the first name like it that is free.
    pub(super) fn unused(path: PathBuf) -> io::Result<Self> {
        Self::new(path, Holder::AnyName)
    }

    /// A file that will be at `path`, which is no link.
    pub(super) fn claim(path: PathBuf) -> io::Result<Self> {
        let holder = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Holder::Nothing,
            earlier => {
                let earlier = earlier?;
                // A file system with no locks is no reason to refuse.
                let locked = matches!(earlier.try_lock(), Err(TryLockError::WouldBlock));
                if locked || !is_at(&earlier, &path) {
                    return Err(busy());
                }
                Holder::Earlier(earlier)
            }
        };
        Self::new(path, holder)
    }

    fn new(path: PathBuf, holder: Holder) -> io::Result<Self> {
        // Finds an unwritable directory before anything is measured.
        Draft::beside(&path, io::empty())?;
        Ok(Self { path, holder, bytes: 0, cases: 0, journal: None })
    }

    /// Takes the file for this run's own, and reads it with its journal.
    pub(super) fn reopen(mut self) -> anyhow::Result<(Self, Record)> {
        let record = journal::read_saved(&self.path)?;
        if let Holder::Earlier(_lock) = self.holder {
            self.holder = Holder::ThisRun { _lock };
        }
        Ok((self, record))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps the new cases of `record`, or all of it if there are none.
    pub(super) fn save(&mut self, record: &Record) -> io::Result<()> {
        let journalled = self.journal.as_ref().map_or(0, Journal::bytes);
        let is_due = self.bytes < SMALL_RECORD || journalled * JOURNAL_PART >= self.bytes;
        if is_due || record.cases.len() == self.cases {
            return self.rewrite(record);
        }
        let journal = match &mut self.journal {
            Some(journal) => journal,
            none => match Journal::begin(&self.path) {
                // Some other file has the journal's name.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    return self.rewrite(record);
                }
                begun => none.insert(begun?),
            },
        };
        record.cases[self.cases..].iter().try_for_each(|case| journal.add(&record.run, case))?;
        self.cases = record.cases.len();
        Ok(())
    }

    pub(super) fn rewrite(&mut self, record: &Record) -> io::Result<()> {
        let json = record.to_json();
        let draft = Draft::beside(&self.path, json.as_bytes())?;
        let _lock = match &self.holder {
            Holder::AnyName => {
                let (path, file) = draft.create_unused(&self.path)?;
                self.path = path;
                file
            }
            Holder::Nothing => match draft.create(&self.path) {
                Err(error)
                    if error.kind() == io::ErrorKind::AlreadyExists && self.path.exists() =>
                {
                    *self = Self::claim(self.path.clone())?;
                    return self.rewrite(record);
                }
                created => created?,
            },
            Holder::Earlier(earlier) => {
                keep_aside(&self.path, earlier)?;
                draft.replace(&self.path)?
            }
            Holder::ThisRun { .. } => draft.replace(&self.path)?,
        };
        self.holder = Holder::ThisRun { _lock };
        (self.bytes, self.cases, self.journal) = (json.len(), record.cases.len(), None);
        journal::remove(&self.path);
        Ok(())
    }
}

fn busy() -> io::Error {
    io::Error::new(io::ErrorKind::ResourceBusy, "another run is writing it")
}

/// Copies `earlier`, the file at `path`, to an unused name if it holds anything.
fn keep_aside(path: &Path, earlier: &File) -> io::Result<()> {
    if earlier.metadata()?.len() == 0 {
        return Ok(());
    }
    let (kept, _) = Draft::beside(path, earlier)?.create_unused(path)?;
    if Record::is_at(&kept)? {
        // A link fails where a rename would replace a file. The new page then takes another name.
        let page = |record: &Path| record.with_extension("html");
        for (old, new) in [(page(path), page(&kept)), (journal::path(path), journal::path(&kept))] {
            if old != path && fs::hard_link(&old, new).is_ok() {
                fs::remove_file(old)?;
            }
        }
    }
    let _ = writeln!(io::stderr(), "what {} held is kept as {}", path.display(), kept.display());
    Ok(())
}
