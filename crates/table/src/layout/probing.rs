//! Linear probing, which the cuckoo tables also use for their overflow.

use crate::constants::shapes;
pub use crate::probing::Probing;

// (bucket, tag bits) => [widths]
shapes! {
    Probing => Probing,
    lookups: {
        (ANY, ANY) => [32 NARROW WIDE],
    },
    changes: {
        (ANY, ANY) => [WIDE],
    },
}
