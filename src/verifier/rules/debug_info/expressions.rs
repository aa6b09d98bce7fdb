//! DIExpressions, and the fragments that they select.

use super::Rule;
use super::records::record_node;
use crate::ir::Metadata;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Subject};
use crate::verifier::rules::evidence::facts;
use crate::verifier::rules::metadata::nodes::{NodeRef, find_node};

pub const INVALID: Rule = Rule {
    code: "di-expression",
    text: "A DIExpression holds only operations that LLVM supports, each with its arguments. A \
           fragment comes last, and only a fragment may follow `DW_OP_stack_value`.",
    messages: &["invalid expression"],
    failing: node!("!{!DIExpression(DW_OP_stack_value, DW_OP_deref)}"),
    repaired: node!("!{!DIExpression(DW_OP_deref, DW_OP_stack_value)}"),
    explain: invalid,
};

pub const FRAGMENT: Rule = Rule {
    code: "di-fragment",
    text: "A fragment, given as an offset and a size in bits, lies inside its variable and is smaller \
           than it.",
    messages: &[
        "fragment is larger than or outside of variable",
        "fragment covers entire variable",
    ],
    failing: in_function!(
        "  #dbg_value(i32 %x, !4, !DIExpression(DW_OP_LLVM_fragment, 48, 32), !DILocation(scope: !3))",
        "!4 = !DILocalVariable(name: \"x\", scope: !3, type: !DIBasicType(name: \"long\", size: 64))"
    ),
    repaired: in_function!(
        "  #dbg_value(i32 %x, !4, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !DILocation(scope: !3))",
        "!4 = !DILocalVariable(name: \"x\", scope: !3, type: !DIBasicType(name: \"long\", size: 64))"
    ),
    explain: fragment,
};

const FRAGMENT_OPERATION: &str = "DW_OP_LLVM_fragment";
/// Ends a chain of typedefs that is a cycle.
const DEEPEST_TYPE: usize = 256;

/// LLVM prints an invalid expression as bare numbers, which tell it from others by its length.
fn invalid(case: &Case) -> Option<Explanation> {
    let length = case.subjects.iter().find_map(|subject| match subject {
        Subject::Other(printed) => Some(printed.split(',').count()),
        _ => None,
    });
    find_node(case, |node| {
        (node.is("DIExpression") && length.is_none_or(|it| it == node.operands.len()))
            .then_some(())?;
        let (index, title, help) = first_fault(&node.operands)?;
        Some(
            Explanation::new(title)
                .label(node.operand_range(case, index), "this operation")
                .help(help),
        )
    })
}

fn first_fault(elements: &[Metadata]) -> Option<(usize, String, String)> {
    elements.iter().enumerate().find_map(|(index, element)| {
        let operation = element.word()?;
        let count = match operation.strip_prefix("DW_OP_")? {
            "LLVM_fragment" | "LLVM_convert" | "bregx" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" => 2,
            "constu" | "consts" | "plus_uconst" | "deref_size" | "regx" | "LLVM_arg" | "LLVM_tag_offset" | "LLVM_entry_value" => 1,
            _ => 0,
        };
        let after = &elements[index + 1..];
        let next = after.get(count);
        let (title, help) = match operation {
            _ if after.len() < count => (
                format!("`{operation}` has {} of its {count} arguments", after.len()),
                format!("add the missing numbers after `{operation}`"),
            ),
            "DW_OP_entry_value" => (
                "`DW_OP_entry_value` is DWARF's operation, which IR does not take".to_owned(),
                "IR spells it `DW_OP_LLVM_entry_value`, and allows it only in MIR or on a `swiftasync` argument".to_owned(),
            ),
            FRAGMENT_OPERATION if next.is_some() => (
                "an operation follows the fragment".to_owned(),
                format!("move `{operation}` and its two numbers to the end"),
            ),
            "DW_OP_stack_value" if next.is_some_and(|next| next.word() != Some(FRAGMENT_OPERATION)) => (
                format!("an operation follows `{operation}`"),
                format!("move `{operation}` to the end, before any fragment"),
            ),
            _ => return None,
        };
        Some((index, title, help))
    })
}

fn fragment(case: &Case) -> Option<Explanation> {
    let explain = |variable: NodeRef, expression: NodeRef| {
        let index =
            expression.operands.iter().position(|it| it.word() == Some(FRAGMENT_OPERATION))?;
        let number = |after: usize| expression.operands.get(index + after)?.int();
        let (start, end) = (number(1)?, number(1)?.checked_add(number(2)?)?);
        let types =
            std::iter::successors(variable.follow(case, "type"), |ty| ty.follow(case, "baseType"));
        let (size, ty) = types
            .take(DEEPEST_TYPE)
            .find_map(|ty| Some((ty.field("size")?.int().filter(|&size| size > 0)?, ty)))?;
        let (title, help) = if end > size {
            (
                format!("the fragment ends at bit {end} of a variable of {size} bits"),
                format!(
                    "keep the offset plus the size within {size}, or correct the type of {}",
                    variable.name()
                ),
            )
        } else {
            (end - start == size).then_some(())?;
            (
                format!("the fragment is all {size} bits of its variable"),
                format!("remove `{FRAGMENT_OPERATION}, {start}, {size}`"),
            )
        };
        let record = case.site().filter(|_| expression.id.is_some()).and_then(|site| site.range());
        Some(
            Explanation::new(title)
                .label(record, "in this record")
                .label(expression.operand_range(case, index), format!("bits [{start}, {end})"))
                .label(ty.field_range(case, "size"), "the variable's size")
                .evidence(facts(&[
                    ("fragment", &format!("[{start}, {end})")),
                    ("variable", &format!("[0, {size}), {}", variable.summary())),
                ]))
                .help(help),
        )
    };
    match case.site() {
        Some(site) => explain(record_node(case, site, 1)?, record_node(case, site, 2)?),
        None => {
            find_node(case, |pair| explain(pair.follow(case, "var")?, pair.follow(case, "expr")?))
        }
    }
}
