//! Writes `@src` and `@tgt` for the claim that a survivor is redundant, and proves them.

use std::collections::BTreeSet;

use super::context::Guard;
use super::{Copies, Patch, Redundancy, Survivor, position_of};
use crate::ir::name::spell;
use crate::ir::{Metadata, Module, Opcode, Placed, Position, Value, ValueKind};
use crate::judge::pair::functions;
use crate::judge::refine::{Answer, Prover, Side, Unknown};
use crate::text::Mistake;

/// How many definitions deep a small pair looks. The least that is enough is taken.
const DEPTHS: [usize; 4] = [0, 1, 3, 6];
const MOST_GUARDS: usize = 12;
const LARGEST_FUNCTION: usize = 400;
#[rustfmt::skip]
const PURE_INTRINSICS: [&str; 21] = [
    "abs", "bitreverse", "bswap", "ctlz", "ctpop", "cttz", "fabs", "fshl", "fshr", "sadd", "scmp",
    "smax", "smin", "smul", "ssub", "uadd", "ucmp", "umax", "umin", "umul", "usub",
];

/// Lines without effects, and the values that they take as given.
#[derive(Default)]
struct Cone<'a> {
    lines: BTreeSet<Position>,
    mentioned: Vec<&'a Value>,
}

impl<'a> Survivor<'a> {
    pub(super) fn prove_in_whole(
        self,
        patch: &Patch,
        prover: &mut Prover,
    ) -> Result<Redundancy, Answer> {
        let lines = self.side.function.instructions().filter(|(_, it)| it.debug_record().is_none());
        if lines.count() > LARGEST_FUNCTION {
            return Err(Answer::Unknown(Unknown::TooLarge));
        }
        let mut copies = Copies::of(self.side);
        copies.add("src", &Patch::default());
        copies.add("tgt", patch);
        self.prove(&copies, prover)
    }

    fn prove(self, copies: &Copies, prover: &mut Prover) -> Result<Redundancy, Answer> {
        let pair = copies.module(&["src".to_owned(), "tgt".to_owned()], self.data_layout);
        let module = Module::parse(&*pair);
        let refusal = |it: Mistake| Answer::Unknown(Unknown::NotModelled(it.message));
        let [source, target] = functions(&module).map_err(refusal)?;
        let side = |function| Side { module: &module, function };
        match prover.functions(side(source), side(target)) {
            Answer::Proved(method) => {
                let name = copies.local(self.name());
                Ok(Redundancy { method: method.to_string(), pair, name })
            }
            other => Err(other),
        }
    }

    /// From its operands and the branches before it alone, with as few of those as will do.
    pub(super) fn prove_from_conditions(
        self,
        constant: &str,
        prover: &mut Prover,
        stop: &dyn Fn() -> bool,
    ) -> Option<Redundancy> {
        is_pure(self.line()).then_some(())?;
        let all = self.guards();
        let mut prove = |guards: &[Guard<'a>], depth| {
            (!stop()).then(|| self.prove(&self.small_pair(constant, guards, depth), prover).ok())?
        };
        let (mut best, mut guards, depth) = DEPTHS.into_iter().find_map(|depth| {
            let guards = self.related(&all, depth);
            Some((prove(&guards, depth)?, guards, depth))
        })?;
        for index in (0..guards.len()).rev() {
            let mut fewer = guards.clone();
            fewer.remove(index);
            if let Some(proof) = prove(&fewer, depth) {
                (best, guards) = (proof, fewer);
            }
        }
        Some(best)
    }

