//! A question with some of its facts taken out.

use rustc_hash::FxHashSet;

use super::facts::{self, Word};
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Header, Instruction, Type, ValueKind};
use crate::judge::step::{Given, Part, Question, Statement};
use crate::trace::Id;

/// A fact that can be taken out. One instruction may stand behind several statements.
#[derive(Clone, Debug, PartialEq)]
pub enum Cut {
    Word(Id, Word),
    Given(Given),
    /// The value becomes a parameter.
    Definition(Id),
    /// So does a constant operand, given by its text.
    Operand(Id, String, Type),
}

/// Those of the source. Where several would serve, the later are the better reasons.
pub fn cuts(question: &Question, is_kept: impl Fn(Id) -> bool) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for parameter in &question.parameters {
        let header = Header::parse(format!("declare void @f({})", parameter.text));
        let words = header.parameters.iter().flat_map(|it| facts::attributes(&it.attributes));
        cuts.extend(words.filter_map(|word| Some(Cut::Word(parameter.origin?, word))));
    }
    for statement in &question.source {
        let Some(id) = statement.origin else { continue };
        if let Part::Given(given) = &statement.part {
            cuts.push(Cut::Given(given.clone()));
            continue;
        }
        let line = Instruction::parse(statement.text.clone());
        let mut words = Vec::from_iter(facts::flags(&line).chain(facts::attachments(&line)));
        if let Some(call) = line.call() {
            let lists = call.argument_attributes.iter().chain([call.return_attributes]);
            words.extend(lists.flat_map(|list| facts::attributes(list)));
        }
        cuts.extend(words.into_iter().map(|word| Cut::Word(id, word)));
        let unset = line.operands.iter().filter(|it| it.kind == ValueKind::Undef);
        cuts.extend(unset.map(|it| Cut::Operand(id, it.text.to_string(), it.ty.clone())));
        if statement.part != Part::Run && statement.ty != Type::Unknown && is_kept(id) {
            cuts.push(Cut::Definition(id));
        }
    }
    // The nearest conditions are stated first.
    let givens = cuts.iter().filter(|cut| matches!(cut, Cut::Given(_))).rev();
    let others = cuts.iter().filter(|cut| !matches!(cut, Cut::Given(_)));
    let mut distinct: Vec<Cut> = Vec::new();
    for cut in givens.chain(others) {
        if !distinct.contains(cut) {
            distinct.push(cut.clone());
        }
    }
    distinct.sort_by_key(|cut| match cut {
        Cut::Word(_, word) if matches!(word.name(), "noundef" | "align") => 0,
        Cut::Operand(..) | Cut::Given(Given::Bound(_)) => 1,
        Cut::Word(_, word) if word.name().starts_with("dereferenceable") => 2,
        Cut::Given(_) => 3,
        Cut::Word(..) => 4,
        Cut::Definition(_) => 5,
    });
    distinct
}

pub fn without(question: &Question, cuts: &[&Cut]) -> Question {
    let mut sketch = question.clone();
    let Question { parameters, source, target, .. } = &mut sketch;
    for (number, &cut) in cuts.iter().enumerate() {
        let is_of =
            |it: &Statement, id: Id| it.origin == Some(id) && !matches!(it.part, Part::Given(_));
        let lines = source.iter_mut().chain(target.iter_mut());
        match cut {
            Cut::Word(id, word) => {
                let own = lines.chain(parameters.iter_mut()).filter(|it| is_of(it, *id));
                own.for_each(|it| it.text = word.removed_from(&it.text));
            }
            Cut::Given(given) => source.retain(|it| it.part != Part::Given(given.clone())),
            Cut::Definition(id) => {
                let freed = Vec::from_iter(source.extract_if(.., |it| is_of(it, *id)));
                target.retain(|it| freed.iter().all(|old| name(old) != name(it)));
                for old in freed {
                    parameters
                        .push(Statement { text: format!("{} {}", old.ty, name(&old)), ..old });
                }
            }
            Cut::Operand(id, constant, ty) => {
                let free = format!("%c{number}");
                for line in lines.filter(|it| is_of(it, *id)) {
                    let token = tokens(&line.text).filter(|it| it.text == constant).last();
                    let span = token.map(|token| token.span());
                    span.into_iter().for_each(|span| line.text.replace_range(span, &free));
                }
                let (text, ty) = (format!("{ty} {free}"), ty.clone());
                parameters.push(Statement { text, origin: None, ty, part: Part::Value });
            }
        }
    }
    let mut used = prune(source);
    used.extend(prune(target));
    parameters.retain(|it| it.text.rsplit(' ').next().is_some_and(|name| used.contains(name)));
    sketch
}

fn name(statement: &Statement) -> &str {
    statement.text.split(' ').next().unwrap_or_default()
}

/// Drops the values that nothing uses, and gives the names that are left.
fn prune(body: &mut Vec<Statement>) -> FxHashSet<String> {
    let mut used = FxHashSet::default();
    body.reverse();
    body.retain(|line| {
        let is_live =
            !matches!(line.part, Part::Value | Part::EarlierValue) || used.contains(name(line));
        let locals = tokens(&line.text).filter(|it| is_live && it.kind == TokenKind::Local);
        used.extend(locals.map(|it| it.text.to_owned()));
        is_live
    });
    body.reverse();
    used
}
