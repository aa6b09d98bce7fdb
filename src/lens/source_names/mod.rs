//! What the source calls a function's variables and the fields of its types, by the debug info.

mod path;
mod records;

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::debug_node::DebugNode;
use crate::ir::{Function, Metadata, Module, Type, Value};
use crate::text::one_line;
pub use path::{Lvalue, Reach};
use records::Records;

/// Works nothing out until it is asked.
pub struct SourceNames<'a> {
    module: &'a Module<'a>,
    function: &'a Function,
    bindings: OnceCell<Bindings<'a>>,
    records: OnceCell<RefCell<Records<'a>>>,
}

/// By the name of a local value, the first variable that a debug record ties it to.
#[derive(Default)]
struct Bindings<'a> {
    addresses: FxHashMap<&'a str, &'a Metadata>,
    values: FxHashMap<&'a str, &'a Metadata>,
}

impl<'a> SourceNames<'a> {
    pub fn new(module: &'a Module<'a>, function: &'a Function) -> Self {
        SourceNames { module, function, bindings: OnceCell::new(), records: OnceCell::new() }
    }

    /// The variable that lives in the alloca of that name.
    pub fn variable_at(&self, alloca: &str) -> Option<Lvalue<'a>> {
        Lvalue::variable(&DebugNode::new(self.module, self.bindings().addresses.get(alloca)?)?)
    }

    /// The variable that lives at `address`, which is an alloca or a global.
    pub fn object(&self, address: &Value) -> Option<Lvalue<'a>> {
        let Some(name) = address.global() else { return self.variable_at(address.local()?) };
        let pair = DebugNode::new(self.module, self.module.global(name)?.attachment("dbg")?)?;
        pair.follow("expr").filter(DebugNode::is_empty)?;
        Lvalue::variable(&pair.follow("var")?)
    }

    /// The variable that holds `value`.
    pub fn holder(&self, value: &Value) -> Option<Lvalue<'a>> {
        let variable = self.bindings().values.get(value.local()?)?;
        Lvalue::variable(&DebugNode::new(self.module, variable)?)
    }

    /// The struct or class that clang's `%struct.name` or `%class.name` stands for.
    pub fn record_of(&self, ty: &Type) -> Option<DebugNode<'a>> {
        let Type::Named(name) = ty else { return None };
        let name = ["struct.", "class."].iter().find_map(|prefix| name.strip_prefix(prefix))?;
        let size = self.module.layout(ty)?.alloc_size;
        self.record_named(name).filter(|record| u64::from(record.bytes()) == size)
    }

    /// `name` is qualified, or else is the symbol by which C++ knows the type.
    pub fn record_named(&self, name: &str) -> Option<DebugNode<'a>> {
        self.function.header.attachment("dbg")?;
        let records = self.records.get_or_init(|| RefCell::new(Records::new(self.roots())));
        records.borrow_mut().find(name)
    }

    /// The function itself, its variables, and the globals that it uses.
    fn roots(&self) -> Vec<DebugNode<'a>> {
        let node = |metadata: &Metadata| DebugNode::new(self.module, metadata);
        let mut roots = Vec::from_iter(self.function.header.attachment("dbg").and_then(node));
        for (_, placed) in self.function.instructions() {
            let record = placed.debug_record();
            roots.extend(record.and_then(|record| node(record.arguments.get(1)?.metadata()?)));
            let bases = placed.operands.iter().filter_map(|it| it.expression()?.operands.first());
            for name in placed.operands.iter().chain(bases).filter_map(Value::global) {
                roots.extend(self.module.global(name).and_then(|it| node(it.attachment("dbg")?)));
            }
        }
        roots
    }

    fn bindings(&self) -> &Bindings<'a> {
        self.bindings.get_or_init(|| {
            let mut bindings = Bindings::default();
            for record in self.function.instructions().filter_map(|(_, it)| it.debug_record()) {
                let metadata = |index: usize| record.arguments.get(index)?.metadata();
                // With an expression, the value is only a piece of the variable, or on the way to it.
                let is_plain = |index: usize| {
                    let expression = metadata(index).and_then(|it| DebugNode::new(self.module, it));
                    expression.is_some_and(|expression| expression.is_empty())
                };
                let bind = |names: &mut FxHashMap<&'a str, &'a Metadata>, index: usize| {
                    let local = metadata(index).and_then(|it| it.value()?.local());
                    if let Some((local, variable)) = local.zip(metadata(1)) {
                        names.entry(local).or_insert(variable);
                    }
                };
                match record.kind {
                    _ if !is_plain(2) => {}
                    "declare" => bind(&mut bindings.addresses, 0),
                    "value" => bind(&mut bindings.values, 0),
                    "assign" if is_plain(5) => bind(&mut bindings.addresses, 4),
                    _ => {}
                }
            }
            bindings
        })
    }
}

/// The name of the one field of `record` that begins at `byte`.
pub fn field_at(record: &DebugNode, byte: u64) -> Option<String> {
    let members = record.members();
    let mut here = members.iter().filter(|(at, member)| *at == byte && member.bytes() > 0);
    let name = here.next().filter(|_| here.next().is_none())?.1.name();
    (!name.is_empty()).then(|| one_line(name))
}
