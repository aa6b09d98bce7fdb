//! What attributes and metadata promise of values, pointers and functions.

use crate::ir::{Attributes, Instruction, Metadata, Module, Text};

/// What holds of a value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub no_undef: bool,
    pub non_null: bool,
    /// Zero if nothing is said, as for the next three.
    pub align: u64,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// In the bits of `llvm.is.fpclass`.
    pub excluded_classes: u32,
    /// The value lies in one half-open range of each list. A range may wrap.
    pub ranges: Vec<Vec<(i128, i128)>>,
    pub(in crate::semantics) is_metadata: bool,
}

/// What a function does with a parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Promises {
    pub no_read: bool,
    pub no_write: bool,
    pub no_capture: bool,
    pub no_alias: bool,
    pub no_free: bool,
    pub returned: bool,
    /// The caller does not look at the memory after a return.
    pub dead_after: bool,
    pub dead_on_unwind: bool,
    /// The end of the bytes that are written before they are read.
    pub initializes: u64,
    /// The size of the copy.
    pub by_value: Option<u64>,
    pub copy_align: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Permission {
    pub read: bool,
    pub write: bool,
}

/// What a function may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effects {
    pub arguments: Permission,
    pub inaccessible: Permission,
    pub other: Permission,
    pub no_unwind: bool,
    pub will_return: bool,
    pub no_return: bool,
    pub no_free: bool,
}

const CLASSES: [(&str, u32); 16] = [
    ("snan", 1),
    ("qnan", 2),
    ("nan", 3),
    ("ninf", 4),
    ("nnorm", 8),
    ("nsub", 0x10),
    ("nzero", 0x20),
    ("pzero", 0x40),
    ("psub", 0x80),
    ("pnorm", 0x100),
    ("pinf", 0x200),
    ("inf", 0x204),
    ("norm", 0x108),
    ("sub", 0x90),
    ("zero", 0x60),
    ("all", 0x3ff),
];

