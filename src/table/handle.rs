//! A table of any design behind one type.

use super::map::{Map, Plain, Writer};
use super::registry::{Visitor, build};
use super::{BatchError, Design, InsertError, TableError, key_bytes};
use crate::terms::Bytes;

/// A fixed-capacity map from integer keys to values of [`Design::value_bytes`] bytes.
///
/// ```
/// use cacheline_bench::table::{Design, Layout, Table};
///
/// let mut table = Table::new(&Design::new(Layout::Tagged, 16, 1024))?;
/// table.insert(7, b"eight by")?;
/// let mut values = [None; 2];
/// table.get_batch(&[7, 8], &mut values);
/// assert_eq!(values, [Some(&b"eight by"[..]), None]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Table {
    design: Design,
    largest_key: u64,
    map: Box<dyn Boxed>,
}

/// [`Map`] without its generic methods.
trait Boxed: Send + Sync {
    fn get(&self, key: u64) -> Option<&[u8]>;
    fn get_batch<'a>(&'a self, keys: &[u64], values: &mut [Option<&'a [u8]>]);
    fn insert(&mut self, key: u64, value: &[u8]) -> Result<bool, InsertError>;
    fn insert_batch(&mut self, keys: &[u64], values: &[u8]) -> Result<(), BatchError>;
    fn remove(&mut self, key: u64) -> bool;
    fn plain(&self) -> &dyn Plain;
    fn plain_mut(&mut self) -> &mut dyn Plain;
}

impl<M: Map> Boxed for M {
    fn get(&self, key: u64) -> Option<&[u8]> {
        Map::get(self, key)
    }

    fn get_batch<'a>(&'a self, keys: &[u64], values: &mut [Option<&'a [u8]>]) {
        let mut remaining = keys.iter().copied();
        let next_key = || remaining.next().unwrap_or_default();
        self.get_each(keys.len(), next_key, |position, value| values[position] = Some(value));
    }

    fn insert(&mut self, key: u64, value: &[u8]) -> Result<bool, InsertError> {
        insert(self.writer(), key, value)
    }

    fn insert_batch(&mut self, keys: &[u64], values: &[u8]) -> Result<(), BatchError> {
        insert_batch(self.writer(), keys, values)
    }

    fn remove(&mut self, key: u64) -> bool {
        remove(self.writer(), key)
    }

    fn plain(&self) -> &dyn Plain {
        Map::plain(self)
    }

    fn plain_mut(&mut self) -> &mut dyn Plain {
        Map::plain_mut(self)
    }
}

// These three are generic over the writer alone, so that maps which share one share their code.

#[inline(never)]
fn insert(writer: &mut impl Writer, key: u64, value: &[u8]) -> Result<bool, InsertError> {
    writer.insert(key, |held| held.copy_from_slice(value))
}

#[inline(never)]
fn insert_batch(writer: &mut impl Writer, keys: &[u64], values: &[u8]) -> Result<(), BatchError> {
    writer.insert_each(keys, |position, value| {
        value.copy_from_slice(&values[position * value.len()..][..value.len()]);
    })
}

#[inline(never)]
fn remove(writer: &mut impl Writer, key: u64) -> bool {
    writer.remove(key)
}

struct IntoBox;

impl Visitor for IntoBox {
    type Output = Box<dyn Boxed>;

    fn visit<M: Map>(self, map: M) -> Self::Output {
        Box::new(map)
    }
}

impl Table {
    /// An empty table, with all its memory allocated.
    ///
    /// # Errors
    /// If a field of the design is out of range, or the memory is refused.
    pub fn new(design: &Design) -> Result<Self, TableError> {
        let map = build(design, IntoBox)?;
        Ok(Self { design: *design, largest_key: largest_key(design.width), map })
    }

    /// The design that it was made from.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The keys held.
    pub fn len(&self) -> usize {
        self.plain().len()
    }

    /// Whether no key is held.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory in use, every side array included.
    pub fn bytes(&self) -> Bytes {
        self.plain().spans().iter().map(|span| Bytes(span.len as u64)).sum()
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: u64) -> Option<&[u8]> {
        if key <= self.largest_key { self.map.get(key) } else { None }
    }

    /// The value of `key`, to update in place.
    pub fn get_mut(&mut self, key: u64) -> Option<&mut [u8]> {
        if key <= self.largest_key { self.plain_mut().get_mut(key) } else { None }
    }

    /// Sets each of `values` to what [`Table::get`] gives for the key at its position. Out of cache
    /// this is the fast way: pass some hundreds of keys or more.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn get_batch<'a>(&'a self, keys: &[u64], values: &mut [Option<&'a [u8]>]) {
        assert_eq!(keys.len(), values.len(), "there must be one place for each key's value");
        values.fill(None);
        self.map.get_batch(keys, values);
        if self.largest_key < u64::MAX {
            let too_wide = keys.iter().zip(values).filter(|(key, _)| **key > self.largest_key);
            too_wide.for_each(|(_, value)| *value = None);
        }
    }

    /// Adds `key`, or replaces its value. True if it was added.
    ///
    /// # Errors
    /// If there is no room, or the key is too wide.
    ///
    /// # Panics
    /// If `value` is not [`Design::value_bytes`] long.
    pub fn insert(&mut self, key: u64, value: &[u8]) -> Result<bool, InsertError> {
        assert_eq!(value.len(), self.design.value_bytes(), "the value must fill its entry");
        if key > self.largest_key {
            return Err(InsertError::KeyTooWide);
        }
        self.map.insert(key, value)
    }

    /// Inserts each key in turn, prefetching for those to come. `values` holds their values end to
    /// end.
    ///
    /// # Errors
    /// At the first key that [`Table::insert`] would refuse.
    ///
    /// # Panics
    /// If `values` is not [`Design::value_bytes`] long for each key.
    pub fn insert_batch(&mut self, keys: &[u64], values: &[u8]) -> Result<(), BatchError> {
        assert_eq!(
            Some(values.len()),
            keys.len().checked_mul(self.design.value_bytes()),
            "each key needs one value"
        );
        let too_wide = keys.iter().position(|&key| key > self.largest_key);
        self.map.insert_batch(&keys[..too_wide.unwrap_or(keys.len())], values)?;
        too_wide
            .map_or(Ok(()), |position| Err(BatchError { position, cause: InsertError::KeyTooWide }))
    }

    /// Removes `key`. True if it was held.
    pub fn remove(&mut self, key: u64) -> bool {
        key <= self.largest_key && self.map.remove(key)
    }

    /// Calls `visit` with each key and value, in no particular order.
    pub fn for_each(&self, mut visit: impl FnMut(u64, &[u8])) {
        self.plain().for_each(&mut |key, value, _| visit(key, value));
    }

    pub(crate) fn plain(&self) -> &dyn Plain {
        self.map.plain()
    }

    pub(crate) fn plain_mut(&mut self) -> &mut dyn Plain {
        self.map.plain_mut()
    }
}

/// The largest key that an entry of `width` bytes holds.
pub const fn largest_key(width: usize) -> u64 {
    u64::MAX >> (64 - 8 * key_bytes(width))
}
