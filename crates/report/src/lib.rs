//! Tables, verdicts, figures and exports, from records alone.

#![warn(unreachable_pub)]

pub mod advice;
pub mod compare;
pub mod export;
pub mod html;
pub mod models;
pub mod repeat;
pub mod terminal;
pub mod text;
pub mod verdicts;

mod base_point;
mod built;
mod compiled;
mod counted;
mod crossing;
mod currency;
mod figures;
mod grouping;
mod intervals;
mod names;
mod peers;
mod plot;
mod readings;
mod reference;
mod results;
mod sheet;
mod sweep;
mod tables;

pub use sheet::Sheet;
