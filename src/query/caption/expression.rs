//! Writes an instruction without types, alignment, attributes or attachments.

use super::constant::{constant, type_name};
use super::spell::{intrinsic, name, values, vector_type};
use crate::ir::Opcode;
use crate::trace::{HOLE, Id, Kind, View};

/// The most operands or cases that are written out. The rest are counted.
const OPERAND_LIMIT: usize = 8;

/// Words after an opcode that change what it computes.
const OPERATIONS: &[&str] = &[
    "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle", "oeq", "ogt", "oge", "olt",
    "ole", "one", "ord", "ueq", "une", "uno", "true", "false", "volatile", "atomic", "xchg", "add",
    "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax",
    "fmin",
];

/// Words after an opcode that promise something, and so allow folds.
const FLAGS: &[&str] = &[
    "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw", "fast", "reassoc",
    "nnan", "ninf", "nsz", "arcp", "contract", "afn",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Flags {
    Hidden,
    /// All but those of GEPs, which matter only where addresses are compared or subtracted.
    OfArithmetic,
    All,
}

pub fn expression(view: View, id: Id) -> String {
    nested(view, id, &[], Flags::Hidden)
}

/// Like [`expression`], with the operands in `opened` written out in place.
pub fn nested(view: View, id: Id, opened: &[Id], flags: Flags) -> String {
    let is_tree = values(view, id).any(|operand| operand != id && opened.contains(&operand));
    Writer { view, opened, flags, is_tree }.write(id, &[])
}

pub fn flags_of(view: View<'_>, id: Id) -> impl Iterator<Item = &str> {
    let words = view.template(id).split(' ').skip_while(|word| word.ends_with("tail"));
    words.skip(1).take_while(|word| FLAGS.contains(word))
}

struct Writer<'a> {
    view: View<'a>,
    opened: &'a [Id],
    flags: Flags,
    /// Arithmetic without flags is then written between its operands.
    is_tree: bool,
}

