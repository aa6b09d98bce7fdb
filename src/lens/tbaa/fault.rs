//! The rules that a tag can break, and how to say so.

use super::node::{Format, Tuple};

/// The first rule that a tag breaks, in the order of LLVM's verifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub rule: Rule,
    /// An index into `Walk::hops`; none if the walk could not start.
    pub hop: Option<usize>,
    /// The tag or type to mend.
    pub node: Tuple,
    /// The operand of `node` to mend, from 0; none if the node is wrong as a whole.
    pub operand: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    EmptyTag,
    WrongInstruction,
    /// The parser upgrades such tags, so only a pass can leave one.
    NotStructPath,
    TagOperandCount(Format),
    AccessSizeNotConstant,
    FlagNotConstant,
    FlagNotBoolean,
    TypeNotNode,
    AccessNotScalar,
    OffsetNotConstant,
    Cycle,
    TypeOperandCount(Format),
    TypeSizeNotConstant,
    NameNotString,
    FieldNotNode,
    FieldOffsetNotConstant,
    FieldOffsetWidth {
        expected: u32,
    },
    FieldOffsetDecreases {
        previous: u64,
    },
    FieldSizeNotConstant,
    OffsetAtScalar {
        left: u64,
    },
    /// A type of two operands has no offset, and so no width.
    OffsetWidth {
        expected: Option<u32>,
    },
    BeforeFirstField {
        left: u64,
    },
    AccessNotOnPath,
}

impl Rule {
    /// What LLVM 22's verifier prints for it.
    pub const fn message(self) -> &'static str {
        use {Format::*, Rule::*};
        match self {
            EmptyTag => "TBAA metadata cannot have 0 operands",
            WrongInstruction => "This instruction shall not have a TBAA access tag!",
            NotStructPath => "Old-style TBAA is no longer allowed, use struct-path TBAA instead",
            TagOperandCount(Old) => "Struct tag metadata must have either 3 or 4 operands",
            TagOperandCount(New) => "Access tag metadata must have either 4 or 5 operands",
            AccessSizeNotConstant => "Access size field must be a constant",
            FlagNotConstant => "Immutability tag on struct tag metadata must be a constant",
            FlagNotBoolean => "Immutability part of the struct tag metadata must be either 0 or 1",
            TypeNotNode => {
                "Malformed struct tag metadata: base and access-type should be non-null and point \
                 to Metadata nodes"
            }
            AccessNotScalar => "Access type node must be a valid scalar type",
            OffsetNotConstant => "Offset must be constant integer",
            Cycle => "Cycle detected in struct path",
            TypeOperandCount(Old) => "Struct tag nodes must have an odd number of operands!",
            TypeOperandCount(New) => {
                "Access tag nodes must have the number of operands that is a multiple of 3!"
            }
            TypeSizeNotConstant => "Type size nodes must be constants!",
            NameNotString => "Struct tag nodes have a string as their first operand",
            FieldNotNode => "Incorrect field entry in struct type node!",
            FieldOffsetNotConstant => "Offset entries must be constants!",
            FieldOffsetWidth { .. } => {
                "Bitwidth between the offsets and struct type entries must match"
            }
            FieldOffsetDecreases { .. } => "Offsets must be increasing!",
            FieldSizeNotConstant => "Member size entries must be constants!",
            OffsetAtScalar { .. } => "Offset not zero at the point of scalar access",
            OffsetWidth { .. } => "Access bit-width not the same as description bit-width",
            BeforeFirstField { .. } => "Could not find TBAA parent in struct type node",
            AccessNotOnPath => "Did not see access type in access path!",
        }
    }
}

impl Fault {
    /// One clause that quotes the module. `access` names the tag's access type.
    pub fn describe(&self, access: &str) -> String {
        use {Format::*, Rule::*};
        let (node, count, name) = (&self.node, self.node.count(), self.node.label());
        let found = self.operand.map(|operand| node.quote(operand)).unwrap_or_default();
        let expects = |role: &str, kind: &str| format!("{node} has {found} as {role}, not {kind}");
        let integer = |role: &str| expects(role, "an integer constant");
        let needs = |shape: &str| format!("{node} has {count} operands, but needs {shape}");
        match self.rule {
            EmptyTag => format!("{node} is empty"),
            WrongInstruction => {
                "only load, store, call, va_arg, atomicrmw and cmpxchg may have a tag".into()
            }
            NotStructPath => format!("{node} is not of the form base type, access type, offset"),
            TagOperandCount(Old) => needs("base, access, offset and an optional flag"),
            TagOperandCount(New) => needs("base, access, offset, size and an optional flag"),
            AccessSizeNotConstant => integer("the access's size"),
            FlagNotConstant | FlagNotBoolean => expects("its immutability flag", "0 or 1"),
            TypeNotNode => expects("a type", "a node"),
            AccessNotScalar => {
                let why = match self.operand {
                    None if node.is_root() => format!("{name} ({node}) is a root"),
                    None => format!("{name} ({node}) has {count} operands, not 2 or 3"),
                    Some(0) => expects("its name", "a string"),
                    Some(1) if node.is_node(1) => format!("{node} leads back to {found}"),
                    Some(1) => expects("its parent", "a node"),
                    Some(_) => expects("its offset", "0"),
                };
                format!("the access type must be a scalar, as must its parents, but {why}")
            }
            OffsetNotConstant => integer("its offset"),
            Cycle => format!("{name} ({node}) leads back to {found}, so the walk never ends"),
            TypeOperandCount(Old) => needs("a name, then a type and an offset per field"),
            TypeOperandCount(New) => {
                needs("parent, size and name, then a type, an offset and a size per field")
            }
            TypeSizeNotConstant => integer("its size"),
            NameNotString => expects("its name", "a string"),
            FieldNotNode => expects("a field's type", "a node"),
            FieldOffsetNotConstant => integer("a field's offset"),
            FieldOffsetWidth { expected } => {
                expects("a field's offset", &format!("an i{expected} like the first"))
            }
            FieldOffsetDecreases { previous } => {
                format!("{node} has the offset {found} after {previous}: offsets may not decrease")
            }
            FieldSizeNotConstant => integer("a field's size"),
            OffsetAtScalar { left } => {
                format!("the offset {found} does not start a field: {left} is left over here")
            }
            OffsetWidth { expected: Some(expected) } => {
                expects("its offset", &format!("an i{expected} like those of this type"))
            }
            OffsetWidth { expected: None } => expects("its offset", "one that leaves 0 here"),
            BeforeFirstField { left } => format!("+{left} lies before this type's first field"),
            AccessNotOnPath => format!("the walk ends without meeting {access}, the access type"),
        }
    }
}
