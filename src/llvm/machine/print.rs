//! Has LLVM print machine code a piece at a time, as `-print-after-all` prints it whole.

use std::ptr::null_mut;

use anyhow::Result;

use super::objects::LINES;
use super::{MachineBlock, MachineFunction, MachineInstruction, support};
use crate::llvm::api::{Opaque, api, field, function};
use crate::llvm::log::capture;
use crate::llvm::{Metadata, Module, Value};

pub(super) struct Functions {
    function: unsafe extern "C" fn(usize, Opaque, Opaque),
    block: unsafe extern "C" fn(usize, Opaque, Opaque, Opaque, bool),
    line: unsafe extern "C" fn(usize, Opaque, Opaque, bool, bool, bool, bool, Opaque),
    number_locals: unsafe extern "C" fn(Opaque, Value),
    list_metadata: unsafe extern "C" fn(Opaque, *mut [usize; 3], u32, u32),
}

impl Functions {
    pub fn find() -> Result<Functions> {
        // SAFETY: each type is the one that the mangled name spells.
        unsafe {
            Ok(Functions {
                function: function(&[
                    "_ZNK4llvm15MachineFunction5printERNS_11raw_ostreamEPKNS_11SlotIndexesE",
                ])?,
                block: function(&[
                    "_ZNK4llvm17MachineBasicBlock5printERNS_11raw_ostreamERNS_17ModuleSlotTrackerEPKNS_11SlotIndexesEb",
                ])?,
                line: function(&[
                    "_ZNK4llvm12MachineInstr5printERNS_11raw_ostreamERNS_17ModuleSlotTrackerEbbbbPKNS_15TargetInstrInfoE",
                ])?,
                number_locals: function(&[
                    "_ZN4llvm17ModuleSlotTracker19incorporateFunctionERKNS_8FunctionE",
                ])?,
                list_metadata: function(&[
                    "_ZNK4llvm17ModuleSlotTracker14collectMDNodesERSt6vectorISt4pairIjPKNS_6MDNodeEESaIS6_EEjj",
                ])?,
            })
        }
    }
}

/// Numbers the module once, where each of LLVM's own prints would number it again.
#[derive(Clone, Copy)]
pub struct Printer(Opaque);

impl Printer {
    pub fn new(module: Module) -> Printer {
        let tracker = Box::into_raw(Box::new([0usize; 64])).cast();
        // SAFETY: the storage is larger than a `ModuleSlotTracker`, and is never freed.
        unsafe { (api().create_slot_tracker)(tracker, module.0, true) };
        Printer(tracker)
    }

    /// Numbers the unnamed values of `function`, for the prints that follow.
    pub fn enter(self, function: Value) {
        // SAFETY: the tracker and the function are live.
        unsafe { (support().printers.number_locals)(self.0, function) }
    }

    /// The node of each number. There are none until a print has needed one.
    pub fn metadata(self) -> Vec<Option<Metadata>> {
        let mut vector = [0; 3];
        // SAFETY: three null words are an empty `std::vector`, which gets pairs of number and node.
        unsafe {
            (support().printers.list_metadata)(self.0, &mut vector, 0, u32::MAX);
            let pairs = (vector[0]..vector[1]).step_by(16);
            let mut nodes = vec![None; pairs.len()];
            for pair in pairs {
                if let Some(node) = nodes.get_mut(field::<u32>(pair, 0) as usize) {
                    *node = field(pair, 8);
                }
            }
            nodes
        }
    }

    /// Without its debug location.
    pub fn line(self, line: MachineInstruction) -> String {
        let (is_alone, skips_operands, skips_location, ends_line) = (true, false, true, false);
        let print = support().printers.line;
        // SAFETY: the instruction lies in a function, which gives it its target.
        capture(|out| unsafe {
            print(
                line.0,
                out,
                self.0,
                is_alone,
                skips_operands,
                skips_location,
                ends_line,
                null_mut(),
            )
        })
    }

    /// Its label, its successors and the registers that are live into it.
    pub fn heading(self, block: MachineBlock) -> String {
        let print = support().printers.block;
        // SAFETY: the block is live, and printing only walks its list.
        capture(|out| unsafe {
            as_if_empty(block.0 + LINES, || print(block.0, out, self.0, null_mut(), false))
        })
    }
}

impl MachineFunction {
    /// Its properties, its frame and its tables.
    pub fn heading(self) -> String {
        // SAFETY: the function is live, and printing only walks its list.
        let mut text = unsafe { as_if_empty(self.block_list(), || self.print()) };
        text.truncate(text.trim_end().len());
        text
    }

    /// LLVM's own print, without its last line.
    pub fn print(self) -> String {
        // SAFETY: the function is live.
        let mut text =
            capture(|out| unsafe { (support().printers.function)(self.0, out, null_mut()) });
        text.truncate(text.rfind("\n# End machine code for function ").unwrap_or(text.len()));
        text
    }
}

/// LLVM cannot print a heading alone, so the members are out of its sight while it prints.
///
/// # Safety
/// `list` must be the links of a list that `print` only walks, from the front.
unsafe fn as_if_empty<T>(list: usize, print: impl FnOnce() -> T) -> T {
    let first = (list as *mut usize).wrapping_add(1);
    // SAFETY: as the caller promises. The link is put back before LLVM goes on.
    unsafe {
        let real = first.replace(list);
        let printed = print();
        first.write(real);
        printed
    }
}
