//! The cases measured since a large record was last rewritten, one to a line, in a file beside it.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use cacheline_record::{Case, Record, Run};
use cacheline_run::add_row;
use serde::{Deserialize, Serialize};

use super::draft::{Draft, follow_links};

#[derive(Serialize, Deserialize)]
struct Line<'a> {
    /// Ties the line to its run.
    started: Cow<'a, str>,
    seconds: f64,
    case: Cow<'a, Case>,
}

pub(super) struct Journal {
    file: File,
    bytes: usize,
}

/// The journal of the record at `record`.
pub(super) fn path(record: &Path) -> PathBuf {
    record.with_added_extension("journal")
}

/// Whether the file at `path` is a journal that holds a case.
pub(super) fn is_at(path: &Path) -> bool {
    const START: &[u8] = br#"{"started":""#;
    let mut start = [0; START.len()];
    path.extension().is_some_and(|extension| extension == "journal")
        && path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == START
}

impl Journal {
    pub fn begin(record: &Path) -> io::Result<Self> {
        Ok(Self { file: Draft::beside(record, io::empty())?.create(&path(record))?, bytes: 0 })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, run: &Run, case: &Case) -> io::Result<()> {
        let line = Line {
            started: run.started.as_str().into(),
            seconds: run.seconds,
            case: Cow::Borrowed(case),
        };
        let line = serde_json::to_string(&line)? + "\n";
        self.file.write_all(line.as_bytes())?;
        self.bytes += line.len();
        self.file.sync_data()
    }
}

/// The record at `path`, with the cases that an interrupted run had left in its journal.
pub(in crate::cli) fn read_saved(path: &Path) -> anyhow::Result<Record> {
    let mut record = Record::read(path)?;
    if record.run.partial {
        let replayed = follow_links(path).and_then(|path| replay(&path, &mut record));
        replayed.with_context(|| format!("cannot read the journal of {}", path.display()))?;
    }
    Ok(record)
}

/// Adds the journal's cases to `record`, which was read from `record_path`. A line that a crash cut
/// short leaves its case pending.
fn replay(record_path: &Path, record: &mut Record) -> io::Result<()> {
    let journal = path(record_path);
    if !is_at(&journal) {
        return Ok(());
    }
    for line in fs::read(journal)?
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| line.ends_with(b"\n"))
    {
        // A parameter that only a later release knows is still in the case's name.
        match serde_json::from_slice::<Line>(line)
            .ok()
            .filter(|line| line.case.id == line.case.params.id())
        {
            None => _ = record.run.skipped.parts.insert("some cases in its journal".to_owned()),
            Some(Line { started, seconds, case }) => {
                if started == record.run.started && record.run.pending.contains(&case.params) {
                    record.run.seconds = seconds;
                    add_row(record, case.into_owned());
                }
            }
        }
    }
    Ok(())
}

/// Removes the journal of the record at `record`, which now holds all of it.
pub(super) fn remove(record: &Path) {
    let journal = path(record);
    if is_at(&journal) || fs::metadata(&journal).is_ok_and(|file| file.len() == 0) {
        let _ = fs::remove_file(journal);
    }
}
