//! Rarer attachments and module flags, each with a form of its own.

use crate::verifier::Rule;
use crate::verifier::rules::macros::table_rule;

pub const ATTACHMENT: Rule = table_rule!("attachment-form",
    "Each attachment that LLVM knows belongs on certain instructions or globals, and has fixed operands.",
    "define void @f(ptr %p) {\n  store ptr %p, ptr %p, !captures !0\n  ret void\n}\n!0 = !{!\"" ["adress" => "address"] "\"}",
    ("!captures metadata can only be", Attached("captures"), "is not on a store of a pointer", "remove it"),
    ("!captures metadata", Attached("captures"), "does not list what is captured", "list one or more of `address`, `address_is_null`, `provenance` and `read_provenance`, as strings"),
    ("noundef applies only to load", Attached("noundef"), "is not on a `load`", "remove it; a call takes the attribute `noundef`"),
    ("noundef metadata must be empty", Attached("noundef"), "has operands", "attach `!{}`"),
    ("invariant.load metadata is only", Attached("invariant.load"), "is not on something that only reads", "remove it"),
    ("nofree applies only to", Attached("nofree"), "is not on an `inttoptr` that gives a pointer", "remove it"),
    ("nofree metadata must be empty", Attached("nofree"), "has operands", "attach `!{}`"),
    ("nofpclass is only for loads|nofpclass only applies to", Attached("nofpclass"), "is not on a load of floating-point values", "remove it"),
    ("nofpclass entry must|nofpclass must have exactly|'nofpclass' must have at least", Attached("nofpclass"), "is not one mask of classes", "attach one `i32` from 1 to 1023"),
    ("annotation must be a tuple", Attached("annotation"), "is no tuple", "attach a tuple of strings"),
    ("!alloc_token should only|!inline_history should only", Whole, "has an attachment that is for calls", "remove the attachment"),
    ("!alloc_token must have|expected string|expected integer constant", Attached("alloc_token"), "is not a type's name and a flag", "attach `!{!\"type\", i1 holds_pointers}`"),
    ("!inline_history operands", Attached("inline_history"), "lists something that is no function", "list only functions, or `null`"),
    ("callee_type metadata|generalized type metadata|type metadata for functions|callgraph metadata", Attached("callee_type"), "is not a list of generalized function types", "list the nodes that the possible callees carry to give their type"),
    ("!memprof metadata requires", Attached("memprof"), "has no `!callsite` beside it", "add a `!callsite` with the call's own stack ids"),
    ("!mem.cache_hint is", Attached("mem.cache_hint"), "is not on a memory access or an intrinsic", "remove it"),
    ("!mem.cache_hint", Attached("mem.cache_hint"), "is not a list of pointer operands and their hints", "pair rising `i32` numbers of pointer operands with nodes of distinct string keys and their values"),
    ("ref metadata must not be placed", Attached("implicit.ref"), "is on a declaration", "move it to the definition"),
    ("ref metadata must|ref value must be|should not reference themselves", Attached("implicit.ref"), "does not point to one other global", "attach `!{ptr @other}`"),
    ("elf_section_properties metadata|entsize field must|type field must be Constant", Attached("elf_section_properties"), "is not a section's type and entry size", "attach two integers"),
    ("reqd_work_group_size requires", Attached("reqd_work_group_size"), "lacks the attribute that repeats it", "add `\"amdgpu-flat-work-group-size\"`, with the product of the three sizes as both bounds"),
    ("reqd_work_group_size", Attached("reqd_work_group_size"), "is not three sizes", "attach three integers whose product fits 64 bits"),
    ("!amdgpu.expected.active.lanes", Attached("amdgpu.expected.active.lanes"), "is not one count", "attach one `i32`"),
    ("Expected two operands|Expected second operand to be an integer", Field(""), "is not a loop's estimated trip count", "write `!{!\"llvm.loop.estimated_trip_count\", i32 N}`"),
    ("llvm.errno.tbaa must", Word("!llvm.errno.tbaa"), "lists no type for `errno`", "list the TBAA tag of `int` in `!llvm.errno.tbaa`, or remove that"),
);

pub const PROFILE: Rule = table_rule!("profile-kind",
    "On an instruction, `!prof` holds `branch_weights`, a value profile (`VP`) or `unknown`.",
    "define i8 @f(i1 %c) {\n  %v = select i1 %c, i8 1, i8 2, !prof !0\n  ret i8 %v\n}\n!0 = !{!\""
    ["weights" => "branch_weights"] "\", i32 9, i32 1}",
    ("expected either branch_weights or VP", Attached("prof"), "is of an unknown kind", "begin it with `!\"branch_weights\"` or `!\"VP\"`"),
    ("'unknown' !prof should only", Attached("prof"), "is on an instruction that chooses nothing", "remove it"),
    ("'unknown' !prof", Attached("prof"), "does not name the pass that lost the profile", "write `!{!\"unknown\", !\"pass-name\"}`"),
    ("VP !prof indirect call", Attached("prof"), "profiles a call's values, but is on no call", "remove it"),
    ("VP !prof|invalid value profiling", Attached("prof"), "is no value profile", "after `!\"VP\"`, give an `i32` kind, the total, and pairs of a distinct value and its count"),
);

pub const FLAG: Rule = table_rule!("target-flag",
    "A target's module flags take certain values, and some come only together.",
    "!llvm.module.flags = !{!0" ["" => ", !1"] "}\n!0 = !{i32 1, !\"aarch64-elf-pauthabi-platform\", i32 2}\n\
     !1 = !{i32 1, !\"aarch64-elf-pauthabi-version\", i32 1}",
    ("either both or no 'aarch64-elf-pauthabi", Flag("aarch64-elf-pauthabi"), "lacks its twin", "set both `aarch64-elf-pauthabi-platform` and `aarch64-elf-pauthabi-version`, or neither"),
    ("'Linker Options' named metadata", Flag("Linker Options"), "is retired", "list the options in `!llvm.linker.options`"),
    ("module flag requires ptrauth-init-fini", Flag("ptrauth-init-fini-"), "is set without `ptrauth-init-fini`", "set that flag to 1 too"),
    ("ptrauth-init-fini must be|discrimination must be 0 or 1|module flag expects integer", Flag("ptrauth-init-fini"), "is neither 0 nor 1", "give it `i32 0` or `i32 1`"),
    ("module flag must use 'max'", Flag("amdgpu"), "is not merged by its maximum", "begin it with `i32 7`"),
    ("module flag must be 0, 1, or 2|module flag must have a constant integer", Flag("amdgpu"), "names no mode", "give it an `i32` from 0 to 2"),
);
