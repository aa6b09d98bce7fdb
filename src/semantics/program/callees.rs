//! The intrinsics and library functions that are known by name.

use std::sync::Arc;

use super::operation::{Allocation, Lanewise, Meaning, NanRule, Scan, fits};
use crate::ir::Type;
use crate::semantics::{Binary, FloatOp, Kind, Rounding, Shape};

/// `name` comes without `llvm.`
pub fn intrinsic(name: &str, arguments: &[Arc<Shape>], result: &Shape) -> Option<Meaning> {
    // The names of types follow the intrinsic's own, and each of them has a digit.
    let words =
        name.split('.').take_while(|word| !word.contains(|each: char| each.is_ascii_digit()));
    let name = words.collect::<Vec<_>>().join(".");
    let name = name.strip_prefix("experimental.").unwrap_or(&name);
    let signed = name.starts_with('s');
    let meaning = match name {
        "assume" => Meaning::Assume(Vec::new()),
        "donothing" | "sideeffect" | "prefetch" | "stackrestore" | "va_end" | "pseudoprobe"
        | "var.annotation" | "fake.use" => Meaning::Nothing,
        "trap" | "ubsantrap" => Meaning::Trap,
        "is.constant" => Meaning::Unsettled,
        "objectsize" => Meaning::ObjectSize,
        "stacksave" => Meaning::StackSave,
        "lifetime.start" | "lifetime.end" => Meaning::Lifetime { starts: name == "lifetime.start" },
        "memcpy" | "memcpy.inline" | "memmove" => Meaning::Copy { may_overlap: name == "memmove" },
        "memset" | "memset.inline" => Meaning::Fill,
        "masked.load" => Meaning::Masked { writes: false, scattered: false },
        "masked.store" => Meaning::Masked { writes: true, scattered: false },
        "masked.gather" => Meaning::Masked { writes: false, scattered: true },
        "masked.scatter" => Meaning::Masked { writes: true, scattered: true },
        "load.relative" => Meaning::LoadRelative,
        "va_start" => Meaning::VariadicStart,
        "va_copy" => Meaning::VariadicCopy,
        "vector.reverse" => Meaning::ReverseLanes,
        "vector.extract" => Meaning::ExtractLanes,
        "vector.insert" => Meaning::InsertLanes,
        "get.active.lane.mask" => Meaning::ActiveLanes,
        _ if let Some(op) = name.strip_suffix(".with.overflow") => Meaning::WithOverflow {
            op: arithmetic(op.get(1..)?).filter(|&op| op != Binary::Shl)?,
            signed,
        },
        _ if let Some(op) = name.strip_prefix("vector.reduce.") => Meaning::Reduce(reduction(op)?),
        _ => Meaning::Lanewise(lanewise(name)?),
    };
    accepts(&meaning, arguments, result).then_some(meaning)
}

fn arithmetic(name: &str) -> Option<Binary> {
    Some(match name {
        "add" => Binary::Add,
        "sub" => Binary::Sub,
        "mul" => Binary::Mul,
        "shl" => Binary::Shl,
        _ => return None,
    })
}

fn reduction(name: &str) -> Option<Lanewise> {
    Some(match name {
        "add" | "mul" => Lanewise::Integer(arithmetic(name)?),
        "and" => Lanewise::Integer(Binary::And),
        "or" => Lanewise::Integer(Binary::Or),
        "xor" => Lanewise::Integer(Binary::Xor),
        "fadd" => Lanewise::Float(FloatOp::Add),
        "fmul" => Lanewise::Float(FloatOp::Mul),
        "fmax" => lanewise("maxnum")?,
        "fmin" => lanewise("minnum")?,
        "fmaximum" | "fminimum" => lanewise(&name[1..])?,
        "smax" | "smin" | "umax" | "umin" => lanewise(name)?,
        _ => return None,
    })
}

