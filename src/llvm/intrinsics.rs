//! Reads an intrinsic's signature from LLVM's own table.

use super::Value;
use super::api::{SmallVector, api, release, version, with_vector};
use crate::release::Descriptors;
use crate::trace::{ElementClass, TypePattern};

/// An `IITDescriptor`. A type is one of these, followed by those of its parts.
#[derive(Clone, Copy)]
#[repr(C)]
struct Descriptor {
    kind: u32,
    field: u32,
    /// Set only for a vector.
    is_scalable: std::mem::MaybeUninit<u8>,
}

const VECTOR: u32 = 11;

/// The result, then the parameters. `None` for what is no intrinsic, and in a release that is not
/// known, whose table may have another form.
pub fn required_signature(function: Value) -> Option<Vec<TypePattern>> {
    let name = function.name();
    if release().major != version()[0] || !name.starts_with(b"llvm.") {
        return None;
    }
    // SAFETY: the name's bytes are live.
    let id = unsafe { (api().intrinsic_named)(name.as_ptr(), name.len()) } as usize;
    if id == 0 {
        return None;
    }
    let form = release().descriptors;
    let mut returned = [0usize; 8];
    // SAFETY: the id is an intrinsic's, and the vector has LLVM's layout. The newer form also
    // returns a tuple, through a first argument that `returned` is larger than.
    let all = unsafe {
        let fill = |list: *mut SmallVector<Descriptor>| match form {
            Descriptors::Separate => {
                (api().intrinsic_descriptors)(returned.as_mut_ptr() as usize, id, list as usize)
            }
            _ => (api().intrinsic_descriptors)(id, list as usize, 0),
        };
        with_vector(fill, <[Descriptor]>::to_vec)
    };
    let (mut rest, mut types) = (all.iter(), Vec::new());
    while rest.len() > 0 {
        types.push(next_type(&mut rest, form)?);
    }
    Some(types)
}

fn next_type(rest: &mut std::slice::Iter<Descriptor>, form: Descriptors) -> Option<TypePattern> {
    let &Descriptor { kind, field, is_scalable } = rest.next()?;
    let mmx = if release().major == 19 { "x86_mmx" } else { "<1 x i64>" };
    let simple =
        ["void", "...", mmx, "token", "metadata", "half", "bfloat", "float", "double", "fp128"];
    let special = ["x86_amx", "ppc_fp128", "target(\"aarch64.svcount\")"];
    let is_packed = form != Descriptors::Separate;
    let exact = match kind {
        0..10 => simple[kind as usize].to_owned(),
        10 => format!("i{field}"),
        VECTOR => {
            let TypePattern::Exact(element) = next_type(rest, form)? else { return None };
            // SAFETY: LLVM sets this for a vector.
            let scale = if unsafe { is_scalable.assume_init() } == 0 { "" } else { "vscale x " };
            format!("<{scale}{field} x {element}>")
        }
        12 if field == 0 => "ptr".to_owned(),
        12 => format!("ptr addrspace({field})"),
        13 => {
            let fields = (0..field).map(|_| next_type(rest, form));
            return fields.collect::<Option<_>>().map(TypePattern::Struct);
        }
        24..=26 if is_packed => special[kind as usize - 24].to_owned(),
        14..=16 if !is_packed => special[kind as usize - 14].to_owned(),
        _ => return dependent_type(kind, field, rest, form),
    };
    Some(TypePattern::Exact(exact))
}

/// An open type, or one that follows from it.
fn dependent_type(
    kind: u32,
    field: u32,
    rest: &mut std::slice::Iter<Descriptor>,
    form: Descriptors,
) -> Option<TypePattern> {
    use Descriptors::{Packed, PackedWithHalves, Separate};
    use ElementClass::{Any, Float, Integer, Pointer};
    use TypePattern::*;
    let of = if form == Separate { field & 0xff } else { field >> 3 };
    let (low, high) = (field & 0xffff, field >> 16);
    let open = |element, is_vector| Open { number: of, element, is_vector };
    Some(match (form, kind) {
        (Separate, 19) => open(
            *[Any, Integer, Float, Pointer].get((field >> 8 & 0xf) as usize)?,
            *[None, Some(true), Some(false)].get((field >> 12 & 0xf) as usize)?,
        ),
        (Packed | PackedWithHalves, 14) => match field & 7 {
            0 => open(Any, None),
            1 => open(Integer, None),
            2 => open(Float, None),
            3 => open(Any, Some(true)),
            4 => open(Pointer, Some(false)),
            _ => Same(of),
        },
        (Separate, 20) => Same(of),
        (Separate, 21) | (Packed | PackedWithHalves, 15) => Wider(of),
        (Separate, 22) | (Packed | PackedWithHalves, 16) => Narrower(of),
        (PackedWithHalves, 17) => Part { of, parts: 2 },
        (Separate, 23) | (Packed, 17) => Part { of: low, parts: high },
        (Separate, 24) | (Packed | PackedWithHalves, 18) => {
            Lanes { of, element: next_type(rest, form)?.into() }
        }
        (Separate, 29) => Pointers(high),
        (Packed | PackedWithHalves, 19) => Pointers(low),
        (Separate, 25) | (Packed | PackedWithHalves, 20) => Element(of),
        (Separate, 26) | (Packed | PackedWithHalves, 21) => Split { of, parts: 2 },
        (Separate, 27) | (Packed | PackedWithHalves, 22) => Split { of, parts: 4 },
        (Separate, 28) | (Packed | PackedWithHalves, 23) => Integers(of),
        _ => return None,
    })
}
