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
    let mut tally = Tally::default();
    for (&action, &key) in actions.iter().zip(keys) {
        let answer = match action {
            Action::Lookup => table.get(key).map(digest),
            Action::Remove => table.remove(key).then_some(0),
            Action::Insert => {
                table.insert_new(key, |value| write_value(key, value))?;
                Some(0)
            }
        };
        if let Some(digest) = answer {
            tally.add(digest);
        }
    }
    Ok(tally)
}
