//! The command line: a file per verb.

mod advise;
mod bench;
mod case_flags;
mod compare;
mod doctor;
mod event_flag;
mod exit;
mod export;
mod list;
mod machine_flags;
mod model;
mod output;
mod records;
mod repeat;
mod report;
mod run;
mod schema;
mod simulate;
mod values;
mod verbs;

pub use bench::{bench_main, main_with};
pub use verbs::main;
