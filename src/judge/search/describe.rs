//! Makes a witness plain, and puts it in words.

use super::{AFTER, BEFORE, Search, Witness};
use crate::ir::name::spell;
use crate::judge::refine::Side;
use crate::judge::{Counterexample, Fault};
use crate::semantics::{self, Datum, Kind, Known, Run, Scalar, World, notation};

const USUAL_SIZE: u64 = 4096;
const MOST_FACTS_TRIED: usize = 200;

impl Search<'_> {
    /// The same fault with plainer arguments and fewer facts.
    pub fn simplified(&mut self, mut witness: Witness) -> Witness {
        for index in 0..witness.before.arguments.len() {
            let given = witness.before.arguments[index].clone();
            for plain in [0u8, 1, 2] {
                let lane = |(lane, kind): (&Scalar, &Kind)| match (lane, kind) {
                    (Scalar::Poison(_), Kind::Pointer(_)) => {
                        Scalar::pointer(format!("arg{index}"), 0)
                    }
                    (_, Kind::Pointer(_)) => lane.clone(),
                    (_, Kind::Int(2..)) => Scalar::bits(plain),
                    (_, Kind::Int(_)) => Scalar::bits(plain & 1),
                    (_, Kind::Float(_)) => Scalar::bits(0u8),
                };
                let lanes = given.lanes.iter().zip(&given.shape.lanes).map(lane).collect();
                let (plainer, mut world) = (Datum::new(&given.shape, lanes), witness.world.clone());
                if plainer == given {
                    break;
                }
                world.set_argument(index, plainer);
                if let Some(found) =
                    self.try_input(world).filter(|it| it.difference.kind == witness.difference.kind)
                {
                    witness = found;
                    break;
                }
            }
        }
        let (kind, arguments) = (witness.difference.kind, witness.before.arguments.clone());
        let mut again = |seed, known| {
            self.confirmed(seed, &arguments, known).filter(|it| it.difference.kind == kind)
        };
        witness = again(0, witness.world.known()).unwrap_or(witness);
        // A fact that the runs need is made up again, and one left over from steering is not.
        for index in (0..witness.world.known().len().min(MOST_FACTS_TRIED)).rev() {
            let mut known = witness.world.known();
            let count = known.len();
            if index < count {
                known.remove(index);
                let shorter =
                    again(witness.world.seed(), known).filter(|it| it.world.known().len() < count);
                witness = shorter.unwrap_or(witness);
            }
        }
        witness
    }

    pub fn describe(&mut self, witness: &Witness, sides: [Side; 2]) -> Counterexample {
        let Witness { world, before, difference } = witness;
        let parameters = sides[BEFORE].function.header.parameters.iter().zip(&before.arguments);
        let arguments =
            parameters.map(|(it, value)| format!("{} %{} = {value}", it.ty, spell(&it.name)));
        let others = world.facts().into_iter().map(|(place, value)| format!("{place}: {value}"));
        let has_calls = self.versions[BEFORE]
            .program()
            .blocks
            .iter()
            .flat_map(|block| &block.steps)
            .any(|step| step.site().is_some_and(|site| site.defined));
        // `irstep run` enters callees unless it is told not to.
        let options = if has_calls {
            self.options
        } else {
            semantics::Options { calls: semantics::Calls::Run, ..self.options }
        };
        // Most objects are as the interpreter would make them anyway.
        let is_usual = |known: &Known| {
            matches!(known, Known::Object { name, address: Some(address), size }
                if address % USUAL_SIZE == 0 && (*size == USUAL_SIZE || name.starts_with('@')))
        };
        let mut brief = World::new(world.seed());
        world
            .known()
            .into_iter()
            .filter(|known| !is_usual(known))
            .for_each(|known| brief.know(known));
        let again = self.confirmed(world.seed(), &before.arguments, brief.known());
        let world = if again.is_some_and(|it| it.difference.after == difference.after) {
            &brief
        } else {
            world
        };
        let (reason, fault) = explain(witness, sides);
        Counterexample {
            reason,
            words: notation::words(world, &before.arguments, &options),
            facts: arguments.chain(others).collect(),
            before: difference.before.clone(),
            after: difference.after.clone(),
            fault,
            states: None,
        }
    }
}

fn explain(
    Witness { before, difference, .. }: &Witness,
    sides: [Side; 2],
) -> (String, Option<Fault>) {
    let kind = difference.kind;
    let Some(last) = &difference.fault else { return (format!("the function {kind}"), None) };
    // Of undefined behaviour that poison causes, the poison is at fault only if it is new.
    let is_given = |made: &semantics::Fault| made.cause.culprit == "poison";
    let is_new = |made: &&semantics::Fault| !is_given(made) && !was_poison(before, made, sides);
    let fault = last.poison.as_deref().filter(is_new).unwrap_or(last);
    if is_given(fault) {
        return (format!("the function {kind}: poison that had no effect now gets through"), None);
    }
    let (function, culprit, why) = (sides[AFTER].function, fault.cause.culprit, fault.cause.why);
    if fault.function != function.header.name {
        return (format!("the function {kind}: in `@{}`, {why}", fault.function), None);
    }
    let line = fault.position.map(|position| &function[position]);
    let header = &function.header.text;
    let is_own =
        |line: &&crate::ir::Placed| line.text.contains(culprit) || !header.contains(culprit);
    let (line, parameter) = (line.filter(is_own), fault.position.is_none().then_some(&fault.text));
    let name = line
        .map_or(parameter, |line| line.name.as_ref())
        .map(|name| format!("`%{}`", spell(name.trim_start_matches('%'))));
    let subject = name.unwrap_or_else(|| {
        line.map_or("the function".to_owned(), |line| format!("the `{}`", line.opcode.keyword()))
    });
    let text = line.map_or(header, |line| &line.text);
    let promise = spelled(text, culprit);
    let is_operation = line.is_some_and(|line| {
        line.opcode.keyword() == culprit
            || line.callee_name().is_some_and(|callee| callee.contains(culprit))
    });
    let reason = match is_operation {
        _ if was_poison(before, fault, sides) => {
            format!(
                "the poison that `{promise}` on {subject} makes now gets through, so the function {kind}"
            )
        }
        true => format!("the function {kind}: at {subject}, {why}"),
        false => format!("`{promise}` on {subject} does not hold, so the function {kind}"),
    };
    let (key, line) = (line.map(|line| line.key), text.to_string());
    (reason, Some(Fault { key, line, promise: promise.to_owned(), cause: why.to_owned() }))
}

/// Whether the old version has the same line, and it gave poison too.
fn was_poison(before: &Run, made: &semantics::Fault, sides: [Side; 2]) -> bool {
    before.log.iter().any(|line| {
        sides[BEFORE].function[line.position].text == made.text
            && line.value.as_ref().is_some_and(|value| value.poison_fault().is_some())
    })
}

/// `culprit` with the argument that `line` gives it, if it has it just once.
fn spelled<'a>(line: &'a str, culprit: &'a str) -> &'a str {
    let mut mentions =
        line.match_indices(culprit).filter(|&(at, _)| line[..at].ends_with([' ', '(']));
    let (Some((start, _)), None) = (mentions.next(), mentions.next()) else { return culprit };
    let rest = &line[start + culprit.len()..];
    let length = match rest.strip_prefix(' ').filter(|_| culprit == "align") {
        Some(number) => 1 + number.bytes().take_while(u8::is_ascii_digit).count(),
        None => rest.find(')').filter(|_| rest.starts_with('(')).map_or(0, |end| end + 1),
    };
    &line[start..start + culprit.len() + length]
}
