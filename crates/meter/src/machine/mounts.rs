//! The mounts in `/proc/self/mountinfo`, whose paths are escaped and need not be UTF-8.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use itertools::Itertools;

use super::system::System;

pub struct Mount {
    /// The directory of the file system that appears at `point`.
    pub root: PathBuf,
    pub point: PathBuf,
    pub file_system: String,
    options: String,
}

impl Mount {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.split(|&byte| byte == b' ').skip(3);
        let (root, point) = fields.next_tuple()?;
        let (_, file_system, _source, options) =
            fields.skip_while(|&field| field != b"-").next_tuple()?;
        Some(Self {
            root: unescape(root),
            point: unescape(point),
            file_system: String::from_utf8_lossy(file_system).into(),
            options: String::from_utf8_lossy(options).into(),
        })
    }

    /// Whether the file system was mounted with `option`.
    pub fn has_option(&self, option: &str) -> bool {
        self.options.split(',').contains(&option)
    }
}

/// Every mount that a later one at the same point does not cover.
pub fn visible(system: &System) -> Vec<Mount> {
    let lines = system.bytes("/proc/self/mountinfo").unwrap_or_default();
    let latest_first = lines.rsplit(|&byte| byte == b'\n').filter_map(Mount::parse);
    latest_first.unique_by(|mount| mount.point.clone()).collect()
}

/// The kernel writes a space, tab, newline or backslash as a backslash and three octal digits.
fn unescape(mut field: &[u8]) -> PathBuf {
    let octal = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok();
    let mut path = Vec::new();
    while let [first, rest @ ..] = field {
        let escaped = rest.get(..3).filter(|_| *first == b'\\').and_then(octal);
        path.push(escaped.unwrap_or(*first));
        field = if escaped.is_some() { &rest[3..] } else { rest };
    }
    OsString::from_vec(path).into()
}
