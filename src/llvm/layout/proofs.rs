//! For each field, a fact about the specimens that only its right number makes true.
//! Memory is read through the kernel, so a wrong number is no crash.

use std::ops::Deref;

use super::Field::{self, *};
use super::mask;
use super::specimens::{LOOP_ROOM, REMARK_NAME, Specimens};
use crate::llvm::api::api;
use crate::llvm::value::OPERAND_COUNT_MASK;
use crate::llvm::{GlobalList, Metadata, Value};
use crate::release::layout::{Layout, NONE};

pub struct Proof {
    pub fields: &'static [Field],
    /// `None` is as good as `false`: something could not be read.
    test: fn(&Trial) -> Option<bool>,
}

impl Proof {
    pub fn holds(&self, layout: &Layout, specimens: &Specimens) -> bool {
        (self.test)(&Trial { layout, specimens }) == Some(true)
    }
}

macro_rules! proofs {
    ($($($field:ident),+ => $test:expr;)*) => {
        &[$(Proof { fields: &[$($field),+], test: $test }),*]
    };
}

/// A proof may rely on the fields of those before it.
pub const PROOFS: &[Proof] = proofs! {
    ValueType => |it| it.all(it.examples(), ValueType, type_of);
    OperandCount => operand_counts;
    HasName => |it| it.differ_in(it.bits[0], it.bits[1], HasName);
    HasAttachments => |it| it.differ_in(it.bits[0], it.bits[2], HasAttachments);
    IsUsedByMetadata => |it| it.differ_in(it.bits[0], it.bits[3], IsUsedByMetadata);
    HasHandle => |it| it.differ_in(it.bits[0], it.bits[4], HasHandle);
    HasLazyArguments => |it| it.differ_in(it.lazy[0], it.lazy[1], HasLazyArguments);
    AttachmentIndex => attachment_index;
    WrappedMetadata => |it| it.is(operand(it.described[0], 0).address(), WrappedMetadata, it.nodes.empty.address());
    UseSize => uses;
    UseOwner => |it| Some([0, 1].into_iter().all(|index| it.is(use_of(it.bits[0], index), UseOwner, it.bits[0].address()) == Some(true)));
    HasHungOffUses => hung_off_uses;
    HasBundles => bundles;

    Links => |it| Some(it.are_linked(&it.bits)? && it.are_linked(&it.variant_blocks())?);
    InstructionParent => |it| Some(it.variant_blocks().into_iter().all(|block| it.all(block.instructions(), InstructionParent, |_| block.address()) == Some(true)));
    Location => |it| Some(it.is(it.described[0].address(), Location, it.nodes.location.address())? && it.all(it.bits.clone(), Location, |_| 0)?);
    DebugMarker => |it| Some(it.read(it.word(it.described[1].address(), DebugMarker)?)? == it.described[1].address()
        && it.is(it.described[0].address(), DebugMarker, 0)?);
    AllocatedType => |it| it.is(it.get("alloca").address(), AllocatedType, it.struct_type()?);
    SourceType => source_type;
    SyncScope => sync_scopes;
    CallAttributes => |it| it.tells_apart(["call", "call.cold", "invoke.cold", "call.hot"], CallAttributes);
    CallType => call_types;
    IndirectTargets => |it| Some(it.ints(&["jump.one", "jump.two"].map(|name| it.get(name)), IndirectTargets)? == [1, 2]);
    Integers => integers;
    PhiRoom => phi_blocks;
    SwitchRoom => switch_cases;
    FastMath => |it| Some((it.layout[FastMath] == NONE || it.all_casts_have_flags)
        && it.floating.iter().all(|lines| fast_math(it, lines, FastMath) == Some(true)));
    CallFastMath => |it| fast_math(it, &it.floating_calls, CallFastMath);

    GlobalValueType => |it| it.is(it.get("plain").address(), GlobalValueType, type_of(it.bits[0]));
    GlobalFlags => global_flags;
    GlobalParent => |it| it.all(["plain", "bare"].map(|name| it.get(name)), GlobalParent, |_| it.module.0 as usize);
    GlobalComdat => |it| it.all(["plain", "grouped", "bare"].map(|name| it.get(name)), GlobalComdat, comdat);
    FunctionAttributes => |it| it.tells_apart(["bare", "cold", "cold.twin", "hot"], FunctionAttributes);
    PreferredAlignment => preferred_alignment;
    VariableAttributes => variable_attributes;
    VariableFlags => variable_flags;

    Storage => storage;
    MetadataPayload => |it| Some(it.nodes.wrappers.iter().all(|(wrapper, value)| it.word(wrapper.address(), MetadataPayload) == Some(value.address())));
    NodeHeader, NodeIsLarge, NodeRoom, NodeOperandCount, NodeVector => node_operands;
    NodeUnresolved => |it| Some(it.word(it.nodes.unresolved.address(), NodeUnresolved)? as u32 == 1
        && it.word(it.nodes.lists[2].address(), NodeUnresolved)? as u32 == 0
        && it.word(it.nodes.lists[0].address(), NodeUnresolved)? as u32 == 0);
    LocationAtom => location_atom;

    MarkerRecords => |it| it.records().map(|_| true);
    RecordLocation => |it| Some(it.records()?.iter().all(|&record| it.word(record, RecordLocation) == Some(it.nodes.location.address())));
    RecordIsLabel => |it| Some(it.records()?.map(|record| it.byte(record, RecordIsLabel)) == [0, 0, 0, 1].map(Some));
    RecordType => |it| Some(it.records()?.map(|record| it.byte(record, RecordType))[..3] == [0, 1, 2].map(Some));
    RecordLabel => |it| it.is(it.records()?[3], RecordLabel, it.nodes.label.address());
    RecordValue => |it| it.is(it.records()?[2], RecordValue, it.nodes.wrappers[0].0.address());
    RecordAddress => |it| Some(it.is(it.records()?[2], RecordAddress, it.nodes.wrappers[1].0.address())? && it.is(it.records()?[0], RecordAddress, 0)?);
    RecordAssignment => |it| it.is(it.records()?[2], RecordAssignment, it.nodes.assignment.address());
    RecordVariable => |it| it.is_in_each_record(RecordVariable, it.nodes.variable);
    RecordExpression => |it| it.is_in_each_record(RecordExpression, it.nodes.expressions[0]);
    RecordAddressExpression => |it| it.is(it.records()?[2], RecordAddressExpression, it.nodes.expressions[1].address());
    ArgumentListKind => argument_list;

    RemarkFunction => |it| it.is(it.remark, RemarkFunction, it.get("bits").address());
    RemarkName => |it| Some(it.pair(it.remark, RemarkName)? == [REMARK_NAME.as_ptr() as usize, REMARK_NAME.len()]);
    RemarkBlock => |it| it.is(it.remark, RemarkBlock, it.get("bits").blocks().next()?.address());
    LoopBlocks => loop_blocks;
    // The specimens have three struct types, with that of a `cmpxchg`.
    FoundTypes => |it| it.pair(it.type_finder, FoundTypes).map(|[start, end]| end.wrapping_sub(start) == 24
        && it.memory.words(start, 3).contains(&it.struct_type().unwrap_or(0)));
    ModuleAssembly => module_assembly;
};

