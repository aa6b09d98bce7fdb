//! Reads the small files that people write, and writes results without harming older files.

pub mod cache;
mod language;
pub mod objects;
pub mod output_file;
mod text_file;

pub use language::Language;
pub use text_file::{TextFile, expand_home, line_at};
