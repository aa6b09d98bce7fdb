//! Short forms of names and instructions: no types, alignment, attributes or metadata.

use crate::ir::Opcode;
use crate::ir::name::{demangle_embedded, unquote};
use crate::text::{clipped, plain_lines};
use crate::trace::{HOLE, Id, Kind, Trace, View};

const NAME_LIMIT: usize = 56;
const CONSTANT_LIMIT: usize = 36;
const TYPE_LIMIT: usize = 24;
const OPERAND_LIMIT: usize = 5;
const DEPTH_LIMIT: usize = 3;

/// Words after an opcode that change what it computes. Flags that only add poison are left out.
const OPERATIONS: &[&str] = &[
    "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle", "oeq", "ogt", "oge", "olt",
    "ole", "one", "ord", "ueq", "une", "uno", "true", "false", "volatile", "atomic", "xchg", "add",
    "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax",
    "fmin",
];

/// How `id` is written where it is used, demangled and shortened.
pub fn name(view: View, id: Id) -> String {
    let sigil = match view.trace.kind(id) {
        Kind::Global | Kind::Function => '@',
        Kind::Argument | Kind::Block | Kind::Instruction => '%',
        _ => {
            let text = view.reference(id);
            return constant_gep(&text)
                .or_else(|| constant_cast(&text))
                .unwrap_or_else(|| on_one_line(text, CONSTANT_LIMIT));
        }
    };
    let is_function = view.trace.kind(id) == Kind::Function;
    let label = is_function.then(|| view.trace.label_in_code(view.name(id))).flatten();
    format!("{sigil}{}", readable(label.as_deref().unwrap_or(view.name(id))))
}

/// `%sum: `, to start a caption; nothing for an instruction that has no name.
pub fn subject(view: View, id: Id) -> String {
    if view.name(id).is_empty() { String::new() } else { name(view, id) + ": " }
}

/// `(gep i8, @g, 4)` for a constant GEP of a global, whose full text is cut before it says where.
fn constant_gep(text: &str) -> Option<String> {
    let (_, inside) = text.strip_prefix("getelementptr")?.strip_suffix(')')?.split_once(" (")?;
    let (ty, operands) = inside.rsplit_once(", ptr ")?;
    let (base, indices) = operands.split_once('@')?.1.split_once(", ")?;
    if ty.contains('(') || base.contains('"') || indices.contains(['(', ')', '<']) {
        return None;
    }
    let indices: Vec<_> = indices.split(", ").filter_map(|it| it.rsplit(' ').next()).collect();
    let (ty, indices) =
        (on_one_line(ty.to_owned(), TYPE_LIMIT), on_one_line(indices.join(", "), TYPE_LIMIT));
    Some(format!("(gep {ty}, @{}, {indices})", readable(base)))
}

/// `(addrspacecast @g)`, for the same reason.
fn constant_cast(text: &str) -> Option<String> {
    let (_, rest) = text.strip_prefix("addrspacecast (")?.split_once(" @")?;
    let (global, _) = rest.split_once(" to ")?;
    (!global.contains(['"', ','])).then(|| format!("(addrspacecast @{})", readable(global)))
}

/// A long path loses its start, since its end says the most.
pub fn readable(spelled: &str) -> String {
    let raw = unquote(spelled);
    let demangled = demangle_embedded(&raw);
    let whole = escaped(&demangled);
    match whole.char_indices().rev().nth(NAME_LIMIT) {
        None => whole,
        Some((cut, _)) => {
            let tail = &whole[cut..];
            format!("…{}", tail.find("::").map_or(tail, |at| &tail[at..]))
        }
    }
}

/// A function's label where there is room for it, since a signature must not lose its start.
pub fn instance(trace: &Trace, symbol: &str) -> String {
    let label = trace.label_of_symbol(symbol);
    let has_room = label.len() <= NAME_LIMIT || !label.contains('(');
    readable(if has_room { &label } else { symbol })
}

