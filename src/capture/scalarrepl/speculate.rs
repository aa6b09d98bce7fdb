//! Turns a load of a chosen address into a choice between loads, so that no alloca's address is
//! an operand of a phi or a select.

use rustc_hash::FxHashMap;

use super::Narrator;
use super::live::{name, stem};
use crate::llvm::Value;
use crate::llvm::edit::{Address, Builder, Layout, Op};

const AUTHOR: &str = "scalarrepl::speculate";

/// Whether [`speculate`] can take this phi or select, and if not, why.
pub fn check(merge: Value) -> Result<(), String> {
    plan(merge).map(drop)
}

/// Erases a phi or select of pointers that [`check`] accepts, and leaves any other alone.
pub fn speculate(merge: Value, narrator: &mut dyn Narrator) {
    let Ok(plan) = plan(merge) else { return };
    let merged = name(merge);
    let (casts, why) = match plan {
        Plan::Fold(chosen) => {
            merge.replace_uses_with(chosen);
            (Vec::new(), format!("{merged} always chooses {}", name(chosen)))
        }
        Plan::Unread(casts) => {
            (casts, format!("{merged} is deleted: nothing is loaded through it"))
        }
        Plan::Select(loads, casts) => {
            for (load, alignments) in loads {
                load_both(merge, load, alignments);
            }
            let why = "is safe to load from, so both are loaded and the select chooses a value";
            (casts, format!("each address that {merged} chooses from {why}"))
        }
        Plan::Phi(loads, alignments, casts) => {
            load_in_predecessors(merge, &loads, &alignments);
            let why = "nothing writes memory in between, and no new load can trap";
            (casts, format!("the load through {merged} moves to the predecessors: {why}"))
        }
    };
    casts.into_iter().rev().chain([merge]).for_each(Value::erase);
    narrator.step(AUTHOR, &why);
}

/// The last field is the casts between the merge and its loads, each before its users.
enum Plan {
    Fold(Value),
    Unread(Vec<Value>),
    /// Each load, with the alignment for either address.
    Select(Vec<(Value, [u64; 2])>, Vec<Value>),
    /// The loads, and the alignment for each incoming address.
    Phi(Vec<Value>, Vec<u64>, Vec<Value>),
}

fn plan(merge: Value) -> Result<Plan, String> {
    if let Op::Select { condition, if_true, if_false } = merge.op() {
        let known = condition.as_unsigned().or((if_true == if_false).then_some(1));
        let chosen = known.map(|bit| if bit == 1 { if_true } else { if_false });
        // Unreachable code may choose itself.
        if let Some(chosen) = chosen.filter(|&chosen| chosen != merge) {
            return Ok(Plan::Fold(chosen));
        }
    }
    let (loads, casts) = loads_through(merge)?;
    if loads.is_empty() {
        return Ok(Plan::Unread(casts));
    }
    let Op::Select { if_true, if_false, .. } = merge.op() else {
        let alignments = plan_phi(merge, &loads)?;
        return Ok(Plan::Phi(loads, alignments, casts));
    };
    let both = |load| {
        let safe = |pointer| safe_alignment(merge, pointer, load, load);
        Ok((load, [safe(if_true)?, safe(if_false)?]))
    };
    Ok(Plan::Select(loads.into_iter().map(both).collect::<Result<_, String>>()?, casts))
}

/// The loads, and the casts that lead to them.
fn loads_through(merge: Value) -> Result<(Vec<Value>, Vec<Value>), String> {
    let (mut loads, mut casts, mut pending) = (Vec::new(), Vec::new(), vec![merge]);
    while let Some(pointer) = pending.pop() {
        for user in pointer.uses().into_iter().map(|used| used.user) {
            let stays = user.offset_from_base(Layout::of(merge)) == Some(Address::default());
            match user.op() {
                Op::Load { .. } if !user.is_volatile() && !user.is_atomic() => loads.push(user),
                op if stays || matches!(op, Op::BitCast { .. }) => {
                    casts.push(user);
                    pending.push(user);
                }
                _ => {
                    let (user, merge) = (name(user), name(merge));
                    return Err(format!("{user} uses {merge}, and is not a plain load"));
                }
            }
        }
    }
    Ok((loads, casts))
}

/// The alignment with which `load` can be made from `pointer` before `at`, whatever `merge` chooses.
fn safe_alignment(merge: Value, pointer: Value, load: Value, at: Value) -> Result<u64, String> {
    let known = pointer.pointer_alignment(Layout::of(at)).min(load.alignment());
    [load.alignment(), known]
        .into_iter()
        .find(|&alignment| pointer.is_safe_to_load(load.ty(), alignment, at))
        .ok_or_else(|| {
            format!(
                "a load from {} might trap when {} does not choose it",
                name(pointer),
                name(merge)
            )
        })
}

