//! Gives each element of a struct or array an alloca of its own. One level at a time: an element
//! that is an aggregate itself is surveyed anew.

mod pointers;
mod whole;

use std::collections::{HashMap, HashSet};

use super::live::{name, stem};
use super::{Narrator, aligned_at};
use crate::alloca_survey::{Act, Element, Survey, Use, Verdict};
use crate::llvm::edit::{Builder, Op};
use crate::llvm::{Type, Value};

/// An element, and the alloca that now holds it.
struct Piece {
    element: Element,
    ty: Type,
    alloca: Value,
}

/// Returns the new allocas. Halfway, some uses would see the old alloca and some the new ones, so
/// this is all one step.
pub fn split(survey: &Survey<Value>, narrator: &mut dyn Narrator) -> Vec<Value> {
    let pieces = make_pieces(survey);
    let allocas: Vec<_> = pieces.iter().map(|piece| piece.alloca).collect();
    let bytes = |piece: &Piece| (piece.alloca, piece.element.offset..piece.element.end());
    survey.alloca.share_declarations(&pieces.iter().map(bytes).collect::<Vec<_>>());
    narrator.part(&format!("each element of {} gets an alloca", name(survey.alloca)));

    // A copy within the alloca, or a phi of two of its elements, is two uses by one instruction.
    let mut by_user: HashMap<Value, Vec<&Use<Value>>> = HashMap::new();
    for used in &survey.uses {
        by_user.entry(used.user).or_default().push(used);
    }
    // Names are taken first, while every instruction that they mention still exists.
    let mut seen = HashSet::new();
    let users: Vec<_> = (survey.uses.iter())
        .filter(|used| !matches!(used.act, Act::Offset { .. }) && seen.insert(used.user))
        .map(|used| (used.user, name(used.user)))
        .collect();
    let keeps_markers = survey.uses.iter().all(|used| !marks_a_part(survey, used));
    let mut pointers = pointers::Pointers::new(&pieces);
    for (user, user_name) in users {
        let uses = &by_user[&user];
        let whole: Vec<_> = uses.iter().filter(|used| used.verdict == Verdict::Whole).collect();
        let used = whole.first().map_or(uses[0], |used| used);
        let outcome = match used.verdict {
            Verdict::Whole if whole.len() > 1 => drop_access(user, "onto itself, so it is deleted"),
            Verdict::Whole => whole::rewrite(used, &pieces, survey.slot.shape.size),
            Verdict::Empty => drop_access(user, "and is deleted"),
            Verdict::Marker if keeps_markers => {
                for piece in &pieces {
                    Builder::before(user).lifetime_like(user, piece.alloca);
                }
                drop_access(user, "and is repeated for each element")
            }
            Verdict::Marker => {
                drop_access(user, "and is dropped, since a marker covers only a part")
            }
            _ => {
                narrator.will_edit(user);
                let Some(outcome) = pointers.redirect(user, uses) else { continue };
                outcome
            }
        };
        narrator.part(&format!("{user_name} {} {outcome}", used.reason));
    }

    let old = name(survey.alloca);
    super::erase_with_pointers(survey);
    narrator.part(&format!("nothing uses {old} any more"));
    narrator.step("scalarrepl::split", &survey.why);
    allocas
}

fn make_pieces(survey: &Survey<Value>) -> Vec<Piece> {
    let Op::Alloca { ty, .. } = survey.alloca.op() else {
        unreachable!("a survey is of an alloca")
    };
    let builder = Builder::before(survey.alloca);
    (survey.slot.shape.elements().zip(builder.layout.members(ty)))
        .filter(|(element, _)| element.shape.size > 0)
        .map(|(element, (_, ty))| {
            let align = aligned_at(survey.slot.align, element.offset);
            let alloca = builder.alloca(ty, align, &stem(survey.alloca, element.index));
            Piece { element, ty, alloca }
        })
        .collect()
}

/// Before LLVM 22 a marker may cover some bytes only. No marker at all is always right.
fn marks_a_part(survey: &Survey<Value>, used: &Use<Value>) -> bool {
    let is_short = |length: u64| length < survey.slot.shape.size;
    matches!(used.act, Act::Lifetime { length } if used.offset != 0 || length.is_some_and(is_short))
}

fn drop_access(user: Value, outcome: &str) -> String {
    // Only a load of an empty aggregate has a result.
    if !user.ty().is_void() {
        user.replace_uses_with(user.ty().zero());
    }
    user.erase();
    outcome.to_owned()
}
