//! Reads the input as `opt` would. The C API alone infers no data layout and verifies nothing.

use std::fmt::Write;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::nesting::check_named_types;
use super::processor;
use crate::ir::is_bitcode;
use crate::llvm::{
    Context, DEBUG_ATTACHMENT, GlobalList, MachineSettings, Metadata, Module, TargetMachine, Value,
    normalize_triple, unreadable_function, verifier,
};
use crate::passes::Pipeline;
use crate::protocol::Refusal;
use crate::text::counted;
use crate::trace::{Input, Options, Tuning};

const DEBUG_INFO_VERSION: u32 = 3;
const NUMBERS: &str = "irstep.numbers";

pub struct Loaded {
    pub module: Module,
    pub machine: Option<TargetMachine>,
    /// The numbers that the file gives its metadata nodes.
    pub numbers: FxHashMap<Metadata, u32>,
    pub warnings: Vec<String>,
    pub is_valid: bool,
    /// Whether LLVM would ignore the debug info for this version number. Only set when strict.
    pub unknown_debug_version: Option<u32>,
    /// The text that was loaded in place of the input, with `--strip-debug`.
    pub stripped: Option<String>,
}

/// LLVM must have been told not to upgrade debug info, which it would abort on or drop silently.
pub fn load(input: &Input, options: &Options) -> Result<Loaded> {
    if !is_bitcode(&input.bytes) {
        check_named_types(&input.bytes)?;
    }
    if options.strip_debug {
        let module = read_unadjusted(input, options)?.module;
        module.strip_debug_info();
        let text = module.print_with_use_order();
        module.dispose();
        let stripped = Input { name: input.name.clone(), bytes: text.clone().into() };
        let loaded = load(&stripped, &Options { strip_debug: false, ..options.clone() })?;
        return Ok(Loaded { stripped: Some(text), ..loaded });
    }
    let mut loaded = read(input, options)?;
    let version = loaded.module.flag("Debug Info Version").unwrap_or(0);
    if version != DEBUG_INFO_VERSION && has_debug_info(loaded.module) {
        if options.is_strict {
            return Ok(Loaded { unknown_debug_version: Some(version), ..loaded });
        }
        loaded.module.strip_debug_info();
        loaded.warnings.push(format!(
            "LLVM ignores this module's debug info: its \"Debug Info Version\" is {version}, not 3"
        ));
    }
    loaded.is_valid = verifier::accepts(loaded.module);
    if !loaded.is_valid && !options.is_strict {
        let mut stripped = read(input, options)?;
        stripped.module.strip_debug_info();
        if verifier::accepts(stripped.module) {
            let fault = verifier::first_complaint(loaded.module);
            stripped.warnings.push(format!(
                "LLVM drops all of this module's debug info, because it is broken: {fault}"
            ));
            return Ok(Loaded { is_valid: true, ..stripped });
        }
    }
    Ok(loaded)
}

fn has_debug_info(module: Module) -> bool {
    let has_attachment = |value: Value| {
        let mut found = false;
        value.for_each_attachment(|kind, _| found |= kind == DEBUG_ATTACHMENT);
        found
    };
    let functions = module.globals(GlobalList::Functions);
    let mut instructions =
        functions.iter().flat_map(|function| function.blocks()).flat_map(Value::instructions);
    module.named_metadata().iter().any(|(name, _)| name.starts_with(b"llvm.dbg."))
        || functions
            .iter()
            .copied()
            .chain(module.globals(GlobalList::Variables))
            .any(has_attachment)
        || instructions.any(|instruction| {
            has_attachment(instruction) || instruction.debug_records().next().is_some()
        })
}

