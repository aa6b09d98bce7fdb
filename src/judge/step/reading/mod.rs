//! Reads the two states around a step straight from the trace, at a cost that follows the step.

mod attributes;
mod edit;
mod flow;
mod history;
mod line;
mod roles;
mod symbols;

pub use attributes::{VALUE_ATTRIBUTES, value_attributes};
pub use edit::{Edit, Memo, When};
pub use history::Place;
pub use line::{Line, VALUE_MARKS};
pub use roles::{Role, Window};