struct Trial<'a> {
    layout: &'a Layout,
    specimens: &'a Specimens,
}

impl Deref for Trial<'_> {
    type Target = Specimens;

    fn deref(&self) -> &Specimens {
        self.specimens
    }
}

impl Trial<'_> {
    fn read(&self, address: usize) -> Option<usize> {
        self.memory.word(address)
    }

    fn place(&self, object: usize, field: Field) -> usize {
        object.wrapping_add_signed(self.layout[field])
    }

    fn word(&self, object: usize, field: Field) -> Option<usize> {
        self.read(self.place(object, field))
    }

    fn byte(&self, object: usize, field: Field) -> Option<u8> {
        Some(self.word(object, field)? as u8)
    }

    fn pair(&self, object: usize, field: Field) -> Option<[usize; 2]> {
        self.memory.words(self.place(object, field), 2).try_into().ok()
    }

    fn ints(&self, values: &[Value], field: Field) -> Option<Vec<u32>> {
        values.iter().map(|value| Some(self.word(value.address(), field)? as u32)).collect()
    }

    fn is(&self, object: usize, field: Field, expected: usize) -> Option<bool> {
        Some(self.word(object, field)? == expected)
    }

    fn all(
        &self,
        values: impl IntoIterator<Item = Value>,
        field: Field,
        expected: impl Fn(Value) -> usize,
    ) -> Option<bool> {
        Some(values.into_iter().all(|it| self.word(it.address(), field) == Some(expected(it))))
    }

    /// The bits of `word` from the position that `field` gives.
    fn shifted(&self, word: usize, field: Field) -> Option<usize> {
        word.checked_shr(self.layout[field].try_into().ok()?)
    }

    fn header(&self, value: Value) -> Option<u64> {
        Some(self.read(value.address())? as u64)
    }

    fn differ_in(&self, one: Value, other: Value, field: Field) -> Option<bool> {
        Some(self.header(one)? ^ self.header(other)? == mask(self.layout[field]))
    }

    /// The first value lacks what the field holds, the next two have the same, and the last another.
    fn tells_apart(&self, names: [&str; 4], field: Field) -> Option<bool> {
        let [none, one, twin, other] = names.map(|name| self.word(self.get(name).address(), field));
        Some(none? == 0 && one? == twin? && are_distinct(&[none, one, other]))
    }

    fn examples(&self) -> Vec<Value> {
        let others = ["plain", "bare", "phi.three", "jump.two", "shuffle", "gep"];
        self.bits.iter().copied().chain(others.map(|name| self.get(name))).collect()
    }

    fn struct_type(&self) -> Option<usize> {
        Some(self.module.context().type_named(c"S")?.address())
    }

    fn are_linked(&self, list: &[Value]) -> Option<bool> {
        let links = |index: usize| self.place(list[index].address(), Links);
        Some(self.pair(list[1].address(), Links)? == [links(0), links(2)])
    }

    /// The elements of an `llvm::SmallVector` at `field`, each `size` bytes long.
    fn vector(&self, object: usize, field: Field, size: usize) -> Option<Vec<usize>> {
        let [start, count] = self.pair(object, field)?;
        let count = Some(count as u32 as usize).filter(|&count| count < 64)?;
        let low_bytes = usize::MAX >> (64 - size * 8);
        (0..count)
            .map(|index| Some(self.read(start.wrapping_add(index * size))? & low_bytes))
            .collect()
    }

    /// The first words after the room for the uses of `user`, which `field` counts.
    fn after_uses(&self, user: Value, field: Field, count: usize) -> Option<Vec<usize>> {
        let room = self.word(user.address(), field)? as u32 as usize;
        Some(self.memory.words(use_of(user, 0) + room * self.layout[UseSize] as usize, count))
    }

    /// The four records of `@described`, which with their marker form a ring.
    fn records(&self) -> Option<[usize; 4]> {
        let marker = self.word(self.described[1].address(), DebugMarker)?;
        let start = self.place(marker, MarkerRecords);
        let ring = std::iter::successors(Some(start), |node| self.read(node.wrapping_add(8)));
        let [_, a, b, c, d, end] = ring.take(6).collect::<Vec<_>>()[..] else { return None };
        let is_ring = end == start && are_distinct(&[start, a, b, c, d]);
        (is_ring && self.read(a.wrapping_add(16))? == marker).then_some([a, b, c, d])
    }

    fn is_in_each_record(&self, field: Field, node: Metadata) -> Option<bool> {
        Some(self.records()?[..3].iter().all(|&it| self.word(it, field) == Some(node.address())))
    }
}

