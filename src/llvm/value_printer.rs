//! Gets LLVM's own spelling of a value by printing a stand-in for it in an empty module.
//!
//! Printing a value in place walks its whole module each time. The stand-ins are deleted at once,
//! so the user's module, and what passes make of it, stay as they were.

use std::ffi::CString;

use rustc_hash::{FxHashMap, FxHashSet};

use super::api::{Opaque, api};
use super::layout::{self, Field, place, read};
use super::{Context, Module, Type, Value};

/// The name of the placeholder for operand `n` is this and then `n`. A phi's blocks follow its values.
pub const PLACEHOLDER: &str = "irstep.operand.";

pub struct ValuePrinter {
    module: Module,
    context: Context,
    builder: Opaque,
    /// In a function that is not variadic and in one that is: `musttail` calls print differently.
    blocks: [Value; 2],
    placeholders: FxHashMap<(Type, usize), Value>,
    numbered_types: FxHashSet<Type>,
}

/// A stand-in's line, with the definitions that LLVM printed around it.
#[derive(Default)]
pub struct Printed {
    pub line: String,
    /// Each `%name = type …`.
    pub types: Vec<String>,
    /// What follows `attributes #0 = `.
    pub attributes: Option<String>,
    /// `$name = comdat …`.
    pub comdat: Option<String>,
}

impl ValuePrinter {
    pub fn beside(original: Module) -> ValuePrinter {
        let (api, context) = (api(), original.context());
        // SAFETY: builds a new module with two functions in the live context.
        let mut printer = context.keeping_names(|| unsafe {
            let module = Module((api.create_module)(c"".as_ptr(), context.0));
            (api.set_data_layout)(module.0, (api.data_layout)(original.0));
            let blocks = [0, 1].map(|variadic| {
                let ty =
                    (api.function_type)((api.void_type)(context.0), std::ptr::null(), 0, variadic);
                (api.append_block)(
                    context.0,
                    (api.add_function)(module.0, c"irstep.scratch".as_ptr(), ty),
                    c"b".as_ptr(),
                )
            });
            let builder = (api.create_builder)(context.0);
            ValuePrinter {
                module,
                context,
                builder,
                blocks,
                placeholders: FxHashMap::default(),
                numbered_types: FxHashSet::default(),
            }
        });
        printer.keep_numbers_of(original);
        printer
    }

    /// An unnamed struct type is numbered by its first use, so a variable keeps each in its place.
    pub fn keep_numbers_of(&mut self, module: Module) {
        for ty in module.numbered_types() {
            if self.numbered_types.insert(ty) {
                // SAFETY: adds a variable to our own module.
                unsafe { (api().add_variable)(self.module.0, ty, c"irstep.type".as_ptr()) };
            }
        }
    }

    /// Without its name and metadata, with a [`PLACEHOLDER`] for each operand, none of which may be null.
    pub fn instruction(&mut self, instruction: Value, in_variadic_function: bool) -> Printed {
        let api = api();
        let operands: Vec<Value> = instruction.operands().flatten().collect();
        let kept = instruction.constant_array_size();
        let stand_ins: Vec<Value> =
            (operands.iter().copied().chain(instruction.incoming_blocks().flatten()).enumerate())
                .map(|(index, operand)| {
                    kept.unwrap_or_else(|| self.placeholder(operand.ty(), index))
                })
                .collect();
        // SAFETY: the clone is ours. It gets an operand of the same type for each of its own, and
        // a phi has room for a block for each.
        let clone = unsafe {
            let clone = (api.clone_instruction)(instruction);
            for (index, &stand_in) in stand_ins.iter().enumerate() {
                match index.checked_sub(operands.len()) {
                    None => (api.set_operand)(clone, index as u32, stand_in),
                    Some(block) => (clone.after_uses() as *mut Value).add(block).write(stand_in),
                }
            }
            instruction.for_each_attachment(|kind, _| (api.set_metadata)(clone, kind, None));
            (api.position_builder)(self.builder, self.blocks[usize::from(in_variadic_function)]);
            (api.insert)(self.builder, clone);
            clone
        };
        let mut printed = self.print(|line| line.starts_with("  "), true);
        // SAFETY: nothing uses the clone.
        unsafe { (api.erase_instruction)(clone) };
        if let Some(rest) = printed.line.strip_prefix("%0 = ") {
            printed.line = rest.to_owned();
        }
        printed
    }

    /// The header of a function, without its brace and metadata, with a [`PLACEHOLDER`] for each argument.
    pub fn function(&mut self, function: Value) -> Printed {
        let api = api();
        // SAFETY: the twin is ours, and has the type of the function whose attributes it takes.
        unsafe {
            let twin = (api.add_function)(self.module.0, c"".as_ptr(), function.value_type());
            Self::imitate(twin, function, api.copy_function_attributes);
            if layout::has(Field::PreferredAlignment) {
                let alignment: [u8; 2] = read(function.address(), Field::PreferredAlignment);
                (place(twin.address(), Field::PreferredAlignment) as *mut [u8; 2]).write(alignment);
            }
            if function.has_body() {
                self.context.keeping_names(|| {
                    (api.append_block)(self.context.0, twin, c"b".as_ptr());
                    for (index, argument) in twin.arguments().enumerate() {
                        let name = format!("{PLACEHOLDER}{index}");
                        (api.set_value_name)(argument, name.as_ptr(), name.len());
                    }
                });
            }
            let mut printed = self
                .print(|line| line.starts_with("define ") || line.starts_with("declare "), false);
            (api.delete_function)(twin);
            printed.line.truncate(printed.line.trim_end_matches(" {").len());
            printed
        }
    }

