//! Infers which of InstCombine's visitors made a rewrite whose stack shows only the driver.
//!
//! An edit in place is heard before the visitor is called, and the library's compiler has inlined
//! some visitors or ended them with a jump. The driver picks the visitor by the opcode alone.

use crate::ir::Opcode;
use crate::passes::frames::INFERRED;
use crate::release::Release;
use crate::trace::wire::{Change, Edit, Rewrite};
use crate::trace::{Id, Kind, Trace, View};

const DRIVER: &str = "InstCombinerImpl::run";
/// Where a library has inlined the driver, perhaps with the code that first folds constants and
/// clears dead blocks.
const CALLERS: &[&str] = &["combineInstructionsOverFunction", "InstCombinePass::run"];

/// The author's name, with its mark. `trace` is as before the run.
pub fn implied(trace: &Trace, rewrite: &Rewrite) -> Option<String> {
    let lead = &rewrite.changes[rewrite.lead as usize];
    let author = trace.stack_author(lead.stack?)?;
    let is_driver = author == DRIVER;
    if !is_driver && !CALLERS.contains(&author) {
        return None;
    }
    let view = trace.at(trace.end());
    let is_replacement = |change: &&Change| matches!(change.edit, Edit::Replace(_));
    let mut replacements = rewrite.changes.iter().filter(is_replacement);
    let visited = match lead.edit {
        Edit::Move(_) => return Some(format!("InstCombinerImpl::tryToSinkInstruction{INFERRED}")),
        Edit::Insert(_) => replacements.find(|it| it.edit == Edit::Replace(lead.entity))?.entity,
        Edit::Replace(by) if is_driver || trace.kind(by) != Kind::Constant => lead.entity,
        // The users of what is replaced are not being visited.
        Edit::Modify(..) | Edit::ModifyWide(..)
            if replacements.all(|it| it.stack != lead.stack) =>
        {
            lead.entity
        }
        // The driver itself erases what is dead, which a store never is.
        Edit::Erase if is_driver && view.opcode(lead.entity) == Opcode::Store => lead.entity,
        _ => return None,
    };
    Some(format!("InstCombinerImpl::visit{}{INFERRED}", visitor(view, visited)?))
}

/// What follows `visit` in the name.
fn visitor(view: View, id: Id) -> Option<&'static str> {
    use Opcode::*;
    let release = Release::nearest(view.trace.header().llvm_version.major());
    Some(match view.opcode(id) {
        Br if !release.has_two_branches => "BranchInst",
        Br if view.template(id).starts_with("br label") => "UncondBrInst",
        Br => "CondBrInst",
        Ret => "ReturnInst",
        Switch => "SwitchInst",
        Invoke => "InvokeInst",
        CallBr => "CallBrInst",
        Call => "CallInst",
        FNeg => "FNeg",
        Add => "Add",
        FAdd => "FAdd",
        Sub => "Sub",
        FSub => "FSub",
        Mul => "Mul",
        FMul => "FMul",
        UDiv => "UDiv",
        SDiv => "SDiv",
        FDiv => "FDiv",
        URem => "URem",
        SRem => "SRem",
        FRem => "FRem",
        Shl => "Shl",
        LShr => "LShr",
        AShr => "AShr",
        And => "And",
        Or => "Or",
        Xor => "Xor",
        Alloca => "AllocaInst",
        Load => "LoadInst",
        Store => "StoreInst",
        GetElementPtr => "GetElementPtrInst",
        Fence => "FenceInst",
        AtomicRmw => "AtomicRMWInst",
        Trunc => "Trunc",
        ZExt => "ZExt",
        SExt => "SExt",
        FpTrunc => "FPTrunc",
        FpExt => "FPExt",
        FpToUi => "FPToUI",
        FpToSi => "FPToSI",
        UiToFp => "UIToFP",
        SiToFp => "SIToFP",
        PtrToInt => "PtrToInt",
        PtrToAddr => "PtrToAddr",
        IntToPtr => "IntToPtr",
        BitCast => "BitCast",
        AddrSpaceCast => "AddrSpaceCast",
        ICmp => "ICmpInst",
        FCmp => "FCmpInst",
        Phi => "PHINode",
        Select => "SelectInst",
        Freeze => "Freeze",
        ExtractElement => "ExtractElementInst",
        InsertElement => "InsertElementInst",
        ShuffleVector => "ShuffleVectorInst",
        ExtractValue => "ExtractValueInst",
        InsertValue => "InsertValueInst",
        LandingPad => "LandingPadInst",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::record;

    #[test]
    fn an_edit_in_place_is_credited_to_the_visitor_of_its_opcode() {
        let ir = "define i32 @f(i32 %x) {
                    %dead = add i32 %x, 1
                    %y = call i32 @llvm.smax.i32(i32 5, i32 %x)
                    ret i32 %y
                  }";
        let trace = record(ir, "instcombine");
        let authors: Vec<_> = trace.rewrites().iter().map(|it| trace.author(it)).collect();
        let inferred = authors.iter().flatten().filter(|it| it.ends_with(" (inferred)"));
        assert_eq!(Vec::from_iter(inferred), [&"InstCombinerImpl::visitCallInst (inferred)"]);
    }
}