fn plan_phi(phi: Value, loads: &[Value]) -> Result<Vec<u64>, String> {
    let merged = name(phi);
    if let Some(&far) = loads.iter().find(|load| load.parent() != phi.parent()) {
        return Err(format!("{} loads through {merged} in another block", name(far)));
    }
    if loads.iter().any(|load| load.ty() != loads[0].ty()) {
        return Err(format!("{merged} is loaded as more than one type"));
    }
    let (mut first, mut left, mut is_reached) = (None, loads.len(), true);
    for passed in std::iter::successors(Some(phi), |it| it.next_instruction()) {
        if loads.contains(&passed) {
            first = first.or(Some(passed));
            left -= 1;
        } else if passed.may_write_memory() {
            return Err(format!("{} may write memory between {merged} and its load", name(passed)));
        } else if first.is_none() {
            is_reached &= passed.always_continues();
        }
        if left == 0 {
            break;
        }
    }
    let first = first.filter(|_| left == 0).ok_or_else(|| format!("{merged} is unreachable"))?;
    let alignment_on_edge = |(pointer, block, end): (Value, Value, Value)| {
        // An invoke or a callbr may write memory, and nothing may stand before a catchswitch.
        if end.is_call() || !end.ty().is_void() {
            Err(format!("the load through {merged} cannot move above {}", name(end)))
        } else if is_reached && block.successor_count() == 1 {
            Ok(first.alignment())
        } else {
            safe_alignment(phi, pointer, first, end)
        }
    };
    edges(phi).map(alignment_on_edge).collect()
}

/// Each incoming value, with its block and that block's terminator.
fn edges(phi: Value) -> impl Iterator<Item = (Value, Value, Value)> {
    (phi.operands().zip(phi.incoming_blocks()))
        .filter_map(|(pointer, block)| Some((pointer?, block?, block?.terminator()?)))
}

/// The new loads have no metadata: what it promised held only for the address that was chosen.
fn load_both(select: Value, load: Value, alignments: [u64; 2]) {
    let builder = Builder::before(load);
    let [if_true, if_false] = [(1, "true"), (2, "false")].map(|(operand, side)| {
        let name = stem(load, side);
        builder.load(load.ty(), select.operand(operand), alignments[operand - 1], &name)
    });
    let chosen = builder.select(select.operand(0), if_true, if_false, "");
    chosen.copy_metadata(select, &["prof", "unpredictable"]);
    chosen.take_name(load);
    load.replace_uses_with(chosen);
    load.erase();
}

fn load_in_predecessors(phi: Value, loads: &[Value], alignments: &[u64]) {
    let ty = loads[0].ty();
    let values = Builder::before(phi).located_at(loads[0]).phi(ty, &stem(phi, "ld"));
    // A block that comes twice, as from a switch, must bring the same value both times.
    let mut loaded = FxHashMap::default();
    for ((pointer, block, end), &alignment) in edges(phi).zip(alignments) {
        let load = || Builder::before(end).load(ty, pointer, alignment, &stem(pointer, "val"));
        values.add_incoming(*loaded.entry(block).or_insert_with(load), block);
    }
    for &load in loads {
        load.replace_uses_with(values);
        load.erase();
    }
}

#[cfg(test)]
mod tests {
    use crate::capture::scalarrepl::tests::check;

    const STORED: &str = "%a = alloca i64; store i64 %n, ptr %a";

    #[test]
    fn both_sides_of_a_select_are_loaded_only_if_that_cannot_trap() {
        let choose =
            "%p = select i1 %c, ptr %a, ptr %in; %r = load i64, ptr %p, !noundef !{}; ret i64 %r";
        check(&format!("{STORED}; {choose}"), &["%a = alloca", "load i64, ptr %p"], &[]);
        check(
            &format!("store i64 1, ptr %in; {STORED}; {choose}"),
            &["%r = select i1 %c, i64 %n, i64 %r.false"],
            &["alloca", "noundef"],
        );
    }

    #[test]
    fn a_load_moves_above_a_phi_only_if_it_reads_the_same_and_cannot_trap() {
        let diamond = |from_entry: &str, from_side: &str, between: &str| {
            format!(
                "entry:; {STORED}; switch i64 %n, label %side [i64 1, label %join i64 2, label %join]
                 side:; br label %join
                 join:; %p = phi ptr [{from_entry}, %entry], [{from_entry}, %entry], [{from_side}, %side]
                 {between}; %r = load i64, ptr %p; ret i64 %r"
            )
        };
        let moved = "%p.ld = phi i64 [ %n, %entry ], [ %n, %entry ], [ %in.val, %side ]";
        check(&diamond("%a", "%in", ""), &[moved], &["alloca"]);
        for (from_entry, from_side, between) in [
            ("%in", "%a", ""),
            ("%a", "%in", "store i64 0, ptr %out"),
            ("%a", "%in", "call void @use(ptr null) memory(none)"),
        ] {
            check(&diamond(from_entry, from_side, between), &["%a = alloca", "phi ptr"], &[]);
        }
    }
}
