//! Attributes whose argument has a syntax of its own.

use crate::verifier::Rule;
use crate::verifier::rules::macros::table_rule;

pub const ARGUMENT: Rule = table_rule!("attribute-syntax",
    "The parser takes any text in a string attribute. The verifier checks the form of those that LLVM reads.",
    "declare void @f() \"target-features\"=\"" ["avx" => "+avx"] "\"",
    ("must start with a '+' or '-'", Attribute("target-features"), "names a feature without a sign", "write `+` before a feature to turn it on, or `-` to turn it off"),
    ("should not contain an empty string", Attribute("target-features"), "has an empty entry", "remove the extra comma"),
    ("'initializes' does not support", Attribute("initializes"), "is not a rising list of byte ranges", "list one or more `(start, end)` pairs, in order and not touching"),
    ("Attribute 'nofpclass' must have|Invalid value for 'nofpclass'", Attribute("nofpclass"), "names no valid class of values", "name classes such as `nan` or `inf`, or remove it"),
    ("modular-format attribute", Attribute("modular-format"), "has a missing or wrong part", "give the kind of format, the positions from 1 of the format and its first argument, a function, a name, and any aspects"),
    ("invalid name for a VFABI", Attribute("vector-function-abi-variant"), "has a name that does not fit the function", "write `_ZGV<isa><mask><lanes><parameters>_<scalar>(<vector>)`, with a letter for each parameter"),
    ("Attribute after last parameter", Whole, "has an attribute for a parameter that it lacks", "count parameters from 1 when adding an attribute by index; 0 is the result"),
    ("'aarch64_zt0_undef' can only", Attribute("aarch64_zt0_undef"), "belongs on a call", "move it to the calls"),
    ("denormal_fpenv attribute may not", Attribute("denormal_fpenv"), "belongs on a function", "move it to the callee"),
    ("amdgpu-flat-work-group-size must", Attribute("amdgpu-flat-work-group-size"), "is not a fitting pair of sizes", "write `\"least,most\"`; with `!reqd_work_group_size`, both are the product of its three numbers"),
);
