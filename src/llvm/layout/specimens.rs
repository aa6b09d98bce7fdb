//! Objects whose fields are known by construction. They are made and found through LLVM's
//! functions alone, since nothing may be read in place yet.

use std::fmt::Write;
use std::ptr::null;

use anyhow::{Context as _, Result};

use crate::llvm::api::{api, counted_bytes, zeroed_object};
use crate::llvm::memory::Memory;
use crate::llvm::{Context, GlobalList, Metadata, Module, Value, ValueHandle};

const MODULE: &str = include_str!("specimens.ll");
const FLAGS: [&str; 8] = ["", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
const FLOATING: [&str; 9] = [
    "fneg FLAG float %x",
    "fadd FLAG float %x, %x",
    "fsub FLAG float %x, %x",
    "fmul FLAG float %x, %x",
    "fdiv FLAG float %x, %x",
    "frem FLAG float %x, %x",
    "fcmp FLAG oeq float %x, %x",
    "select FLAG i1 true, float %x, float %x",
    "phi FLAG float [ %x, %0 ]",
];
/// Only some releases let these have flags.
const CASTS: [&str; 4] = [
    "fptrunc FLAG float %x to half",
    "fpext FLAG float %x to double",
    "uitofp FLAG i8 %i to float",
    "sitofp FLAG i8 %i to float",
];
const PREFERRED: &str = "define void @none() { ret void }
    define void @some() prefalign(64) { ret void }
    define void @more() prefalign(256) { ret void }";
const ATOMS: &str = r#"!nodes = !{!1, !2, !3}
    !0 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}))
    !1 = !DILocation(line: 1, scope: !0)
    !2 = !DILocation(line: 1, scope: !0, atomGroup: 1, atomRank: 1)
    !3 = !DILocation(line: 1, scope: !0, atomGroup: 1, atomRank: 2)"#;
pub static REMARK_NAME: &str = "Name";
pub const LOOP_ROOM: usize = 5;
pub const ASSEMBLY: &str = "a line too long to be stored within a string";

