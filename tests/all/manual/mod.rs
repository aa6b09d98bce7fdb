//! The manual is true.

mod examples;
mod keys;
mod links;
mod page;
