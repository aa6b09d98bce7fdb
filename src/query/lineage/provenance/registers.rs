//! Ties a new line to the IR through its registers: by the value that it carries, or by the
//! instruction that it serves.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Link, Provenance, Run, instructions};
use crate::ir::Opcode;
use crate::ir::machine::{Line, is_virtual};
use crate::trace::{Id, View};

/// A chain of copies through more blocks than this, against their order, is given up.
const MOST_ROUNDS: usize = 6;
/// A wide phi is not searched through for each of its copies.
const MOST_OPERANDS: usize = 16;

/// The lines of a function after one pass, and how values go from one to another.
pub struct Flow<'a> {
    nodes: Vec<Node<'a>>,
    /// For each virtual register or stack slot, the last line of each block that writes it.
    writers: FxHashMap<&'a str, Vec<usize>>,
    first_readers: FxHashMap<&'a str, usize>,
    /// By the registers in which they arrive.
    arguments: FxHashMap<&'a str, Id>,
}

struct Node<'a> {
    id: Id,
    line: Line<'a>,
    /// The register or the stack slot that it writes.
    output: Option<&'a str>,
    /// The one that it reads, if it only moves a value.
    input: Option<&'a str>,
    /// The last writer of its input and the next reader of its output, within the block.
    writer: Option<usize>,
    reader: Option<usize>,
    /// It computes from no value of the IR.
    is_constant: bool,
}

/// The values of the IR that a register holds in one place or another.
struct Held {
    all: FxHashSet<Id>,
    likeliest: Option<Id>,
}

impl<'a> Node<'a> {
    fn new(run: &Run<'a>, id: Id) -> Node<'a> {
        let line = run.after.machine_line(id);
        let result = line.defs().next();
        let slot = line.frame_objects().next().filter(|_| line.memory.contains("%stack."));
        let (output, input) = match slot.filter(|_| !run.is_selection) {
            Some(_) if line.results == 0 => (slot, line.uses().find(|it| is_virtual(it))),
            Some(_) if !line.uses().any(is_virtual) => (result, slot),
            _ if line.is_copy_like() || line.opcode == "REG_SEQUENCE" => {
                (result, line.uses().last())
            }
            _ => (result, None),
        };
        Node { id, line, output, input, writer: None, reader: None, is_constant: false }
    }

    fn only_sets_flags(&self) -> bool {
        self.line.results == 0 && self.line.memory.is_empty() && !self.line.is_call()
    }
}

fn is_physical(place: &str) -> bool {
    place.starts_with('$')
}

/// Apart from the tables that hold constants.
fn reads_memory(line: &Line) -> bool {
    let is_table = ["from constant-pool", "from got"].iter().any(|it| line.memory.contains(it));
    line.is_call() || !line.memory.is_empty() && !is_table
}

impl<'a> Flow<'a> {
    pub fn of(run: &Run<'a>) -> Flow<'a> {
        let (mut nodes, mut first_readers) = (Vec::<Node>::new(), FxHashMap::default());
        let mut writers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for block in run.after.children(run.function) {
            let mut last_writers: FxHashMap<&str, usize> = FxHashMap::default();
            for id in instructions(run.after, block) {
                let (at, mut node) = (nodes.len(), Node::new(run, id));
                node.writer = node.input.and_then(|it| last_writers.get(it)).copied();
                let is_constant =
                    |it| last_writers.get(it).is_some_and(|&at| nodes[at].is_constant);
                node.is_constant = !reads_memory(&node.line)
                    && !node.line.is_copy()
                    && node.line.uses().all(|it| is_physical(it) || is_constant(it));
                for place in node.line.uses().chain(node.input) {
                    if !is_physical(place) {
                        first_readers.entry(place).or_insert(at);
                    }
                    if let Some(&writer) = last_writers.get(place) {
                        nodes[writer].reader.get_or_insert(at);
                    }
                }
                last_writers.extend(node.line.defs().chain(node.output).map(|it| (it, at)));
                nodes.push(node);
            }
            for (place, at) in last_writers.into_iter().filter(|it| !is_physical(it.0)) {
                writers.entry(place).or_default().push(at);
            }
        }
        let arguments = run.is_selection.then(|| arguments(run.after, run.function));
        Flow { nodes, writers, first_readers, arguments: arguments.unwrap_or_default() }
    }

    pub fn spread(&self, provenance: &mut Provenance, run: &Run) {
        let mut open: Vec<&Node> = self.nodes.iter().filter(|it| !it.line.is_of_frame()).collect();
        for round in 0..MOST_ROUNDS {
            open.retain(|node| run.is_open(provenance, node.id));
            let known = provenance.ties.len();
            for node in open.iter().rev() {
                if self.exists_to_serve(provenance, run, node) {
                    self.serve(provenance, node);
                }
            }
            let mut held = FxHashMap::default();
            for node in &open {
                if run.is_open(provenance, node.id)
                    && let Some(ir) = self.carried(provenance, run, node, &mut held)
                {
                    provenance.tie(node.id, Link::Carries, ir);
                }
            }
            for node in open.iter().rev() {
                // What selection made for an unknown instruction is not part of its user's code.
                let may_serve = match node.input {
                    Some(_) => run.is_selection || round > 1,
                    None => !run.is_selection || node.is_constant || node.only_sets_flags(),
                };
                if may_serve && run.is_open(provenance, node.id) {
                    self.serve(provenance, node);
                }
            }
            if round > 1 && provenance.ties.len() == known {
                break;
            }
        }
    }

    fn reader(&self, node: &Node) -> Option<&Node<'a>> {
        let at = node.reader.or_else(|| self.first_readers.get(node.output?).copied())?;
        Some(&self.nodes[at])
    }

