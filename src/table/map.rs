//! The safe face of every layout: operations compiled for one set of dimensions.

use std::marker::PhantomData;

use super::hash::Hashed;
use super::matching::Slots;
use super::memory::Span;
use super::observe::{Tracer, Unobserved};
use super::registry::{Lookahead, Structure};
use super::shape::{Pinning, Shape, Unpinned};
use super::{BatchError, InsertError, Residence};

/// The lookups that loops are compiled around. Keys must fit the width.
pub(crate) trait Map: Send + Sync + 'static {
    /// Whether any dimension is a compile-time constant.
    const SPECIALISED: bool;

    /// Many maps share one type of writer, and so one copy of the loops around it.
    type Writer: Writer;

    fn get(&self, key: u64) -> Option<&[u8]>;

    /// Draws `count` keys, and calls `found` with the position and value of each held one, in no
    /// particular order.
    fn get_each<'a>(
        &'a self,
        count: usize,
        next_key: impl FnMut() -> u64,
        found: impl FnMut(usize, &'a [u8]),
    );

    fn writer(&mut self) -> &mut Self::Writer;

    /// The operations that are compiled once for each layout.
    fn plain(&self) -> &dyn Plain;

    fn plain_mut(&mut self) -> &mut dyn Plain;
}

/// The changes that loops are compiled around. Each `write` fills in a value.
pub(crate) trait Writer: Map {
    /// Adds a key that is not held, without looking for it.
    fn insert_new(&mut self, key: u64, write: impl FnOnce(&mut [u8])) -> Result<(), InsertError>;

    /// Adds `key` or updates it. True if it was added.
    fn insert(&mut self, key: u64, write: impl FnOnce(&mut [u8])) -> Result<bool, InsertError>;

    /// Adds or updates each key in turn, prefetching for those to come.
    fn insert_each(
        &mut self,
        keys: &[u64],
        write: impl FnMut(usize, &mut [u8]),
    ) -> Result<(), BatchError>;

    fn remove(&mut self, key: u64) -> bool;
}

/// The same operations with their dimensions read at run time: for traces, models and bookkeeping.
pub(crate) trait Plain {
    fn len(&self) -> usize;

    fn slots(&self) -> usize;

    /// Keys in the overflow block.
    fn overflow_len(&self) -> usize;

    fn spans(&self) -> Vec<Span>;

    fn for_each(&self, visit: &mut dyn FnMut(u64, &[u8], Residence));

    fn get_mut(&mut self, key: u64) -> Option<&mut [u8]>;

    fn insert_new(&mut self, key: u64, value: &[u8]) -> Result<(), InsertError>;

