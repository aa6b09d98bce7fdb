//! Reads machine IR as LLVM prints it. As with IR, reading never fails.

mod overlap;
mod references;

use std::ops::Range;

use smallvec::SmallVec;

pub use overlap::overlaps;
pub use references::{Reference, references};

/// What follows the operands, and is printed like one.
const ANNOTATIONS: [&str; 8] = [
    "debug-location ",
    "debug-instr-number ",
    "pre-instr-symbol ",
    "post-instr-symbol ",
    "heap-alloc-marker ",
    "pcsections ",
    "mmra ",
    "cfi-type ",
];
const OPERAND_FLAGS: [&str; 10] = [
    "implicit",
    "implicit-def",
    "def",
    "dead",
    "killed",
    "undef",
    "internal",
    "early-clobber",
    "renamable",
    "debug-use",
];

/// The starts of the opcodes for which the assembly has no instruction.
const SILENT: [&str; 30] = [
    "ANNOTATION_LABEL",
    "ARGUMENT_",
    "ARITH_FENCE",
    "ATOMIC_FENCE",
    "BUNDLE",
    "CFI_INSTRUCTION",
    "CONSTPOOL_ENTRY",
    "CompilerBarrier",
    "EH_LABEL",
    "EMITBKEY",
    "FAKE_USE",
    "FALLTHROUGH_RETURN",
    "GC_LABEL",
    "IGLP_OPT",
    "IMPLICIT_DEF",
    "JUMPTABLE_",
    "JUMP_TABLE_DEBUG_INFO",
    "KILL",
    "LIFETIME_",
    "LOCAL_ESCAPE",
    "LOCK_PREFIX",
    "MEMBARRIER",
    "PSEUDO_PROBE",
    "RELOC_NONE",
    "SCHED_BARRIER",
    "SCHED_GROUP_BARRIER",
    "SEH_",
    "SI_MASKED_UNREACHABLE",
    "SI_RETURN_TO_EPILOG",
    "WAVE_BARRIER",
];

/// One machine instruction, indented only if it lies in a bundle, such as `%3:gr32 = nsw ADD32rr %1:gr32(tied-def 0), killed %2:gr32`.
pub struct Line<'a> {
    /// What stands between the results and the opcode, such as `nsw` or `frame-setup`.
    pub flags: &'a str,
    pub opcode: &'a str,
    /// The results before the `=` come first.
    pub operands: SmallVec<[Operand<'a>; 8]>,
    /// How many of them stand before the `=`.
    pub results: usize,
    /// What follows `::`, such as `(load (s32) from %ir.p)`.
    pub memory: &'a str,
    /// Where the operands and their annotations end in the text.
    pub end_of_operands: usize,
    /// Whether it is bundled with the line before it, and with the one after it.
    pub bundling: [bool; 2],
}

