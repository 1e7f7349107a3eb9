//! Tables, verdicts, figures and exports, from records alone.

pub mod html;
pub mod terminal;
pub mod verdicts;

pub mod advice;
pub mod compare;
pub mod export;
pub mod models;

mod built;
mod crossing;
mod currency;
mod figures;
mod grouping;
mod names;
mod peers;
mod plot;
mod results;
mod sheet;
mod sweep;
mod tables;
pub mod text;