/// Escapes the control characters that unquoting a name may have brought out.
pub fn escaped(text: &str) -> String {
    plain_lines(text).replace('\n', "\\0A")
}

/// `%sum = add %a, 1`, `store 0, %p`, `block %exit`, `@f`.
pub fn statement(view: View, id: Id) -> String {
    match view.trace.kind(id) {
        Kind::Instruction if !view.name(id).is_empty() => {
            format!("{} = {}", name(view, id), expression(view, id))
        }
        Kind::Instruction | Kind::DebugRecord => expression(view, id),
        Kind::Block => format!("block {}", name(view, id)),
        Kind::Global if view.template(id).split(' ').any(|word| word == "alias") => {
            format!("alias {}", name(view, id))
        }
        Kind::Global => format!("global {}", name(view, id)),
        Kind::Function if view.template(id).starts_with("declare") => {
            format!("the declaration of {}", name(view, id))
        }
        Kind::Module => "the module".to_owned(),
        _ => name(view, id),
    }
}

pub fn expression(view: View, id: Id) -> String {
    nested(view, id, &|_| false)
}

/// Like [`expression`], with the operands that `opens` picks written out in place.
pub fn nested(view: View, id: Id, opens: &dyn Fn(Id) -> bool) -> String {
    let opens = |id| view.trace.kind(id) == Kind::Instruction && opens(id);
    let is_tree = values(view, id).any(|operand| opens(operand) && operand != id);
    Writer { view, opens: &opens, is_tree }.write(id, 0)
}

/// The operands that are values or blocks.
pub fn values(view: View<'_>, id: Id) -> impl Iterator<Item = Id> {
    let is_value = move |id: &Id| {
        !matches!(
            view.trace.kind(*id),
            Kind::Metadata | Kind::Attributes | Kind::Comdat | Kind::Type
        )
    };
    view.content(id).operands.iter().copied().filter(is_value)
}

struct Writer<'a> {
    view: View<'a>,
    opens: &'a dyn Fn(Id) -> bool,
    /// Arithmetic is then written between its operands.
    is_tree: bool,
}

