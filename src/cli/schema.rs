//! `schema`: the record's JSON Schema.

use std::io::{self, Write};

use cacheline_record::Record;

pub(super) fn run() -> anyhow::Result<()> {
    Ok(io::stdout().write_all(Record::schema().as_bytes())?)
}