fn lanewise(name: &str) -> Option<Lanewise> {
    let (signed, greatest) = (name.starts_with('s'), name.contains("max"));
    Some(match name {
        "smax" | "smin" | "umax" | "umin" => Lanewise::Extreme { greatest, signed },
        "scmp" | "ucmp" => Lanewise::ThreeWay { signed },
        "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat" => {
            Lanewise::Saturating { op: arithmetic(&name[1..4])?, signed }
        }
        "fshl" | "fshr" => Lanewise::Funnel { left: name == "fshl" },
        "abs" => Lanewise::Absolute,
        "ctpop" => Lanewise::CountOnes,
        "ctlz" | "cttz" => Lanewise::CountZeros { leading: name == "ctlz" },
        "bswap" => Lanewise::Reverse(8),
        "bitreverse" => Lanewise::Reverse(1),
        "expect"
        | "expect.with.probability"
        | "ssa.copy"
        | "threadlocal.address"
        | "arithmetic.fence" => Lanewise::First,
        "launder.invariant.group" | "strip.invariant.group" | "annotation" | "ptr.annotation" => {
            Lanewise::First
        }
        "ptrmask" => Lanewise::PointerMask,
        "fma" => Lanewise::Float(FloatOp::Fma),
        "fmuladd" => Lanewise::MultiplyAdd,
        "sqrt" => Lanewise::Float(FloatOp::Sqrt),
        "canonicalize" => Lanewise::Canonicalize,
        "minnum" | "maxnum" => Lanewise::FloatExtreme { greatest, nan: NanRule::IgnoredIfQuiet },
        "minimum" | "maximum" => Lanewise::FloatExtreme { greatest, nan: NanRule::Spreads },
        "minimumnum" | "maximumnum" => Lanewise::FloatExtreme { greatest, nan: NanRule::Ignored },
        "is.fpclass" => Lanewise::IsClass,
        "fptosi.sat" | "fptoui.sat" => Lanewise::ToIntSaturating { signed: name == "fptosi.sat" },
        _ => return exact_float_function(name),
    })
}

/// Those that C has too, and that never set `errno`.
fn exact_float_function(name: &str) -> Option<Lanewise> {
    let rounding = match name {
        "fabs" => return Some(Lanewise::Magnitude),
        "copysign" => return Some(Lanewise::CopySign),
        "floor" => Rounding::Down,
        "ceil" => Rounding::Up,
        "trunc" => Rounding::Zero,
        "round" => Rounding::Away,
        "rint" | "nearbyint" | "roundeven" => Rounding::Even,
        _ => return None,
    };
    Some(Lanewise::Float(FloatOp::Round(rounding)))
}

pub fn library(name: &str) -> Option<Meaning> {
    let plain = Allocation::default();
    Some(match name {
        "malloc" | "_Znwm" | "_Znam" | "_Znwj" | "_Znaj" => Meaning::Allocate(plain),
        "_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t" => Meaning::Allocate(plain),
        "_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t" => {
            Meaning::Allocate(Allocation { align: Some(1), ..plain })
        }
        "aligned_alloc" => Meaning::Allocate(Allocation { size: 1, align: Some(0), ..plain }),
        "calloc" => Meaning::Allocate(Allocation { count: Some(1), zeroed: true, ..plain }),
        "realloc" => Meaning::Allocate(Allocation { size: 1, moves: true, ..plain }),
        _ if name == "free" || name.starts_with("_ZdlPv") && name != "_ZdlPvS_" => Meaning::Free,
        _ if name.starts_with("_ZdaPv") && name != "_ZdaPvS_" => Meaning::Free,
        "memcpy" | "memmove" => Meaning::Copy { may_overlap: name == "memmove" },
        "memset" => Meaning::Fill,
        "memcmp" | "bcmp" => Meaning::Scan(Scan::CompareBytes { ordered: name == "memcmp" }),
        "strcmp" | "strncmp" => Meaning::Scan(Scan::CompareStrings),
        "strlen" | "strnlen" => Meaning::Scan(Scan::Length),
        "memchr" => Meaning::Scan(Scan::FindByte),
        "strchr" | "strrchr" => Meaning::Scan(Scan::FindCharacter { last: name == "strrchr" }),
        "strcpy" | "stpcpy" => Meaning::Scan(Scan::CopyString { gives_end: name == "stpcpy" }),
        "abs" | "labs" | "llabs" => Meaning::Lanewise(Lanewise::Absolute),
        "ffs" | "ffsl" | "ffsll" => Meaning::Lanewise(Lanewise::FindFirstSet),
        "fmin" | "fminf" | "fminl" => Meaning::Lanewise(lanewise("minnum")?),
        "fmax" | "fmaxf" | "fmaxl" => Meaning::Lanewise(lanewise("maxnum")?),
        _ => Meaning::Lanewise(
            exact_float_function(name)
                .or_else(|| exact_float_function(name.strip_suffix(['f', 'l'])?))?,
        ),
    })
}