pub struct Operand<'a> {
    /// With its flags.
    pub span: Range<usize>,
    /// Without flags, class and tie: `%3.sub_8bit`, `$eax`, `42`.
    pub bare: &'a str,
    /// `%3` or `$eax`. `$noreg` is none.
    pub register: Option<&'a str>,
    pub is_def: bool,
    pub is_implicit: bool,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Line<'a> {
        let whole = text.strip_suffix(" {").or(text.strip_suffix(" }")).unwrap_or(text);
        let has_results = |&at: &usize| !whole[..at].contains(['"', '&', '@']);
        let equals = whole.find(" = ").filter(has_results);
        let mut operands = SmallVec::new();
        if let Some(equals) = equals {
            split(whole, 0..equals, |span| operands.push(Operand::read(whole, span, true)));
        }
        let results = operands.len();
        let start = equals.map_or(whole.len() - whole.trim_start().len(), |at| at + 3);
        let mut opcode = start..start;
        for word in whole[start..].split(' ') {
            opcode.end = opcode.start + word.len();
            let is_flag = word.bytes().all(|it| it.is_ascii_lowercase() || it == b'-');
            if !is_flag || opcode.end == whole.len() {
                break;
            }
            opcode.start = opcode.end + 1;
        }
        let end_of_operands = split(whole, opcode.end..whole.len(), |span| {
            if !ANNOTATIONS.iter().any(|start| whole[span.clone()].starts_with(start)) {
                operands.push(Operand::read(whole, span, false));
            }
        });
        Line {
            flags: whole[start..opcode.start].trim_end(),
            opcode: &whole[opcode],
            operands,
            results,
            memory: whole[end_of_operands..].trim_start_matches([' ', ':']),
            end_of_operands,
            bundling: match text.starts_with("  ") {
                true => [true, !text.ends_with(" }")],
                false => [false, text.ends_with(" {")],
            },
        }
    }

    /// The registers that it writes.
    pub fn defs(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.operands.iter().filter(|it| it.is_def).filter_map(|it| it.register)
    }

    /// The registers that it reads.
    pub fn uses(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.operands.iter().filter(|it| !it.is_def).filter_map(|it| it.register)
    }

    pub fn virtual_registers(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.operands.iter().filter_map(|it| it.register).filter(|it| is_virtual(it))
    }

    /// The objects of the frame that its operands name, such as `%stack.2`.
    pub fn frame_objects(&self) -> impl Iterator<Item = &'a str> + '_ {
        let is_object = |it: &&str| it.starts_with("%stack.") || it.starts_with("%fixed-stack.");
        self.operands.iter().map(|it| it.bare).filter(is_object)
    }

    pub fn is_copy(&self) -> bool {
        self.opcode == "COPY"
    }

    /// A copy, also of or to a part of a register.
    pub fn is_copy_like(&self) -> bool {
        matches!(self.opcode, "COPY" | "SUBREG_TO_REG" | "INSERT_SUBREG")
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.opcode, "PHI" | "G_PHI")
    }

    /// Whether it has a list of the registers that a callee keeps.
    pub fn is_call(&self) -> bool {
        self.operands.iter().any(|it| it.bare.starts_with("<regmask"))
    }

    /// Whether it is flagged as part of a prologue or an epilogue.
    pub fn is_of_frame(&self) -> bool {
        self.flags.contains("frame-")
    }

    pub fn emits_nothing(&self) -> bool {
        SILENT.iter().any(|start| self.opcode.starts_with(start))
    }

    /// Whether it only tells debuggers something.
    pub fn is_debug(&self) -> bool {
        self.opcode.starts_with("DBG_")
    }

    /// Whether `other` differs at most in what is noted of its registers, and in annotations.
    pub fn does_the_same_as(&self, other: &Line<'a>) -> bool {
        let counts = |it: &&Operand| !it.is_implicit || is_virtual(it.bare);
        let [own, others] =
            [self, other].map(|it| it.operands.iter().filter(counts).map(|it| it.bare));
        (self.opcode, self.flags, self.bundling) == (other.opcode, other.flags, other.bundling)
            && own.eq(others)
    }

    /// The operands in which `new` has another register for a virtual one, each as its index, the
    /// old register and the new. Empty if the operands were shuffled, or more than they changed.
    pub fn renamings(&self, new: &Line<'a>) -> SmallVec<[(usize, &'a str, &'a str); 4]> {
        let mut found = SmallVec::<[_; 4]>::new();
        if self.opcode != new.opcode || self.operands.len() > new.operands.len() {
            return found;
        }
        for (index, (old, new)) in self.operands.iter().zip(&new.operands).enumerate() {
            match old.register.zip(new.register) {
                Some((old, new)) if old != new && is_virtual(old) => found.push((index, old, new)),
                Some((old, new)) if old == new => {}
                _ if old.bare == new.bare => {}
                _ => return SmallVec::new(),
            }
        }
        let is_passed_on = |&(_, old, _): &(usize, &str, &str)| found.iter().any(|it| it.2 == old);
        // Only a few operands commute, and the search would be slow in a wide phi.
        if found.len() <= 4 && found.iter().any(is_passed_on) { SmallVec::new() } else { found }
    }
}

