//! The tables from other crates that ours are compared with.

use crate::spec::Spec;

/// Declares each rival's module, and compiles its `CustomTable` for each of its widths.
macro_rules! rivals {
    ($($module:ident::$table:ident: [$($width:literal)*],)*) => {
        $(mod $module;)*

        pub(crate) const RIVALS: &[Spec] = &[$($(crate::custom::spec::<$module::$table<$width>>(),)*)*];
    };
}

rivals! {
    hashbrown::Hashbrown: [
        4 8 12 16 20 24 28 32 36 40 44 48 52 56 60 64 68 72 76 80 84 88 92 96 100 104 108 112 116
        120 124 128 132 136 140 144 148 152 156 160 164 168 172 176 180 184 188 192 196 200 204 208
        212 216 220 224 228 232 236 240 244 248 252 256
    ],
}
