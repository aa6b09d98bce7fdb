//! Nodes and records whose parts do not go together.

use crate::verifier::Rule;
use crate::verifier::rules::macros::table_rule;

pub const NODE: Rule = table_rule!("di-node-form",
    "Each kind of debug info node takes certain tags, and some of its fields demand or rule out others.",
    "!keep = !{!0}\n!llvm.module.flags = !{!1}\n!0 = !DIBasicType(tag: " ["DW_TAG_pointer_type" => "DW_TAG_base_type"]
    ", name: \"int\")\n!1 = !{i32 2, !\"Debug Info Version\", i32 3}",
    ("invalid tag", Field("tag"), "has a tag that its kind of node does not take", "use a DIBasicType for numbers, a DIDerivedType for pointers, members and typedefs, and a DICompositeType for structs, arrays and enums"),
    ("requires a non-null type", Field("type"), "has no type", "set `type:` to a DISubroutineType, which may be `!DISubroutineType(types: !{})`"),
    ("definitions must be distinct|compile units must be distinct|DIAssignID must be distinct", Field(""), "stands for one thing, but could be merged with an equal node", "write `distinct` before it"),
    ("must not have a declaration field", Field("declaration"), "is a declaration, but names another", "remove `declaration:`, or make this a definition"),
    ("invalid subprogram declaration", Field("declaration"), "names a definition as its declaration", "name a subprogram without `DISPFlagDefinition`, or remove `declaration:`"),
    ("AllCallsDescribed must be attached", Field("flags"), "says that its calls are described, but has no body", "remove `DIFlagAllCallsDescribed`"),
    ("cannot be nested within DICompositeType", Field("scope"), "is defined inside a type that units share", "list a declaration in the type, and name that in this node's `declaration:`"),
    ("scope points into the type hierarchy", Field("scope"), "is scoped in a subprogram that is only declared", "scope it in the function's `distinct` definition"),
    ("more than one local variable with the same argument", Field("retainedNodes"), "keeps two variables for one argument", "give each parameter its own `arg:`, counted from 1"),
    ("retained node is not local|retained node does not belong", Field("retainedNodes"), "keeps a node that is scoped outside it", "list each node in the subprogram that its `scope:` leads to"),
    ("nullptr in retained nodes|invalid retained nodes, expected", Field("retainedNodes"), "keeps something that is no local entity", "list only local variables, labels and imports"),
    ("function-local enum|function-local variables are not|function-local imports are not", Field(""), "lists something that is local to a function", "move it to the `retainedNodes:` of its subprogram"),
    ("contains null entry in `elements`", Field("elements"), "has `null` among its elements", "remove the `null`"),
    ("column info without line", Field("column"), "has a column, but no line", "add `line:`, or remove `column:`"),
    ("invalid subrange count", Field("count"), "has a count below -1", "give the number of elements, or -1 if it is not known"),
    ("must contain count or upperBound", Field("count"), "does not give its length", "add `count:` or `upperBound:`"),
    ("SizeInBits must be a constant", Field("size"), "has a size of the wrong kind", "give the size as a number of bits"),
    ("extraData must be", Field("extraData"), "has extra data of the wrong kind", "give a constant, a string or a DIObjCProperty, or remove `extraData:`"),
    ("BaseType must be a type", Field("baseType"), "is based on something that is no type", "point `baseType:` to a type"),
    ("invalid reference flags", Field("flags"), "is passed both by value and by reference", "keep one of `DIFlagTypePassByValue` and `DIFlagTypePassByReference`"),
    ("has conflicting flags", Field("flags"), "is both big-endian and little-endian", "keep one of the two flags"),
    ("invalid emission kind", Field("emissionKind"), "has an unknown emission kind", "write `FullDebug`, `LineTablesOnly` or `NoDebug`"),
    ("invalid language dialect", Field("dialect"), "has an unknown dialect", "remove the field, or name a dialect of the unit's language"),
    ("invalid filename", Field("file"), "has a file without a name", "give the DIFile a `filename:`"),
    ("invalid imported entity", Field("entity"), "imports something that is no debug info node", "point `entity:` to a namespace, module, type, variable or subprogram"),
    ("invalid declaration", Field("declaration"), "has a declaration that is no variable", "point `declaration:` to a DIGlobalVariable"),
    ("anonymous macro|anonymous module|missing global variable name", Field("name"), "has no name", "set `name:`"),
    ("invalid macinfo type", Field("type"), "has a type of the other kind of macro node", "use `DW_MACINFO_define` or `DW_MACINFO_undef` in a DIMacro, and `DW_MACINFO_start_file` in a DIMacroFile"),
    ("factor should be 0|denominator should be 0|invalid kind", Field("kind"), "has a scale that does not suit its kind", "give `Binary` and `Decimal` a `factor:`, and `Rational` a `numerator:` and a `denominator:`"),
    ("invalid encoding", Field("encoding"), "has an encoding that is not fixed-point", "write `DW_ATE_signed_fixed` or `DW_ATE_unsigned_fixed`"),
    ("DIAssignID has no arguments", Field(""), "has operands", "write `distinct !DIAssignID()`"),
    ("invalid expression", Field(""), "is an expression that LLVM cannot evaluate", "use only operations that LLVM supports, each with its operands on the stack"),
    ("Failed to find DILocalScope", Field("scope"), "does not lead to a subprogram", "scope it in the function's subprogram, or in a lexical block of that"),
    ("uses atomGroup but", Field("atomGroup"), "has an atom group, but its subprogram has no key instructions", "add `keyInstructions: true` to the subprogram, or remove `atomGroup:`"),
);

pub const RECORD: Rule = table_rule!("dbg-record-form",
    "A `#dbg_declare` gives a variable's address, and a `#dbg_value` its value. A record stands before \
     an instruction that is no phi.",
    "define void @f(double %x) !dbg !3 {\n    #dbg_" ["declare" => "value"]
    "(double %x, !DILocalVariable(name: \"x\", scope: !3), !DIExpression(), !DILocation(scope: !3))\n  ret void\n}\n\
     !llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}\n!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)\n\
     !1 = !DIFile(filename: \"a.c\", directory: \"\")\n!2 = !{i32 2, !\"Debug Info Version\", i32 3}\n\
     !3 = distinct !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), unit: !0)",
    ("must be a pointer or int", Whole, "is given a value where it needs an address", "pass the variable's `alloca`, or describe the value with `#dbg_value`"),
    ("Entry values are only allowed", Whole, "asks for a register's value on entry, which IR does not have", "remove `DW_OP_LLVM_entry_value`, unless the value is a `swiftasync` argument"),
    ("must not have any attached DbgRecords", Whole, "has a debug record before it", "move the record below the block's phis"),
    ("has trailing DbgRecords", Whole, "has debug records after its terminator", "move them above the terminator"),
    ("invalid DebugMarker", Whole, "has debug records that belong to another instruction", "remove a record from its place before inserting it elsewhere"),
    ("record without variable", Whole, "names no variable", "give it a DILocalVariable"),
    ("!DIAssignID should only be used by", Field(""), "is used by something other than a `#dbg_assign`", "use it only as a `!DIAssignID` attachment and in `#dbg_assign`"),
);
