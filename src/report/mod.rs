//! Tables, verdicts, figures and exports, from records alone.

pub mod html;
pub mod terminal;
pub mod verdicts;

mod crossing;
mod currency;
mod grouping;
mod names;
mod peers;
mod results;
mod sheet;
mod sweep;
mod tables;
mod text;
