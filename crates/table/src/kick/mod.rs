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

use cacheline_base::term;

use crate::policy::Policy;

macro_rules! policies {
    ($(#[doc = $meaning:literal] $name:ident = $word:literal => $module:ident,)*) => {
        term! {
            /// How the victim of a kick is chosen.
            #[non_exhaustive]
            Kick (default Random) { $(#[doc = $meaning] $name = $word,)* }
        }

        impl Kick {
            pub(crate) fn policy(self) -> Policy {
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
