//! Loops that change a table.

use cacheline_table::InsertError;
use cacheline_table::raw::{Constants, Specialised, Structure};

use crate::workload::{Action, Tally, digest, write_value};

#[inline(never)]
pub(crate) fn insert_batched(
    table: &mut Specialised<impl Structure, impl Constants>,
    keys: &[u64],
) -> Result<(), InsertError> {
    table
        .insert_each(keys, |position, value| write_value(keys[position], value))
        .map_err(|error| error.cause)
}

#[inline(never)]
pub(crate) fn insert_singly(
    table: &mut Specialised<impl Structure, impl Constants>,
    keys: &[u64],
) -> Result<(), InsertError> {
    for &key in keys {
        table.insert(key, |value| write_value(key, value))?;
    }
    Ok(())
}

#[inline(never)]
pub(crate) fn perform(
    table: &mut Specialised<impl Structure, impl Constants>,
    actions: &[Action],
    keys: &[u64],
) -> Result<Tally, InsertError> {
    tally(
        actions,
        keys,
        #[inline(always)]
        |action, key| match action {
            Action::Lookup => Ok(table.get(key).map(digest)),
            Action::Remove => Ok(table.remove(key).then_some(0)),
            Action::Insert => {
                table.insert_new(key, |value| write_value(key, value)).map(|()| Some(0))
            }
        },
    )
}

/// Adds up what `apply` finds for each action: a value's digest, 0 for a change, or nothing.
#[inline(always)]
pub(crate) fn tally(
    actions: &[Action],
    keys: &[u64],
    mut apply: impl FnMut(Action, u64) -> Result<Option<u64>, InsertError>,
) -> Result<Tally, InsertError> {
    let mut tally = Tally::default();
    for (&action, &key) in actions.iter().zip(keys) {
        if let Some(digest) = apply(action, key)? {
            tally.add(digest);
        }
    }
    Ok(tally)
}