impl Writer<'_> {
    /// `outer` are the instructions that it is written inside.
    fn write(&self, id: Id, outer: &[Id]) -> String {
        let (view, opcode) = (self.view, self.view.opcode(id));
        let template = view.template(id);
        if !matches!(view.trace.kind(id), Kind::Instruction | Kind::DebugRecord) {
            return name(view, id);
        }
        let is_call = matches!(opcode, Opcode::Call | Opcode::Invoke);
        let (mut operands, more) = self.operands(id, &[outer, &[id]].concat());
        let is_flagged = match self.flags {
            Flags::Hidden => false,
            Flags::OfArithmetic => opcode != Opcode::GetElementPtr,
            Flags::All => true,
        };
        let flags: String =
            flags_of(view, id).filter(|_| is_flagged).flat_map(|it| [" ", it]).collect();
        let head = format!("{}{flags}", opcode.keyword());
        match (opcode, &operands[..], symbol(opcode).filter(|_| self.is_tree && flags.is_empty())) {
            (_, [left, right], Some(symbol)) => format!("{left} {symbol} {right}"),
            _ if is_call && template.contains(" asm ") => format!("{head} asm"),
            (_, [callee, arguments @ ..], _) if is_call => {
                let arguments = arguments.join(", ") + &more;
                match view.callee(id).and_then(|callee| intrinsic(view, callee)) {
                    Some(short) if arguments.is_empty() => {
                        format!("{short}({})", self.metadata_argument(id))
                    }
                    Some(short) if flags.is_empty() => format!("{short}({arguments})"),
                    Some(short) => format!("{} {short}({arguments})", flags.trim_start()),
                    None => format!("{head} {callee}({arguments})"),
                }
            }
            (_, [source], _) if opcode.is_cast() => {
                let target = template.split_once(" to ").map_or("", |(_, target)| target);
                format!("{head} {source} to {}", target.split(", !").next().unwrap_or(target))
            }
            (Opcode::GetElementPtr, ..) => {
                // An index means nothing without the type that it counts in.
                let start = template.split(HOLE).next().and_then(|it| it.rsplit_once(", "));
                let words = start.map_or("", |(start, _)| start).split(' ').skip(1);
                let ty = words.skip_while(|word| FLAGS.contains(word)).collect::<Vec<_>>();
                format!("gep{flags} {}, {}{more}", type_name(&ty.join(" ")), operands.join(", "))
            }
            // Lanes are picked from it, so its width is what matters.
            (Opcode::Load, [address], _)
                if !outer.is_empty()
                    && template.starts_with("load <")
                    && !template.starts_with("load <{") =>
            {
                format!("load {}, {address}", vector_type(view, id).unwrap_or_default())
            }
            (Opcode::Alloca, ..) => {
                let end = [", align", ", !"].iter().find_map(|end| template.find(end));
                let ty = template[..end.unwrap_or(template.len())].trim_start_matches("alloca ");
                let count = operands.first().map_or("", |count| count);
                format!("alloca {}", type_name(&ty.replace(HOLE, count)))
            }
            (Opcode::Switch, [value, ..], _) => format!("switch {value} {}", self.cases(id)),
            (Opcode::Unknown, ..) => {
                let start = template.split([' ', '(', HOLE]).next().unwrap_or(&head);
                format!("{start}({}{more})", operands.join(", "))
            }
            _ => {
                let words = template.split(' ').skip(1).skip_while(|word| FLAGS.contains(word));
                let mut text = head;
                for word in words.take(3).filter(|word| OPERATIONS.contains(word)) {
                    text.extend([" ", word]);
                }
                // Indices and masks are part of the template.
                let tail = template.split(", !").next().and_then(|it| it.rsplit(HOLE).next());
                let tail = tail.and_then(|it| it.strip_prefix(", "));
                operands.extend(match opcode {
                    Opcode::ExtractValue | Opcode::InsertValue => tail.map(str::to_owned),
                    Opcode::ShuffleVector => {
                        tail.and_then(|it| it.split_once("> ")).map(|(_, mask)| constant(mask))
                    }
                    _ => None,
                });
                if operands.is_empty() {
                    text
                } else {
                    format!("{text} {}{more}", operands.join(", "))
                }
            }
        }
    }

    /// Those that are written, and the words for the rest.
    fn operands(&self, id: Id, outer: &[Id]) -> (Vec<String>, String) {
        let (view, opcode) = (self.view, self.view.opcode(id));
        let is_call = matches!(opcode, Opcode::Call | Opcode::Invoke);
        let is_intrinsic = |id| view.callee(id).is_some_and(|it| intrinsic(view, it).is_some());
        let has_one_argument = is_call && values(view, id).nth(2).is_none();
        let operand = |id: Id| match self.opened.contains(&id) && !outer.contains(&id) {
            false => name(view, id),
            true if has_one_argument || is_intrinsic(id) => self.write(id, outer),
            true => format!("({})", self.write(id, outer)),
        };
        let is_bare = is_call || opcode == Opcode::Phi;
        let mut all = values(view, id).filter(|&id| !is_bare || view.trace.kind(id) != Kind::Block);
        let shown = all.by_ref().take(OPERAND_LIMIT).map(operand).collect();
        (shown, and_more(all.count()))
    }

    /// The scope that an intrinsic declares, which is all that tells it from its neighbours.
    fn metadata_argument(&self, id: Id) -> String {
        let view = self.view;
        let first = view.content(id).operands.get(1);
        let argument = first.filter(|_| view.template(id).contains("(metadata "));
        argument.map(|&node| view.reference(node)).unwrap_or_default()
    }

    /// `[0: %zero, 1: %one, else %other]`
    fn cases(&self, id: Id) -> String {
        let view = self.view;
        let pieces = view.template(id).split(HOLE).zip(view.content(id).operands).skip(1);
        let mut wide_value = None;
        let mut cases = pieces.filter_map(|(piece, &operand)| {
            if view.trace.kind(operand) != Kind::Block {
                wide_value = Some(operand);
                return None;
            }
            Some((piece, wide_value.take(), operand))
        });
        let default = cases.next().map(|(.., block)| name(view, block)).unwrap_or_default();
        let case = |(piece, value, block): (&str, Option<Id>, Id)| {
            let written = || piece.trim_end_matches(", label ").rsplit(' ').next().unwrap_or("");
            let value = value.map_or_else(|| written().to_owned(), |value| name(view, value));
            format!("{value}: {}", name(view, block))
        };
        let shown: Vec<String> = cases.by_ref().take(OPERAND_LIMIT / 2).map(case).collect();
        let joint = if shown.is_empty() { "" } else { ", " };
        format!("[{}{}{joint}else {default}]", shown.join(", "), and_more(cases.count()))
    }
}

pub fn and_more(count: usize) -> String {
    if count == 0 { String::new() } else { format!(" and {count} more") }
}

fn symbol(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        Opcode::Add | Opcode::FAdd => "+",
        Opcode::Sub | Opcode::FSub => "-",
        Opcode::Mul | Opcode::FMul => "*",
        Opcode::And => "&",
        Opcode::Or => "|",
        Opcode::Xor => "^",
        Opcode::Shl => "<<",
        _ => return None,
    })
}
