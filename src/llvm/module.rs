//! Contexts and modules: reading, verifying, printing and running passes.

use std::ffi::CString;
use std::ptr::null_mut;

use anyhow::{Result, bail, ensure};

use super::api::{
    Opaque, address_of, api, c_bytes, counted_bytes, take_message, with_vector, zeroed_object,
};
use super::layout::{Field, read};
use super::{Metadata, TargetMachine, Type, Value, diagnostic, first_dump, log, plugin};

/// Lives as long as the process: the worker exits rather than spend time on freeing.
#[derive(Clone, Copy)]
pub struct Context(pub(super) Opaque);

/// Lives as long as the process, unless it is disposed of.
#[derive(Clone, Copy, PartialEq)]
pub struct Module(pub(super) Opaque);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalList {
    Variables,
    Aliases,
    IFuncs,
    Functions,
}

impl GlobalList {
    pub const ALL: [GlobalList; 4] =
        [Self::Variables, Self::Aliases, Self::IFuncs, Self::Functions];
}

/// Sets LLVM's command-line options. The error is LLVM's own complaint.
pub fn set_options(options: &[String]) -> Result<()> {
    let words = ["irstep"].into_iter().chain(options.iter().map(String::as_str));
    // Some options keep a pointer into their argument.
    let words = words
        .map(|word| Ok(CString::new(word)?.into_raw().cast_const()))
        .collect::<Result<Vec<_>>>()?;
    let mut accepted = false;
    let complaint = log::capture(|stream| {
        // SAFETY: the arguments are C strings that are never freed; given a stream, LLVM does not exit.
        accepted = unsafe {
            (api().parse_options)(
                words.len() as i32,
                words.as_ptr(),
                c"".as_ptr().cast(),
                0,
                stream,
                0,
                0,
                0,
            )
        };
    });
    ensure!(accepted, complaint);
    Ok(())
}

/// What `opt --print-passes` prints.
pub fn pass_names() -> String {
    let mut unused_builder = [0usize; 1];
    // SAFETY: the method prints static tables and never reads its object.
    log::capture(|stream| unsafe {
        (api().print_pass_names)(unused_builder.as_mut_ptr().cast(), stream)
    })
}

impl Context {
    pub fn create() -> Self {
        // SAFETY: sets up a new context as `opt` does.
        let context = unsafe {
            let context = (api().create_context)();
            (api().unique_debug_types)(context);
            Context(context)
        };
        diagnostic::install(context);
        context
    }

    /// A compiler may save the time that names of local values take.
    pub fn discards_names(self) -> bool {
        // SAFETY: the context is live.
        unsafe { (api().discards_names)(self.0) != 0 }
    }

    pub(super) fn keeping_names<R>(self, work: impl FnOnce() -> R) -> R {
        let discards = self.discards_names();
        self.set_discards_names(false);
        let result = work();
        self.set_discards_names(discards);
        result
    }

    /// While it does, local values get no names, and the context can read no text.
    pub fn set_discards_names(self, discards: bool) {
        // SAFETY: the context is live.
        unsafe { (api().set_discards_names)(self.0, discards.into()) }
    }

    /// Keeps this context's passes out of `-opt-bisect-limit`, which would count and skip them.
    pub(super) fn never_skip_passes(self) {
        extern "C" fn no() -> bool {
            false
        }
        /// An `OptPassGate`, which is asked nothing once it has said that it is off.
        static GATE: &[extern "C" fn() -> bool; 8] = &[no; 8];
        if let Some(set) = address_of("_ZN4llvm11LLVMContext14setOptPassGateERNS_11OptPassGateE") {
            type Set = unsafe extern "C" fn(Opaque, *const ());
            // SAFETY: the method has that type, and the gate is static.
            unsafe { std::mem::transmute::<usize, Set>(set)(self.0, (&raw const GATE).cast()) };
        }
    }

    /// Takes a compiler's warnings and remarks for the listener.
    pub fn hear_diagnostics(self) {
        diagnostic::install(self);
    }

    /// Reads text or bitcode. The error is LLVM's: `name:line:column: error: …`.
    pub fn parse(self, name: &str, bytes: &[u8]) -> Result<Module> {
        let name = CString::new(name)?;
        let (mut module, mut error) = (null_mut(), null_mut());
        // SAFETY: the parser takes the copied buffer, and fills in either the module or the error.
        unsafe {
            let buffer = (api().copy_buffer)(bytes.as_ptr(), bytes.len(), name.as_ptr());
            if (api().parse_ir)(self.0, buffer, &mut module, &mut error) != 0 {
                bail!(take_message(error));
            }
        }
        Ok(Module(module))
    }