impl Writer<'_> {
    fn write(&self, id: Id, depth: usize) -> String {
        let (view, opcode) = (self.view, self.view.opcode(id));
        let template = view.template(id);
        if !matches!(view.trace.kind(id), Kind::Instruction | Kind::DebugRecord) {
            return name(view, id);
        }
        let operand = |id: Id| {
            if opcode == Opcode::Phi || depth + 1 == DEPTH_LIMIT || !(self.opens)(id) {
                name(view, id)
            } else if view.callee(id).is_some_and(|callee| intrinsic(view, callee).is_some()) {
                self.write(id, depth + 1)
            } else {
                format!("({})", self.write(id, depth + 1))
            }
        };
        let is_shown = |&id: &Id| opcode != Opcode::Phi || view.trace.kind(id) != Kind::Block;
        let mut operands: Vec<String> =
            values(view, id).filter(is_shown).take(OPERAND_LIMIT + 1).map(operand).collect();
        if let Some(excess) = operands.get_mut(OPERAND_LIMIT) {
            *excess = "…".to_owned();
        }
        let keyword = opcode.keyword();
        match (opcode, &operands[..], symbol(opcode).filter(|_| self.is_tree)) {
            (_, [left, right], Some(symbol)) => format!("{left} {symbol} {right}"),
            (Opcode::Call | Opcode::Invoke, _, _) if template.contains(" asm ") => {
                format!("{keyword} asm")
            }
            (Opcode::Call | Opcode::Invoke, [callee, arguments @ ..], _) => {
                let count = values(view, id).skip(1).take(arguments.len());
                let count = count.take_while(|&id| view.trace.kind(id) != Kind::Block).count();
                let arguments = arguments[..count].join(", ");
                match view.callee(id).and_then(|callee| intrinsic(view, callee)) {
                    Some(short) => format!("{short}({arguments})"),
                    None => format!("{keyword} {callee}({arguments})"),
                }
            }
            (_, [source], _) if opcode.is_cast() => {
                let target = template.split_once(" to ").map_or("", |(_, target)| target);
                format!("{keyword} {source} to {}", target.split(", !").next().unwrap_or(target))
            }
            (Opcode::GetElementPtr, ..) => {
                // An index means nothing without the type that it counts in.
                let head = template.split(HOLE).next().and_then(|it| it.rsplit_once(", "));
                let words = head.map_or("", |(head, _)| head).split(' ');
                let is_flag = |word: &&str| matches!(*word, "inbounds" | "nusw" | "nuw");
                let ty = words.skip(1).skip_while(is_flag).collect::<Vec<_>>().join(" ");
                format!("gep {}, {}", on_one_line(ty, TYPE_LIMIT), operands.join(", "))
            }
            // Lanes are picked from it, so its width is what matters.
            (Opcode::Load, [address], _)
                if depth > 0
                    && template.starts_with("load <")
                    && !template.starts_with("load <{") =>
            {
                format!("load {}, {address}", vector_type(view, id).unwrap_or_default())
            }
            (Opcode::Alloca, ..) => {
                let end = [", align", ", !"].iter().find_map(|end| template.find(end));
                on_one_line(
                    template[..end.unwrap_or(template.len())].replace(HOLE, "…"),
                    NAME_LIMIT,
                )
            }
            (Opcode::Unknown, ..) => {
                let start = template.split([' ', '(', HOLE]).next().unwrap_or(keyword);
                format!("{start}({})", operands.join(", "))
            }
            _ => {
                let words = template.split(' ').skip(1).take(3);
                let mut text = keyword.to_owned();
                for word in words.filter(|word| OPERATIONS.contains(word)) {
                    text.extend([" ", word]);
                }
                if matches!(opcode, Opcode::ExtractValue | Opcode::InsertValue) {
                    let tail = template.split(", !").next().and_then(|it| it.rsplit(HOLE).next());
                    operands.extend(tail.and_then(|it| it.strip_prefix(", ")).map(str::to_owned));
                }
                if operands.is_empty() { text } else { format!("{text} {}", operands.join(", ")) }
            }
        }
    }
}

/// The first vector type in an instruction.
pub fn vector_type(view: View<'_>, id: Id) -> Option<&str> {
    let template = view.template(id);
    template.get(template.find('<')?..=template.find('>')?)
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

/// `smin` for `llvm.smin.i32`.
pub fn intrinsic<'a>(view: View<'a>, callee: Id) -> Option<&'a str> {
    let mut short = view.name(callee).strip_prefix("llvm.")?;
    let is_type = |part: &str| {
        let rest = ["nxv", "bf", "i", "f", "p", "v"].iter().find_map(|it| part.strip_prefix(it));
        rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    while let Some((rest, _)) = short.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        short = rest;
    }
    Some(short)
}

/// `%a`, `%a and %b`, `%a, %b, %c and 2 more`.
pub fn list(view: View, ids: &[Id]) -> String {
    let shown = if ids.len() == 4 { 4 } else { 3 };
    let mut names: Vec<String> = ids.iter().take(shown).map(|&id| name(view, id)).collect();
    if ids.len() > shown {
        names.push(format!("{} more", ids.len() - shown));
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// `block %a`, `blocks %a and %b`.
pub fn named(view: View, noun: &str, ids: &[Id]) -> String {
    format!("{noun}{} {}", if ids.len() == 1 { "" } else { "s" }, list(view, ids))
}

/// One line of at most `limit` columns.
pub fn on_one_line(mut text: String, limit: usize) -> String {
    if text.contains('\n') {
        text = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    }
    clipped(&text, limit)
}
