//! What BPFAbstractMemberAccessPass and BPFPreserveDITypePass will make of a chain.

use super::chain::{Chain, Outcome};
use super::link::Refusal;
use super::relocation::{Question, Relocation};
use super::sites::{Intrinsic, Sites};
use crate::ir::name::unquote;
use crate::ir::{Module, Placed, Value};
use crate::lens::debug_node::DebugNode;

/// Also fills in the chain's root and enumerator.
pub fn outcome<'a>(sites: &Sites<'a>, chain: &mut Chain<'a>, intrinsic: Intrinsic) -> Outcome {
    let (site, triple) = (chain.site, &sites.module.triple);
    let predicted = match intrinsic {
        Intrinsic::TypeInfo | Intrinsic::EnumValue | Intrinsic::TypeId => {
            of_type(sites, chain, intrinsic).map(Outcome::Predicted)
        }
        _ => of_field(sites, chain, intrinsic),
    };
    let source = chain.base.and_then(|base| sites.source_of(base)?.callee_name());
    let units = sites.module.named_metadata("llvm.dbg.cu");
    Outcome::Plain(if !triple.starts_with("bpf") {
        let target = if triple.is_empty() { "not given" } else { triple };
        format!("the target is {target}, and only BPF has the pass: try --triple bpfel")
    } else if units.is_none_or(|units| units.operands.is_empty()) {
        "the pass skips a module with no debug info: compile with -g".into()
    } else if source == Some("llvm.preserve.static.offset") {
        "the record is marked preserve_static_offset, so its offsets are fixed".into()
    } else if predicted.is_ok() && !sites.is_site(site) {
        "nothing uses the result".into()
    } else {
        return predicted.unwrap_or_else(|why| Outcome::Aborts(site.key, why));
    })
}

const NO_TYPE: &str = "the call has no !llvm.preserve.access.index, which names its debug type";

fn of_field<'a>(
    sites: &Sites<'a>,
    chain: &mut Chain<'a>,
    intrinsic: Intrinsic,
) -> Result<Outcome, Refusal> {
    let is_info = intrinsic == Intrinsic::FieldInfo;
    let kind = if is_info { flag(chain.site) } else { Some(0) };
    let question = kind.and_then(Question::numbered).filter(|it| it.is_about_field());
    let question = question.ok_or("field.info takes a kind from 0 to 5")?;
    if chain.links.is_empty() {
        let untyped = chain
            .base
            .and_then(|base| sites.source_of(base))
            .filter(|it| Intrinsic::of(it).is_some());
        return match untyped.filter(|it| sites.attached_type(it).is_none()) {
            Some(call) => Ok(Outcome::Aborts(call.key, NO_TYPE.into())),
            None if is_info => Err("the argument of field.info is not a field access".into()),
            None => Err(NO_TYPE.into()),
        };
    }
    let Some((root, first, leading)) = root(chain) else {
        let why = "the elements are not structs or unions, so there is no record to relocate in";
        return if is_info { Err(why.into()) } else { Ok(Outcome::Plain(why.into())) };
    };
    chain.root = Some(root.clone());
    let links = &chain.links[leading..];
    let is_big_endian = ["bpfeb", "bpf_be"].iter().any(|it| sites.module.triple.starts_with(it));
    let mut value = first.wrapping_mul(root.bare().map_or(0, |record| record.bytes()));
    for (place, link) in links.iter().enumerate() {
        let asked = if place + 1 == links.len() { question } else { Question::ByteOffset };
        value = match link.answer(asked, value, is_big_endian) {
            Ok(value) => value,
            Err(why) if asked == question => return Err(why),
            Err(why) => return Ok(Outcome::Aborts(link.key.unwrap_or(chain.site.key), why)),
        };
    }
    Ok(Outcome::Predicted(Relocation::Access {
        root: root.name().into(),
        question,
        value: if question == Question::FieldExists { 1 } else { value.into() },
        indices: [first].into_iter().chain(links.iter().map(|link| link.index)).collect(),
    }))
}

/// The first record on the chain, its index counted from the base, and how many links lead to it.
fn root<'a>(chain: &Chain<'a>) -> Option<(DebugNode<'a>, u32, usize)> {
    let mut first = chain.skipped;
    for (place, link) in chain.links.iter().enumerate() {
        if link.kind() != "array" {
            return Some((link.container.unqualified()?, first, place));
        }
        let container = link.container.bare()?;
        let element = container.base()?.bare()?;
        let (stride, is_innermost) = match (container.tag(), element.tag()) {
            ("array", _) => (container.count_from(1), container.dimensions().len() == 1),
            (_, "array") => (element.count_from(0), false),
            _ => (1, true),
        };
        first = first.wrapping_add(link.index.wrapping_mul(stride));
        if is_innermost {
            return element.is_record().then_some((element, first, place + 1));
        }
    }
    None
}

fn of_type<'a>(
    sites: &Sites<'a>,
    chain: &mut Chain<'a>,
    intrinsic: Intrinsic,
) -> Result<Relocation, Refusal> {
    use Question::*;
    let root = sites.attached_type(chain.site).and_then(|ty| ty.unqualified()).ok_or(NO_TYPE)?;
    chain.root = Some(root.clone());
    let questions: &[Question] = match intrinsic {
        Intrinsic::TypeInfo => &[TypeExists, TypeSize, TypeMatches],
        Intrinsic::EnumValue => &[EnumeratorExists, EnumeratorValue],
        _ => &[LocalTypeId, KernelTypeId],
    };
    let question = flag(chain.site).and_then(|flag| questions.get(flag as usize));
    let question = *question
        .ok_or_else(|| format!("the last argument must be from 0 to {}", questions.len() - 1))?;
    let (mut value, mut index) = (1, 0);
    match question {
        KernelTypeId if root.name().is_empty() => {
            return Err(format!("{} has no name to look up in the kernel", root.spell(0)));
        }
        LocalTypeId | KernelTypeId => return Ok(Relocation::TypeId { number: None, question }),
        TypeSize => value = root.bare().map_or(0, |ty| ty.bytes().into()),
        EnumeratorExists | EnumeratorValue => {
            let text = chain.site.operands.get(1).and_then(|it| string(sites.module, it));
            let parts = text.as_ref().and_then(|text| text.trim_end_matches('\0').split_once(':'));
            let (name, number) = parts.ok_or("the second argument must be a string NAME:VALUE")?;
            let all = root.bare().map(|ty| ty.list("elements")).unwrap_or_default();
            index = all.iter().position(|it| it.name() == name).unwrap_or(0) as u32;
            chain.enumerator = Some(name.into());
            if question == EnumeratorValue {
                value = number
                    .parse()
                    .map_err(|_| format!("{number} is not a signed 64-bit number"))?;
            }
        }
        _ => {}
    }
    Ok(Relocation::Access { root: root.name().into(), question, value, indices: vec![index] })
}

fn flag(call: &Placed) -> Option<u64> {
    call.call()?.arguments.last()?.unsigned()
}

fn string(module: &Module, pointer: &Value) -> Option<String> {
    let pointer = pointer.expression().and_then(|it| it.operands.first()).unwrap_or(pointer);
    let global = module.global(pointer.global()?)?;
    Some(unquote(global.initializer.as_ref()?.text.strip_prefix('c')?).into_owned())
}
