//! Our own tables: each layout, and `auto`, which chooses one.

use cacheline_base::terms::{Ability, Bytes, Compiled, Mode, Term};
use cacheline_base::{Region, Span};
use cacheline_table::raw::{
    Constants, Features, LoopKind, Loops, Plain, Residence, Specialised, Structure, Tracer,
};
use cacheline_table::{Design, InsertError, KickLimit, Layout, TableError};

use crate::loops::{self, Lookup};
use crate::spec::{Setup, Size, TableSpec};
use crate::subject::{Churnable, Displaced, Subject};
use crate::workload::{Action, Cursor, Tally, digest, write_value};

impl TableSpec for Layout {
    fn name(&self) -> &'static str {
        self.word()
    }

    fn version(&self) -> Option<&'static str> {
        Some(env!("CARGO_PKG_VERSION"))
    }

    fn abilities(&self) -> &'static [Ability] {
        use Ability::*;
        // Churn needs an overflow block, which only the cuckoo layouts have.
        if Layout::features(*self).buckets {
            &[Hold, Batch, Churn, Trace]
        } else {
            &[Hold, Batch, Trace]
        }
    }

    fn features(&self) -> Option<Features> {
        Some(Layout::features(*self))
    }

    fn setup(&self, asked: &Design, keys: usize, _: f64) -> Setup {
        let mut design = *asked;
        design.layout = *self;
        let mut setup = Setup::new(asked, keys);
        setup.design = Some(design);
        setup
    }

    fn size(&self, setup: &Setup) -> Result<Size, TableError> {
        let design = design(setup);
        let bytes = design.bytes()?;
        let overflow = match design.limit {
            KickLimit::Overflow(cap) => {
                // A bound on the share of keys in overflow, times the block's three slots per key.
                let share = 0.12 + 0.25 / f64::from(cap + 1) + 0.5 / design.bucket as f64;
                let load = setup.keys as f64 / design.slots as f64;
                Region::footprint((bytes.0 as f64 * share * 3.0 * load) as usize, design.pages)
            }
            _ => Bytes(0),
        };
        Ok(Size { bytes, peak: Bytes(design.footprint()?.0.saturating_add(overflow.0)) })
    }

    fn compiled(&self, setup: &Setup, kind: LoopKind) -> Compiled {
        design(setup).compiled(kind, setup.limit_of(kind)).unwrap_or(Compiled::Generic)
    }

    fn build(&self, setup: &Setup) -> Result<Box<dyn Subject>, TableError> {
        let design = design(setup);
        Ok(Box::new(Designed {
            table: design.new_plain()?,
            lookups: design.loops(setup.limit_of(LoopKind::Lookups))?,
            changes: design.loops(setup.limit_of(LoopKind::Changes))?,
            design,
        }))
    }
}

/// The table that `Design::auto` chooses for a case.
pub struct Auto;

impl TableSpec for Auto {
    fn name(&self) -> &'static str {
        "auto"
    }

    fn version(&self) -> Option<&'static str> {
        Some(env!("CARGO_PKG_VERSION"))
    }

    fn abilities(&self) -> &'static [Ability] {
        &[Ability::Hold, Ability::Batch, Ability::Trace]
    }

    fn setup(&self, asked: &Design, keys: usize, absent: f64) -> Setup {
        let mut chosen = Design::auto(asked.width, absent, keys);
        (chosen.pages, chosen.seed) = (asked.pages, asked.seed);
        chosen.layout.setup(&chosen, keys, absent)
    }

    fn size(&self, setup: &Setup) -> Result<Size, TableError> {
        design(setup).layout.size(setup)
    }

    fn compiled(&self, setup: &Setup, kind: LoopKind) -> Compiled {
        design(setup).layout.compiled(setup, kind)
    }

    fn build(&self, setup: &Setup) -> Result<Box<dyn Subject>, TableError> {
        design(setup).layout.build(setup)
    }
}

fn design(setup: &Setup) -> Design {
    setup.design.expect("a layout's `setup` gives a design")
}

/// A table of any design, and the loops that were chosen for it.
struct Designed {
    design: Design,
    table: Box<dyn Plain>,
    lookups: LookupLoops,
    changes: ChangeLoops,
}

