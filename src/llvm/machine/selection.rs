//! Tells which IR instruction a selector is making a machine instruction for.
//!
//! FastISel and GlobalISel take one instruction at a time. In SelectionDAG, each node of a block's
//! graph carries the count of the IR instructions that were visited when it was made. The code that
//! inserts an instruction has its node at hand.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::{MachineInstruction, delegate};
use crate::llvm::api::{address_of, field};
use crate::llvm::{Caller, Metadata, Value, jump};

const VISIT: &str = "_ZN4llvm19SelectionDAGBuilder5visitERKNS_11InstructionE";
const LEGALIZE: &str = "_ZN4llvm12SelectionDAG8LegalizeEv";
const EMIT: &str = "_ZN4llvm18ScheduleDAGSDNodes12EmitScheduleERNS_26MachineInstrBundleIteratorINS_12MachineInstrELb0EEE";
const FAST_ISEL: &str = "_ZN4llvm8FastISel17selectInstructionEPKNS_11InstructionE";
const GLOBAL_ISEL: &str = "_ZN4llvm12IRTranslator9translateERKNS_11InstructionE";

const LINKS: usize = 8;
const NODE_TYPE: isize = 24;
const ORDER: isize = 68;
const LOCATION: isize = 72;
/// The order of the nodes of a block's first instruction.
const FIRST_ORDER: u32 = 2;
/// A graph holds its list of nodes and its first node within this many bytes.
const GRAPH_HEAD: usize = 512;
/// How far up the stack the emitter's node may lie.
const WORDS_AT_HAND: usize = 48;

type Method = unsafe extern "C" fn(usize, usize) -> usize;

#[derive(Default)]
struct Selection {
    /// The instructions that the next graph is being built from.
    visited: Vec<Value>,
    graph: usize,
    /// The graphs of a switch's tests come later, and are built from no visit.
    last_visited: Option<Value>,
    /// The selected nodes that are still to be emitted, by address.
    nodes: FxHashMap<usize, Node>,
}

struct Node {
    opcode: u16,
    location: Option<Metadata>,
    source: Option<Value>,
}

thread_local! {
    static SELECTION: RefCell<Selection> = RefCell::default();
    /// What FastISel or GlobalISel is working on.
    static CURRENT: Cell<Option<Value>> = const { Cell::new(None) };
    static ORIGINALS: [Cell<Option<Method>>; 5] = const { [const { Cell::new(None) }; 5] };
}

/// If a function is missing, its selector and those after it give no source.
pub(super) fn install() {
    let hooks: [(&str, Method); 5] = [
        (VISIT, visit),
        (LEGALIZE, legalize),
        (EMIT, emit),
        (FAST_ISEL, select::<3>),
        (GLOBAL_ISEL, select::<4>),
    ];
    for (index, (symbol, stand_in)) in hooks.into_iter().enumerate() {
        let Some(code) = address_of(symbol) else { return };
        // SAFETY: each takes at most two words and returns at most one, and no thread is running it.
        let Ok(original) = (unsafe { jump::redirect(code, stand_in as usize) }) else { return };
        // SAFETY: the function goes on at that address.
        let original = unsafe { std::mem::transmute::<usize, Method>(original) };
        ORIGINALS.with(|all| all[index].set(Some(original)));
    }
}

/// # Safety
/// The arguments must be those that LLVM passed to the function of that index.
unsafe fn go_on(index: usize, first: usize, second: usize) -> usize {
    let original = ORIGINALS.with(|all| all[index].get()).expect("it was set with the jump");
    // SAFETY: as the caller promises.
    unsafe { original(first, second) }
}

unsafe extern "C" fn visit(builder: usize, instruction: usize) -> usize {
    // SAFETY: the argument is a reference to an instruction, and LLVM's call is passed on.
    unsafe {
        let value = std::mem::transmute::<usize, Option<Value>>(instruction);
        SELECTION.with_borrow_mut(|selection| selection.visited.extend(value));
        go_on(0, builder, instruction)
    }
}

unsafe extern "C" fn legalize(graph: usize, unused: usize) -> usize {
    SELECTION.with_borrow_mut(|selection| selection.graph = graph);
    // SAFETY: LLVM's call is passed on.
    unsafe { go_on(1, graph, unused) }
}

unsafe extern "C" fn emit(scheduler: usize, position: usize) -> usize {
    delegate::attach_to_function();
    // SAFETY: the graph was just legalized and selected, and LLVM's call is passed on.
    unsafe {
        SELECTION.with_borrow_mut(|selection| selection.read_graph());
        let block = go_on(2, scheduler, position);
        SELECTION.with_borrow_mut(|selection| selection.nodes = FxHashMap::default());
        block
    }
}

unsafe extern "C" fn select<const INDEX: usize>(selector: usize, instruction: usize) -> usize {
    delegate::attach_to_function();
    // SAFETY: the argument is the address of an instruction, and LLVM's call is passed on.
    unsafe {
        let outer = CURRENT.replace(std::mem::transmute::<usize, Option<Value>>(instruction));
        let is_selected = go_on(INDEX, selector, instruction);
        CURRENT.set(outer);
        is_selected
    }
}

impl Selection {
    /// # Safety
    /// `graph` must be live, or 0.
    unsafe fn read_graph(&mut self) {
        let (graph, visited) = (std::mem::take(&mut self.graph), std::mem::take(&mut self.visited));
        self.last_visited = visited.last().copied().or(self.last_visited);
        if graph == 0 {
            return;
        }
        // SAFETY: the search reads only within the graph, and the walk only its nodes.
        unsafe {
            let head = graph..graph + GRAPH_HEAD;
            let next = |links: usize| field::<usize>(links, 8);
            // The first node lies in the graph itself, before the list that leads to it.
            let is_list = |&links: &usize| {
                (graph..links).contains(&next(links))
                    && next(links).is_multiple_of(8)
                    && field::<usize>(next(links), 0) & !7 == links
            };
            let Some(list) = head.step_by(8).rfind(is_list) else { return };
            let all = std::iter::successors(Some(next(list)), |&links| Some(next(links)));
            for node in all.take_while(|&links| links != list).map(|links| links - LINKS) {
                // A selected node has the complement of its opcode.
                let kind @ ..0 = field::<i32>(node, NODE_TYPE) else { continue };
                let source = match field::<u32>(node, ORDER).checked_sub(FIRST_ORDER) {
                    _ if visited.is_empty() => self.last_visited,
                    index => index.and_then(|index| visited.get(index as usize)).copied(),
                };
                let location = field(node, LOCATION);
                self.nodes.insert(node, Node { opcode: !kind as u16, location, source });
            }
        }
    }
}

/// For an instruction that is being inserted. SelectionDAG's copies and constants have no source.
pub(super) fn source(line: MachineInstruction, caller: Caller) -> Option<Value> {
    if let Some(current) = CURRENT.get() {
        // GlobalISel makes a constant for its first user, in a block that all users share.
        return Some(current).filter(|it| line.block().ir_block() == it.parent());
    }
    SELECTION.with_borrow_mut(|Selection { nodes, .. }| {
        if nodes.is_empty() {
            return None;
        }
        let is_it = |node: &Node| (node.opcode, node.location) == (line.opcode(), line.location());
        let mut words = (0..WORDS_AT_HAND).map(|index| caller.word(index));
        let address = words.find(|word| nodes.get(word).is_some_and(is_it))?;
        nodes.remove(&address)?.source
    })
}
