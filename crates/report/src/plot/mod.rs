//! Plots as data, and their drawing as SVG. Nothing here knows what a case is.

mod draw;
mod figure;
mod palette;
mod scale;
mod svg;

pub(crate) use figure::{Bar, Body, Figure, Key, Panel, Series};
pub(crate) use palette::{Pen, theme};
pub(crate) use scale::{Dimension, Spacing};