fn are_distinct<T: PartialEq>(all: &[T]) -> bool {
    all.iter().enumerate().all(|(index, one)| !all[..index].contains(one))
}

fn type_of(value: Value) -> usize {
    // SAFETY: takes any live value.
    unsafe { (api().type_of)(value) }.address()
}

fn comdat(global: Value) -> usize {
    // SAFETY: it is given only functions and variables.
    unsafe { (api().comdat)(global) as usize }
}

fn count_operands(user: Value) -> usize {
    // SAFETY: it is given only users.
    unsafe { (api().operand_count)(user) as usize }
}

fn operand(user: Value, index: u32) -> Value {
    // SAFETY: it is given only users that have that operand.
    unsafe { (api().operand)(user, index) }
}

fn use_of(user: Value, index: u32) -> usize {
    // SAFETY: it is given only users that have that operand.
    unsafe { (api().operand_use)(user, index) as usize }
}

fn operand_counts(it: &Trial) -> Option<bool> {
    let count = |value| it.shifted(it.header(value)? as usize, OperandCount);
    let is_right =
        |value| count(value).map(|n| n & OPERAND_COUNT_MASK) == Some(count_operands(value));
    Some(it.examples().into_iter().all(is_right))
}

fn attachment_index(it: &Trial) -> Option<bool> {
    if it.layout[HasAttachments] != NONE {
        return Some(it.layout[AttachmentIndex] == NONE);
    }
    let ifunc = *it.module.globals(GlobalList::IFuncs).first()?;
    let with = it.ints(&[it.bits[2], it.get("attached"), it.get("marked")], AttachmentIndex)?;
    let without = [it.bits[0], it.bits[1], it.bits[3], it.get("plain"), it.get("bare"), ifunc];
    Some(!with.contains(&0) && it.ints(&without, AttachmentIndex)? == [0; 6])
}

