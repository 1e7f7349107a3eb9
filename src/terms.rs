//! The vocabulary shared by flags, tables and records.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares an enum that has one spelling on the command line, in a record and in a report.
macro_rules! term {
    ($(#[$meta:meta])* $name:ident { $($body:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(clap::ValueEnum, strum::Display, strum::EnumString)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($body)* }
    };
}
pub(crate) use term;

term! {
    /// What a case measures. Its metrics are per one such operation.
    Operation {
        /// A lookup.
        #[default]
        Lookup,
        /// An insertion into an empty table whose capacity is reserved.
        Build,
        /// An insertion into a churned table.
        Insert,
        /// A removal from a churned table.
        Remove,
        /// One insertion to `mix` lookups in a churned table, with the removal that makes room.
        Mix,
        /// The line model; nothing is timed.
        #[value(skip)]
        ModelLines,
        /// The churn model; nothing is timed.
        #[value(skip)]
        ModelChurn,
    }
}

term! {
    /// How one operation relates to the next.
    Mode {
        /// Each waits for the one before: latency.
        Dependent,
        /// One call a key, free to overlap: throughput.
        #[default]
        Independent,
        /// Many keys a call, through the prefetch pipeline.
        Batched,
    }
}

term! {
    /// The page size asked of the kernel.
    Pages {
        /// Transparent huge pages.
        #[default]
        Huge,
        /// Base pages.
        Small,
    }
}

term! {
    /// Which keys a table holds.
    KeySet {
        /// Spread over the whole key space.
        #[default]
        Uniform,
        /// 0, 1, 2 and so on.
        Sequential,
        /// Multiples of a power of two, like addresses.
        Strided,
        /// Chosen so that all have the same tag: the worst case.
        Colliding,
    }
}

term! {
    /// Which held keys are looked up most.
    Skew {
        /// All alike.
        #[default]
        Uniform,
        /// Weight 1/r on the r-th key of a fixed, arbitrary order.
        Zipf,
        /// Weight 1/r on the r-th newest key.
        Recency,
    }
}

term! {
    /// What an insertion tries before it kicks.
    InsertRule {
        /// Nothing: a full first bucket kicks at once.
        #[default]
        KickFirst,
        /// The fresh key's second bucket.
        TrySecond,
        /// Sending a resident home, then the key's other bucket, then any resident that has room.
        HomeBiased,
    }
}

term! {
    /// What a bucket remembers of its own keys that live elsewhere.
    Filter {
        /// One of eight bits a key.
        #[default]
        Byte,
        /// One bit for them all.
        Flag,
        /// Nothing: a lookup that fails in the first bucket always goes on.
        None,
    }
}

term! {
    /// Which hash bits make the tag.
    TagSource {
        /// Bits that choose neither bucket.
        #[default]
        Independent,
        /// The top bits of those that choose the first bucket.
        IndexBits,
        /// The bits just under those that choose the first bucket.
        BelowIndex,
    }
}

term! {
    /// What becomes of a key whose tag is 0.
    ZeroTag {
        /// It takes the tag 1, so that 0 can mark an empty slot.
        #[default]
        Fold,
        /// It keeps it, and empty slots are marked elsewhere.
        Allowed,
    }
}

term! {
    /// One of the arrays that make up a table.
    Array {
        /// Keys and values, and whatever a layout stores among them.
        #[default]
        Entries,
        /// Tags, control bytes or a filter, apart from the entries.
        Tags,
        /// Age stamps, room bits and filter counts, which lookups never read.
        Policy,
        /// Keys that found no slot.
        Overflow,
    }
}

/// A size in bytes.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(transparent)]
pub struct Bytes(pub u64);

impl Bytes {
    /// `count` kibibytes.
    pub const fn kib(count: u64) -> Self {
        Self(count << 10)
    }

    /// `count` mebibytes.
    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }

    /// `count` gibibytes.
    pub const fn gib(count: u64) -> Self {
        Self(count << 30)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", indicatif::BinaryBytes(self.0).to_string().replace(".00", ""))
    }
}

impl std::iter::Sum for Bytes {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        Self(sizes.map(|size| size.0).sum())
    }
}