pub struct Specimens {
    pub memory: Memory,
    pub module: Module,
    pub variables: Vec<(&'static [u8], Value)>,
    pub bits: Vec<Value>,
    pub variants: Vec<(&'static [u8], Value)>,
    pub described: Vec<Value>,
    pub nodes: Nodes,
    /// Two new declarations, of which only the second has had its arguments made.
    pub lazy: [Value; 2],
    /// Each list has one operation under each of its flags, after the same with none.
    pub floating: Vec<Vec<Value>>,
    pub floating_calls: Vec<Value>,
    pub all_casts_have_flags: bool,
    /// Each of these two is empty where the release lacks the syntax.
    pub preferred: Vec<Value>,
    pub atoms: Vec<Metadata>,
    /// The address of a remark about the first of `bits`.
    pub remark: usize,
    /// The address of a loop that has room for `LOOP_ROOM` blocks.
    pub empty_loop: usize,
    pub type_finder: usize,
    pub assembled: Module,
    /// Its first words, before and after it was given `ASSEMBLY`.
    pub assembly_words: (Vec<usize>, Vec<usize>),
    _handle: ValueHandle,
}

pub struct Nodes {
    pub empty: Metadata,
    pub subprogram: Metadata,
    pub location: Metadata,
    pub variable: Metadata,
    pub label: Metadata,
    pub assignment: Metadata,
    /// These three end with `subprogram`, and have 12 operands, 17 and 1.
    pub lists: [Metadata; 3],
    pub expressions: [Metadata; 2],
    pub temporary: Metadata,
    /// Its operand is `temporary`.
    pub unresolved: Metadata,
    /// Those of the two arguments of `@described`.
    pub wrappers: [(Metadata, Value); 2],
}

impl Specimens {
    pub fn make() -> Result<Specimens> {
        let (api, context) = (api(), Context::create());
        let parse = |text: &str| context.parse("check", text.as_bytes());
        let module = parse(MODULE)?;
        let function = |name: &str| module.function_named(name.as_bytes()).context("it is lost");
        let bits = lines(function("bits")?);
        let casts = CASTS.map(|line| parse(&with_flags(line, &FLAGS[..2])).ok());
        let mut floating: Vec<_> = casts.iter().flatten().map(|&module| flagged(module)).collect();
        for (index, line) in FLOATING.into_iter().enumerate() {
            let flags = if index == 0 { &FLAGS[..] } else { &FLAGS[..2] };
            floating.push(flagged(parse(&with_flags(line, flags))?));
        }
        let mut atoms = parse(ATOMS).map_or(Vec::new(), |it| it.take_named_metadata("nodes"));
        // A build without key instructions reads their fields and drops them.
        if atoms.first() == atoms.last() {
            atoms.clear();
        }
        let memory = Memory::open()?;
        let assembled = parse("")?;
        let before = memory.words(assembled.0 as usize, 64);
        // SAFETY: the module is live, and the text is passed with its length.
        unsafe { (api.set_module_assembly)(assembled.0, ASSEMBLY.as_ptr(), ASSEMBLY.len()) };
        let assembly_words = (before, memory.words(assembled.0 as usize, 64));
        let [remark, empty_loop] = [(); 2].map(|()| zeroed_object());
        // SAFETY: each object is live and of the class that the function takes. The two buffers are
        // larger than a remark and a loop, and a loop of zeros has an empty vector of blocks.
        let lazy = unsafe {
            (api.value_as_metadata)(bits[3]);
            let (name, length) = (REMARK_NAME.as_ptr(), REMARK_NAME.len());
            (api.create_remark)(remark, c"check".as_ptr(), name, length, bits[0]);
            (api.reserve_loop_blocks)(empty_loop, LOOP_ROOM as u32);
            let parameter = (api.type_of)(bits[0]);
            let ty = (api.function_type)((api.void_type)(context.0), &parameter, 1, 0);
            [(); 2].map(|()| (api.add_function)(assembled.0, c"".as_ptr(), ty))
        };
        lazy[1].arguments().for_each(drop);
        Ok(Specimens {
            memory,
            module,
            variables: named(module.globals(GlobalList::Variables)),
            variants: named(lines(function("variants")?)),
            described: lines(function("described")?),
            nodes: Nodes::of(module, function("described")?)?,
            lazy,
            floating,
            floating_calls: flagged(parse(&with_flags("call FLAG float null()", &FLAGS))?),
            all_casts_have_flags: casts.iter().all(Option::is_some),
            preferred: parse(PREFERRED)
                .map_or(Vec::new(), |module| module.globals(GlobalList::Functions)),
            atoms,
            remark: remark as usize,
            empty_loop: empty_loop as usize,
            type_finder: module.find_types(),
            assembled,
            assembly_words,
            _handle: ValueHandle::new(bits[4], 0),
            bits,
        })
    }

    /// The variable, function or line of `@variants` that has this name.
    pub fn get(&self, name: &str) -> Value {
        let mut all = self.variables.iter().chain(&self.variants);
        let found = all.find(|(own, _)| *own == name.as_bytes()).map(|&(_, value)| value);
        found.or_else(|| self.module.function_named(name.as_bytes())).expect("the module has it")
    }

    pub fn variant_blocks(&self) -> Vec<Value> {
        self.get("variants").blocks().collect()
    }
}

impl Nodes {
    fn of(module: Module, described: Value) -> Result<Nodes> {
        let all: [Metadata; 11] =
            module.take_named_metadata("nodes").try_into().ok().context("it loses metadata")?;
        let [empty, subprogram, location, variable, label, assignment, a, b, c, one, two] = all;
        let (api, context) = (api(), module.context().0);
        // SAFETY: the context and the arguments are live, and each list has its length.
        unsafe {
            let temporary = (api.create_temporary_node)(context, null(), 0);
            let arguments = [0, 1].map(|index| (api.argument)(described, index));
            Ok(Nodes {
                empty,
                subprogram,
                location,
                variable,
                label,
                assignment,
                lists: [a, b, c],
                expressions: [one, two],
                temporary,
                unresolved: (api.create_unique_node)(context, &temporary, 1),
                wrappers: arguments.map(|argument| ((api.value_as_metadata)(argument), argument)),
            })
        }
    }
}

fn lines(function: Value) -> Vec<Value> {
    function.blocks().flat_map(Value::instructions).collect()
}

fn named(values: Vec<Value>) -> Vec<(&'static [u8], Value)> {
    // SAFETY: the values are never renamed or freed.
    let name = |value| unsafe { counted_bytes(|length| (api().value_name)(value, length)) };
    values.into_iter().map(|value| (name(value), value)).collect()
}

fn with_flags(line: &str, flags: &[&str]) -> String {
    let mut text = "define void @f(float %x, i8 %i) {\n".to_owned();
    flags.iter().for_each(|flag| _ = writeln!(text, "{}", line.replace("FLAG", flag)));
    text + "ret void }"
}

/// The lines that `with_flags` made.
fn flagged(module: Module) -> Vec<Value> {
    let mut all = module.function_named(b"f").map_or(Vec::new(), lines);
    all.pop();
    all
}
