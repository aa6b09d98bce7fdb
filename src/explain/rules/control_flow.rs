//! Dominance, phis and terminators.

use super::Rule;
use crate::explain::case::{Case, local};
use crate::explain::{Explanation, WIDTH};
use crate::lens::{Ink, Picture};

pub const RULES: &[Rule] = &[Rule {
    code: "dominance",
    text: "Every path from the entry to a use must pass through the definition first. A phi uses each \
           of its values at the end of the block that it comes from.",
    messages: &["Instruction does not dominate all uses"],
    failing: "\
define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %exit
then:
  %sum = add i32 %x, 1
  br label %exit
exit:
  ret i32 %sum
}",
    repaired: "\
define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %exit
then:
  %sum = add i32 %x, 1
  br label %exit
exit:
  %merged = phi i32 [ %sum, %then ], [ %x, %entry ]
  ret i32 %merged
}",
    explain: dominance,
}];

fn dominance(case: &Case) -> Option<Explanation> {
    let (definition, user) = (case.site()?, case.sites().nth(1)?);
    let (function, name) = (user.function, definition.name.as_ref()?);
    let operand = user.operands.iter().find(|operand| operand.local() == Some(name))?;
    let path = function.cfg().path_avoiding(user.position.block, definition.position.block)?;
    let names: Vec<&str> =
        path.iter().map(|&block| function.blocks()[block].name.as_str()).collect();
    let (value, home) = (local(name), local(&definition.block().name));
    let mut evidence = Picture::default();
    evidence.say(
        None,
        Ink::Plain,
        0,
        WIDTH,
        &format!("the path {} skips {home}", names.join(" -> ")),
    );
    Some(
        Explanation::new(format!("{value} is used on a path that never defines it"))
            .label(
                case.range_of(&operand.text),
                format!("used here, in {}", local(&user.block().name)),
            )
            .label(definition.range(), format!("defined only when {home} runs"))
            .evidence(evidence)
            .help(format!(
                "merge {value} with a value for the other paths in a `phi`, and use that"
            ))
            .caused_by(definition.range()),
    )
}
