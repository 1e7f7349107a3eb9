//! Operations on a churning table, drawn before the clock starts.

use rand::{RngExt, SeedableRng};

use super::{Keys, KeysError, Lookups, Random, Roster, Tally};
use crate::table::key_bytes;
use crate::terms::{KeySet, Skew};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Insert,
    Remove,
    Lookup,
}

/// Operations in order, and what they should come to.
#[derive(Default)]
pub(crate) struct Script {
    pub actions: Vec<Action>,
    pub keys: Vec<u64>,
    pub expected: Tally,
}

/// Draws operations, and keeps track of the keys that a table holds once it has performed them.
pub(crate) struct Churn {
    keys: Keys,
    /// Indices from here to twice this are never issued, so their keys are absent.
    absent_from: u64,
    roster: Roster,
    random: Random,
    value_bytes: usize,
}

impl Churn {
    /// A table may take in this many times its keys before fresh ones run out.
    const TURNOVERS: u64 = 32;

    /// Operations for a table that will hold `held` keys in entries of `width` bytes.
    pub fn new(set: KeySet, width: usize, held: u64, seed: u64) -> Result<Self, KeysError> {
        let absent_from = (Self::TURNOVERS * held).max(1 << if width < 16 { 31 } else { 47 });
        Ok(Self {
            keys: Keys::new(set, width, 2 * absent_from, seed)?,
            absent_from,
            roster: Roster::default(),
            random: Random::seed_from_u64(seed),
            value_bytes: width - key_bytes(width),
        })
    }

    /// Appends an insertion of a fresh key, a removal of any held key, or a lookup of a held key
    /// chosen by recency.
    pub fn draw(&mut self, action: Action, script: &mut Script) {
        let key = self.keys.key(match action {
            Action::Insert => self.roster.issue(),
            Action::Remove => self.roster.retire(&mut self.random),
            Action::Lookup => self.roster.recent(&mut self.random),
        });
        match action {
            Action::Lookup => script.expected.expect(key, self.value_bytes),
            Action::Insert | Action::Remove => script.expected.add(0),
        }
        script.actions.push(action);
        script.keys.push(key);
    }

    /// Lookups in the table as it stands.
    pub fn lookups(&mut self, absent: f64, skew: Skew) -> Lookups {
        Lookups::listed(self.roster.len(), || {
            let is_held = !self.random.random_bool(absent);
            let index = match skew {
                _ if !is_held => self.random.random_range(self.absent_from..2 * self.absent_from),
                Skew::Uniform => self.roster.any(&mut self.random),
                Skew::Zipf | Skew::Recency => self.roster.recent(&mut self.random),
            };
            (self.keys.key(index), is_held)
        })
    }
}
