//! LLVM's verifier. Printing invalid IR can crash it, so it is asked for its verdict first.

use std::ptr::null_mut;

use anyhow::Result;

use super::api::api;
use super::log::{self, Diversion};
use super::{GlobalList, Metadata, Module, TargetMachine, Value};

const PRINT: i32 = 1;
const SILENT: i32 = 2;

/// Broken debug info counts against a module.
pub fn accepts(module: Module) -> bool {
    // SAFETY: the module is live, and no message is asked for.
    unsafe { (api().verify_module)(module.0, SILENT, null_mut()) == 0 }
}

/// `function` must have a body.
pub fn accepts_function(function: Value) -> bool {
    // SAFETY: the function is live.
    unsafe { (api().verify_function)(function, SILENT) == 0 }
}

/// Hands `hear` the complaints about one function that has a body, or else about the whole module.
pub fn complain(module: Module, function: Option<Value>, hear: Diversion) {
    // SAFETY: both are live, and the complaints go to `errs()`.
    log::divert(hear, || unsafe {
        match function {
            Some(function) => (api().verify_function)(function, PRINT),
            None => (api().verify_module)(module.0, PRINT, null_mut()),
        };
    });
}

/// The first line that the verifier prints.
pub fn first_complaint(module: Module) -> String {
    // SAFETY: the module is live, and the complaints go to `errs()`.
    let text = log::capture(|_| _ = unsafe { (api().verify_module)(module.0, PRINT, null_mut()) });
    text.lines().next().unwrap_or_default().to_owned()
}

/// What LLVM's `lint` pass prints. It edits the module, as [`tag_instructions`] does.
pub fn lint(module: Module, machine: Option<TargetMachine>, tag: &str) -> Result<String> {
    module.definitions().iter().for_each(|function| function.remove_function_attribute("optnone"));
    let run = || {
        let mut ran = Ok(());
        let text = log::capture(|_| ran = module.run_passes("function(lint)", machine, false));
        ran.map(|()| text)
    };
    // Tags are slow to print, and most modules need none.
    if run()?.lines().all(|line| line.starts_with(' ') || line.starts_with("Pessimization")) {
        return Ok(String::new());
    }
    tag_instructions(module, tag);
    run()
}

/// Attaches `!{tag}F.I !{}` to instruction `I` of function `F`. Complaints echo it, so identical
/// instructions can be told apart.
pub fn tag_instructions(module: Module, tag: &str) {
    let (api, context) = (api(), module.context());
    for (number, function) in module.globals(GlobalList::Functions).iter().enumerate() {
        for (index, instruction) in function.blocks().flat_map(Value::instructions).enumerate() {
            let kind = context.attachment_kind(&format!("{tag}{number}.{index}"));
            // SAFETY: the instruction is live, and an empty node needs no operands.
            unsafe {
                let empty = (api.create_node)(context.0, std::ptr::null(), 0);
                (api.set_metadata)(instruction, kind, Some(empty));
            }
        }
    }
}

/// Gives the number that the verifier prints for a node.
pub fn numbering(module: Module) -> impl Fn(Metadata) -> Option<u32> {
    let tracker = Box::into_raw(Box::new([0usize; 64])).cast();
    // SAFETY: the storage is larger than a `ModuleSlotTracker`, and is never freed.
    unsafe { (api().create_slot_tracker)(tracker, module.0, true) };
    move |node| {
        // SAFETY: the node, the tracker and the module are live.
        let reference = log::capture(|stream| unsafe {
            (api().print_metadata_reference)(node, stream, tracker, module.0)
        });
        reference.strip_prefix('!')?.parse().ok()
    }
}
