//! Bodies, types and keywords that a builder takes without a check.

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Entry, Opcode, Type};
use crate::verifier::case::{Case, global};
use crate::verifier::fix::Fix;
use crate::verifier::rules::edits::insert;
use crate::verifier::rules::macros::{messages, rule};
use crate::verifier::rules::places::{caret, word_in};
use crate::verifier::{Explanation, Rule};

pub const BODY: Rule = rule!("missing-body", body,
    "What is `internal` or `private` is defined in this module, so a function needs a body and a \
     global an initializer. An `external` global has none.",
    ["invalid linkage for function declaration", "expected value token", "expected top-level entity",
     "global variable reference must have pointer type"],
    "@count = internal global i32" ["" => " 0"] "\n\ndeclare void @f()");

pub const TYPE: Rule = rule!("type-position", misplaced_type,
    "`void` is only a function's result. A function, and a struct inside itself, are held through a `ptr`.",
    messages!(TYPES),
    "declare i32 @apply(" ["i32 (i32)" => "ptr"] ")");

pub const KEYWORD: Rule = rule!("keyword", keyword,
    "Each flag, attribute, ordering and field belongs to certain instructions, places or nodes. A \
     builder prints whatever it was given.",
    messages!(KEYWORDS),
    "define double @f(double %x) {\n  %r = fadd " ["nsw " => ""] "double %x, %x\n  ret double %r\n}");

fn body(case: &Case) -> Option<Explanation> {
    let at = caret(case)?;
    if case.says("linkage") {
        let is_here = |range: std::ops::Range<usize>| range.contains(&at.start);
        let function =
            case.module.functions.iter().find(|it| it.header_range().is_some_and(is_here))?;
        let title = format!("{} is `{}`, but has no body", global(function.name()), at.text);
        let help = format!("give it a body; if it is defined elsewhere, remove `{}`", at.text);
        return Some(Explanation::new(title).label(Some(at.span()), "").help(help));
    }
    let ranged = case
        .module
        .globals()
        .filter_map(|it| Some((case.range_of_entry(Entry::Global(&it.name))?, it)));
    let (range, variable) =
        ranged.filter(|(range, _)| range.start < at.start).find(|(range, it)| {
            let is_external = matches!(it.linkage.as_deref(), Some("external" | "extern_weak"));
            let is_past = at.start >= range.end || at.text == ",";
            let is_next = || {
                tokens(&case.text[range.end.min(at.start)..at.start])
                    .filter(|it| it.kind != TokenKind::Comment)
                    .count()
                    < 2
            };
            it.initializer.is_none()
                && it.ty != Type::Unknown
                && is_external != is_past
                && is_next()
        })?;
    let name = global(&variable.name);
    if at.start < range.end && at.text != "," {
        let word = word_in(case, Some(range), &["external", "extern_weak"])?;
        let help = "to define it here, remove the linkage; to use another module's, remove the initializer";
        return Some(
            Explanation::new(format!("{name} is only declared, but has an initializer"))
                .label(Some(at.span()), "")
                .fix(Fix::new(help, [Some((word.start..word.end + 1, String::new()))])),
        );
    }
    let help =
        format!("give it one, such as `zeroinitializer`, the null constant of `{}`", variable.ty);
    Some(
        Explanation::new(format!("{name} is defined here, but has no initializer"))
            .label(Some(range.clone()), "")
            .fix(Fix::new(help, [insert(range.end.min(at.start), " zeroinitializer")])),
    )
}

const BY_POINTER: &str = "use `ptr`: a function is passed, returned and stored by its address";

/// LLVM's words, the fault and the fix.
const TYPES: &[(&str, &str, &str)] = &[
    (
        "void type only allowed",
        "`void` is used as the type of a value",
        "leave it out: a function without parameters has an empty list, and nothing is stored or merged \
      for a `void` result. For a unit value use `{}`, and for C's `void *` use `ptr`",
    ),
    ("pointers to void are invalid", "there is no pointer to `void`", "use `ptr`"),
    ("invalid type for function argument", "a parameter has the type of a function", BY_POINTER),
    (
        "invalid function return type",
        "a function's result has a type that no value has",
        BY_POINTER,
    ),
    ("invalid type for global variable", "a global has a type that no value has", BY_POINTER),
    ("invalid element type for struct", "a field has a type that no value has", BY_POINTER),
    ("invalid array element type", "an array's elements have a type that no value has", BY_POINTER),
    ("invalid vector element type", "a vector holds only numbers or pointers", "use an array"),
    ("zero element vector", "a vector has no lanes", "use an empty array or struct"),
    (
        "bitwidth for integer type out of range",
        "an integer type has no bits, or too many",
        "give it at least 1 bit. `i0` is also what comes of making an integer constant with a type that \
      is no integer: for a floating-point type, use `LLVMConstReal` or `ConstantFP`",
    ),
    ("' is recursive", "", ""),
    ("load operand must be a pointer to a first class type", "", ""),
];

fn misplaced_type(case: &Case) -> Option<Explanation> {
    if case.says("' is recursive") {
        let name = case.message.split('\'').nth(1)?;
        let ty = Type::Named(name.into());
        return Some(
            Explanation::new(format!("`{ty}` holds itself, so it would have no end"))
                .label(Some(case.range_of_entry(Entry::Type(name))?), "")
                .help(format!("make the field that leads back to `{ty}` a `ptr`")),
        );
    }
    if case.says("load operand") {
        let site = case.site().filter(|site| site.opcode == Opcode::Load)?;
        let help = match case.module.resolve(&site.ty) {
            Type::Named(_) => format!("give `{}` a body, or load a `ptr` to it", site.ty),
            _ => BY_POINTER.to_owned(),
        };
        let title = format!("`load` cannot read a `{}`, which has no size", site.ty);
        return Some(Explanation::new(title).label(site.range(), "").help(help));
    }
    let (_, title, help) = TYPES.iter().find(|(words, ..)| case.says(words))?;
    Some(Explanation::new(*title).label(Some(caret(case)?.span()), "").help(*help))
}

