//! The flags of an instruction and its `!tbaa` tag, which can be toggled in its text.

use std::collections::BTreeSet;

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Instruction, Opcode, Type};
use crate::release::Release;

const TBAA: &str = "!tbaa";
const FAST: &str = "fast";
const FAST_MATH: [&str; 7] = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];

/// Every mark, and what it says.
pub const MARKS: &[(&str, &str)] = &[
    ("inbounds", "stays within one allocated object"),
    ("nusw", "the offset has no signed wrap"),
    ("nuw", "no unsigned wrap"),
    ("nsw", "no signed wrap"),
    ("exact", "leaves no remainder"),
    ("disjoint", "the operands share no set bit"),
    ("nneg", "the operand is not negative"),
    ("samesign", "the operands have one sign"),
    (TBAA, "the access has this type, for alias analysis"),
    ("volatile", "the access must stay as it is"),
    (FAST, "all of the flags below"),
    ("reassoc", "may be reassociated"),
    ("nnan", "no NaNs"),
    ("ninf", "no infinities"),
    ("nsz", "the sign of zero does not matter"),
    ("arcp", "may use a reciprocal"),
    ("contract", "may be fused"),
    ("afn", "may be approximated"),
];

/// `fast` is held as the seven flags that it stands for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks(BTreeSet<&'static str>);

impl Marks {
    pub fn of(instruction: &Instruction) -> Marks {
        let flags = instruction.flags.iter().filter_map(|flag| known(flag));
        let tag = instruction.attachment("tbaa").map(|_| TBAA);
        Marks(flags.chain(tag).flat_map(meant_by).collect())
    }

    pub fn has(&self, mark: &'static str) -> bool {
        meant_by(mark).iter().all(|mark| self.0.contains(mark))
    }

    pub fn toggle(&mut self, mark: &'static str) {
        let had = self.has(mark);
        for mark in meant_by(mark) {
            _ = if had { self.0.remove(mark) } else { self.0.insert(mark) };
        }
    }

    /// The marks that `other` lacks, as LLVM would write them.
    pub fn beyond(&self, other: &Marks) -> Vec<&'static str> {
        let extra = Marks(&self.0 - &other.0);
        let is_written = |mark| extra.has(mark) && !(extra.has(FAST) && FAST_MATH.contains(&mark));
        MARKS.iter().map(|&(mark, _)| mark).filter(|&mark| is_written(mark)).collect()
    }

    /// The words that may be written differently in the two.
    pub fn words_between(&self, other: &Marks) -> Vec<&'static str> {
        let mut words = Vec::from_iter(&self.0 ^ &other.0);
        if words.iter().any(|word| FAST_MATH.contains(word)) {
            words.extend(FAST_MATH.into_iter().chain([FAST]));
        }
        if words.contains(&"inbounds") && (self.has("nusw") || other.has("nusw")) {
            words.push("nusw");
        }
        words
    }

    /// The text of an instruction, with these marks in place of its own. `None` if its tag is
    /// written in place, as LLVM never prints it.
    pub fn written_into(&self, text: &str) -> Option<String> {
        let all: Vec<_> = tokens(text).filter(|token| token.kind != TokenKind::Comment).collect();
        let opcode = all.iter().position(|token| Opcode::from_keyword(token.text).is_some())?;
        let kept = |word: &str| matches!(word, "atomic" | "weak");
        let modifiers = all[opcode + 1..].iter().map(|token| token.text);
        let modifiers: Vec<&str> =
            modifiers.take_while(|word| kept(word) || known(word).is_some()).collect();
        let rest = all[opcode + modifiers.len()].end();
        let flags = self.beyond(&Marks::default()).into_iter().filter(|&mark| mark != TBAA);
        let mut out = text[..all[opcode].end()].to_owned();
        for word in modifiers.into_iter().filter(|word| kept(word)).chain(flags) {
            out.extend([" ", word]);
        }
        match all.windows(3).find(|three| three[1].text == TBAA).filter(|_| !self.has(TBAA)) {
            Some([comma, _, node]) if node.kind == TokenKind::MetadataId => {
                out.extend([&text[rest..comma.start], &text[node.end()..]]);
            }
            Some(_) => return None,
            None => out.push_str(&text[rest..]),
        }
        Some(out)
    }
}

/// The marks that `instruction` can have in a release of LLVM. Only a tag that it has can be toggled.
pub fn applicable(instruction: &Instruction, release: &Release) -> Vec<&'static str> {
    use Opcode::*;
    let mut marks: Vec<&str> = match instruction.opcode {
        GetElementPtr => vec!["inbounds", "nusw", "nuw"],
        Add | Sub | Mul | Shl | Trunc => vec!["nsw", "nuw"],
        UDiv | SDiv | LShr | AShr => vec!["exact"],
        Or => vec!["disjoint"],
        ZExt | UiToFp => vec!["nneg"],
        ICmp if release.has_same_sign => vec!["samesign"],
        Load | Store | CmpXchg | AtomicRmw => vec!["volatile"],
        _ => Vec::new(),
    };
    if instruction.attachment("tbaa").is_some() {
        marks.insert(0, TBAA);
    }
    let takes_fast_math = match instruction.opcode {
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp => true,
        Phi | Select | Call => matches!(instruction.ty.scalar(), Type::Float(_)),
        cast => release.fast_math_casts.contains(&cast.keyword()),
    };
    if takes_fast_math {
        marks.extend([FAST].into_iter().chain(FAST_MATH));
    }
    marks
}

fn known(word: &str) -> Option<&'static str> {
    MARKS.iter().map(|&(mark, _)| mark).find(|&mark| mark == word)
}

fn meant_by(mark: &'static str) -> Vec<&'static str> {
    if mark == FAST { FAST_MATH.to_vec() } else { vec![mark] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toggle_changes_only_its_mark() {
        let cases = [
            ("%q = getelementptr inbounds nuw i8, ptr %p, i64 4", "inbounds", "ptr nuw i8,"),
            ("%q = getelementptr i8, ptr %p, i64 4", "nusw", "ptr nusw i8,"),
            ("%add = add nuw i8 %nsw, 1", "nsw", "%add = add nuw nsw i8 %nsw, 1"),
            ("%c = icmp ult i8 %a, 1", "samesign", "icmp samesign ult i8"),
            ("%v = load atomic i8, ptr %p acquire, align 1", "volatile", "atomic volatile i8"),
            ("store i8 0, ptr %p, !tbaa !1, !dbg !2", "!tbaa", "store i8 0, ptr %p, !dbg !2"),
            ("%f = fneg fast float %a", "nsz", "fneg reassoc nnan ninf arcp contract afn float"),
            ("%f = tail call nnan float @g()", "fast", "tail call fast float @g()"),
        ];
        for (text, mark, expected) in cases {
            let instruction = Instruction::parse(text);
            assert!(
                applicable(&instruction, Release::nearest(22)).contains(&mark),
                "{mark} on {text}"
            );
            let mut marks = Marks::of(&instruction);
            assert_eq!(marks.written_into(text).unwrap(), text);
            marks.toggle(mark);
            let written = marks.written_into(text).unwrap();
            assert!(written.contains(expected), "{written}");
            assert_eq!(Marks::of(&Instruction::parse(written)), marks);
        }
    }
}
