//! Names the module, function, loop or SCC that a pass runs on, as LLVM's log would.

use rustc_hash::FxHashMap;

use crate::llvm::api::{SmallVector, field};
use crate::llvm::layout::{Field, place, read};
use crate::llvm::memory::Memory;
use crate::llvm::{Module, Value, loops};

/// An SCC of the call graph has a vector of nodes here, and a node has its function here.
const NODES: isize = 8;
const NODE_FUNCTION: isize = 8;
/// Of a larger SCC, only so many members and the last are named.
const NAMED_MEMBERS: usize = 9;

#[derive(Clone, Copy)]
enum Kind {
    Module,
    Function,
    Loop,
    Scc,
}

pub struct Units {
    module: Module,
    memory: Memory,
    /// By the vtable of what holds the unit, which differs with the unit's type.
    kinds: FxHashMap<usize, Kind>,
    name: Vec<u8>,
}

impl Units {
    pub fn new(module: Module, memory: Memory) -> Units {
        Units { module, memory, kinds: FxHashMap::default(), name: Vec::new() }
    }

    /// # Safety
    /// `any` must be the address of an `llvm::Any` that holds a pointer to a live unit.
    pub unsafe fn name(&mut self, any: usize) -> &[u8] {
        // SAFETY: as the caller promises, and no unit is read as a kind that it has not shown to be.
        unsafe {
            let [vtable, unit]: [usize; 2] = field(field(any, 0), 0);
            let kind = self.kinds.get(&vtable).copied().unwrap_or_else(|| self.recognize(unit));
            self.kinds.insert(vtable, kind);
            loops::announce(matches!(kind, Kind::Loop).then_some(unit));
            let name = &mut self.name;
            name.clear();
            match kind {
                Kind::Module => name.extend(b"[module]"),
                Kind::Function => name.extend(&*field::<Value>(field(any, 0), 8).name()),
                Kind::Loop => {
                    let header: Value = field(read(unit, Field::LoopBlocks), 0);
                    let label = header.name();
                    name.extend(b"loop %");
                    name.extend(if label.is_empty() { b"<unnamed loop>" } else { &*label });
                    name.extend(b" in function ");
                    name.extend(&*header.parent().map(Value::name).unwrap_or_default());
                }
                Kind::Scc => {
                    let nodes = &*(unit.wrapping_add_signed(NODES) as *const SmallVector<usize>);
                    let nodes = std::slice::from_raw_parts(nodes.data, nodes.size as usize);
                    let member =
                        |&node: &usize| field::<Value>(node, NODE_FUNCTION).name().to_vec();
                    let mut members: Vec<_> =
                        nodes.iter().take(NAMED_MEMBERS).map(member).collect();
                    if let Some(last) = nodes.last().filter(|_| nodes.len() > NAMED_MEMBERS) {
                        members.extend([b"...".to_vec(), member(last)]);
                    }
                    name.extend([b"(", &members.join(&b", "[..])[..], b")"].concat());
                }
            }
        }
        &self.name
    }

    /// What is in doubt stands for the whole module.
    fn recognize(&self, unit: usize) -> Kind {
        let functions = self.module.globals(crate::llvm::GlobalList::Functions);
        let is_function = |address: usize| functions.iter().any(|it| it.address() == address);
        let is_block =
            |address| functions.iter().flat_map(|it| it.blocks()).any(|it| it.address() == address);
        let first = |vector: usize| self.memory.word(self.memory.word(vector)?);
        let member = first(unit.wrapping_add_signed(NODES))
            .and_then(|node| self.memory.word(node.wrapping_add_signed(NODE_FUNCTION)));
        if unit == self.module.0 as usize {
            Kind::Module
        } else if is_function(unit) {
            Kind::Function
        } else if first(place(unit, Field::LoopBlocks)).is_some_and(is_block) {
            Kind::Loop
        } else if member.is_some_and(is_function) {
            Kind::Scc
        } else {
            Kind::Module
        }
    }
}
