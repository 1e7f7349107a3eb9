//! How the program ends.

use std::io::{self, Write};
use std::process::ExitCode;

/// A request that cannot be met as typed. It ends the program with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Usage(pub String);

/// Whether all went well, or the only trouble was a reader who had seen enough and closed the pipe.
pub(super) fn is_delivered(outcome: &anyhow::Result<()>) -> bool {
    outcome.as_ref().err().is_none_or(|error| {
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
        causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
    })
}

/// Reports an error, and gives the exit status.
pub(super) fn conclude(outcome: anyhow::Result<()>) -> ExitCode {
    let (false, Err(error)) = (is_delivered(&outcome), outcome) else {
        return ExitCode::SUCCESS;
    };
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