/// A user with a fixed number of uses has them just before itself.
fn uses(it: &Trial) -> Option<bool> {
    let (user, size) = (it.bits[0], it.layout[UseSize] as usize);
    let before = |count: usize| user.address().wrapping_sub(size.wrapping_mul(count));
    Some(
        [use_of(user, 0), use_of(user, 1)] == [before(2), before(1)]
            && it.read(use_of(user, 1))? == operand(user, 1).address(),
    )
}

/// Any other user keeps the address of its uses there.
fn hung_off_uses(it: &Trial) -> Option<bool> {
    let mut users = it.variants.iter().map(|&(_, line)| line).filter(|&it| count_operands(it) > 0);
    Some(users.all(|user| {
        let is_hung_off = it.read(user.address() - 8) == Some(use_of(user, 0));
        it.header(user).map(|header| header & mask(it.layout[HasHungOffUses]) != 0)
            == Some(is_hung_off)
    }))
}

/// The size of a call's table of bundles lies just before its uses.
fn bundles(it: &Trial) -> Option<bool> {
    let size = it.read(use_of(it.bits[6], 0) - 8)?;
    Some(
        it.differ_in(it.bits[5], it.bits[6], HasBundles)?
            && (8..=64).contains(&size)
            && size % 8 == 0,
    )
}

/// The GEP has two indexes, so that the type which it points to, and keeps too, is another.
fn source_type(it: &Trial) -> Option<bool> {
    it.is(it.get("field").address(), SourceType, it.struct_type()?)
}

fn sync_scopes(it: &Trial) -> Option<bool> {
    const SYSTEM_THEN_THREAD: [Option<u8>; 2] = [Some(1), Some(0)];
    let atomics = it.variant_blocks().last()?.instructions().take(10);
    let scopes: Vec<_> = atomics.map(|line| it.byte(line.address(), SyncScope)).collect();
    Some(scopes == SYSTEM_THEN_THREAD.repeat(5))
}

fn call_types(it: &Trial) -> Option<bool> {
    // SAFETY: each is a call of some kind.
    let expected = |call| unsafe { (api().called_type)(call) }.address();
    it.all([it.bits[5], it.get("invoke.cold"), it.get("jump.one")], CallType, expected)
}

fn integers(it: &Trial) -> Option<bool> {
    let of = |name| it.vector(it.get(name).address(), Integers, 4);
    Some(of("shuffle")? == [3, 1] && of("extract")? == [2] && of("insert")? == [1])
}

fn phi_blocks(it: &Trial) -> Option<bool> {
    let blocks = it.variant_blocks();
    let are = |name, indexes: &[usize]| {
        let expected = indexes.iter().map(|&index| blocks[index].address());
        Some(it.after_uses(it.get(name), PhiRoom, indexes.len())?.into_iter().eq(expected))
    };
    Some(are("phi.two", &[1, 2])? && are("phi.three", &[2, 0, 1])?)
}

fn switch_cases(it: &Trial) -> Option<bool> {
    let switch = it.variant_blocks()[3].instructions().last()?;
    if count_operands(switch) == 6 {
        return Some(it.layout[SwitchRoom] == NONE);
    }
    let cases = [operand(it.get("plain"), 0), operand(it.bits[0], 1)];
    let wider = it.variant_blocks()[4].instructions().last()?;
    Some(
        it.after_uses(switch, SwitchRoom, 2)? == cases.map(Value::address)
            && it.after_uses(wider, SwitchRoom, 3)?.get(2) == Some(&cases[0].address()),
    )
}

fn fast_math(it: &Trial, lines: &[Value], field: Field) -> Option<bool> {
    let headers: Vec<_> = lines.iter().map(|&line| it.header(line)).collect();
    if are_distinct(&headers) {
        return Some(it.layout[field] == NONE);
    }
    let flags = it.ints(lines, field)?;
    Some(flags[0] == 0 && are_distinct(&flags) && flags[1..].iter().all(|it| it.is_power_of_two()))
}

