//! What a case was asked to measure.

use cacheline_base::terms::{
    Bytes, Filter, InsertRule, KeySet, Mode, Operation, Pages, Skew, TagSource, ZeroTag,
};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Declares `Params`, whose optional fields are left out of the JSON when they do not apply.
macro_rules! params {
    ($($(#[doc = $doc:literal])* $name:ident: $type:ty,)*) => {
        /// What was asked for. Cases of two records are the same case if these are equal. A field
        /// is absent if it has no bearing on the case, or if its description says what that means.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub struct Params {
            /// The operation that the metrics are per.
            pub op: Operation,
            $(
                $(#[doc = $doc])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )*
        }

        /// The name of every parameter, in the order that ids and exports give them.
        pub const FIELD_ORDER: &[&str] = &["op", $(stringify!($name)),*];
    };
}

params! {
    /// The layout's name: one of ours, `hashbrown`, `auto`, `control` (no table) or a user's own.
    layout: String,
    /// How operations follow one another.
    mode: Mode,
    /// Bytes in an entry, key included.
    width: usize,
    /// Slots in a bucket.
    bucket: usize,
    /// Bits in a tag.
    tag_bits: usize,
    /// Keys over slots.
    load: f64,
    /// In place of `load`: as many keys as fill hashbrown to this load, for every layout.
    hashbrown_load: f64,
    /// The share of lookups whose key is not held.
    absent: f64,
    /// Bytes of entries. With none of `size`, `keys` and `slots`, a multiple of the LLC.
    size: Bytes,
    /// Keys held.
    keys: u64,
    /// Slots in the table.
    slots: u64,
    /// The page size asked for.
    pages: Pages,
    /// Which keys are held. Absent means uniform.
    key_set: KeySet,
    /// Which keys are looked up most. Absent means uniform.
    skew: Skew,
    /// What an insertion tries before it kicks. Absent means kick-first.
    insert: InsertRule,
    /// The kick policy's name. Absent means random.
    kick: String,
    /// Kicks before a key goes to overflow. A timed case that has one is a churned table.
    cap: u32,
    /// The insertions for which `oldest-spare` spares a kicked key.
    spare: u32,
    /// Lookups an insertion.
    mix: f64,
    /// What a bucket remembers of its keys that live elsewhere. Absent means the layout's own.
    filter: Filter,
    /// Which hash bits make the tag. Absent means independent.
    tag_source: TagSource,
    /// Kicks after which an insertion fails, in the line model.
    max_kicks: u32,
    /// Whether the line model's tagged layout keeps each bucket in tag order.
    sorted: bool,
    /// What the line model's tagged layout does with a tag of 0.
    zero_tag: ZeroTag,
    /// Bytes in a line of the line model.
    line_bytes: usize,
    /// Lines in the LRU cache of the line model's comparison with linear probing.
    cache_lines: usize,
    /// The runs of a model that its metrics are means over.
    runs: usize,
    /// True for the A/A control: a second, equal table beside the case that lacks this field.
    twin: bool,
}

impl Params {
    /// Whether the case only checks the method: the loop with no table, or an A/A twin.
    pub fn is_control(&self) -> bool {
        self.layout.as_deref() == Some("control") || self.twin == Some(true)
    }

    /// The fields that are present, as names and plain text, in a fixed order.
    pub fn fields(&self) -> Vec<(&'static str, String)> {
        let json = serde_json::to_value(self).unwrap_or_default();
        let text = |value: &Value| match value {
            Value::String(text) => text.clone(),
            Value::Number(number) if number.is_f64() => number.as_f64().iter().join(""),
            other => other.to_string(),
        };
        FIELD_ORDER.iter().filter_map(|&name| Some((name, text(json.get(name)?)))).collect()
    }

    /// A name that is equal exactly when the parameters are, such as
    /// `lookup/tagged/independent/width=32/absent=0`.
    pub fn id(&self) -> String {
        let part = |(name, value)| match name {
            "op" | "layout" | "mode" => value,
            _ => format!("{name}={value}"),
        };
        self.fields().into_iter().map(part).join("/")
    }
}
