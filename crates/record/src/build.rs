//! The program that made a record, and its tables.

use std::collections::BTreeMap;

use cacheline_base::terms::Ability;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The program that wrote a record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    /// The version of cacheline-bench.
    pub version: String,
    /// A hash of its source files, which tells apart builds of one version by one compiler.
    #[serde(default)]
    pub source: String,
    /// The compiler and its version.
    pub compiler: String,
    /// The Cargo profile.
    pub profile: String,
    /// The target triple.
    pub target: String,
    /// The optimisation level.
    #[serde(default)]
    pub opt_level: String,
    /// The `target-cpu` that the compiler was given, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_cpu: Option<String>,
    /// A hash of the executable, which covers its dependencies and a user's own table too. Absent
    /// when nothing was timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executable: Option<String>,
    /// The version of each table that the program can measure, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tables: BTreeMap<String, String>,
    /// What each of those tables can do, by its name. Absent if the release did not record it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub abilities: BTreeMap<String, Vec<Ability>>,
    /// The tables that the speed of others is quoted against. If this and `abilities` are both
    /// absent, it is hashbrown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baselines: Vec<String>,
}

impl Build {
    /// The tables that speed is quoted against, whichever release wrote the record.
    pub fn baselines(&self) -> Vec<&str> {
        if self.baselines.is_empty() && self.abilities.is_empty() {
            return vec![unstated::BASELINE];
        }
        self.baselines.iter().map(String::as_str).unique().collect()
    }

    /// Whether the table of that name has `ability`, whichever release wrote the record.
    pub fn can(&self, table: &str, ability: Ability) -> bool {
        let stated = self.abilities.get(table).map(Vec::as_slice);
        stated.unwrap_or_else(|| unstated::abilities(table)).contains(&ability)
    }
}

/// What was true of the releases that recorded no baselines or abilities. A new table is never
/// added here, because its records state them.
mod unstated {
    use super::Ability;

    pub(super) const BASELINE: &str = "hashbrown";

    pub(super) fn abilities(table: &str) -> &'static [Ability] {
        use Ability::{Batch, Churn, Hold, Trace};
        match table {
            "inline" | "tagged" | "filtered" | "chunked" | "indexed" | "ordered" | "unreserved"
            | "bloom" => &[Hold, Batch, Churn, Trace],
            "probing" | "auto" => &[Hold, Batch, Trace],
            "control" => &[],
            _ => &[Hold],
        }
    }
}
