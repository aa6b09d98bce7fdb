//! Loads a stock libLLVM and listens to it.
//!
//! The wrappers are as safe as LLVM's own pointers allow: a [`Value`] is good until LLVM deletes it,
//! which a [`ValueHandle`] reports. Hooks go only into a worker or a copy of a compiler, so a mistake costs that
//! process and no more. None of the hooks is a public interface of LLVM, so [`check`] tries each
//! of them on a tiny module first, and `layout` proves each field that is read in place.
#![allow(unsafe_code)]

mod alias_analyses;
pub mod allocator;
pub mod analyses;
mod api;
mod bitcode;
pub mod check;
pub mod compiler;
mod detour;
mod diagnostic;
pub mod edit;
#[cfg(test)]
pub mod executor;
pub mod fault;
mod first_dump;
mod hooks;
mod image;
mod init_array;
pub mod injected_pass;
mod intrinsics;
mod jump;
mod layout;
pub mod log;
mod loops;
pub mod machine;
mod memory;
mod metadata;
mod module;
mod plugin;
mod remarks;
pub mod setters;
mod side_tables;
mod target;
mod types;
pub mod unwind;
mod value;
mod value_handle;
mod value_printer;
pub mod verifier;
mod watchpoints;

pub use alias_analyses::choose_alias_analyses;
pub use api::{load, release, version};
pub use bitcode::unreadable_function;
pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use hooks::{Caller, Listener, listen, listen_from_now};
pub use image::Image;
pub use intrinsics::required_signature;
pub use layout::adopt as adopt_layout;
pub use loops::loops_at_hand;
pub use metadata::{DEBUG_ATTACHMENT, DebugRecord, Metadata, MetadataKind, RecordKind};
pub use module::{Context, GlobalList, Module, pass_names, set_options};
pub use plugin::load_plugin;
pub use remarks::remarks_would_edit;
pub use side_tables::{Hint, SideTables, prefetch};
pub use target::{MachineSettings, TargetMachine, host_processor, normalize_triple};
pub use types::Type;
pub use value::{Class, Flow, Value, fold};
pub use value_handle::ValueHandle;
pub use value_printer::{PLACEHOLDER, Printed, ValuePrinter};
