//! The report as one self-contained page.

use maud::{DOCTYPE, html};

use super::results::Results;
use super::{names, tables};
use crate::record::Record;

/// A page for one machine or several. It loads nothing from the network.
pub fn page(records: &[Record]) -> String {
    html! {
        (DOCTYPE)
        meta charset="utf-8";
        title { "cacheline-bench" }
        @for record in records {
            h2 { (names::machine(record)) }
            @for sheet in tables::sheets(&Results::new(record)) { (sheet.html()) }
        }
    }
    .into_string()
}