fn global_flags(it: &Trial) -> Option<bool> {
    let names =
        ["twin", "plain", "weak", "protected", "unnamed", "local", "near", "exported", "aligned"];
    let flags = it.ints(&names.map(|name| it.get(name)), GlobalFlags)?;
    Some(flags[0] == flags[1] && are_distinct(&flags[1..]))
}

fn preferred_alignment(it: &Trial) -> Option<bool> {
    if it.preferred.is_empty() {
        return Some(it.layout[PreferredAlignment] == NONE);
    }
    let [none, some, more] = it.ints(&it.preferred, PreferredAlignment)?[..] else { return None };
    Some(none as u16 >> 8 == 0 && [some as u16, more as u16] == [0x106, 0x108])
}

fn variable_attributes(it: &Trial) -> Option<bool> {
    let names = ["plain", "attributed", "attributed.twin", "reattributed"];
    let others =
        it.variables.iter().filter(|(name, _)| !names.iter().any(|it| it.as_bytes() == *name));
    Some(
        it.tells_apart(names, VariableAttributes)?
            && it.all(others.map(|&(_, variable)| variable), VariableAttributes, |_| 0)?,
    )
}

fn variable_flags(it: &Trial) -> Option<bool> {
    let variables = ["plain", "attributed", "constant", "initialized"].map(|name| it.get(name));
    Some(it.ints(&variables, VariableFlags)?.iter().map(|flags| flags & 3).eq([0, 0, 1, 2]))
}

fn storage(it: &Trial) -> Option<bool> {
    let of = |node: Metadata| Some(it.shifted(it.read(node.address())?, Storage)? & 0x7f);
    Some([of(it.nodes.empty)?, of(it.nodes.lists[2])?, of(it.nodes.temporary)?] == [0, 1, 2])
}

fn node_operands(it: &Trial) -> Option<bool> {
    let operands = |node: Metadata| {
        let header = it.word(node.address(), NodeHeader)?;
        if it.shifted(header, NodeIsLarge)? & 1 != 0 {
            return it.vector(node.address(), NodeVector, 8);
        }
        let room = (it.shifted(header, NodeRoom)? & 15) * 8;
        let count = it.shifted(header, NodeOperandCount)? & 15;
        Some(it.memory.words(it.place(node.address(), NodeHeader).wrapping_sub(room), count))
    };
    let is_right = |(node, count): (Metadata, usize)| {
        let empties = std::iter::repeat_n(it.nodes.empty, count - 1);
        let expected = empties.chain([it.nodes.subprogram]).map(Metadata::address);
        operands(node).is_some_and(|operands| operands.into_iter().eq(expected))
    };
    Some(it.nodes.lists.into_iter().zip([12, 17, 1]).all(is_right))
}

fn location_atom(it: &Trial) -> Option<bool> {
    if it.atoms.is_empty() {
        return Some(it.layout[LocationAtom] == NONE);
    }
    let atoms: Vec<_> = it.atoms.iter().map(|node| it.word(node.address(), LocationAtom)).collect();
    let has_two_bits = |atom: &Option<usize>| atom.is_some_and(|atom| atom.count_ones() == 2);
    Some(atoms[0]? == 0 && are_distinct(&atoms) && atoms[1..].iter().all(has_two_bits))
}

fn argument_list(it: &Trial) -> Option<bool> {
    let list = it.word(it.records()?[1], RecordValue)?;
    Some(
        isize::from(it.read(list)? as u8) == it.layout[ArgumentListKind]
            && it.vector(list, MetadataPayload, 8)? == it.nodes.wrappers.map(|it| it.0.address()),
    )
}

fn loop_blocks(it: &Trial) -> Option<bool> {
    let [start, end, limit] = it.memory.words(it.place(it.empty_loop, LoopBlocks), 3)[..] else {
        return None;
    };
    Some(start != 0 && end == start && limit.wrapping_sub(start) == LOOP_ROOM * 8)
}

/// The first words that changed when the module was given its assembly.
fn module_assembly(it: &Trial) -> Option<bool> {
    let (before, after) = &it.assembly_words;
    let first = before.iter().zip(after).position(|(old, new)| old != new)?;
    Some(it.layout[ModuleAssembly] == first as isize * 8 && before[first + 1] != after[first + 1])
}