impl<'a> Operand<'a> {
    fn read(text: &'a str, span: Range<usize>, is_result: bool) -> Operand<'a> {
        let (mut rest, mut is_def, mut is_implicit) = (&text[span.clone()], is_result, false);
        while let Some((flag, after)) = rest.split_once(' ')
            && OPERAND_FLAGS.contains(&flag)
        {
            is_def |= matches!(flag, "def" | "implicit-def");
            is_implicit |= flag.starts_with("implicit");
            rest = after;
        }
        let is_register = rest.starts_with('$') || is_virtual(rest);
        let until = |ends: &[char]| &rest[..rest.find(ends).unwrap_or(rest.len())];
        let bare = if is_register { until(&[':', '(', ' ']) } else { rest };
        let register = is_register.then(|| until(&[':', '(', ' ', '.']));
        Operand { span, bare, register: register.filter(|&it| it != "$noreg"), is_def, is_implicit }
    }
}

pub fn is_virtual(register: &str) -> bool {
    matches!(register.as_bytes(), [b'%', b'0'..=b'9', ..])
}

/// The lines of a function's heading that describe its stack slots.
pub fn frame_of(heading: &str) -> impl Iterator<Item = &str> {
    heading.lines().filter(|line| line.starts_with("  fi#"))
}

/// Hands `each` the pieces between commas, up to ` ::`. Returns where the last one ends.
fn split(text: &str, within: Range<usize>, mut each: impl FnMut(Range<usize>)) -> usize {
    let (bytes, mut start, mut end) = (text.as_bytes(), within.start, within.end);
    let mut give = |start: usize, end: usize| {
        let start = end - text[start..end].trim_start().len();
        if start < end {
            each(start..end);
        }
    };
    let (mut depth, mut is_quoted) = (0_u32, false);
    for at in within {
        match bytes[at] {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'<' => depth += 1,
            b')' | b']' | b'>' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => give(std::mem::replace(&mut start, at + 1), at),
            b' ' if depth == 0 && bytes[at..].starts_with(b" :: ") => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    give(start, end);
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bare(text: &str) -> Vec<&str> {
        Line::parse(text).operands.iter().map(|it| it.bare).collect()
    }

    #[test]
    fn takes_a_line_apart() {
        let text = "undef %3.sub_32bit:gr64 = nsw ADD32rm killed %1:gr32(tied-def 0), %stack.2, 1, \
            $noreg, implicit-def dead $eflags, debug-location !7 :: (load (s32) from %stack.2)";
        let line = Line::parse(text);
        assert_eq!((line.flags, line.opcode, line.results), ("nsw", "ADD32rm", 1));
        assert_eq!(bare(text), ["%3.sub_32bit", "%1", "%stack.2", "1", "$noreg", "$eflags"]);
        assert_eq!(line.defs().collect::<Vec<_>>(), ["%3", "$eflags"]);
        assert_eq!(line.uses().collect::<Vec<_>>(), ["%1"]);
        assert_eq!(line.memory, "(load (s32) from %stack.2)");
        assert_eq!(Line::parse("  tBX_RET 14, $noreg }").opcode, "tBX_RET");
        assert_eq!(bare(r#"INLINEASM &"a = b, c :: d" [attdialect], $0:[reguse]"#).len(), 2);
        assert_eq!(bare("RET debug-location !3"), [""; 0]);
        for odd in ["", " ", " = ", "é = ", "a b", "X \"", "%1 = ", " }", "x ::", "X :: "] {
            assert!(Line::parse(odd).end_of_operands <= odd.len());
        }
    }

    #[test]
    fn a_commuted_instruction_renames_nothing() {
        let old = Line::parse("%3:gpr = ADD %1:gpr, %2:gpr");
        assert_eq!(
            old.renamings(&Line::parse("%3:gpr = ADD %3:gpr, %2:gpr"))[..],
            [(1, "%1", "%3")]
        );
        assert_eq!(old.renamings(&Line::parse("$r1 = ADD $r1, killed $r2")).len(), 3);
        assert!(old.renamings(&Line::parse("%3:gpr = ADD %3:gpr, %1:gpr")).is_empty());
        assert!(old.renamings(&Line::parse("%3:gpr = ADD %4:gpr, 7")).is_empty());
    }
}
