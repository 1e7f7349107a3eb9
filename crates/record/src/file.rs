//! Records on disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cacheline_base::terms::Bytes;
use itertools::Itertools;
use serde::Deserialize;

use super::{FORMAT_VERSION, Record, later};

/// The largest file that is read as a record. A full run takes about a hundredth of it.
const LARGEST_FILE: Bytes = Bytes::mib(256);

/// Why a file gave no record.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct ReadError {
    path: PathBuf,
    cause: Cause,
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
    #[error("a damaged record: {}", quoted(.0))]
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
    /// Reads a record of up to 256 MiB, in UTF-8 or, with a byte-order mark, UTF-16. What only a
    /// later release knows is left out, and listed in `run.skipped`.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        read_bytes(path)
            .and_then(|bytes| parse(&bytes))
            .map_err(|cause| ReadError { path: path.to_owned(), cause })
    }

    /// Whether the file at `path` is a record, counting one that is damaged, cut short, too large or
    /// in a newer format.
    pub fn is_at(path: &Path) -> io::Result<bool> {
        let mut bytes = Vec::new();
        File::open(path)?.take(LARGEST_FILE.0).read_to_end(&mut bytes)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(text.trim_start().starts_with('{') && text.contains("\"format_version\""))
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
    let record = later::parse(&text).map_err(Cause::Damaged)?;
    // Table sets may each have their own controls.
    let subjects = record.cases.iter().filter(|case| !case.is_control());
    let repeated = subjects.map(|case| case.params.id()).duplicates().next();
    repeated.map_or(Ok(record), |id| Err(Cause::Repeated(id)))
}
