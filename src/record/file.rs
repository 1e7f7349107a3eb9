//! Records on disk.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;

use super::{FORMAT_VERSION, Record};
use crate::terms::Bytes;

/// The largest file that is read as a record. A full run takes about a hundredth of it.
const LARGEST_FILE: Bytes = Bytes::mib(256);

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// Why a file gave no record.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct ReadError {
    path: PathBuf,
    cause: Cause,
}

impl ReadError {
    /// Whether the file is a record all the same, which another release may read.
    pub(crate) fn is_of_a_record(&self) -> bool {
        matches!(self.cause, Cause::Damaged(_) | Cause::Newer(_) | Cause::Repeated(_))
    }
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("larger than {LARGEST_FILE}, the limit for a record")]
    Oversized,
    #[error("not a cacheline-bench record: it is not UTF-8 or UTF-16 text")]
    NotText,
    #[error("empty or cut short: {0}")]
    Truncated(serde_json::Error),
    #[error("not a cacheline-bench record: {}", quoted(.0))]
    Foreign(serde_json::Error),
    #[error("a damaged record, or one from a newer release: {}", quoted(.0))]
    Damaged(serde_json::Error),
    #[error(
        "written in format {0}, and this release reads formats up to {FORMAT_VERSION}; \
         install a newer cacheline-bench"
    )]
    Newer(u32),
    #[error("holds the case {0:?} twice; give each run its own file")]
    Repeated(String),
}

/// The parser's message may quote the file, which must not steer a terminal.
fn quoted(error: &serde_json::Error) -> String {
    error.to_string().replace(char::is_control, "\u{fffd}")
}

impl From<serde_json::Error> for Cause {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() { Self::Truncated(error) } else { Self::Foreign(error) }
    }
}

impl Record {
    /// Reads a record of up to 256 MiB, in UTF-8 or, with a byte-order mark, UTF-16.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        read_bytes(path)
            .and_then(|bytes| parse(&bytes))
            .map_err(|cause| ReadError { path: path.to_owned(), cause })
    }

    /// Replaces the file at `path` in one step, so that a failure leaves the old one whole. A
    /// symbolic link is followed and kept; a device or a pipe is written in place.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let json = self.to_json();
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, json);
        }
        let target = follow_links(path)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(target.parent().unwrap_or(&target))?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(json.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(target)?;
        Ok(())
    }

    /// The record as JSON with one case a line, which keeps it small and its diffs readable.
    pub fn to_json(&self) -> String {
        const PLAIN_DATA: &str = "a record holds only text, numbers and maps with named keys";
        let head = serde_json::to_string_pretty(&Self { cases: Vec::new(), ..self.clone() });
        let cases = self.cases.iter().map(|case| serde_json::to_string(case).expect(PLAIN_DATA));
        let cases = format!("\n  \"cases\": [\n    {}\n  ]", cases.format(",\n    "));
        // A line break is escaped inside a string, so no label can match this.
        head.expect(PLAIN_DATA).replacen("\n  \"cases\": []", &cases, 1) + "\n"
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Cause> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    // A pipe has no length, so the read is bounded too.
    let oversized = file.metadata()?.len() > LARGEST_FILE.0
        || file.take(LARGEST_FILE.0 + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE.0;
    if oversized { Err(Cause::Oversized) } else { Ok(bytes) }
}

fn parse(bytes: &[u8]) -> Result<Record, Cause> {
    /// Read first, because a newer format may differ in everything else.
    #[derive(Deserialize)]
    #[serde(expecting = "an object with a format_version")]
    struct Versioned {
        format_version: u32,
    }

    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err(Cause::NotText);
    }
    let version = serde_json::from_str::<Versioned>(&text)?.format_version;
    if version > FORMAT_VERSION {
        return Err(Cause::Newer(version));
    }
    let record: Record = serde_json::from_str(&text).map_err(Cause::Damaged)?;
    // Table sets may each have their own controls.
    let subjects = record.cases.iter().filter(|case| !case.is_control());
    let repeated = subjects.map(|case| case.params.id()).duplicates().next();
    repeated.map_or(Ok(record), |id| Err(Cause::Repeated(id)))
}

/// The file that `path` leads to, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}
