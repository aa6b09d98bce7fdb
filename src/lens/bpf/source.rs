//! Tells a chain in the terms of the C source.

use super::chain::Chain;
use super::debug_type::DebugType;
use super::sites::Sites;
use crate::ir::name::demangle_short;
use crate::ir::{Opcode, Placed, Value};

/// libbpf's macros take up to nine fields.
const HOP_LIMIT: usize = 9;
/// How many instructions before a load are searched for the helper call that filled its temporary.
const LOOK_BACK: usize = 64;

/// An earlier chain, through which the base of a later one was reached.
pub struct Hop<'a> {
    pub chain: Chain<'a>,
    /// The load or helper call that read the pointer. None if the address itself was cast.
    pub reader: Option<&'a Placed>,
}

/// The nearest first.
pub fn hops<'a>(sites: &Sites<'a>, chain: &Chain<'a>) -> Vec<Hop<'a>> {
    let before = |chain: &Chain<'a>| hop(sites, chain.base?);
    std::iter::successors(before(chain), |hop| before(&hop.chain)).take(HOP_LIMIT).collect()
}

fn hop<'a>(sites: &Sites<'a>, base: &Value) -> Option<Hop<'a>> {
    let through = |address, reader| {
        let chain = Chain::at(sites, sites.site_giving(address)?);
        chain.base.is_some().then_some(Hop { chain, reader })
    };
    let source = sites.source_of(base)?;
    let Some(load) = source.load() else { return through(base, None) };
    through(load.pointer, Some(source)).or_else(|| {
        let at = sites.function.position_of(source.key)?;
        let earlier = sites.function.blocks()[at.block].instructions[..at.index].iter().rev();
        let writes = |it: &&Placed| {
            it.load().is_none()
                && it.operands.iter().any(|operand| operand.text == load.pointer.text)
        };
        let writer = earlier.take(LOOK_BACK).find(writes)?;
        let is_read = helper(writer).is_some_and(|name| name.starts_with("bpf_probe_read"));
        through(writer.operands.get(2).filter(|_| is_read)?, Some(writer))
    })
}

/// The name of what a call calls. BPF helpers are called by number.
pub fn helper(placed: &Placed) -> Option<String> {
    let callee = placed.call()?.callee;
    let Some(cast) = callee.expression() else {
        return Some(demangle_short(callee.global()?).into_owned());
    };
    Some(match cast.operands.first()?.int()? {
        4 => "bpf_probe_read".into(),
        45 => "bpf_probe_read_str".into(),
        112 => "bpf_probe_read_user".into(),
        113 => "bpf_probe_read_kernel".into(),
        114 => "bpf_probe_read_user_str".into(),
        115 => "bpf_probe_read_kernel_str".into(),
        number => format!("BPF helper {number}"),
    })
}

/// Such as `task->parent->pid`. With no base to name, it starts from the root type.
pub fn expression<'a>(sites: &Sites<'a>, chain: &Chain<'a>) -> String {
    let hops = hops(sites, chain);
    let first = hops.last().map_or(chain, |hop| &hop.chain);
    let (mut text, mut is_pointer) = match (first.base, &chain.root, &chain.enumerator) {
        (Some(base), ..) => name(sites, base),
        (_, _, Some(enumerator)) => return enumerator.clone(),
        (_, Some(root), _) if chain.links.is_empty() => (root.spell(0), false),
        (_, Some(root), _) => (format!("({})", root.spell(0)), false),
        _ => return "?".into(),
    };
    for hop in hops.iter().rev() {
        text = extend(text, is_pointer, &hop.chain);
        is_pointer = true;
        if hop.reader.is_none() {
            text = format!("(&{text})");
        }
    }
    extend(text, is_pointer, chain)
}

fn extend(mut text: String, mut is_pointer: bool, chain: &Chain) -> String {
    if chain.skipped != 0 || (chain.links.is_empty() && chain.base.is_some()) {
        text += &format!("[{}]", chain.skipped);
        is_pointer = false;
    }
    for link in &chain.links {
        match link.member() {
            Some(name) if name.is_empty() => continue,
            Some(name) => text += &format!("{}{name}", if is_pointer { "->" } else { "." }),
            None => text += &format!("[{}]", link.index),
        }
        is_pointer = false;
    }
    text
}

/// What the source calls a base, and whether that is a pointer rather than the object.
fn name(sites: &Sites, base: &Value) -> (String, bool) {
    let variable = |value: &Value| match value.global() {
        Some(global) => Some(demangle_short(global).into_owned()),
        None => sites.variable(value.local()?),
    };
    let source = sites.source_of(base);
    let is_object = base.global().is_some() || source.is_some_and(|it| it.opcode == Opcode::Alloca);
    let name = variable(base).or_else(|| variable(source?.load()?.pointer));
    (name.unwrap_or_else(|| base.to_string()), !is_object)
}

/// The file's name and the line.
pub fn location(sites: &Sites, placed: &Placed) -> Option<String> {
    let location = DebugType::new(sites.module, placed.attachment("dbg")?)?;
    let file = location.follow("scope")?.follow("file")?;
    Some(format!("{}:{}", file.text("filename").rsplit('/').next()?, location.number("line")))
}

/// The kernel's name for a flavour such as `task_struct___old`.
pub fn flavour_of(name: &str) -> Option<&str> {
    let mut splits = name.rmatch_indices("___").map(|(at, _)| (&name[..at], &name[at + 3..]));
    let is_word = |letter: char| letter != '_';
    splits.find(|(stem, rest)| stem.ends_with(is_word) && rest.starts_with(is_word)).map(|it| it.0)
}
