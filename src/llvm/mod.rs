//! Loads a stock libLLVM and listens to it. All the crate's `unsafe` is here.
//!
//! The wrappers are as safe as LLVM's own pointers allow: a [`Value`] is good until LLVM deletes it,
//! which a [`Watch`] reports. Only the worker process loads the library, so a mistake costs that
//! process and no more. None of the hooks is a public interface of LLVM, so [`check`] tries each
//! of them on a tiny module first, and `layout` proves each field that is read in place.
#![allow(unsafe_code)]

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("irstep's hooks into LLVM are written for Linux on x86-64");

mod alias_analyses;
pub mod allocator;
mod api;
pub mod check;
mod detour;
mod diagnostic;
pub mod edit;
#[cfg(test)]
pub mod executor;
pub mod fault;
mod first_dump;
pub mod guest;
mod hooks;
mod image;
mod layout;
mod locate;
pub mod log;
mod loops;
mod memory;
mod metadata;
mod module;
mod plugin;
pub mod process;
mod remarks;
mod scratch;
mod side_tables;
mod target;
mod types;
pub mod unwind;
mod value;
pub mod verifier;
mod watch;
mod watchpoints;

pub use alias_analyses::choose_alias_analyses;
pub use api::{load, release, version};
pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use hooks::{Caller, Listener, listen};
pub use image::{Image, Symbols};
pub use layout::adopt as adopt_layout;
pub use locate::{Library, installed_libraries, named_library, toolchain_library};
pub use loops::loops_at_hand;
pub use metadata::{DEBUG_ATTACHMENT, DebugRecord, Metadata, MetadataKind, RecordKind};
pub use module::{Context, GlobalList, Module, pass_names, set_options};
pub use plugin::load_plugin;
pub use remarks::remarks_would_edit;
pub use scratch::{PLACEHOLDER, Printed, Scratch};
pub use side_tables::{Hint, SideTables, prefetch};
pub use target::{MachineSettings, TargetMachine, host_processor, normalize_triple};
pub use types::Type;
pub use value::{Class, Value};
pub use watch::Watch;