    /// Registers `name` if it is new.
    pub(super) fn attachment_kind(self, name: &str) -> u32 {
        // SAFETY: the name is passed with its length.
        unsafe { (api().attachment_kind)(self.0, name.as_ptr(), name.len() as u32) }
    }

    /// Indexed by the kinds that `Value::for_each_attachment` gives.
    pub fn attachment_names(self) -> Vec<Vec<u8>> {
        // SAFETY: LLVM fills the vector with references to strings that the context owns.
        unsafe {
            let copy = |&[data, length]: &[usize; 2]| {
                std::slice::from_raw_parts(data as *const u8, length).to_vec()
            };
            with_vector(
                |vector| (api().metadata_kind_names)(self.0, vector),
                |names| names.iter().map(copy).collect(),
            )
        }
    }
}

impl Module {
    pub fn context(self) -> Context {
        // SAFETY: the module is live.
        Context(unsafe { (api().module_context)(self.0) })
    }

    /// Frees the module. Neither it nor its values may be used afterwards.
    pub fn dispose(self) {
        // SAFETY: the module is ours.
        unsafe { (api().dispose_module)(self.0) }
    }

    pub fn print(self) -> String {
        // SAFETY: the module is live, and the string is ours.
        unsafe { take_message((api().print_module)(self.0)) }
    }

    /// A print that, when read, also gives each value its uses in the same order.
    pub fn print_with_use_order(self) -> String {
        // SAFETY: the module is live, and needs no annotation writer.
        log::capture(|stream| unsafe {
            (api().print_module_to)(self.0, stream, null_mut(), true, false)
        })
    }

    /// Bitcode, or else text, with the order of each value's uses, on which some passes depend.
    pub fn saved(self) -> Vec<u8> {
        type Write = unsafe extern "C" fn(Opaque, Opaque, bool, Opaque, bool, Opaque);
        let Some(write) = address_of(
            "_ZN4llvm18WriteBitcodeToFileERKNS_6ModuleERNS_11raw_ostreamEbPKNS_18ModuleSummaryIndexEbPSt5arrayIjLm5EE",
        ) else {
            return self.print_with_use_order().into_bytes();
        };
        // SAFETY: the function has that type, and needs neither an index nor room for a hash.
        log::capture_bytes(|stream| unsafe {
            let write = std::mem::transmute::<usize, Write>(write);
            write(self.0, stream, true, null_mut(), false, null_mut())
        })
    }

    /// A module flag that is a number. LLVM's own getters crash on malformed flags.
    pub fn flag(self, name: &str) -> Option<u32> {
        let wanted = format!("!\"{name}\"");
        let flags =
            self.named_metadata().into_iter().find(|(name, _)| name == b"llvm.module.flags");
        flags.into_iter().flat_map(|(_, flags)| flags).find_map(|flag| {
            let [_, Some(key), Some(value)] = flag.operands()[..] else { return None };
            let value = value.value().filter(|_| key.print() == wanted)?;
            value.print().split_once(' ')?.1.parse().ok()
        })
    }

    /// Returns whether there was any.
    pub fn strip_debug_info(self) -> bool {
        // SAFETY: the module is live.
        unsafe { (api().strip_debug_info)(self.0) != 0 }
    }

    /// The error is LLVM's complaint about the pipeline's text.
    pub fn run_passes(
        self,
        pipeline: &str,
        machine: Option<TargetMachine>,
        with_debug_log: bool,
    ) -> Result<()> {
        let pipeline = CString::new(pipeline)?;
        let api = api();
        // SAFETY: the options and the error are ours, and a null machine is allowed.
        unsafe {
            let options = (api.create_pass_options)();
            super::alias_analyses::apply(options);
            (api.set_debug_logging)(options, with_debug_log.into());
            let machine = plugin::machine_for_builder(machine);
            let error = first_dump::around(|| {
                (api.run_passes)(self.0, pipeline.as_ptr(), machine, options)
            });
            (api.dispose_pass_options)(options);
            if !error.is_null() {
                let message = (api.error_message)(error);
                let text = String::from_utf8_lossy(c_bytes(message)).into_owned();
                (api.dispose_error_message)(message);
                bail!(text);
            }
        }
        Ok(())
    }

    /// The functions whose bodies are not merely borrowed. It reads no field in place.
    pub fn own_function_names(self) -> Vec<String> {
        const AVAILABLE_EXTERNALLY: i32 = 1;
        let api = api();
        // SAFETY: nothing edits the module while it is walked.
        unsafe {
            std::iter::successors((api.last_function)(self.0), |&it| (api.previous_function)(it))
                .filter(|&it| (api.first_block)(it).is_some())
                .filter(|&it| (api.linkage)(it) != AVAILABLE_EXTERNALLY)
                .map(|it| counted_bytes(|length| (api.value_name)(it, length)))
                .map(|name| String::from_utf8_lossy(name).into_owned())
                .collect()
        }
    }

