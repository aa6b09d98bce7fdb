//! What is worth saying about a chain, beyond its frames.

use super::chain::Chain;
use super::sites::{Intrinsic, Sites, is_passthrough};
use super::source;

/// Where a bitfield is accessed without `field.info`, the IR and the relocation may mean different bytes.
pub fn warning(chain: &Chain) -> Option<String> {
    let link = chain.links.last().filter(|link| link.key == Some(chain.site.key))?;
    let field = link.field().filter(|it| it.ty.is_bitfield() && chain.relocation().is_some())?;
    let (relocated, (_, in_ir)) = (link.offset().ok()?, link.in_ir?);
    let container = link.container.bare()?;
    let members = container.list("elements");
    let there = members.iter().rfind(|it| it.number("offset") <= u64::from(relocated) * 8)?;
    (in_ir != u64::from(relocated)).then(|| {
        format!(
            "The IR keeps `{}` at byte {in_ir} of {}, but the relocation gives byte {relocated}, \
             its aligned word: a plain access goes to `{}`. Use BPF_CORE_READ_BITFIELD.",
            field.ty.name(),
            container.spell(0),
            there.name(),
        )
    })
}

pub fn notes<'a>(sites: &Sites<'a>, chain: &Chain<'a>) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(root) = &chain.root
        && let Some(stem) = source::flavour_of(root.name())
    {
        notes.push(format!(
            "{} matches {stem} at load time: the offsets here are stand-ins.",
            root.name()
        ));
    }
    notes.extend(start(sites, chain));
    for link in &chain.links {
        let Some(call) = link.key.and_then(|key| sites.keyed(key)) else { continue };
        let onward = sites.users(call).into_iter().filter(|it| sites.continues(call, it)).count();
        let chains = onward + usize::from(sites.is_site(call));
        if let Some(name) = call.name.as_ref().filter(|_| chains > 1) {
            notes.push(format!(
                "Forks {chains} ways at %{name}: each has its own relocation from the base."
            ));
        }
    }
    notes.extend(end(sites, chain));
    for link in &chain.links {
        if let Some((index, _)) = link.in_ir.filter(|&(index, _)| index != u64::from(link.index))
            && let Some(name) = link.member().filter(|name| !name.is_empty())
        {
            notes.push(format!(
                "`{name}` is member {} in C, and field {index} in the IR.",
                link.index
            ));
        }
    }
    notes
}

/// Why the chain starts where it does, if another one gives its base.
fn start<'a>(sites: &Sites<'a>, chain: &Chain<'a>) -> Option<String> {
    let source = sites.source_of(chain.base?)?;
    if let Some(before) = sites.link(source) {
        let (found, wanted) = (before.spell_field(), chain.links.first()?.container.spell(0));
        return Some(format!(
            "Broken by a cast: {} points to {found}, but is used as {wanted}.",
            chain.base?
        ));
    }
    let slot = sites.function.defining(source.load()?.pointer)?;
    let mut stored = sites.direct_users(slot).filter_map(|user| user.store());
    let stem = stored.find_map(|store| sites.site_giving(store.value))?;
    let stem = source::expression(sites, &Chain::at(sites, stem));
    slot.alloca().map(|_| {
        format!("Cut by a pointer variable, which is given &{stem}: that is relocated apart.")
    })
}

/// What ends the chain.
fn end<'a>(sites: &Sites<'a>, chain: &Chain<'a>) -> Option<String> {
    let last =
        sites.users(chain.site).into_iter().find(|it| is_passthrough(it)).unwrap_or(chain.site);
    let user = sites.users(last).into_iter().find(|user| !sites.continues(last, user))?;
    if let Some(next) = sites.link(user) {
        Some(format!("Ends at a cast to {}, where a new chain starts.", next.container.spell(0)))
    } else if let Some(gep) = user.gep().filter(|_| sites.relocated_by(user).is_none()) {
        Some(match gep.indices.iter().find(|index| !index.is_constant()) {
            Some(index) => {
                format!("Ends at the variable index {index}, whose stride is not relocated.")
            }
            None => "Ends at a plain getelementptr, whose offset is not relocated.".into(),
        })
    } else {
        let callee = source::helper(sites, user).filter(|_| Intrinsic::of(user).is_none())?;
        Some(format!("Passed to {callee}."))
    }
}