impl Facts {
    pub(super) fn add(&mut self, attributes: &Attributes) -> Result<(), Text> {
        for attribute in attributes.iter() {
            let argument = attribute.argument.as_deref().unwrap_or_default().trim();
            let refusal = || Text::from(format!("`{}` is not modelled", attribute.text));
            let raise = |bound: &mut u64| {
                argument.parse().map(|number| *bound = (*bound).max(number)).map_err(|_| refusal())
            };
            match attribute.name.as_str() {
                "noundef" => self.no_undef = true,
                "nonnull" => self.non_null = true,
                // That of `byval` concerns the copy.
                "align" if !attributes.has("byval") => raise(&mut self.align)?,
                "dereferenceable" => raise(&mut self.dereferenceable)?,
                "dereferenceable_or_null" => raise(&mut self.dereferenceable_or_null)?,
                "range" => self.ranges.push(vec![range(argument).ok_or_else(refusal)?]),
                "nofpclass" => {
                    for word in argument.split_whitespace() {
                        let named = CLASSES.iter().find(|(name, _)| *name == word);
                        let mask = named.map(|(_, mask)| *mask).or_else(|| word.parse().ok());
                        self.excluded_classes |= mask.ok_or_else(refusal)?;
                    }
                }
                "inalloca" | "preallocated" | "swifterror" => return Err(refusal()),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn of_metadata(module: &Module, instruction: &Instruction) -> Result<Facts, Text> {
        let mut facts = Facts::default();
        for attachment in &instruction.attachments {
            let refusal = || Text::from(format!("this `!{}` is not modelled", attachment.kind));
            let numbers = || {
                let node = module.node(&attachment.value).ok_or_else(refusal)?;
                let numbers: Option<Vec<i128>> = node.operands.iter().map(Metadata::int).collect();
                numbers.filter(|numbers| !numbers.is_empty()).ok_or_else(refusal)
            };
            match attachment.kind.as_str() {
                "noundef" => facts.no_undef = true,
                "nonnull" => facts.non_null = true,
                "align" => facts.align = numbers()?[0] as u64,
                "dereferenceable" => facts.dereferenceable = numbers()?[0] as u64,
                "dereferenceable_or_null" => facts.dereferenceable_or_null = numbers()?[0] as u64,
                "nofpclass" => facts.excluded_classes = numbers()?[0] as u32,
                "range" => facts
                    .ranges
                    .push(numbers()?.chunks_exact(2).map(|two| (two[0], two[1])).collect()),
                "callees" => return Err(refusal()),
                _ => {}
            }
        }
        facts.is_metadata = facts != Facts::default();
        Ok(facts)
    }
}

/// Reads `i8 1, 5`.
fn range(argument: &str) -> Option<(i128, i128)> {
    let (low, high) = argument.split_once(' ')?.1.split_once(',')?;
    let number = |text: &str| match text.trim() {
        "true" => Some(1),
        "false" => Some(0),
        digits => digits.parse().ok(),
    };
    number(low).zip(number(high))
}

impl Promises {
    pub(super) fn add(&mut self, module: &Module, attributes: &Attributes) {
        for attribute in attributes.iter() {
            let argument = attribute.argument.as_deref().unwrap_or_default().trim();
            match attribute.name.as_str() {
                "readonly" => self.no_write = true,
                "writeonly" => self.no_read = true,
                "readnone" => (self.no_read, self.no_write) = (true, true),
                "nocapture" => self.no_capture = true,
                "captures" => self.no_capture |= argument == "none",
                "noalias" => self.no_alias = true,
                "nofree" => self.no_free = true,
                "returned" => self.returned = true,
                "dead_on_return" => self.dead_after = true,
                "dead_on_unwind" => self.dead_on_unwind = true,
                "initializes" => {
                    let last = argument.rsplit(',').next().unwrap_or_default();
                    let end = last.trim_matches([' ', ')']).parse().unwrap_or(0);
                    self.initializes = self.initializes.max(end);
                }
                "byval" => {
                    let layout = attribute.ty.as_ref().and_then(|ty| module.layout(ty));
                    self.by_value = layout.map(|layout| layout.alloc_size);
                }
                _ => {}
            }
        }
    }
}

impl Permission {
    const ALL: Permission = Permission { read: true, write: true };
    const NONE: Permission = Permission { read: false, write: false };

    pub fn allows(self, writes: bool) -> bool {
        if writes { self.write } else { self.read }
    }

    fn named(word: &str) -> Permission {
        Permission { read: word.contains("read"), write: word.contains("write") }
    }

    fn limit(&mut self, other: Permission) {
        (self.read, self.write) = (self.read && other.read, self.write && other.write);
    }
}

impl Effects {
    pub(super) const ANY: Effects = Effects {
        arguments: Permission::ALL,
        inaccessible: Permission::ALL,
        other: Permission::ALL,
        no_unwind: false,
        will_return: false,
        no_return: false,
        no_free: false,
    };

    pub(super) const PURE: Effects = Effects {
        arguments: Permission::NONE,
        inaccessible: Permission::NONE,
        other: Permission::NONE,
        no_unwind: true,
        will_return: true,
        no_return: false,
        no_free: true,
    };

    pub fn writes(&self) -> bool {
        self.arguments.write || self.inaccessible.write || self.other.write
    }

    pub fn reads(&self) -> bool {
        self.arguments.read || self.inaccessible.read || self.other.read
    }

    /// The groups among `attributes` must have been expanded.
    pub(super) fn add(&mut self, attributes: &Attributes) {
        for attribute in attributes.iter() {
            match attribute.name.as_str() {
                "nounwind" => self.no_unwind = true,
                "willreturn" => self.will_return = true,
                "noreturn" => self.no_return = true,
                "nofree" => self.no_free = true,
                "memory" => self.limit(attribute.argument.as_deref().unwrap_or("readwrite")),
                "readnone" => self.limit("none"),
                "readonly" => self.limit("read"),
                "writeonly" => self.limit("write"),
                "argmemonly" => self.limit("argmem: readwrite"),
                "inaccessiblememonly" => self.limit("inaccessiblemem: readwrite"),
                "inaccessiblemem_or_argmemonly" => {
                    self.limit("argmem: readwrite, inaccessiblemem: readwrite")
                }
                _ => {}
            }
        }
    }

    /// Takes the argument of `memory`.
    fn limit(&mut self, text: &str) {
        let [mut arguments, mut inaccessible, mut other, mut rest] = [Permission::NONE; 4];
        for part in text.split(',') {
            let (place, word) = part.split_once(':').unwrap_or(("", part));
            let named = Permission::named(word);
            match place.trim() {
                "" => [arguments, inaccessible, other] = [named; 3],
                "argmem" => arguments = named,
                "inaccessiblemem" => inaccessible = named,
                _ => {
                    rest = Permission {
                        read: rest.read || named.read,
                        write: rest.write || named.write,
                    }
                }
            }
        }
        // `errno` and a target's own memory count as inaccessible.
        inaccessible.read |= rest.read;
        inaccessible.write |= rest.write;
        self.arguments.limit(arguments);
        self.inaccessible.limit(inaccessible);
        self.other.limit(other);
    }
}