struct LookupLoops(fn(&dyn Plain, Mode, Cursor<'_>, usize) -> Tally);

impl Loops for LookupLoops {
    const KIND: LoopKind = LoopKind::Lookups;

    fn new<S: Structure, C: Constants>() -> Self {
        Self(|table, mode, keys, count| {
            let table = Specialised::<S, C>::of(table);
            match mode {
                Mode::Batched => loops::batched(table, keys, count),
                _ => loops::one_at_a_time(table, mode, keys, count),
            }
        })
    }
}

impl<S: Structure, C: Constants> Lookup for Specialised<S, C> {
    #[inline(always)]
    fn value_of(&self, key: u64) -> Option<&[u8]> {
        self.get(key)
    }
}

type Inserted<T> = Result<T, InsertError>;

struct ChangeLoops {
    insert_all: fn(&mut dyn Plain, Mode, &[u64]) -> Inserted<()>,
    perform: fn(&mut dyn Plain, &[Action], &[u64]) -> Inserted<Tally>,
}

impl Loops for ChangeLoops {
    const KIND: LoopKind = LoopKind::Changes;

    fn new<S: Structure, C: Constants>() -> Self {
        Self {
            insert_all: |table, mode, keys| {
                let table = Specialised::<S, C>::of_mut(table);
                match mode {
                    Mode::Batched => loops::insert_batched(table, keys),
                    _ => loops::insert_singly(table, keys),
                }
            },
            perform: |table, actions, keys| {
                loops::perform(Specialised::<S, C>::of_mut(table), actions, keys)
            },
        }
    }
}

impl Subject for Designed {
    fn look_up(&self, mode: Mode, keys: Cursor<'_>, count: usize) -> Tally {
        (self.lookups.0)(&*self.table, mode, keys, count)
    }

    fn insert_all(&mut self, mode: Mode, keys: &[u64]) -> Inserted<()> {
        (self.changes.insert_all)(&mut *self.table, mode, keys)
    }

    fn spans(&self) -> Vec<Span> {
        self.table.spans()
    }

    fn slots(&self) -> Option<usize> {
        Some(self.table.slots())
    }

    fn keys(&self) -> Option<usize> {
        Some(self.table.held())
    }

    fn displaced(&self) -> Option<Displaced> {
        self.design.layout.features().buckets.then(|| {
            let mut in_second = 0;
            self.table.for_each(&mut |_, _, at| in_second += usize::from(at == Residence::Second));
            Displaced { in_second, in_overflow: self.table.overflow_len() }
        })
    }

    fn trace_lookup(&self, mode: Mode, key: u64, tracer: &mut Tracer<'_>) {
        match mode {
            Mode::Batched => self.table.trace_get_each(key, tracer),
            Mode::Dependent | Mode::Independent => self.table.trace_get(key, tracer),
        };
    }

    fn churnable(&mut self) -> Option<&mut dyn Churnable> {
        self.design.layout.features().buckets.then_some(self)
    }
}

impl Churnable for Designed {
    fn perform(&mut self, actions: &[Action], keys: &[u64]) -> Inserted<Tally> {
        (self.changes.perform)(&mut *self.table, actions, keys)
    }

    fn trace(
        &mut self,
        actions: &[Action],
        keys: &[u64],
        tracer: &mut Tracer<'_>,
    ) -> Inserted<Tally> {
        let value = &mut [0; *Design::WIDTHS.end()][..self.design.value_bytes()];
        let mut tally = Tally::default();
        for (&action, &key) in actions.iter().zip(keys) {
            let answer = match action {
                Action::Lookup => self.table.trace_get(key, tracer).map(digest),
                Action::Remove => {
                    let before = tracer.footprint.buckets_read;
                    let removed = self.table.trace_remove(key, tracer);
                    tracer.footprint.buckets_read = before;
                    removed.then_some(0)
                }
                Action::Insert => {
                    write_value(key, value);
                    self.table.trace_insert_new(key, value, tracer)?;
                    Some(0)
                }
            };
            answer.into_iter().for_each(|digest| tally.add(digest));
        }
        Ok(tally)
    }

    fn overflow_keys(&self) -> usize {
        self.table.overflow_len()
    }
}
