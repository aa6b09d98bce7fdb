//! Finds the edits that turn one list of operands into another, in one pass.

use super::Id;
use super::wire::{List, Splice};

/// How far ahead the two lists are searched for a place at which they agree again.
const REACH: usize = 8;
/// They do when this many operands in a row are equal.
const AGREEMENT: usize = 4;

impl List {
    /// The edits are few when LLVM has added, removed or exchanged a few inputs or cases. It has no base yet.
    pub fn between(mut old: &[Id], mut new: &[Id]) -> List {
        let mut list = List::default();
        // Lists of one length stay aligned, so that each operand is paired with its replacement.
        let may_shift = old.len() != new.len();
        let tail = common(old.iter().rev(), new.iter().rev());
        (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
        loop {
            let kept = common(old.iter(), new.iter());
            (old, new) = (&old[kept..], &new[kept..]);
            if old.is_empty() && new.is_empty() {
                return list;
            }
            let (removed, inserted) = difference(old, new, may_shift);
            list.inserted.extend(&new[..inserted]);
            (old, new) = (&old[removed..], &new[inserted..]);
            let [kept, removed, inserted] = [kept, removed, inserted].map(|count| count as u32);
            match list.splices.last_mut().filter(|_| kept == 0) {
                Some(last) => {
                    (last.removed, last.inserted) =
                        (last.removed + removed, last.inserted + inserted)
                }
                None => list.splices.push(Splice { kept, removed, inserted }),
            }
        }
    }
}

fn common<'a>(one: impl Iterator<Item = &'a Id>, other: impl Iterator<Item = &'a Id>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).count()
}

/// How many operands at the front of each list have no partner in the other.
fn difference(old: &[Id], new: &[Id], may_shift: bool) -> (usize, usize) {
    let shorter = old.len().min(new.len());
    if shorter == 0 {
        return (old.len(), new.len());
    }
    let agree = |&(removed, inserted): &(usize, usize)| {
        let ahead = |list: &[Id], at: usize| -> Option<[Id; AGREEMENT]> {
            list.get(at..)?.first_chunk().copied()
        };
        ahead(old, removed).is_some_and(|next| Some(next) == ahead(new, inserted))
    };
    let guesses = (1..=REACH).flat_map(|count| [(count, count), (count, 0), (0, count)]);
    let mut guesses = guesses.filter(|(removed, inserted)| may_shift || removed == inserted);
    guesses.find(agree).unwrap_or((shorter.min(2), shorter.min(2)))
}

/// Applies `splices` to `from`, and hands `lose` each stretch that they remove. `None` if they do not fit.
pub(super) fn apply(
    mut from: &[Id],
    splices: impl Iterator<Item = Splice>,
    mut inserted: &[Id],
    mut lose: impl FnMut(&[Id]),
) -> Option<Vec<Id>> {
    let mut result = Vec::with_capacity(from.len() + inserted.len());
    for splice in splices {
        result.extend(from.split_off(..splice.kept as usize)?);
        lose(from.split_off(..splice.removed as usize)?);
        result.extend(inserted.split_off(..splice.inserted as usize)?);
    }
    result.extend(from);
    inserted.is_empty().then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edits(old: &[Id], new: &[Id]) -> List {
        let list = List::between(old, new);
        let result = apply(old, list.splices.iter().copied(), &list.inserted, |_| ());
        assert_eq!(result.as_deref(), Some(new));
        list
    }

    #[test]
    fn the_edits_lead_from_any_list_to_any_other() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut list = || Vec::from_iter((0..random.usize(..40)).map(|_| Id(random.u32(..3))));
            edits(&list(), &list());
        }
    }

    #[test]
    fn each_way_to_edit_a_phi_costs_only_what_it_changes() {
        let inputs: Vec<[Id; 2]> = (0..500).map(|n| [Id(n % 2), Id(10 + n)]).collect();
        let ways: [fn(&mut Vec<[Id; 2]>); 5] = [
            |phi| _ = phi.remove(100),
            |phi| _ = phi.swap_remove(100),
            |phi| phi.push([Id(0), Id(9)]),
            |phi| phi[100][0] = Id(9),
            |phi| _ = (phi.remove(400), phi.remove(200), phi.remove(7)),
        ];
        for way in ways {
            let mut edited = inputs.clone();
            way(&mut edited);
            let list = edits(inputs.as_flattened(), edited.as_flattened());
            assert!(list.splices.len() <= 3 && list.inserted.len() <= 2, "{list:?}");
        }
    }
}
