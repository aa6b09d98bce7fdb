//! Replaces an alloca that is only a copy of a constant global with that global.

use super::Narrator;
use super::live::name;
use crate::alloca_survey::{Act, Survey};
use crate::llvm::Value;

/// A read before the copy saw undefined bytes, so it may as well see the constant's.
pub fn replace(survey: &Survey<Value>, narrator: &mut dyn Narrator) {
    let alloca = survey.alloca;
    let copy = survey.uses.iter().find(|used| used.act.writes()).expect("there is a copy").user;
    let source = copy.operand(1);
    for used in survey.uses.iter().filter(|used| matches!(used.act, Act::Lifetime { .. })) {
        let why = format!("{} is deleted: a global lives as long as the program", name(used.user));
        used.user.erase();
        narrator.part(&why);
    }
    let why = format!("{} is deleted: it is the only write, and copies a constant", name(copy));
    copy.erase();
    narrator.part(&why);
    alloca.replace_uses_with(source);
    alloca.erase();
    narrator.step("scalarrepl::constant", &survey.why);
}
