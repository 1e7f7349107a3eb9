//! The JSON Schema of a record, generated from its types.

use super::Record;

impl Record {
    /// The JSON Schema (draft 2020-12) that every record of this format meets.
    pub fn schema() -> String {
        format!("{:#}\n", schemars::schema_for!(Self).as_value())
    }
}
