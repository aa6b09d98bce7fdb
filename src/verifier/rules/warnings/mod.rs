//! What is valid, but surely wrong. A rule explains a message of LLVM's `lint` pass, or is irstep's
//! own check, which has the empty message and is put to every instruction.

mod c_library;
mod calls;
mod memory;

use super::Rule;
use super::builders::ANY_MESSAGE;
use super::control_flow::ended_early;
use super::macros::{messages, rule};
use crate::ir::Entry;
use crate::ir::lexer::{TokenKind, tokens};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global, is_stray};

pub const RULES: &[Rule] = &[
    rule!("after-terminator", after_terminator,
        "A block ends with its first terminator. The parser starts a new block for what follows, so \
         the text is valid; in a builder's module it is one block, which the verifier refuses.",
        ANY_MESSAGE,
        "define i32 @f() {\n  ret i32 1\n" ["  ret i32 0\n" => ""] "}"),
    calls::MISMATCH,
    calls::CONVENTION,
    calls::VARIABLE,
    calls::RENAMED,
    c_library::ARGUMENT,
    memory::BOUNDS,
    memory::FIRST_INDEX,
    memory::NOT_LOADED,
    memory::SLOT_TYPE,
    memory::UNSET,
    memory::IN_LOOP,
    rule!("undefined-behavior", undefined,
        "LLVM assumes that this never happens, so passes may delete it, and the code that leads to it.",
        messages!(UNDEFINED),
        "define i32 @f(i32 %x) {\n  %r = sdiv i32 %x, " ["0" => "2"] "\n  ret i32 %r\n}"),
    rule!("attributes-missing", attributes_missing,
        "LLVM reads a group of attributes that the module does not define as empty, so passes may act \
         otherwise than on the original.",
        ANY_MESSAGE,
        "define void @f() #0 {\n  ret void\n}" ["" => "\n\nattributes #0 = { nounwind }"] ""),
];

fn after_terminator(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let (function, block) = (site.function, site.position.block);
    let is_first =
        site.position.index == 0 && is_stray(function, block) && !is_stray(function, block - 1);
    is_first.then(|| ended_early(case, function, block))?
}

fn attributes_missing(case: &Case) -> Option<Explanation> {
    let site = case.site().filter(|site| (site.position.block, site.position.index) == (0, 0))?;
    let header = &site.function.header;
    let group = tokens(&header.text).filter(|token| token.kind == TokenKind::AttributeGroup).find(
        |token| {
            token
                .name()
                .parse()
                .is_ok_and(|id| case.range_of_entry(Entry::AttributeGroup(id)).is_none())
        },
    )?;
    let start = site.function.header_range()?.start;
    Some(
        Explanation::new(format!("the attributes `{}` of {} are not defined", group.text, global(&header.name)))
            .label(Some(start + group.start..start + group.end()), "")
            .help("give the whole module, with the `attributes` lines at its end; in Compiler Explorer, turn off the filters"),
    )
}

/// LLVM's words, what the instruction does, and the fix.
const UNDEFINED: &[(&str, &str, &str)] = &[
    (
        "Null pointer dereference",
        "goes through a null pointer",
        "allocate the memory, or store its address in the variable, before this",
    ),
    (
        "Undef pointer dereference",
        "goes through a pointer that was never set",
        "give the pointer a value before this",
    ),
    (
        "Write to read-only memory",
        "writes to a constant",
        "make the global a `global` rather than a `constant`, or write to a copy",
    ),
    (
        "Write to memory in const addrspace",
        "writes to memory that the target only reads",
        "write to a copy",
    ),
    (
        "Write to text section",
        "writes to a function's code",
        "keep the function's address in a variable, and store to that",
    ),
    (
        "Load from function body",
        "reads a function's code",
        "a function's name already is its address: use that, with no `load`",
    ),
    (
        "address is misaligned",
        "claims more alignment than its object has",
        "lower the `align` of the access, or raise that of the object",
    ),
    (
        "Division by zero",
        "divides by zero",
        "test the divisor first, and branch around the division",
    ),
    (
        "Shift count out of range",
        "shifts by the type's whole width or more, which gives poison",
        "widen the value first, or keep the count below the width",
    ),
    (
        "element index out of range",
        "names a lane that the vector lacks, which gives poison",
        "use an index below the number of lanes: they count from 0",
    ),
    (
        "keyword references alloca",
        "is marked `tail`, but passes the address of an `alloca`",
        "remove `tail`, which promises that the callee does not use the caller's stack",
    ),
    (
        "Returning alloca value",
        "returns the address of an `alloca`, which ends with the function",
        "return the value itself, or allocate it on the heap, or have the caller pass the memory",
    ),
    (
        "function with noreturn attribute",
        "returns from a function that is marked `noreturn`",
        "remove `noreturn`, or end the block with `unreachable`",
    ),
    ("Branch to non-blockaddress", "jumps to what is not a block", "jump to a `blockaddress`"),
    (
        "indirectbr with no destinations",
        "lists no destination",
        "add each block that it may jump to",
    ),
    ("Undefined behavior", "has undefined behavior", "LLVM's message below says what to avoid"),
];

fn undefined(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let (_, fault, help) = UNDEFINED.iter().find(|(words, ..)| case.says(words))?;
    let attributes = || case.module.expand(&site.function.header.attributes);
    let is_elsewhere =
        || site.operands.iter().any(|it| it.ty.address_space().is_some_and(|space| space > 0));
    // The language allows these: lint finds an overlap only where the two addresses are equal.
    let is_allowed = case.says("Null pointer")
        && (is_elsewhere() || attributes().has("null_pointer_is_valid"))
        || case.says("memcpy source and destination overlap");
    (!is_allowed).then(|| {
        Explanation::new(format!("this `{}` {fault}", site.opcode.keyword()))
            .label(site.range(), "")
            .help(*help)
    })
}
