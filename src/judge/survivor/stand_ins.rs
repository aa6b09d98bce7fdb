//! What could take a survivor's place.

use super::{Patch, Survivor, loops_around, position_of};
use crate::ir::name::spell;
use crate::ir::{Function, Position, Type, Value};

const MOST_LONG_SHOTS: usize = 2;

#[derive(Clone)]
pub enum StandIn {
    Constant(&'static str),
    /// What an earlier load or store had. A long shot has another address within the same object.
    Earlier {
        access: u32,
        value: String,
        is_long_shot: bool,
    },
    /// The same load, done once before its loop.
    Hoisted(Position),
}

impl StandIn {
    /// It is worth telling only if it is proved.
    pub(super) fn is_long_shot(&self) -> bool {
        matches!(self, StandIn::Earlier { is_long_shot: true, .. })
    }
}

impl Survivor<'_> {
    pub(super) fn stand_ins(self) -> Vec<StandIn> {
        let Some(load) = self.line().load() else {
            let passing = self.passing_value().unwrap_or(true);
            let word = |value| StandIn::Constant(if value { "true" } else { "false" });
            return vec![word(passing), word(!passing)];
        };
        let function = self.side.function;
        let (mut same, mut others) = (Vec::new(), Vec::new());
        for (_, line) in self.earlier_lines() {
            let (pointer, value) = match (line.load(), line.store(), &line.name) {
                (Some(it), _, Some(name)) if it.ty == load.ty => {
                    (it.pointer, format!("%{}", spell(name)))
                }
                (_, Some(it), _) if it.value.ty == *load.ty => (it.pointer, it.value.to_string()),
                _ => continue,
            };
            let is_long_shot = address(function, pointer) != address(function, load.pointer);
            let stand_in = StandIn::Earlier { access: line.key, value, is_long_shot };
            if !is_long_shot {
                same.push(stand_in);
                break;
            } else if base(function, pointer).text == base(function, load.pointer).text {
                others.push(stand_in);
            }
        }
        let around = loops_around(function, self.position.block).into_iter().next();
        let around = around.filter(|it| !it.defines(function, load.pointer));
        same.extend(around.and_then(|it| it.entrance(function)).map(StandIn::Hoisted));
        if same.is_empty() {
            same.push(StandIn::Constant(match load.ty {
                Type::Int(_) => "0",
                Type::Ptr(_) => "null",
                _ => "zeroinitializer",
            }));
        }
        same.into_iter().chain(others.into_iter().take(MOST_LONG_SHOTS)).collect()
    }

    pub(super) fn patch_for(self, stand_in: &StandIn) -> Patch {
        let function = self.side.function;
        let users = function.def_use().uses(self.name()).iter().map(|it| it.user);
        let mut patch = match stand_in {
            StandIn::Constant(text) => Patch::rewiring(function, users, self.name(), text),
            StandIn::Earlier { value, .. } => Patch::rewiring(function, users, self.name(), value),
            StandIn::Hoisted(at) => {
                Patch::before(function, *at, vec![self.line().text.to_string()])
            }
        };
        patch.lines.insert(self.position, Vec::new());
        patch
    }

    /// The object that a pointer is an offset of, as far as the text shows.
    pub fn base_of(self, pointer: &Value) -> String {
        base(self.side.function, pointer).to_string()
    }
}

/// Two copies of one GEP have the same.
fn address(function: &Function, pointer: &Value) -> String {
    match function.defining(pointer).and_then(|line| line.gep()) {
        Some(gep) => {
            let indices: Vec<&str> = gep.indices.iter().map(|it| it.text.as_str()).collect();
            format!("{} {} {}", gep.source, gep.base, indices.join(" "))
        }
        None => pointer.to_string(),
    }
}

fn base<'a>(function: &'a Function, pointer: &'a Value) -> &'a Value {
    let inner = |pointer: &&'a Value| {
        let own = pointer.local().and_then(|name| position_of(function, name));
        Some(own.map(|it| &*function[it].instruction).or(pointer.expression())?.gep()?.base)
    };
    // Unreachable code may define a GEP by itself.
    std::iter::successors(Some(pointer), inner).take(32).last().unwrap_or(pointer)
}