/// Whether a call has the types that its meaning needs.
pub fn accepts(meaning: &Meaning, arguments: &[Arc<Shape>], result: &Shape) -> bool {
    let any_of = |signatures: &str| signatures.split(' ').any(|each| fits(each, arguments, result));
    let is_int =
        |index: usize| arguments.get(index).is_some_and(|shape| shape.ty.int_width().is_some());
    let starts_with_pointer = arguments.first().is_some_and(|shape| shape.ty == Type::Ptr(0));
    match meaning {
        Meaning::Nothing | Meaning::Trap => result.lanes.is_empty(),
        Meaning::Lanewise(op) => op.accepts(arguments, result),
        Meaning::WithOverflow { .. } => match arguments {
            [a, b] if a == b && fits("I>I", &arguments[..1], a) => {
                result.lanes.iter().eq(a.lanes.iter().chain(a.lanes.iter().map(|_| &Kind::Int(1))))
            }
            _ => false,
        },
        Meaning::Reduce(op) => {
            result.lanes.len() == 1
                && match op {
                    Lanewise::Float(_) => any_of("FF>F"),
                    Lanewise::FloatExtreme { .. } => any_of("F>F"),
                    _ => any_of("I>I"),
                }
        }
        Meaning::ReverseLanes => any_of("A>A") && arguments[0].lanes == result.lanes,
        Meaning::ExtractLanes => any_of("Ai>A"),
        Meaning::InsertLanes => any_of("AAi>A") && arguments[0].lanes == result.lanes,
        Meaning::ActiveLanes => any_of("II>b"),
        Meaning::Assume(_) => any_of("b>v"),
        Meaning::Unsettled => result.ty == Type::Int(1),
        Meaning::ObjectSize => any_of("pbbb>i"),
        Meaning::Lifetime { .. } => any_of("p>v ip>v"),
        Meaning::StackSave => any_of(">p"),
        Meaning::Copy { .. } => any_of("ppib>v ppi>p"),
        Meaning::Fill => any_of("piib>v pii>p"),
        &Meaning::Masked { writes, scattered } => {
            let signatures = if writes { "apib>v apb>v" } else { "piba>a pba>a" };
            any_of(signatures) && {
                let last = arguments.len() - 1;
                let [value, pointers, mask] =
                    if writes { [0, 1, last] } else { [last, 0, last - 1] }
                        .map(|index| &arguments[index]);
                let lanes = value.lanes.len();
                value.offsets.is_some()
                    && mask.lanes.len() == lanes
                    && pointers.lanes.len() == if scattered { lanes } else { 1 }
                    && (writes || value.lanes == result.lanes)
            }
        }
        Meaning::LoadRelative => any_of("pi>p"),
        Meaning::VariadicStart => any_of("p>v"),
        Meaning::VariadicCopy => any_of("pp>v"),
        Meaning::Allocate(roles) => {
            [Some(roles.size), roles.count, roles.align].into_iter().flatten().all(is_int)
                && result.ty == Type::Ptr(0)
                && (!roles.moves || starts_with_pointer)
        }
        Meaning::Free => starts_with_pointer && result.lanes.is_empty(),
        Meaning::Scan(Scan::Length) => any_of("p>i pi>i"),
        Meaning::Scan(Scan::CompareStrings) => any_of("pp>i ppi>i") && result.bits() > 8,
        Meaning::Scan(Scan::CompareBytes { .. }) => any_of("ppi>i") && result.bits() > 8,
        Meaning::Scan(Scan::FindByte) => any_of("pii>p"),
        Meaning::Scan(Scan::FindCharacter { .. }) => any_of("pi>p"),
        Meaning::Scan(Scan::CopyString { .. }) => any_of("pp>p"),
    }
}

fn is_among(name: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|each| each == name)
}

/// A function of numbers that LLVM folds, and whose last bits differ between libraries.
pub fn is_mathematical(name: &str) -> bool {
    const NAMES: &str =
        "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1
        log log2 log10 log1p logb ilogb pow powi sqrt cbrt hypot erf tgamma fmod remainder fdim fma
        ldexp scalbn nextafter nexttoward lround llround lrint llrint cabs";
    is_among(name, NAMES) || name.strip_suffix(['f', 'l']).is_some_and(|name| is_among(name, NAMES))
}

pub fn only_prints(name: &str) -> bool {
    let name = name.strip_suffix("_unlocked").unwrap_or(name);
    is_among(
        name,
        "printf fprintf vprintf vfprintf iprintf puts fputs putchar putc fputc fwrite perror",
    )
}

/// Whether LLVM may replace a call of this function, from what it knows of the C and C++ libraries.
pub fn is_simplified(name: &str) -> bool {
    const NAMES: &str = "sprintf snprintf vsprintf vsnprintf atoi atol atoll isdigit isascii toascii fls flsl flsll
        bcopy bzero wcslen frexp frexpf frexpl modf modff modfl remquo remquof sincos sincosf nan nanf
        valloc reallocf reallocarray memalign posix_memalign __cxa_atexit atexit strcat strncat strlcat
        strncpy stpncpy strlcpy strdup strndup strpbrk strspn strcspn strstr strtol strtoll strtoul strtoull
        strtod strtof strtold memccpy mempcpy memrchr";
    is_among(name, NAMES)
        || library(name).is_some()
        || ["memset_pattern", "_Znw", "_Zna"].iter().any(|start| name.starts_with(start))
        || name.starts_with("__") && (name.ends_with("_chk") || name.ends_with("_finite"))
}
