//! Convergence control tokens.

use crate::verifier::Rule;
use crate::verifier::rules::macros::table_rule;

pub const RULES: &[Rule] = &[TOKEN, PLACE];

const TOKEN: Rule = table_rule!("convergence-token",
    "A function's convergent calls either all name a token in one `\"convergencectrl\"` bundle, or \
     none does. Only the `entry`, `anchor` and `loop` intrinsics make such tokens, and only `loop` takes one.",
    "declare void @g() convergent\ndefine void @f() convergent {\n  %t = call token @llvm.experimental.convergence.entry()\n  call void @g()"
    ["" => " [ \"convergencectrl\"(token %t) ]"] "\n  ret void\n}",
    ("bundle requires exactly one token", Whole, "does not have just one token in its `\"convergencectrl\"` bundle", "put one token in the bundle"),
    ("bundle can occur at most once", Whole, "has several `\"convergencectrl\"` bundles", "keep the one for the innermost region"),
    ("tokens can only be produced by", Whole, "is tied to a token that no convergence intrinsic made", "take the token from `llvm.experimental.convergence.entry`, `anchor` or `loop`"),
    ("Entry or anchor intrinsic cannot have", Whole, "starts a region, but is given a token", "remove the `\"convergencectrl\"` bundle"),
    ("Loop intrinsic must have", Whole, "does not say which region the loop is in", "add `[ \"convergencectrl\"(token %outer) ]`, with the token from outside the loop"),
    ("Cannot mix controlled and uncontrolled", Whole, "differs from the function's other convergent calls in having a token or not", "give every convergent call a `\"convergencectrl\"` bundle, or remove all tokens"),
    ("can only be used in a convergent call", Whole, "has a convergence token, but is not `convergent`", "mark the callee `convergent`, or remove the bundle"),
);

const PLACE: Rule = table_rule!("convergence-region",
    "The `entry` intrinsic comes first in a `convergent` function, and a `loop` intrinsic first in a \
     loop's header. A token enters a loop only through that, and the regions of tokens nest.",
    "define void @f() " ["" => "convergent "] "{\n  %t = call token @llvm.experimental.convergence.entry()\n  ret void\n}",
    ("cannot be preceded by a convergent operation", Whole, "comes after another convergent call in its block", "move it above the block's other convergent calls"),
    ("only in a convergent function", Whole, "is in a function that is not `convergent`", "mark the function `convergent`, or use `llvm.experimental.convergence.anchor`"),
    ("Entry intrinsic can occur only in the entry", Whole, "is outside the entry block", "move it to the top of the entry block"),
    ("Cycle heart must dominate", Whole, "is not on every way into its loop", "move it to the loop's header"),
    ("token must dominate all its uses", Whole, "makes a token that is used on a path without it", "make the token in a block that runs before all its uses"),
    ("Convergence token used by an instruction other", Whole, "is in a loop, but uses a token from outside it", "call `llvm.experimental.convergence.loop` in the header, and use its token"),
    ("Two static convergence token uses", Whole, "is the second in its loop to use a token from outside", "keep one `llvm.experimental.convergence.loop` for each loop"),
    ("region is not well-nested", Whole, "makes a token that is used after an older one has ended its region", "finish using the inner token before the outer one is used again"),
);