/// The module with its target and its data layout, but with its functions as they are.
fn read_unadjusted(input: &Input, options: &Options) -> Result<Loaded> {
    let bytes = input.bytes.as_slice();
    let (mut module, mut numbers) = parse(&input.name, bytes, "")?;
    let triple = options
        .triple
        .as_deref()
        .map(normalize_triple)
        .transpose()?
        .unwrap_or_else(|| module.triple());
    let mut warnings = Vec::new();
    let settings = machine_settings(options, 0)?;
    processor::check_names(&triple, &settings)?;
    let machine = match TargetMachine::new(&triple, &settings) {
        Ok(machine) => Some(machine),
        Err(error) if options.triple.is_some() => {
            return Err(Refusal::Usage(format!("--triple: {error}")).into());
        }
        Err(_) if let Some(flag) = processor::needing_a_target(options) => {
            let remedy = "needs a target that this LLVM has: name one with --triple";
            return Err(Refusal::Usage(format!("{flag} {remedy}")).into());
        }
        Err(_) if triple.is_empty() || triple.starts_with("unknown") => None,
        Err(_) => {
            warnings.push(format!(
                "this LLVM has no target for `{triple}`, so passes use generic costs"
            ));
            None
        }
    };
    let inferred = machine.filter(|_| module.data_layout().is_empty());
    let given = options.tuning.data_layout.as_deref().map(checked_layout).transpose()?;
    if let Some(layout) = given.or_else(|| inferred.map(TargetMachine::data_layout)) {
        // The parser takes default alignments from the layout, so it has to know that first.
        if !is_bitcode(bytes) {
            module.dispose();
            (module, numbers) = parse(&input.name, &without_layout(bytes), &layout_line(&layout))?;
        }
        module.set_data_layout(&layout)?;
    }
    if options.triple.is_some() {
        module.set_triple(&triple)?;
    }
    Ok(Loaded {
        module,
        machine,
        numbers,
        warnings,
        is_valid: false,
        unknown_debug_version: None,
        stripped: None,
    })
}

fn read(input: &Input, options: &Options) -> Result<Loaded> {
    let mut loaded = read_unadjusted(input, options)?;
    let module = loaded.module;
    for function in module.globals(GlobalList::Functions) {
        if let Some(cpu) = &options.cpu {
            function.set_function_attribute("target-cpu", cpu)?;
        }
        if let Some(added) = &options.tuning.features {
            let own = function.function_attribute("target-features");
            let all = if own.is_empty() { added.clone() } else { format!("{own},{added}") };
            function.set_function_attribute("target-features", &all)?;
        }
        // `optnone` needs `noinline`, so clang adds the two together.
        if options.strip_optnone && function.has_function_attribute("optnone") {
            function.remove_function_attribute("optnone");
            function.remove_function_attribute("noinline");
        }
    }
    loaded.warnings.extend(ask_for_small_code(module, &options.pipeline));
    Ok(loaded)
}

/// Does what `Os` and `Oz` stand for where the release has no such pipelines. Says so if that edits the module.
fn ask_for_small_code(module: Module, pipeline: &Pipeline) -> Option<String> {
    let release = crate::llvm::release();
    let attributes = pipeline.for_release(release).1;
    let last = attributes.last()?;
    let mut functions = module.definitions();
    // The verifier allows neither beside these.
    let is_exempt = |it: &Value| {
        [last, "optnone", "optdebug"].iter().any(|name| it.has_function_attribute(name))
    };
    functions.retain(|function| !is_exempt(function));
    for function in &functions {
        attributes.iter().for_each(|name| function.add_function_attribute(module.context(), name));
    }
    (!functions.is_empty()).then(|| {
        let (major, count) = (crate::llvm::version()[0], counted(functions.len(), "function"));
        format!("LLVM {major} optimizes for size by attribute, so irstep adds `{last}` to {count} and runs O2")
    })
}

