//! Records pipelines inside the user's own compilers and linkers, while a command runs them.

mod assembly;
mod build;
mod causes;
mod copy;
mod entrance;
mod folder;
mod origins;
mod session;
mod single;

pub use build::{Built, Selection, record_build};
pub use causes::Cause;
pub use entrance::Entrance;
pub use folder::{BuildFolder, Recorded};
pub use single::{Compiled, enter};
