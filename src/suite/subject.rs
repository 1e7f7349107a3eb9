//! Any table, with the loops that measure it, behind one dynamic call.

use std::hint::black_box;

use super::loops::{Lookup, batched, insert_batched, insert_singly, one_at_a_time, perform};
use crate::table::map::{Map, Plain};
use crate::table::memory::Span;
use crate::table::registry::{Visitor, build};
use crate::table::{Design, InsertError, TableError};
use crate::terms::Mode;
use crate::workload::{Cursor, Script, Tally};

/// A table with its loops. The one dynamic call is outside the loop.
pub(super) trait Subject {
    /// Looks up `count` keys, reading the whole value of each hit.
    fn look_up(&self, mode: Mode, keys: Cursor<'_>, count: usize) -> Tally;

    /// Adds or updates each key.
    fn insert_all(&mut self, mode: Mode, keys: &[u64]) -> Result<(), InsertError>;

    fn spans(&self) -> Vec<Span>;

    fn slots(&self) -> Option<usize>;

    /// Whether the loops know the table's dimensions at compile time.
    fn is_specialised(&self) -> bool {
        true
    }

    /// Our own tables can also be traced and churned.
    fn ours(&mut self) -> Option<&mut dyn Ours> {
        None
    }
}

pub(super) trait Ours: Send {
    fn plain(&mut self) -> &mut dyn Plain;

    /// Performs the operations of `script` that lie in `part`.
    fn perform(
        &mut self,
        script: &Script,
        part: std::ops::Range<usize>,
    ) -> Result<Tally, InsertError>;
}

/// An empty table of our own.
pub(super) fn ours(design: &Design) -> Result<Box<dyn Subject>, TableError> {
    struct IntoSubject;
    impl Visitor for IntoSubject {
        type Output = Box<dyn Subject>;

        fn visit<M: Map>(self, map: M) -> Self::Output {
            Box::new(Measured(map))
        }
    }
    build(design, IntoSubject)
}

struct Measured<M>(M);

impl<M: Map> Lookup for Measured<M> {
    #[inline(always)]
    fn value_of(&self, key: u64) -> Option<&[u8]> {
        self.0.get(key)
    }
}

impl<M: Map> Subject for Measured<M> {
    fn look_up(&self, mode: Mode, keys: Cursor<'_>, count: usize) -> Tally {
        match mode {
            Mode::Batched => batched(&self.0, keys, count),
            _ => one_at_a_time(self, mode, keys, count),
        }
    }

    fn insert_all(&mut self, mode: Mode, keys: &[u64]) -> Result<(), InsertError> {
        match mode {
            Mode::Batched => insert_batched(self.0.writer(), keys),
            _ => insert_singly(self.0.writer(), keys),
        }
    }

    fn spans(&self) -> Vec<Span> {
        self.0.plain().spans()
    }

    fn slots(&self) -> Option<usize> {
        Some(self.0.plain().slots())
    }

    fn is_specialised(&self) -> bool {
        M::SPECIALISED
    }

    fn ours(&mut self) -> Option<&mut dyn Ours> {
        Some(self)
    }
}

impl<M: Map> Ours for Measured<M> {
    fn plain(&mut self) -> &mut dyn Plain {
        self.0.plain_mut()
    }

    fn perform(
        &mut self,
        script: &Script,
        part: std::ops::Range<usize>,
    ) -> Result<Tally, InsertError> {
        perform(self.0.writer(), &script.actions[part.clone()], &script.keys[part])
    }
}

/// No table: the loops' own cost, with every key "found" in one cached word, or none found.
pub(super) struct Control(pub Option<[u8; 8]>);

impl Lookup for Control {
    #[inline(always)]
    fn value_of(&self, key: u64) -> Option<&[u8]> {
        black_box(key);
        // The address hangs on the key, as a table's does, so that a dependent chain stays whole.
        self.0.as_ref().map(|value| &value[usize::from(key == u64::MAX)..])
    }
}

impl Subject for Control {
    fn look_up(&self, mode: Mode, keys: Cursor<'_>, count: usize) -> Tally {
        one_at_a_time(self, mode, keys, count)
    }

    fn insert_all(&mut self, _: Mode, _: &[u64]) -> Result<(), InsertError> {
        Ok(())
    }

    fn spans(&self) -> Vec<Span> {
        Vec::new()
    }

    fn slots(&self) -> Option<usize> {
        None
    }
}
