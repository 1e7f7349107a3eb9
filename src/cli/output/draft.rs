//! The one way to make a file: it gets its name only when it is whole.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// A whole file under a temporary name. It is locked, so that it holds its lock from the moment
/// that it has its real name. Dropping it removes it.
pub(super) struct Draft(NamedTempFile);

impl Draft {
    /// Writes `content` in the directory of `path`, with the permissions of the file there, if any.
    pub fn beside(path: &Path, mut content: impl Read) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let old = fs::metadata(&path).ok().map(|old| old.permissions());
        let mut file = tempfile::Builder::new()
            .permissions(old.clone().unwrap_or(Permissions::from_mode(0o666)))
            .tempfile_in(path.parent().unwrap_or(&path))?;
        // The umask may have narrowed them.
        old.map_or(Ok(()), |old| file.as_file().set_permissions(old))?;
        io::copy(&mut content, file.as_file_mut())?;
        file.as_file().sync_all()?;
        let _ = file.as_file().try_lock();
        Ok(Self(file))
    }

    /// Takes the name `path` from whatever file has it.
    pub fn replace(self, path: &Path) -> io::Result<File> {
        Ok(self.0.persist(path)?)
    }

    /// Takes the name `path`, which no file may have.
    pub fn create(self, path: &Path) -> io::Result<File> {
        Ok(self.0.persist_noclobber(path)?)
    }

    /// Takes the name `wanted` or, if a file has that, `wanted` with `-2`, `-3` and so on before its
    /// extension.
    pub fn create_unused(self, wanted: &Path) -> io::Result<(PathBuf, File)> {
        let (mut draft, mut path) = (self.0, wanted.to_owned());
        for number in 2.. {
            match draft.persist_noclobber(&path) {
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    draft = taken.file
                }
                named => return Ok((path, named?)),
            }
            let mut name = wanted.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{number}"));
            path = wanted
                .with_file_name(name)
                .with_added_extension(wanted.extension().unwrap_or_default());
        }
        unreachable!("a directory cannot hold every number")
    }
}

/// The file that `path` leads to, which need not exist yet. Replacing that keeps the links.
pub(super) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

/// Whether `path` leads to the open `file`.
pub(super) fn is_at(file: &File, path: &Path) -> bool {
    let identity =
        |found: io::Result<fs::Metadata>| found.ok().map(|found| (found.dev(), found.ino()));
    identity(fs::metadata(path)).is_some_and(|named| Some(named) == identity(file.metadata()))
}