    fn trace_get(&self, key: u64, tracer: &mut Tracer<'_>) -> Option<&[u8]>;

    /// Traces `key` through the batch pipeline.
    fn trace_get_each(&self, key: u64, tracer: &mut Tracer<'_>) -> Option<&[u8]>;

    fn trace_insert_new(
        &mut self,
        key: u64,
        value: &[u8],
        tracer: &mut Tracer<'_>,
    ) -> Result<(), InsertError>;

    fn trace_remove(&mut self, key: u64, tracer: &mut Tracer<'_>) -> bool;
}

/// A table whose shape is known to fit `P`, the pin of its lookups, and `W`, that of its changes.
#[repr(transparent)]
pub(super) struct Pinned<S, P, W> {
    table: S,
    pins: PhantomData<(P, W)>,
}

impl<S: Structure> Pinned<S, Unpinned, Unpinned> {
    pub fn unpinned(table: S) -> Self {
        Self { table, pins: PhantomData }
    }
}

impl<S: Structure, P: Pinning, W: Pinning> Pinned<S, P, W> {
    /// Gives the table back if it does not fit.
    pub fn new(table: S) -> Result<Self, S> {
        let (shape, filter) = (table.shape(), S::FEATURES.filter);
        let fits = P::apply(shape, filter) == shape && W::apply(shape, filter) == shape;
        if fits { Ok(Self { table, pins: PhantomData }) } else { Err(table) }
    }

    #[inline(always)]
    fn shape(&self) -> Shape {
        P::apply(self.table.shape(), S::FEATURES.filter)
    }

    #[inline(always)]
    fn upsert(
        &mut self,
        shape: Shape,
        key: Hashed,
        write: impl FnOnce(&mut [u8]),
    ) -> Result<bool, InsertError> {
        if let Some(value) = self.table.get_mut(shape, key, &mut Unobserved) {
            write(value);
            return Ok(false);
        }
        self.table.insert_new(shape, key, write, &mut Unobserved).map(|()| true)
    }
}

/// Keys that go through the stages of a batched insert together.
const INSERT_BLOCK: usize = 16;

#[derive(Clone, Copy, Default)]
struct Block {
    keys: [Hashed; INSERT_BLOCK],
    len: usize,
    /// Those that the next stage can do something for.
    wanted: Slots,
}

impl<S: Structure, P: Pinning, W: Pinning> Map for Pinned<S, P, W> {
    const SPECIALISED: bool = P::SPECIALISED;

    type Writer = Pinned<S, W, W>;

    #[inline(always)]
    fn get(&self, key: u64) -> Option<&[u8]> {
        let shape = self.shape();
        self.table.get(shape, shape.hasher.hashed(key), &mut Unobserved)
    }

    #[inline(always)]
    fn get_each<'a>(
        &'a self,
        count: usize,
        next_key: impl FnMut() -> u64,
        found: impl FnMut(usize, &'a [u8]),
    ) {
        self.table.get_each(self.shape(), count, next_key, found, &mut Unobserved);
    }

    fn writer(&mut self) -> &mut Self::Writer {
        // SAFETY: both types are transparent wrappers of `S`, and the shape is known to fit `W`.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }

    fn plain(&self) -> &dyn Plain {
        &self.table
    }

    fn plain_mut(&mut self) -> &mut dyn Plain {
        &mut self.table
    }
}

impl<S: Structure, W: Pinning> Writer for Pinned<S, W, W> {
    #[inline(always)]
    fn insert_new(&mut self, key: u64, write: impl FnOnce(&mut [u8])) -> Result<(), InsertError> {
        let shape = self.shape();
        self.table.insert_new(shape, shape.hasher.hashed(key), write, &mut Unobserved)
    }

    #[inline(always)]
    fn insert(&mut self, key: u64, write: impl FnOnce(&mut [u8])) -> Result<bool, InsertError> {
        let shape = self.shape();
        self.upsert(shape, shape.hasher.hashed(key), write)
    }

    #[inline(always)]
    fn insert_each(
        &mut self,
        keys: &[u64],
        mut write: impl FnMut(usize, &mut [u8]),
    ) -> Result<(), BatchError> {
        let shape = self.shape();
        // Each stage is a loop of its own over one block of keys, so that the few keys that need the
        // later stages cost the others no mispredicted branch.
        let mut blocks = [Block::default(); 4];
        for newest in 0..keys.len().div_ceil(INSERT_BLOCK) + 3 {
            let block = &mut blocks[newest % 4];
            (block.len, block.wanted) = (0, Slots::NONE);
            for &key in keys.chunks(INSERT_BLOCK).nth(newest).unwrap_or_default() {
                let key = shape.hasher.hashed(key);
                block.wanted.0 |=
                    u32::from(self.table.prefetch_insert(shape, key, Lookahead::Far)) << block.len;
                block.keys[block.len % INSERT_BLOCK] = key;
                block.len += 1;
            }
            let block = &mut blocks[(newest + 3) % 4];
            for index in std::mem::take(&mut block.wanted) {
                let key = block.keys[index % INSERT_BLOCK];
                block.wanted.0 |=
                    u32::from(self.table.prefetch_insert(shape, key, Lookahead::Middle)) << index;
            }
            let block = &blocks[(newest + 2) % 4];
            for index in block.wanted {
                self.table.prefetch_insert(
                    shape,
                    block.keys[index % INSERT_BLOCK],
                    Lookahead::Near,
                );
            }
            let block = &blocks[(newest + 1) % 4];
            for (index, &key) in block.keys[..block.len].iter().enumerate() {
                let position = (newest - 3) * INSERT_BLOCK + index;
                self.upsert(shape, key, |value| write(position, value))
                    .map_err(|cause| BatchError { position, cause })?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn remove(&mut self, key: u64) -> bool {
        let shape = self.shape();
        self.table.remove(shape, shape.hasher.hashed(key), &mut Unobserved)
    }
}

fn hashed(table: &impl Structure, key: u64) -> Hashed {
    table.shape().hasher.hashed(key)
}

/// Ends the trace of a lookup. A caller reads the whole value of a hit.
fn close_lookup<'a>(
    table: &impl Structure,
    key: u64,
    value: Option<&'a [u8]>,
    tracer: &mut Tracer<'_>,
) -> Option<&'a [u8]> {
    use super::observe::Observer;
    tracer.footprint.found = value.is_some();
    if let Some(value) = value.filter(|value| !value.is_empty()) {
        tracer.touch(value);
    }
    if tracer.keeps_addresses() {
        tracer.footprint.candidates = table.candidates(hashed(table, key));
    }
    value
}

impl<S: Structure> Plain for S {
    fn len(&self) -> usize {
        Structure::len(self)
    }

    fn slots(&self) -> usize {
        self.shape().slots()
    }

    fn overflow_len(&self) -> usize {
        Structure::overflow_len(self)
    }

    fn spans(&self) -> Vec<Span> {
        Structure::spans(self).into_iter().filter(|span| span.len > 0).collect()
    }

    fn for_each(&self, visit: &mut dyn FnMut(u64, &[u8], Residence)) {
        Structure::for_each(self, visit);
    }

    fn get_mut(&mut self, key: u64) -> Option<&mut [u8]> {
        Structure::get_mut(self, self.shape(), hashed(self, key), &mut Unobserved)
    }

    fn insert_new(&mut self, key: u64, value: &[u8]) -> Result<(), InsertError> {
        let write = |slot: &mut [u8]| slot.copy_from_slice(value);
        Structure::insert_new(self, self.shape(), hashed(self, key), write, &mut Unobserved)
    }

    fn trace_get(&self, key: u64, tracer: &mut Tracer<'_>) -> Option<&[u8]> {
        let value = self.get(self.shape(), hashed(self, key), tracer);
        close_lookup(self, key, value, tracer)
    }

    fn trace_get_each(&self, key: u64, tracer: &mut Tracer<'_>) -> Option<&[u8]> {
        let mut value = None;
        self.get_each(self.shape(), 1, || key, |_, found| value = Some(found), tracer);
        close_lookup(self, key, value, tracer)
    }

    fn trace_insert_new(
        &mut self,
        key: u64,
        value: &[u8],
        tracer: &mut Tracer<'_>,
    ) -> Result<(), InsertError> {
        let write = |slot: &mut [u8]| slot.copy_from_slice(value);
        Structure::insert_new(self, self.shape(), hashed(self, key), write, tracer)
    }

    fn trace_remove(&mut self, key: u64, tracer: &mut Tracer<'_>) -> bool {
        tracer.footprint.found = self.remove(self.shape(), hashed(self, key), tracer);
        tracer.footprint.found
    }
}
