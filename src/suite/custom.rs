//! Other people's tables, measured beside ours.

use std::io;

use cacheline_base::terms::Term;

use super::loops::{Lookup, one_at_a_time};
use super::subject::Subject;
use crate::record::layouts::{AUTO, CONTROL, HASHBROWN};
use crate::table::memory::Span;
use crate::table::{Design, InsertError, KeyHasher, Layout, key_bytes};
use crate::terms::{Array, Bytes, Mode, Pages};
use crate::workload::{Cursor, Tally, write_value};

/// A table of your own. Pass it to [`crate::main_with`].
pub trait CustomTable: Sized + 'static {
    /// Its name in `--layout`, records and reports. It may not be that of a built-in table, hold a
    /// comma or a slash, or start or end with a space.
    const NAME: &'static str;

    /// Its version, or that of the crate behind it, for the record.
    const VERSION: Option<&'static str> = None;

    /// Bytes in an entry, key included: a multiple of 4 from 4 to 256. Keys take 4 bytes of an entry
    /// under 16, and otherwise 8; the value is the rest.
    const WIDTH: usize;

    /// An empty table with room for `setup.keys` keys.
    ///
    /// # Errors
    /// An error of the kind `OutOfMemory` leaves the table's cases pending, and any other fails them.
    fn new(setup: &Setup) -> io::Result<Self>;

    /// Adds `key`, or replaces its value. Any key may come, 0 included.
    fn insert(&mut self, key: u64, value: &[u8]);

    /// The value of `key`. Mark it `#[inline]`.
    fn get(&self, key: u64) -> Option<&[u8]>;

    /// All the memory that the table holds, for its size and for `lines_fetched`. Those are null if
    /// the slices overlap, or are too small for the values.
    fn arrays(&self) -> Vec<(Array, &[u8])>;

    /// Its slots, so that the record can state its load.
    fn slots(&self) -> Option<usize> {
        None
    }

    /// The most memory that it takes for `keys`, which is checked before it is built.
    fn bytes_for(keys: usize) -> Bytes {
        Bytes(3 * (keys * Self::WIDTH) as u64)
    }
}

/// What every table in a comparison is given.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The keys that will be inserted.
    pub keys: usize,
    /// The hash that the other tables use.
    pub hasher: KeyHasher,
    /// The page size that they use. [`crate::table::Region`] provides it.
    pub pages: Pages,
}

/// A table that is not ours, with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct Entrant {
    pub name: &'static str,
    pub version: Option<&'static str>,
    pub width: usize,
    pub(super) bytes_for: fn(usize) -> Bytes,
    pub(super) new: fn(&Setup) -> io::Result<Box<dyn Subject>>,
}

impl Entrant {
    pub fn of<T: CustomTable>() -> Self {
        const {
            let in_range = T::WIDTH >= *Design::WIDTHS.start() && T::WIDTH <= *Design::WIDTHS.end();
            assert!(
                in_range && T::WIDTH.is_multiple_of(4),
                "WIDTH must be a multiple of 4 from 4 to 256"
            );
        }
        Self {
            name: T::NAME,
            version: T::VERSION,
            width: T::WIDTH,
            bytes_for: T::bytes_for,
            new: Self::build::<T>,
        }
    }

    /// Why a user's table cannot go by its name, if it cannot.
    pub fn name_fault(&self) -> Option<String> {
        let name = self.name;
        let mut taken = built_in_names().chain([CONTROL.to_owned()]);
        if taken.any(|taken| taken.eq_ignore_ascii_case(name)) {
            Some(format!("your table needs a name other than {name}, which a built-in one has"))
        } else if name.is_empty()
            || name.trim() != name
            || name.contains([',', '/'])
            || name.contains(char::is_control)
        {
            Some(format!(
                "your table needs a name with no comma, slash or outer space, not {name:?}"
            ))
        } else {
            None
        }
    }

    fn build<T: CustomTable>(setup: &Setup) -> io::Result<Box<dyn Subject>> {
        Ok(Box::new(Foreign(T::new(setup)?)))
    }
}

/// The layouts that can be asked for without a table of one's own.
pub(crate) fn built_in_names() -> impl Iterator<Item = String> {
    let ours = Layout::ALL.iter().map(Layout::to_string);
    ours.chain([HASHBROWN, AUTO].map(str::to_owned))
}

struct Foreign<T>(T);

impl<T: CustomTable> Lookup for Foreign<T> {
    #[inline(always)]
    fn value_of(&self, key: u64) -> Option<&[u8]> {
        self.0.get(key)
    }
}

impl<T: CustomTable> Subject for Foreign<T> {
    fn look_up(&self, mode: Mode, keys: Cursor<'_>, count: usize) -> Tally {
        one_at_a_time(self, mode, keys, count)
    }

    fn insert_all(&mut self, _: Mode, keys: &[u64]) -> Result<(), InsertError> {
        let value = &mut [0; *Design::WIDTHS.end()][..T::WIDTH - key_bytes(T::WIDTH)];
        for &key in keys {
            write_value(key, value);
            self.0.insert(key, value);
        }
        Ok(())
    }

    fn spans(&self) -> Vec<Span> {
        self.0.arrays().into_iter().map(|(array, bytes)| Span::of(array, bytes)).collect()
    }

    fn slots(&self) -> Option<usize> {
        self.0.slots()
    }
}

impl PartialEq for Entrant {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.width) == (other.name, other.width)
    }
}
