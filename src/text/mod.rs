//! Plain text for people: escaped, counted, fitted to a width, and drawn as a picture.

mod counting;
mod escape;
mod fit;
mod grammar;
mod mistake;
mod picture;
mod suggest;

pub use counting::{counted, ordinal};
pub use escape::{one_line, plain_code, plain_json, plain_lines};
pub use fit::{Breaking, clipped, wrapped_lines};
pub use grammar::Grammar;
pub use mistake::Mistake;
pub use picture::{Ink, Picture, Row};
pub use suggest::{CLOSE, did_you_mean, nearest};
