//! CO-RE access chains, and the relocations that they become; `docs/guide/bpf.md` explains the pane.

mod chain;
mod draw;
mod json;
mod link;
mod notes;
mod predict;
mod relocation;
mod sites;
mod source;
mod spelling;
#[cfg(test)]
mod tests;

pub use json::json;
pub use relocation::Relocation;
pub use spelling::Spelling;

use super::{LensInput, keyed};
use crate::ir::{Function, Module, Placed};
use crate::text::Picture;
use chain::{Chain, Outcome};
use sites::{Intrinsic, Sites, is_passthrough, loaded_relocation};

/// A bitfield read asks up to six questions, each on a copy of the chain.
const QUESTIONS_NEARBY: usize = 6;

pub fn fits(input: LensInput) -> bool {
    let is_ours = |function: &Function, key: u32| {
        keyed(function, key).is_some_and(|placed| {
            Intrinsic::of(placed).is_some()
                || is_passthrough(placed)
                || loaded_relocation(placed).is_some()
        })
    };
    match input.step {
        Some(step) => step
            .changed
            .first()
            .is_some_and(|&key| is_ours(input.function, key) || is_ours(step.before, key)),
        None => input.cursor.is_some_and(|key| is_ours(input.function, key)),
    }
}

pub fn draw(input: LensInput) -> Picture {
    let sites = Sites::new(input.module, input.function);
    let before = input.step.map(|step| Sites::new(input.module, step.before));
    let mut picture = Picture::default();
    let (chosen, focus) = match input.is_whole {
        true => (sites.instructions().filter(|placed| sites.is_site(placed)).collect(), None),
        false => match focus(input, &sites) {
            Some(focus) => (neighbours(&sites, focus), Some(focus.key)),
            None => return picture,
        },
    };
    let mut chains: Vec<Chain> = chosen.into_iter().map(|site| Chain::at(&sites, site)).collect();
    for group in chains.chunk_by_mut(|one, other| ask_of_one_field(&sites, one, other)) {
        match group.iter().position(|chain| Some(chain.site.key) == focus) {
            Some(place) => group[..=place].rotate_right(1),
            None if focus.is_some() => continue,
            None => {}
        }
        picture.gap();
        let collapsed =
            before.as_ref().and_then(|it| Some((it, collapsed(input, &sites, it, &group[0])?)));
        match collapsed.filter(|_| focus.is_some() || group.len() == 1) {
            Some((before, chain)) => draw::stack(&mut picture, before, &[chain], input.width),
            None => draw::stack(&mut picture, &sites, group, input.width),
        }
    }
    picture
}

/// Says what became the relocation that the instruction `key` passes on.
pub fn caption(module: &Module, function: &Function, key: u32) -> Option<String> {
    let sites = Sites::new(module, function);
    let chain = Chain::at(&sites, sites.site_of(sites.keyed(key)?)?);
    let (relocation, expression) = (chain.relocation()?, source::expression(&sites, &chain));
    Some(match chain.base {
        Some(_) => format!("{expression} becomes relocation {relocation}"),
        None => format!(
            "{} of {expression} becomes relocation {relocation}",
            relocation.question().words()
        ),
    })
}

/// The site that the cursor or the step is about, or else the nearest.
fn focus<'a>(input: LensInput, sites: &Sites<'a>) -> Option<&'a Placed> {
    let (changed, replaced) = input.step.map_or((&[][..], &[][..]), |it| (it.changed, it.replaced));
    let heir = |key| replaced.iter().find(|&&(old, _)| old == key).map_or(key, |&(_, new)| new);
    let keys = input.cursor.iter().chain(changed.iter().take(QUESTIONS_NEARBY));
    let present: Vec<&Placed> = keys.filter_map(|&key| sites.keyed(heir(key))).collect();
    let about = |&placed: &&'a Placed| {
        sites
            .site_of(placed)
            .or_else(|| placed.operands.iter().find_map(|it| sites.site_giving(it)))
    };
    present.iter().find_map(about).or_else(|| {
        let (above, below) = around(sites, present.first().map(|placed| placed.key));
        let by_distance =
            (0..above.len().max(below.len())).flat_map(|far| [below.get(far), above.get(far)]);
        by_distance.flatten().copied().find(|placed| sites.is_site(placed))
    })
}

/// The instructions before `key`, and those from it on, each with the nearest first.
fn around<'a>(sites: &Sites<'a>, key: Option<u32>) -> (Vec<&'a Placed>, Vec<&'a Placed>) {
    let mut above: Vec<&Placed> = sites.instructions().collect();
    let below = above.split_off(above.iter().position(|it| Some(it.key) == key).unwrap_or(0));
    above.reverse();
    (above, below)
}

/// `focus` among the sites around it, in order.
fn neighbours<'a>(sites: &Sites<'a>, focus: &'a Placed) -> Vec<&'a Placed> {
    let (above, below) = around(sites, Some(focus.key));
    let nearest = |all: &[&'a Placed]| -> Vec<&'a Placed> {
        all.iter().copied().filter(|placed| sites.is_site(placed)).take(QUESTIONS_NEARBY).collect()
    };
    nearest(&above).into_iter().rev().chain([focus]).chain(nearest(&below[1..])).collect()
}

fn ask_of_one_field<'a>(sites: &Sites<'a>, one: &Chain<'a>, other: &Chain<'a>) -> bool {
    let is_question =
        |chain: &Chain| chain.site.ty.int_width().is_some() && !chain.links.is_empty();
    let access = |chain: &Chain| chain.relocation()?.access_string();
    is_question(one)
        && is_question(other)
        && one.root == other.root
        && access(one).is_some_and(|string| Some(string) == access(other))
        && source::expression(sites, one) == source::expression(sites, other)
}

/// The calls that this step turned into `made`, as they stood before it.
fn collapsed<'a>(
    input: LensInput,
    sites: &Sites<'a>,
    before: &Sites<'a>,
    made: &Chain<'a>,
) -> Option<Chain<'a>> {
    let mut calls = input.step?.replaced.iter().filter_map(|&(old, new)| {
        let call = before.keyed(old).filter(|call| Intrinsic::of(call).is_some())?;
        (sites.site_of(sites.keyed(new)?)?.key == made.site.key).then_some(call)
    });
    let chain = Chain::at(before, calls.next()?);
    let is_as_predicted =
        matches!(made.outcome, Outcome::Made(_)) && chain.relocation() == made.relocation();
    is_as_predicted.then(|| Chain { outcome: made.outcome.clone(), ..chain })
}
