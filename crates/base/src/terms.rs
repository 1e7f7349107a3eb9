//! The words that flags, tables and records share. Records hold them as they are spelt here, so a
//! spelling never changes.

pub use crate::bytes::Bytes;

/// An enum whose values each have one spelling.
pub trait Term: Copy + Send + Sync + 'static {
    /// Every value.
    const ALL: &'static [Self];

    /// Its spelling.
    fn word(self) -> &'static str;

    /// What it means, as a sentence.
    fn meaning(self) -> &'static str;

    /// The value that is spelt `word`.
    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.word() == word)
    }
}

/// Declares a [`Term`]. Each value's one line of documentation is its meaning.
#[macro_export]
macro_rules! term {
    (
        $(#[$meta:meta])* $name:ident (default $default:ident) {
            $(#[doc = $meaning:literal] $(#[$value_meta:meta])* $value:ident = $word:expr,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $(#[doc = $meaning] $(#[$value_meta])* $value,)* }

        impl $crate::terms::Term for $name {
            const ALL: &'static [Self] = &[$(Self::$value),*];

            fn word(self) -> &'static str {
                match self { $(Self::$value => $word,)* }
            }

            fn meaning(self) -> &'static str {
                match self { $(Self::$value => $meaning.trim_start(),)* }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::$default
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad($crate::terms::Term::word(*self))
            }
        }
    };
}

/// Declares a [`Term`] that a record can hold.
macro_rules! saved_term {
    (
        $(#[$meta:meta])* $name:ident (default $default:ident) {
            $(#[doc = $meaning:literal] $value:ident = $word:literal,)*
        }
    ) => {
        term! {
            $(#[$meta])*
            #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema))]
            $name (default $default) {
                $(#[doc = $meaning] #[cfg_attr(feature = "serde", serde(rename = $word))] $value = $word,)*
            }
        }
    };
}

saved_term! {
    /// What a case measures. Its metrics are per one such operation.
    Operation (default Lookup) {
        /// A lookup.
        Lookup = "lookup",
        /// An insertion into an empty table whose capacity is reserved.
        Build = "build",
        /// An insertion into a churned table.
        Insert = "insert",
        /// A removal from a churned table.
        Remove = "remove",
        /// One insertion to `mix` lookups in a churned table, with the removal that makes room.
        Mix = "mix",
        /// The line model; nothing is timed.
        ModelLines = "model-lines",
        /// The churn model; nothing is timed.
        ModelChurn = "model-churn",
    }
}

saved_term! {
    /// How one operation relates to the next.
    Mode (default Independent) {
        /// Each waits for the one before: latency.
        Dependent = "dependent",
        /// One call a key, free to overlap: throughput.
        Independent = "independent",
        /// Many keys a call, through the prefetch pipeline.
        Batched = "batched",
    }
}

saved_term! {
    /// The page size asked of the kernel.
    #[non_exhaustive]
    Pages (default Huge) {
        /// Transparent huge pages.
        Huge = "huge",
        /// Base pages.
        Small = "small",
    }
}

saved_term! {
    /// Which keys a table holds.
    KeySet (default Uniform) {
        /// Spread over the whole key space.
        Uniform = "uniform",
        /// 0, 1, 2 and so on.
        Sequential = "sequential",
        /// Multiples of a power of two, like addresses.
        Strided = "strided",
        /// Chosen so that all have the same tag: the worst case.
        Colliding = "colliding",
    }
}

saved_term! {
    /// Which held keys are looked up most.
    Skew (default Uniform) {
        /// All alike.
        Uniform = "uniform",
        /// Weight 1/r on the r-th key of a fixed, arbitrary order.
        Zipf = "zipf",
        /// Weight 1/r on the r-th newest key.
        Recency = "recency",
    }
}

saved_term! {
    /// What an insertion tries before it kicks.
    #[non_exhaustive]
    InsertRule (default KickFirst) {
        /// Nothing: a full first bucket kicks at once.
        KickFirst = "kick-first",
        /// The fresh key's second bucket.
        TrySecond = "try-second",
        /// Sending a resident home, then the key's other bucket, then any resident that has room.
        HomeBiased = "home-biased",
    }
}

saved_term! {
    /// What a bucket remembers of its own keys that live elsewhere.
    #[non_exhaustive]
    Filter (default Byte) {
        /// One of eight bits a key.
        Byte = "byte",
        /// One bit for them all.
        Flag = "flag",
        /// Nothing: a lookup that fails in the first bucket always goes on.
        None = "none",
    }
}

saved_term! {
    /// Which hash bits make the tag.
    #[non_exhaustive]
    TagSource (default Independent) {
        /// Bits that choose neither bucket.
        Independent = "independent",
        /// The top bits of those that choose the first bucket.
        IndexBits = "index-bits",
        /// The bits just under those that choose the first bucket.
        BelowIndex = "below-index",
    }
}

saved_term! {
    /// What becomes of a key whose tag is 0.
    #[non_exhaustive]
    ZeroTag (default Fold) {
        /// It takes the tag 1, so that 0 can mark an empty slot.
        Fold = "fold",
        /// It keeps it, and empty slots are marked elsewhere.
        Allowed = "allowed",
    }
}

saved_term! {
    /// One of the arrays that make up a table.
    #[non_exhaustive]
    Array (default Entries) {
        /// Keys and values, and whatever a layout stores among them.
        Entries = "entries",
        /// Tags, control bytes or a filter, apart from the entries.
        Tags = "tags",
        /// Age stamps, room bits and filter counts, which lookups never read.
        Policy = "policy",
        /// Keys that found no slot.
        Overflow = "overflow",
    }
}

saved_term! {
    /// Which of a table's dimensions were constants when its loops were compiled. Constants save
    /// instructions, so tables compare fairly only if they have the same value here.
    Compiled (default Exact) {
        /// None: the loops read every dimension at run time.
        Generic = "generic",
        /// The sizes of a key, a bucket and a tag, but not the width of an entry.
        AnyWidth = "any-width",
        /// All of them.
        Exact = "exact",
    }
}

saved_term! {
    /// Something that a table can do, beyond single lookups and insertions.
    Ability (default Hold) {
        /// It keeps what is inserted, as all but the control do.
        Hold = "hold",
        /// It takes many keys in one call.
        Batch = "batch",
        /// It can stay at one load while its keys are replaced.
        Churn = "churn",
        /// It reports the memory that each operation touches.
        Trace = "trace",
    }
}
