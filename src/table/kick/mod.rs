//! Kick policies: which resident of a full bucket makes way.

mod kept_look;
mod look_first;
mod look_home;
mod look_oldest;
mod look_spread;
mod oldest;
mod oldest_arrival;
mod oldest_spare;
mod random;
mod room_bit;

use super::matching::Slots;
use cacheline_base::term;

macro_rules! policies {
    ($(#[doc = $meaning:literal] $name:ident = $word:literal => $module:ident,)*) => {
        term! {
            /// How the victim of a kick is chosen.
            #[non_exhaustive]
            Kick (default Random) { $(#[doc = $meaning] $name = $word,)* }
        }

        impl Kick {
            pub(super) fn policy(self) -> Policy {
                match self { $(Self::$name => $module::POLICY,)* }
            }
        }
    };
}

policies! {
    /// Any resident.
    Random = "random" => random,
    /// The resident that entered the table first.
    Oldest = "oldest" => oldest,
    /// The resident that entered the bucket first.
    OldestArrival = "oldest-arrival" => oldest_arrival,
    /// The oldest resident that has not been kicked lately.
    OldestSpare = "oldest-spare" => oldest_spare,
    /// The oldest resident whose second bucket had room when it went in.
    RoomBit = "room-bit" => room_bit,
    /// Read all the residents' other buckets; the first with room.
    LookFirst = "look-first" => look_first,
    /// Read them all; the oldest with room.
    LookOldest = "look-oldest" => look_oldest,
    /// Read them all; the one with most room.
    LookSpread = "look-spread" => look_spread,
    /// Read them all, and keep the answers for later kicks.
    KeptLook = "kept-look" => kept_look,
    /// Read them all; one that can go back to its first bucket, else the one with most room.
    LookHome = "look-home" => look_home,
}

/// A policy, and the state that the core must keep for it.
#[derive(Clone, Copy)]
pub(super) struct Policy {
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
    const fn stateless(choose: fn(&mut dyn FullBucket) -> Victim) -> Self {
        Self {
            choose,
            ages: Ages::Unused,
            buys_room_bit: false,
            spares: false,
            always_looks: false,
        }
    }

    const fn always_looking(self) -> Self {
        Self { always_looks: true, ..self }
    }

    const fn by_age(choose: fn(&mut dyn FullBucket) -> Victim) -> Self {
        Self { ages: Ages::SinceInsertion, ..Self::stateless(choose) }
    }
}

/// When a key's age starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ages {
    Unused,
    SinceInsertion,
    SinceArrival,
}

/// What a policy may ask of the bucket.
pub(super) trait FullBucket {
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
pub(super) struct Look {
    /// The empty slots of each one's other bucket.
    pub vacancies: [Slots; u32::BITS as usize],
    /// Those whose other bucket has room.
    pub with_room: Slots,
    /// Those for whom this is the second bucket.
    pub away: Slots,
}

impl Look {
    /// The one of `among` with most room behind it, the lowest if several tie.
    fn roomiest(&self, among: Slots) -> Option<usize> {
        among.min_by_key(|&slot| std::cmp::Reverse(self.vacancies[slot].count()))
    }
}

/// A policy's choice.
#[derive(Clone, Copy)]
pub(super) struct Victim {
    /// The core checks that the bucket has this slot.
    pub slot: usize,
    /// Whether a stored bit chose it.
    pub guided: bool,
    /// Whether a look has already paid for reading its other bucket.
    pub paid_for: bool,
}

impl Victim {
    fn blind(slot: usize) -> Self {
        Self { slot, guided: false, paid_for: false }
    }

    pub fn looked(slot: usize) -> Self {
        Self { paid_for: true, ..Self::blind(slot) }
    }
}
