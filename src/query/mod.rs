//! Questions about a whole trace. Nothing here knows of LLVM or the terminal.

mod act;
pub mod assembly;
mod author;
pub mod caption;
pub mod divergence;
pub mod fault;
pub mod filter;
pub mod folds;
pub mod guards;
mod lens_input;
pub mod lineage;
pub mod location;
pub mod overview;
pub mod registers;
pub mod selected;
mod twin;
pub mod variables;

pub use act::Act;
pub use author::author_url;
pub use lens_input::Span;
pub use twin::Twin;
