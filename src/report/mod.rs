//! Tables, verdicts, figures and exports, from records alone.

pub mod html;
pub mod terminal;
pub mod verdicts;

pub(crate) mod advice;
pub(crate) mod compare;
pub(crate) mod export;
pub(crate) mod models;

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
pub(crate) mod text;
