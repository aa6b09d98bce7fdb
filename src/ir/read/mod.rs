//! The grammar. A rule returns `None` where the text does not fit, and its caller recovers.

mod attributes;
mod body;
mod call;
mod file;
mod globals;
mod instructions;
mod metadata;
mod parser;
mod types;
mod values;

pub(super) use attributes::attribute_group;
pub(super) use file::module;
pub(super) use globals::{global, header};
pub(super) use instructions::instruction;
pub(super) use metadata::node;
pub(super) use types::type_body;

use parser::Parser;
