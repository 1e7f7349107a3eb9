//! What a kick policy is, and what the core shows it.

use crate::matching::Slots;

/// What happens to a chain of kicks that finds no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KickLimit {
    /// After this many kicks the chain is undone and the insertion fails.
    Fail(u32),
    /// After this many kicks the key in hand goes to the overflow block.
    Overflow(u32),
}

impl KickLimit {
    /// The most kicks in one chain.
    #[inline]
    pub fn kicks(self) -> u32 {
        let (Self::Fail(kicks) | Self::Overflow(kicks)) = self;
        kicks
    }
}

/// A policy, and the state that the core must keep for it.
#[derive(Clone, Copy)]
pub struct Policy {
    pub choose: fn(&mut dyn FullBucket) -> Victim,
    /// Room bits are stored with the ages, so a policy that uses them has ages too.
    pub ages: Ages,
    /// Whether a key placed straight into its first bucket reads its second, to set its room bit.
    pub buys_room_bit: bool,
    /// Whether it asks for `FullBucket::unspared`.
    pub spares: bool,
    /// Whether every kick looks, so that the residents are worth fetching with their tags.
    pub always_looks: bool,
}

impl Policy {
    pub const fn stateless(choose: fn(&mut dyn FullBucket) -> Victim) -> Self {
        Self {
            choose,
            ages: Ages::Unused,
            buys_room_bit: false,
            spares: false,
            always_looks: false,
        }
    }

    pub const fn always_looking(self) -> Self {
        Self { always_looks: true, ..self }
    }

    pub const fn by_age(choose: fn(&mut dyn FullBucket) -> Victim) -> Self {
        Self { ages: Ages::SinceInsertion, ..Self::stateless(choose) }
    }
}

/// When a key's age starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ages {
    Unused,
    SinceInsertion,
    SinceArrival,
}

/// What a policy may ask of the bucket.
pub trait FullBucket {
    fn random(&self) -> usize;

    /// The oldest of `preferred` or, if that is empty, of all the residents.
    fn oldest(&mut self, preferred: Slots) -> usize;

    fn room_bits(&mut self) -> Slots;

    fn set_room_bits(&mut self, set: Slots);

    /// The residents that have not been kicked lately.
    fn unspared(&self) -> Slots;

    /// Reads every resident's other bucket.
    fn look(&mut self) -> Look;
}

/// What a look found, by resident.
#[derive(Default)]
pub struct Look {
    /// The empty slots of each one's other bucket.
    pub vacancies: [Slots; u32::BITS as usize],
    /// Those whose other bucket has room.
    pub with_room: Slots,
    /// Those for whom this is the second bucket.
    pub away: Slots,
}

impl Look {
    /// The one of `among` with most room behind it, the lowest if several tie.
    pub fn roomiest(&self, among: Slots) -> Option<usize> {
        among.min_by_key(|&slot| std::cmp::Reverse(self.vacancies[slot].count()))
    }
}

/// A policy's choice.
#[derive(Clone, Copy)]
pub struct Victim {
    /// The core checks that the bucket has this slot.
    pub slot: usize,
    /// Whether a stored bit chose it.
    pub guided: bool,
    /// Whether a look has already paid for reading its other bucket.
    pub paid_for: bool,
}

impl Victim {
    pub fn blind(slot: usize) -> Self {
        Self { slot, guided: false, paid_for: false }
    }

    pub fn looked(slot: usize) -> Self {
        Self { paid_for: true, ..Self::blind(slot) }
    }
}