const INDEXES: &str = "move it: in the C API, index 0 is the result, parameters count from 1, and the \
                       function itself is `LLVMAttributeFunctionIndex`";

/// LLVM's words, the fault and the fix. `…` stands for the word at the caret, and `{}` for the one that LLVM quotes.
const KEYWORDS: &[(&str, &str, &str)] = &[
    ("expected type", "", ""),
    (
        "expected 'global' or 'constant'",
        "`…` is not a linkage",
        "use `internal` or `private` to keep it in this module, and no linkage to export it",
    ),
    ("does not apply to return values", "`…` is not an attribute of a result", INDEXES),
    ("does not apply to functions", "`…` is not an attribute of a function", INDEXES),
    ("does not apply to parameters", "`…` is not an attribute of a parameter", INDEXES),
    ("expected '('", "", ""),
    (
        "Expected ordering on atomic",
        "this atomic instruction has no valid ordering",
        "give it `seq_cst`, `acquire`, `release`, `acq_rel`, or `monotonic`, which is C's `relaxed`",
    ),
    (
        "expected binary operation in atomicrmw",
        "`atomicrmw` has no operation `…`",
        "compute it in a loop around `cmpxchg`",
    ),
    (
        "inline asm without outputs",
        "this inline assembly returns a value, but has no output constraint",
        "start the constraints with an output such as `=r`, or make it return `void`",
    ),
    (
        "inline asm with one output",
        "this inline assembly has one output, but returns a struct",
        "return the output's own type",
    ),
    (
        "number of output constraints",
        "the outputs of this inline assembly do not match its result",
        "give it one constraint such as `=r` for each value that it returns",
    ),
    (
        "number of input constraints",
        "the inputs of this inline assembly do not match its arguments",
        "give it one constraint such as `r` for each argument",
    ),
    (
        "invalid field '",
        "this kind of node has no field `{}`",
        "use the field's name from the language reference, under \"Specialized Metadata Nodes\"",
    ),
    ("missing required field '", "this node lacks its field `{}`", "add `{}:`"),
    (
        "missing 'distinct'",
        "this node must be `distinct`",
        "write `distinct` before it; in llvmlite, pass `is_distinct=True`",
    ),
    (
        "expected DWARF",
        "`…` is not a DWARF constant of the kind that this field takes",
        "write the constant's name without quotes; in llvmlite, wrap it in `ir.DIToken`",
    ),
    (
        "unknown specifier '",
        "this is not a data layout",
        "take the layout from the target machine, or leave it out; a triple goes in `target triple`",
    ),
];

fn keyword(case: &Case) -> Option<Explanation> {
    let at = caret(case)?;
    if case.says("expected type") {
        return unknown_word(case);
    }
    if case.says("expected '('") {
        let line = case.text[..at.start].rsplit('\n').next()?;
        let word = tokens(line).last().filter(|it| {
            matches!(it.text, "sret" | "byval" | "byref" | "inalloca" | "elementtype")
        })?;
        let (start, name) = (at.start - line.len(), word.text);
        return Some(
            Explanation::new(format!("`{name}` needs the type that the pointer points to"))
                .label(Some(start + word.start..start + word.end()), "")
                .help(format!("write `{name}(<type>)`: make it with `LLVMCreateTypeAttribute`")),
        );
    }
    let (_, title, help) = KEYWORDS.iter().find(|(words, ..)| case.says(words))?;
    let quoted = case.message.split('\'').nth(1).unwrap_or_default();
    let fill = |text: &str| text.replace("{}", quoted).replace('…', at.text);
    let is_whole = title.starts_with("this atomic") || title.contains("assembly");
    let place = case.site().filter(|_| is_whole).and_then(|site| site.range());
    Some(Explanation::new(fill(title)).label(place.or(Some(at.span())), "").help(fill(help)))
}

fn unknown_word(case: &Case) -> Option<Explanation> {
    let at = caret(case).filter(|at| at.kind == TokenKind::Word)?;
    let word = at.text;
    let explain = |title: String| Explanation::new(title).label(Some(at.span()), "");
    let takers = match word {
        "nsw" | "nuw" => "`add`, `sub`, `mul`, `shl` and `trunc`",
        "exact" => "divisions and right shifts of integers",
        "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc" => {
            "floating-point operations"
        }
        _ => {
            let next = tokens(&case.text[at.end()..]).next()?;
            let is_header = case.function.is_some() && case.site().is_none();
            let is_keyword = is_header && next.kind == TokenKind::Word || next.text == "void";
            return is_keyword.then(|| {
                explain(format!("`{word}` is not a linkage, a calling convention or an attribute")).help(
                    "use LLVM's word: `internal` for `static`, no linkage to export a function, and \
                     a convention such as `fastcc` or `x86_stdcallcc`",
                )
            });
        }
    };
    let help = format!("remove it: it is for {takers}");
    let edit = Some((at.span(), String::new()));
    Some(
        explain(format!("`{}` takes no `{word}`", case.site()?.opcode.keyword()))
            .fix(Fix::new(help, [edit])),
    )
}
