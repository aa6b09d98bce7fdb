//! Tells a chain in the terms of the C source.

use super::chain::Chain;
use super::sites::Sites;
use crate::ir::name::demangle_short;
use crate::ir::{Opcode, Placed, Type, Value, ValueKind};
use crate::lens::debug_node::DebugNode;

/// libbpf's macros take up to nine fields.
const HOP_LIMIT: usize = 9;
/// How many instructions before a load are searched for the helper call that filled its temporary.
const LOOK_BACK: usize = 64;

/// An earlier chain, through which the base of a later one was reached.
pub struct Hop<'a> {
    pub chain: Chain<'a>,
    /// The load or helper call that read the pointer. None if the address itself is used.
    pub reader: Option<&'a Placed>,
    /// What plain GEPs add to the address, such as `[1][%i]`.
    subscripts: String,
}

/// The nearest first.
pub fn hops<'a>(sites: &Sites<'a>, chain: &Chain<'a>) -> Vec<Hop<'a>> {
    let before = |chain: &Chain<'a>| hop(sites, chain.base?);
    std::iter::successors(before(chain), |hop| before(&hop.chain)).take(HOP_LIMIT).collect()
}

fn hop<'a>(sites: &Sites<'a>, mut base: &'a Value) -> Option<Hop<'a>> {
    let mut subscripts = String::new();
    for _ in 0..HOP_LIMIT {
        let Some(gep) = sites.function.defining(base).and_then(|it| it.gep()) else { break };
        let (Type::Array { .. }, [_, index]) = (gep.source, gep.indices) else { break };
        subscripts.insert_str(0, &format!("[{index}]"));
        base = gep.base;
    }
    let through = |address, reader| {
        let chain = Chain::at(sites, sites.site_giving(address)?);
        chain.base.is_some().then_some(Hop { chain, reader, subscripts: subscripts.clone() })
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
        let is_read = helper(sites, writer).is_some_and(|name| name.starts_with("bpf_probe_read"));
        through(writer.operands.get(2).filter(|_| is_read)?, Some(writer))
    })
}

/// The name of what a call calls. BPF helpers are called by number.
pub fn helper(sites: &Sites, placed: &Placed) -> Option<String> {
    let callee = placed.call()?.callee;
    let Some(cast) = callee.expression() else {
        // Older libbpf keeps each number in a variable of the helper's name.
        let variable = || sites.function.defining(callee)?.load()?.pointer.global();
        return Some(demangle_short(callee.global().or_else(variable)?).into_owned());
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
    let (mut text, mut is_pointer) = match (
        first.base.filter(|base| !matches!(base.kind, ValueKind::Null)),
        &chain.root,
        &chain.enumerator,
    ) {
        (Some(base), ..) => name(sites, base),
        (_, _, Some(enumerator)) => return enumerator.clone(),
        (_, Some(root), _) if chain.links.is_empty() => (root.spell(0), false),
        (_, Some(root), _) => (format!("({})", root.spell(0)), false),
        _ => return "?".into(),
    };
    for hop in hops.iter().rev() {
        text = extend(text, is_pointer, &hop.chain);
        text += &hop.subscripts;
        is_pointer = hop.subscripts.is_empty();
        if is_pointer && hop.reader.is_none() {
            text = format!("(&{text})");
        }
    }
    extend(text, is_pointer, chain)
}

fn extend(mut text: String, mut is_pointer: bool, chain: &Chain) -> String {
    if chain.skipped != 0
        || (chain.links.is_empty() && chain.site.gep().is_some() && chain.root.is_some())
    {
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
pub fn location<'a>(sites: &Sites<'a>, placed: &'a Placed) -> Option<String> {
    // What the pass inserts has no location, but its users do.
    let users = std::iter::successors(Some(placed), |&at| sites.direct_users(at).next());
    let location =
        DebugNode::new(sites.module, users.take(3).find_map(|it| it.attachment("dbg"))?)?;
    let file = location.follow("scope")?.follow("file")?;
    Some(format!("{}:{}", file.text("filename").rsplit('/').next()?, location.number("line")))
}

/// The kernel's name for a flavour such as `task_struct___old`.
pub fn flavour_of(name: &str) -> Option<&str> {
    let mut splits = name.rmatch_indices("___").map(|(at, _)| (&name[..at], &name[at + 3..]));
    let is_word = |letter: char| letter != '_';
    splits.find(|(stem, rest)| stem.ends_with(is_word) && rest.starts_with(is_word)).map(|it| it.0)
}