pub fn machine_settings(options: &Options, level: i32) -> Result<MachineSettings<'_>> {
    let Tuning { features, relocation_model, code_model, .. } = &options.tuning;
    // The command line checks these names, but a saved trace may hold any.
    let number = |name: &Option<String>, names: &[&str], first| match name {
        None => Ok(0),
        Some(name) => (first..)
            .zip(names)
            .find_map(|(number, known)| (known == name).then_some(number))
            .ok_or_else(|| Refusal::Usage(format!("`{name}` is not one of {}", names.join(", ")))),
    };
    Ok(MachineSettings {
        cpu: options.cpu.as_deref().unwrap_or_default(),
        features: features.as_deref().unwrap_or_default(),
        level,
        relocation_model: number(relocation_model, &Tuning::RELOCATION_MODELS, 1)?,
        code_model: number(code_model, &Tuning::CODE_MODELS, 2)?,
    })
}

const LAYOUT_KEYWORDS: &str = "target datalayout";

fn layout_line(layout: &str) -> String {
    format!("{LAYOUT_KEYWORDS} = \"{layout}\" ")
}

/// LLVM's parser explains a bad layout, where its setter aborts.
fn checked_layout(layout: &str) -> Result<String> {
    let refuse = |why: &str| Refusal::Usage(format!("--data-layout: {why}"));
    ensure!(!layout.contains(['"', '\\', '\n']), refuse("it cannot hold quotes or escapes"));
    let parsed = parse("", b"", &layout_line(layout)).map_err(|why| refuse(&why.to_string()))?;
    parsed.0.dispose();
    Ok(layout.to_owned())
}

/// Turns the module's own layout into a comment.
fn without_layout(text: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(text.len() + 1);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        kept.extend(
            line.trim_ascii_start().starts_with(LAYOUT_KEYWORDS.as_bytes()).then_some(b';'),
        );
        kept.extend_from_slice(line);
    }
    kept
}

/// The parser forgets the file's metadata numbers, so a list of them is read with it, and then removed.
fn parse(name: &str, bytes: &[u8], prefix: &str) -> Result<(Module, FxHashMap<Metadata, u32>)> {
    let numbers = if is_bitcode(bytes) { Vec::new() } else { metadata_numbers(bytes) };
    if !numbers.is_empty() {
        let mut list = format!("\n!{NUMBERS} = !{{");
        numbers.iter().try_for_each(|number| write!(list, "!{number},"))?;
        list.replace_range(list.len() - 1.., "}");
        if let Ok(module) =
            Context::create().parse(name, &[prefix.as_bytes(), bytes, list.as_bytes()].concat())
        {
            let mut by_node = FxHashMap::default();
            for (node, number) in module.take_named_metadata(NUMBERS).into_iter().zip(numbers) {
                by_node.entry(node).or_insert(number);
            }
            return Ok((module, by_node));
        }
    }
    match Context::create().parse(name, &[prefix.as_bytes(), bytes].concat()) {
        Ok(module) => Ok((module, FxHashMap::default())),
        Err(error) => Err(parse_refusal(name, bytes, &error.to_string()).into()),
    }
}

fn metadata_numbers(text: &[u8]) -> Vec<u32> {
    let number = |line: &[u8]| {
        let rest = line.trim_ascii_start().strip_prefix(b"!")?;
        let (digits, after) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
        after
            .trim_ascii_start()
            .starts_with(b"=")
            .then(|| str::from_utf8(digits).ok()?.parse().ok())?
    };
    text.split(|&byte| byte == b'\n').filter_map(number).collect()
}

/// LLVM writes `name:line:column: error: message`, then the line and a caret.
fn parse_refusal(name: &str, bytes: &[u8], error: &str) -> Refusal {
    let error = error.strip_prefix(name).unwrap_or(error);
    let (place, message) = error.split_once("error: ").unwrap_or(("", error));
    let mut numbers = place.split(':').filter_map(|number| number.parse().ok());
    let message = message.lines().next().unwrap_or_default().to_owned();
    if is_bitcode(bytes) {
        let stop = unreadable_function(bytes).map(|function| {
            let read = function.blocks().flat_map(Value::instructions).count();
            (String::from_utf8_lossy(&function.name()).into_owned(), read)
        });
        return Refusal::Bitcode { stop, message };
    }
    Refusal::Parse { line: numbers.next(), column: numbers.next(), message }
}
