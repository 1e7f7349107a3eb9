//! The cases measured since a large record was last rewritten, one to a line, in a file beside it.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use crate::record::{Case, Record, Run};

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

/// Adds the journal's cases to `record`, which was read from `record_path`. A line that a crash cut
/// short leaves its case pending.
pub(super) fn replay(record_path: &Path, record: &mut Record) -> io::Result<()> {
    let bytes = match fs::read(path(record_path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read?,
    };
    for line in bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Line>) {
        if line.started == record.run.started && record.run.pending.contains(&line.case.params) {
            record.run.seconds = line.seconds;
            record.add(line.case.into_owned());
        }
    }
    Ok(())
}

/// Removes the journal of the record at `record`, which now holds all of it.
pub(super) fn remove(record: &Path) {
    if Record::is_at(&path(record)).is_ok_and(|is_record| !is_record) {
        let _ = fs::remove_file(path(record));
    }
}