    /// The line of a variable, without its metadata, with `poison` for its initializer.
    pub fn variable(&mut self, variable: Value) -> Printed {
        let api = api();
        // SAFETY: the twin is ours, and has the type of the variable whose attributes it takes.
        self.print_variable(variable.value_type(), |twin| unsafe {
            (api.set_constant_variable)(twin, (api.is_constant_variable)(variable));
            if variable.operands().len() > 0 {
                (api.set_initializer)(twin, (api.poison)(variable.value_type()));
            }
            Self::imitate(twin, variable, api.copy_variable_attributes);
        })
    }

    /// The lines that give the assembly of `original`, which the C API has only in part.
    pub fn assembly(&mut self, original: Module) -> String {
        let own = place(self.module.0 as usize, Field::ModuleAssembly) as *mut [usize; 2];
        // SAFETY: the words are only borrowed for a print, which reads through them, and then put back.
        let printed = unsafe {
            let empty = own.replace(read(original.0 as usize, Field::ModuleAssembly));
            let printed = self.module.print();
            own.write(empty);
            printed
        };
        let is_assembly =
            |line: &&str| line.starts_with("module asm") || line.starts_with("    \"");
        printed.lines().filter(is_assembly).collect::<Vec<_>>().join("\n")
    }

    /// A constant, with its type before it.
    pub fn constant(&mut self, constant: Value) -> Printed {
        if constant.operands().len() == 0 && !constant.ty().can_hold_structs() {
            return Printed { line: constant.print(), ..Printed::default() };
        }
        // SAFETY: the variable is ours, and has the constant's type.
        let mut printed = self.print_variable(constant.ty(), |twin| unsafe {
            (api().set_initializer)(twin, constant)
        });
        printed.line =
            printed.line.split_once(" global ").map_or("", |(_, constant)| constant).to_owned();
        printed
    }

    pub fn ty(&mut self, ty: Type) -> Printed {
        let api = api();
        // SAFETY: the declaration is ours. A parameter can have any type but a function's.
        let mut printed = unsafe {
            let void = (api.void_type)(self.context.0);
            let signature =
                if ty.is_function() { ty } else { (api.function_type)(void, &ty, 1, 1) };
            let function = (api.add_function)(self.module.0, c"irstep.type".as_ptr(), signature);
            let printed = self.print(|line| line.starts_with("declare "), false);
            (api.delete_function)(function);
            printed
        };
        let parameter =
            printed.line.split_once('(').and_then(|(_, rest)| rest.rsplit_once(", ...)"));
        printed.line = parameter.map_or("", |(parameter, _)| parameter).to_owned();
        printed
    }

    /// Outside a module LLVM prints an unnamed struct type as its address. This puts in its number.
    pub fn number_types(&mut self, mut text: String) -> String {
        const BY_ADDRESS: &str = "%\"type 0x";
        if text.contains(BY_ADDRESS) {
            for ty in self.numbered_types.clone() {
                text =
                    text.replace(&format!("{BY_ADDRESS}{:x}\"", ty.address()), &self.ty(ty).line);
            }
        }
        text
    }

    /// # Safety
    /// `twin` must be ours, and `copy` must fit its class and that of `original`.
    unsafe fn imitate(twin: Value, original: Value, copy: unsafe extern "C" fn(Value, Value)) {
        let (api, name) = (api(), original.name());
        // SAFETY: as the caller promises. Nothing uses the twin, so its address space may change.
        unsafe {
            (api.set_value_name)(twin, name.as_ptr(), name.len());
            (place(twin.address(), Field::ValueType) as *mut Type).write(original.ty());
            (api.set_linkage)(twin, (api.linkage)(original));
            copy(twin, original);
            (api.set_comdat)(twin, (api.comdat)(original));
        }
    }

    fn print_variable(&mut self, ty: Type, prepare: impl Fn(Value)) -> Printed {
        // SAFETY: the variable is ours, and nothing uses it.
        unsafe {
            let twin = (api().add_variable)(self.module.0, ty, c"".as_ptr());
            prepare(twin);
            let printed = self
                .print(|line| line.starts_with('@') && !line.starts_with("@irstep.type"), false);
            (api().delete_variable)(twin);
            printed
        }
    }

    fn placeholder(&mut self, ty: Type, index: usize) -> Value {
        let api = api();
        *self.placeholders.entry((ty, index)).or_insert_with(|| {
            let name = CString::new(format!("{PLACEHOLDER}{index}")).unwrap_or_default();
            // SAFETY: makes a value that is in no function, so that names may repeat.
            self.context.keeping_names(|| unsafe {
                if ty.is_label() {
                    return (api.create_block)(self.context.0, name.as_ptr());
                }
                (api.clear_builder)(self.builder);
                (api.build_freeze)(self.builder, (api.poison)(ty), name.as_ptr())
            })
        })
    }

    /// Takes all the lines that `is_wanted` accepts, joined, or else only the last.
    fn print(&mut self, is_wanted: impl Fn(&str) -> bool, joined: bool) -> Printed {
        let mut printed = Printed::default();
        for line in self.module.print().lines() {
            if is_wanted(line) {
                if !joined {
                    printed.line.clear();
                } else if !printed.line.is_empty() {
                    printed.line.push(' ');
                }
                printed.line.push_str(line.trim_start());
            } else if line.starts_with('%') {
                printed.types.push(line.to_owned());
            } else if line.starts_with('$') {
                printed.comdat = Some(line.to_owned());
            } else if let Some(attributes) = line.strip_prefix("attributes #0 = ") {
                printed.attributes = Some(attributes.to_owned());
            }
        }
        let known = self.numbered_types.len();
        if printed
            .types
            .iter()
            .filter(|line| line[1..].starts_with(|c: char| c.is_ascii_digit()))
            .count()
            > known
        {
            self.keep_numbers_of(self.module);
        }
        printed
    }
}