    pub fn source_file_name(self) -> Vec<u8> {
        // SAFETY: LLVM returns bytes and their number.
        unsafe { counted_bytes(|length| (api().source_file_name)(self.0, length)).to_vec() }
    }

    pub fn data_layout(self) -> String {
        // SAFETY: the module owns the string.
        String::from_utf8_lossy(unsafe { c_bytes((api().data_layout)(self.0)) }).into_owned()
    }

    /// `layout` must be one that LLVM made.
    pub fn set_data_layout(self, layout: &str) -> Result<()> {
        let layout = CString::new(layout)?;
        // SAFETY: LLVM copies the string.
        unsafe { (api().set_data_layout)(self.0, layout.as_ptr()) };
        Ok(())
    }

    pub fn triple(self) -> String {
        // SAFETY: the module owns the string.
        String::from_utf8_lossy(unsafe { c_bytes((api().triple)(self.0)) }).into_owned()
    }

    pub fn set_triple(self, triple: &str) -> Result<()> {
        let triple = CString::new(triple)?;
        // SAFETY: LLVM copies the string.
        unsafe { (api().set_triple)(self.0, triple.as_ptr()) };
        Ok(())
    }

    pub fn function_named(self, name: &[u8]) -> Option<Value> {
        let name = CString::new(name).ok()?;
        // SAFETY: the module is live.
        unsafe { (api().named_function)(self.0, name.as_ptr()) }
    }

    /// Last first.
    pub fn globals_from_end(self, list: GlobalList) -> impl Iterator<Item = Value> {
        let last = match list {
            GlobalList::Variables => api().last_variable,
            GlobalList::Aliases => api().last_alias,
            GlobalList::IFuncs => api().last_ifunc,
            GlobalList::Functions => api().last_function,
        };
        // SAFETY: the module is live.
        std::iter::successors(unsafe { last(self.0) }, |global| global.previous())
    }

    pub fn globals(self, list: GlobalList) -> Vec<Value> {
        let mut globals: Vec<Value> = self.globals_from_end(list).collect();
        globals.reverse();
        globals
    }

    /// The functions that have a body.
    pub fn definitions(self) -> Vec<Value> {
        let mut functions = self.globals(GlobalList::Functions);
        functions.retain(|function| function.has_body());
        functions
    }

    pub fn holds(self, global: Value) -> bool {
        global.module_address() == self.0 as usize
    }

    /// Each name with its nodes.
    pub fn named_metadata(self) -> Vec<(Vec<u8>, Vec<Metadata>)> {
        let present = |list: Opaque| Some(list).filter(|list| !list.is_null());
        // SAFETY: nothing edits the lists while they are walked.
        unsafe {
            std::iter::successors(present((api().first_named_metadata)(self.0)), |&list| {
                present((api().next_named_metadata)(list))
            })
            .map(|list| {
                (
                    counted_bytes(|length| (api().named_metadata_name)(list, length)).to_vec(),
                    nodes_of(list),
                )
            })
            .collect()
        }
    }

    /// Removes a named list, and returns its nodes.
    pub fn take_named_metadata(self, name: &str) -> Vec<Metadata> {
        // SAFETY: the list is read before it is erased; its nodes belong to the context.
        unsafe {
            let list = (api().named_metadata)(self.0, name.as_ptr(), name.len());
            if list.is_null() {
                return Vec::new();
            }
            let nodes = nodes_of(list);
            (api().erase_named_metadata)(list);
            nodes
        }
    }

    /// The address of an `llvm::TypeFinder` that has found the module's struct types.
    pub(super) fn find_types(self) -> usize {
        let finder = zeroed_object();
        // SAFETY: a finder is hash sets and a vector, all of which are empty when zeroed.
        unsafe { (api().find_types)(finder, self.0, false) };
        finder as usize
    }

    /// The struct types that LLVM prints as `%0`, `%1` and so on, in that order.
    pub(super) fn numbered_types(self) -> Vec<Type> {
        // SAFETY: the finder's vector holds struct types.
        unsafe {
            let [first, end]: [*const Type; 2] = read(self.find_types(), Field::FoundTypes);
            let types = (0..(end as usize - first as usize) / size_of::<Type>())
                .map(|index| *first.add(index));
            types
                .filter(|&ty| {
                    (api().is_literal_struct)(ty) == 0 && (api().struct_name)(ty).is_null()
                })
                .collect()
        }
    }
}

/// # Safety
/// `list` must be a live `NamedMDNode`.
unsafe fn nodes_of(list: Opaque) -> Vec<Metadata> {
    // SAFETY: the indexes stay below the count.
    unsafe {
        (0..(api().named_metadata_count)(list))
            .filter_map(|index| (api().named_metadata_operand)(list, index))
            .collect()
    }
}
