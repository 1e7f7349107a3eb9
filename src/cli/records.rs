//! What the verbs that work from records share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use strum::IntoEnumIterator;

use super::Usage;
use crate::record::{Metric, Record};

pub(super) fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<Record>> {
    Ok(paths.iter().map(|path| Record::read(path)).collect::<Result<_, _>>()?)
}

/// Parses a metric by its name in a record.
pub(super) fn metric(name: &str) -> Result<Metric, String> {
    name.parse().map_err(|_| {
        let names: Vec<_> = Metric::iter().map(|metric| metric.to_string()).collect();
        format!("the metrics are {}", names.join(", "))
    })
}

/// Writes to the file `out`, or to standard output if it is `-`. A record is never overwritten.
pub(super) fn write(out: &Path, text: &str) -> anyhow::Result<()> {
    if out == Path::new("-") {
        return Ok(io::stdout().write_all(text.as_bytes())?);
    }
    if out.is_file() && Record::read(out).err().is_none_or(|error| error.is_of_a_record()) {
        Err(Usage(format!("--out {} would overwrite a record", out.display())))?;
    }
    std::fs::write(out, text).with_context(|| format!("cannot write {}", out.display()))
}
