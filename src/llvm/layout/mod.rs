//! The layout of the loaded library's objects. No field is read in place before it is proved.

mod behaviour;
mod proofs;
mod specimens;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicIsize, Ordering};

use anyhow::{Context, Result, bail};

use super::api::field;
pub(super) use crate::release::layout::Field;
use crate::release::layout::{Layout, NONE};
use proofs::{PROOFS, Proof};
use specimens::Specimens;

static ADOPTED: [AtomicIsize; Field::COUNT] = [const { AtomicIsize::new(NONE) }; Field::COUNT];

/// Proves the release's table, or calibrates one, and then tries the code that reads through it.
pub fn adopt() -> Result<()> {
    let specimens = Specimens::make().context("it cannot read a small module")?;
    let unexpected = "its objects are not laid out as irstep expects";
    let layout = match Layout::of(super::version()[0]) {
        Some(layout) => prove(&layout, &specimens).map(|()| layout),
        None => calibrate(&specimens),
    };
    let layout = layout.context(unexpected)?;
    Field::all().for_each(|field| ADOPTED[field as usize].store(layout[field], Ordering::Relaxed));
    behaviour::check(&specimens).context(unexpected)
}

fn prove(layout: &Layout, specimens: &Specimens) -> Result<()> {
    match PROOFS.iter().find(|proof| !proof.holds(layout, specimens)) {
        Some(Proof { fields, .. }) => bail!("{fields:?}"),
        None => Ok(()),
    }
}

/// Where a proof fails, searches for the one number that mends it. Every release starts from the
/// oldest table, so the tests can hold the result against each newer one.
fn calibrate(specimens: &Specimens) -> Result<Layout> {
    let mut layout = Layout::oldest();
    for proof in PROOFS {
        if proof.holds(&layout, specimens) {
            continue;
        }
        let changes = (proof.fields.iter())
            .flat_map(|&field| field.candidates().map(move |number| (field, number)));
        let mut mended = changes.map(|(field, number)| {
            let mut changed = layout.clone();
            changed[field] = number;
            changed
        });
        let found = mended.find(|changed| proof.holds(changed, specimens));
        layout = found.with_context(|| format!("{:?}", proof.fields))?;
    }
    Ok(layout)
}

#[inline]
pub(super) fn number(field: Field) -> isize {
    ADOPTED[field as usize].load(Ordering::Relaxed)
}

#[inline]
pub(super) fn has(field: Field) -> bool {
    number(field) != NONE
}

/// The mask of a bit, which is 0 where the release lacks it.
#[inline]
pub(super) fn bit(field: Field) -> u64 {
    mask(number(field))
}

#[inline]
fn mask(position: isize) -> u64 {
    1u64.checked_shl(position as u32).unwrap_or(0)
}

#[inline]
pub(super) fn place(object: usize, field: Field) -> usize {
    object.wrapping_add_signed(number(field))
}

/// # Safety
/// `object` must be live, and of a class that has the field, and the field must be a `T`.
#[inline]
pub(super) unsafe fn read<T: Copy>(object: usize, which: Field) -> T {
    // SAFETY: as the caller promises.
    unsafe { field(object, number(which)) }
}