    /// The guards that speak of its operands, or of what those guards speak of.
    fn related(self, all: &[Guard<'a>], depth: usize) -> Vec<Guard<'a>> {
        let mut known = self.cone(&[], depth).mentioned;
        let mut chosen: Vec<Guard> = Vec::new();
        for guard in all.iter().chain(all).chain(all) {
            let mut own = Cone::default();
            self.open(guard.value, depth + 1, &mut own);
            if chosen.len() < MOST_GUARDS
                && chosen.iter().all(|it| it.position != guard.position)
                && own.mentioned.iter().any(|it| known.iter().any(|known| known.text == it.text))
            {
                known.extend(own.mentioned);
                chosen.push(guard.clone());
            }
        }
        chosen
    }

    fn cone(self, guards: &[Guard<'a>], depth: usize) -> Cone<'a> {
        let mut cone = Cone { lines: [self.position].into(), mentioned: Vec::new() };
        self.line().operands.iter().for_each(|it| self.open(it, depth, &mut cone));
        guards.iter().for_each(|it| self.open(it.value, depth + 1, &mut cone));
        cone
    }

    fn open(self, value: &'a Value, depth: usize, cone: &mut Cone<'a>) {
        let (function, Some(name)) = (self.side.function, value.local()) else { return };
        if cone.mentioned.iter().all(|it| it.text != value.text) {
            cone.mentioned.push(value);
        }
        let own = position_of(function, name).filter(|&it| depth > 0 && is_pure(&function[it]));
        if let Some(position) = own {
            cone.lines.insert(position);
            function[position].operands.iter().for_each(|it| self.open(it, depth - 1, cone));
        }
    }

    fn small_pair(self, constant: &str, guards: &[Guard<'a>], depth: usize) -> Copies<'a> {
        let (function, cone) = (self.side.function, self.cone(guards, depth));
        let is_free = |value: &&&Value| {
            let own = value.local().and_then(|name| position_of(function, name));
            own.is_none_or(|position| !cone.lines.contains(&position))
        };
        let parameter = |value: &&Value| format!("{}{} {value}", value.ty, self.promises(value));
        let parameters: Vec<String> =
            cone.mentioned.iter().filter(is_free).map(parameter).collect();
        let header = |name| format!("define i1 @{name}({}) {{", parameters.join(", "));
        let mut lines = Vec::new();
        for (position, line) in
            [(self.position, self.line())].into_iter().chain(self.earlier_lines())
        {
            if cone.lines.contains(&position) {
                let end = line.attachments.first().and_then(|it| line.text.range_of(&it.text));
                let text = &line.text[..end.map_or(line.text.len(), |it| it.start)];
                lines.push(format!("  {}", text.trim_end_matches([' ', ','])));
            }
            let own = guards.iter().enumerate().filter(|(_, it)| it.position == position);
            lines.extend(own.flat_map(|(index, guard)| assumption(guard, index)).rev());
        }
        lines.push(header("src"));
        lines.reverse();
        lines.extend([format!("  ret i1 %{}", spell(self.name())), "}".to_owned()]);
        let mut copies = Copies::of(self.side);
        copies.add_text(&lines);
        copies.add_text(&[header("tgt"), format!("  ret i1 {constant}"), "}".to_owned()]);
        copies
    }

    /// What the IR says of a value that a small pair takes as a parameter.
    fn promises(self, value: &Value) -> String {
        let Side { module, function } = self.side;
        let parameters = &function.header.parameters;
        let parameter = parameters.iter().find(|it| Some(it.name.as_str()) == value.local());
        let line = function.defining(value);
        let attributes =
            (parameter.map(|it| &it.attributes)).or_else(|| Some(line?.call()?.return_attributes));
        let attributes = attributes.into_iter().flat_map(|it| it.iter());
        let kept = attributes.filter(|it| matches!(&*it.name, "range" | "nonnull" | "nofpclass"));
        let mut text: String = kept.map(|it| format!(" {}", it.text)).collect();
        let attached = |kind| line.filter(|it| it.opcode == Opcode::Load)?.attachment(kind);
        text.extend(attached("nonnull").map(|_| " nonnull"));
        if let Some(range) = attached("range").and_then(|it| module.node(it))
            && let [Metadata::Value(low), Metadata::Value(high)] = &range.operands[..]
        {
            text += &format!(" range({} {low}, {high})", low.ty);
        }
        text
    }
}

fn assumption(Guard { value, constants, is_equal, .. }: &Guard, index: usize) -> Vec<String> {
    let assume = |condition: &str| format!("  call void @llvm.assume(i1 {condition})");
    if (&constants[..], *is_equal) == (&["true"][..], true) {
        return vec![assume(&value.text)];
    }
    let predicate = if *is_equal { "eq" } else { "ne" };
    let lines = constants.iter().enumerate().flat_map(|(case, constant)| {
        let name = format!("%guard.{index}.{case}");
        [format!("  {name} = icmp {predicate} {} {value}, {constant}", value.ty), assume(&name)]
    });
    lines.collect()
}

/// Its result depends on its operands alone. A `freeze` or an `undef` would be a new choice.
fn is_pure(line: &Placed) -> bool {
    use Opcode::*;
    let intrinsic =
        line.callee_name().and_then(|name| name.strip_prefix("llvm.")?.split('.').next());
    let is_function =
        matches!(line.opcode, ICmp | FCmp | FNeg | Select | GetElementPtr | ExtractValue)
            || line.opcode.is_binary()
            || line.opcode.is_cast()
            || line.opcode == Call && intrinsic.is_some_and(|name| PURE_INTRINSICS.contains(&name));
    is_function && !line.opaque && line.operands.iter().all(|it| it.kind != ValueKind::Undef)
}