    /// A copy into an argument's register, into one that the next line overwrites, or for a phi.
    fn exists_to_serve(&self, provenance: &Provenance, run: &Run, node: &Node) -> bool {
        let Some((output, reader)) = node.output.zip(self.reader(node)) else { return false };
        let replaces_phi = || {
            let parent = provenance.tie_of(reader.id).and_then(|tie| tie.parent);
            run.born.contains(&reader.id)
                && parent.is_some_and(|it| run.before.machine_line(it).is_phi())
        };
        let is_overwritten = || node.reader.is_some() && reader.output == Some(output);
        node.line.is_copy() && (is_physical(output) || is_overwritten() || replaces_phi())
    }

    fn serve(&self, provenance: &mut Provenance, node: &Node) {
        if let Some(ir) = self.reader(node).and_then(|reader| provenance.ir(reader.id)) {
            provenance.tie(node.id, Link::Serves, ir);
        }
    }

    /// `held` remembers the answers for registers that other blocks write.
    fn carried(
        &self,
        provenance: &Provenance,
        run: &Run,
        node: &Node<'a>,
        held: &mut FxHashMap<&'a str, Held>,
    ) -> Option<Id> {
        let input = node.input?;
        // A constant has no value of the IR, only a user.
        let value = |at: &usize| {
            let (ir, link) = provenance.source(self.nodes[*at].id)?;
            (link != Link::Serves || !run.is_selection).then_some(ir)
        };
        if let Some(writer) = node.writer {
            return value(&writer);
        }
        if is_physical(input) {
            return self.arguments.get(node.output?).copied().or_else(|| landing_pad(run, node.id));
        }
        let held = held.entry(input).or_insert_with(|| {
            // Where several blocks write a register, it holds their phi.
            let values = || self.writers.get(input).into_iter().flatten().filter_map(value);
            let phi = values().find(|&ir| run.after.opcode(ir) == Opcode::Phi);
            Held { all: values().collect(), likeliest: phi.or_else(|| values().next()) }
        });
        let user = self.reader(node).and_then(|reader| provenance.ir(reader.id));
        let wanted = user.map_or(&[][..], |user| run.after.content(user).operands);
        wanted
            .iter()
            .take(MOST_OPERANDS)
            .copied()
            .find(|it| held.all.contains(it))
            .or(held.likeliest)
    }
}

/// Its values arrive in registers, as arguments do.
fn landing_pad(run: &Run, line: Id) -> Option<Id> {
    let view = run.after;
    let block = view.trace.origin(view.parent(line).filter(|_| run.is_selection)?)?;
    let first = instructions(view, block).find(|&id| view.opcode(id) != Opcode::Phi)?;
    (view.opcode(first) == Opcode::LandingPad).then_some(first)
}

/// By their virtual registers. Known only where each argument that is used has one register.
fn arguments<'a>(view: View<'a>, function: Id) -> FxHashMap<&'a str, Id> {
    let mut heading = view.template(function).lines();
    let list = heading.find_map(|line| line.strip_prefix("Function Live Ins: ")).unwrap_or("");
    let registers: Vec<&str> =
        list.split(", ").filter_map(|it| Some(it.split_once(" in ")?.1)).collect();
    let ir = view.trace.ir_function(function);
    let mut is_used: FxHashMap<Id, bool> = view.arguments(ir).map(|id| (id, false)).collect();
    for line in view.children(ir).flat_map(|block| instructions(view, block)) {
        for operand in view.content(line).operands {
            is_used.entry(*operand).and_modify(|it| *it = true);
        }
    }
    let used: Vec<Id> = view.arguments(ir).filter(|id| is_used[id]).collect();
    let is_one_each = used.len() == registers.len();
    registers.into_iter().zip(used).filter(|_| is_one_each).collect()
}
