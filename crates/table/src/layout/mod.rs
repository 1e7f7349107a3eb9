//! The list of layouts, and the dispatch from a layout to its code.

use std::io;

use cacheline_base::term;

use crate::constants::{Dimensions, LoopKind, Loops, Shapes};
use crate::plain::Plain;
use crate::structure::{Config, Features, Structure};

/// Declares each layout's module, and makes it a value of `Layout` that is spelt as the module is.
macro_rules! layouts {
    ($($module:ident::$name:ident: $meaning:literal,)*) => {
        $(pub mod $module;)*

        term! {
            /// How a table lies in memory.
            #[non_exhaustive]
            Layout (default Tagged) { $(#[doc = $meaning] $name = stringify!($module),)* }
        }

        impl Layout {
            #[doc(hidden)]
            pub fn features(self) -> Features {
                match self { $(Self::$name => <$module::$name as Shapes>::Table::FEATURES,)* }
            }

            pub(crate) fn arrays(self, config: &Config) -> Vec<usize> {
                match self { $(Self::$name => <$module::$name as Shapes>::Table::arrays(config),)* }
            }

            pub(crate) fn new_table(self, config: &Config) -> io::Result<Box<dyn Plain>> {
                Ok(match self {
                    $(Self::$name => Box::new(<$module::$name as Shapes>::Table::new(config)?),)*
                })
            }

            pub(crate) fn has(self, kind: LoopKind, dimensions: Dimensions) -> bool {
                match self { $(Self::$name => $module::$name::has(kind, dimensions),)* }
            }

            pub(crate) fn loops<L: Loops>(self, dimensions: Dimensions) -> L {
                match self { $(Self::$name => $module::$name::loops(dimensions),)* }
            }
        }
    };
}

layouts! {
    inline::Inline: "Cuckoo buckets of whole entries.",
    tagged::Tagged: "Cuckoo buckets with a separate packed tag array.",
    filtered::Filtered: "Tagged, with a filter byte after each bucket's tags. Best with buckets of 7 or 15.",
    chunked::Chunked: "Tags and a filter byte in the bucket with the entries, after F14.",
    indexed::Indexed: "Tags, a filter byte and indices into dense records, after DPDK.",
    ordered::Ordered: "Tagged, in tag order, with a scan that stops early.",
    unreserved::Unreserved: "Tagged, with no tag value reserved for empty slots.",
    bloom::Bloom: "Inline, behind a blocked Bloom filter.",
    probing::Probing: "Linear probing.",
}
