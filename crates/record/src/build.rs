//! The program that made a record, and its tables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use cacheline_base::terms::Ability;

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
    /// What each of those tables can do, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub abilities: BTreeMap<String, Vec<Ability>>,
    /// The tables that the speed of others is quoted against.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baselines: Vec<String>,
}
