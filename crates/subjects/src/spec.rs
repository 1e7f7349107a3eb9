//! The one door by which a table enters the suite.

use cacheline_base::terms::{Ability, Bytes, Compiled, Pages};
use cacheline_table::raw::{Features, LoopKind};
use cacheline_table::{Design, KeyHasher, TableError};

use crate::subject::Subject;

/// A registered table.
pub type Spec = &'static dyn TableSpec;

/// What a table is called, what it can do, and how to build it.
pub trait TableSpec: Sync {
    /// Its name in `--layout`, records and reports.
    fn name(&self) -> &'static str;

    fn version(&self) -> Option<&'static str>;

    fn abilities(&self) -> &'static [Ability];

    /// The only width that it takes, if it is compiled for one. Specs of one name and different
    /// widths are one table to the user.
    fn width(&self) -> Option<usize> {
        None
    }

    /// Which fields of a design a case may set. `None` if the table takes only a width and a count
    /// of keys, and chooses its own slots.
    fn features(&self) -> Option<Features> {
        None
    }

    /// The argument of `build` for a case that asks for this design and count of `keys`, and whose
    /// lookups fail in a share `absent`. Cases with equal setups share one table.
    fn setup(&self, asked: &Design, keys: usize, _absent: f64) -> Setup {
        Setup::new(asked, keys)
    }

    /// The memory that it will need.
    fn size(&self, setup: &Setup) -> Result<Size, TableError>;

    /// How its loops for `kind` would be compiled.
    fn compiled(&self, _setup: &Setup, _operations: LoopKind) -> Compiled {
        Compiled::Exact
    }

    /// An empty table.
    fn build(&self, setup: &Setup) -> Result<Box<dyn Subject>, TableError>;
}

impl dyn TableSpec {
    pub fn can(&self, ability: Ability) -> bool {
        self.abilities().contains(&ability)
    }

    pub fn takes_width(&self, width: usize) -> bool {
        self.width().is_none_or(|only| only == width)
    }
}

impl PartialEq for dyn TableSpec {
    fn eq(&self, other: &Self) -> bool {
        (self.name(), self.width()) == (other.name(), other.width())
    }
}

/// What a table is built from. Tables that are compared get the same keys, hash and pages.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setup {
    /// The keys that will be inserted.
    pub keys: usize,
    /// The hash that the other tables use.
    pub hasher: KeyHasher,
    /// The page size that they use. `Region` provides it.
    pub pages: Pages,
    /// The design of a table that is built from one.
    #[doc(hidden)]
    pub design: Option<Design>,
    /// The most specialised loops that it may use, for lookups and for changes.
    limits: [Compiled; 2],
}

impl Setup {
    pub(crate) fn new(asked: &Design, keys: usize) -> Self {
        let (hasher, pages) = (KeyHasher::new(asked.seed), asked.pages);
        Self { keys, hasher, pages, design: None, limits: [Compiled::Exact; 2] }
    }

    /// Allows loops of this `kind` to be at most `most` specialised. Only our own layouts heed it.
    #[doc(hidden)]
    pub fn limit(&mut self, kind: LoopKind, most: Compiled) {
        self.limits[kind as usize] = most;
    }

    #[doc(hidden)]
    pub fn limit_of(&self, kind: LoopKind) -> Compiled {
        self.limits[kind as usize]
    }
}

/// The memory of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    /// Its arrays.
    pub bytes: Bytes,
    /// The most that it takes at any time, with each array rounded up to this kernel's pages.
    pub peak: Bytes,
}
