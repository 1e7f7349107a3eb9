//! Real machines, as fixture trees, and what can be tried on this one.

mod caches;
mod cores;
mod identity;
mod memory;
mod pages;
