//! Splits a line of machine IR into words, and finds those that a reader can do without.

use std::ops::Range;

use super::machine::{Line, is_virtual};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordKind {
    Opcode,
    /// `nsw`, `killed`, or another bare word of an instruction.
    Flag,
    /// `%3`
    Virtual,
    /// `$eax`
    Physical,
    /// A register's class, or the part of it that is meant: `gr32`, `.sub_8bit`.
    Class,
    /// `%bb.2`, `bb.2.for.body`
    Block,
    /// An entry of the frame or of a table: `%stack.0.buf`, `%const.1`, `fi#0`.
    Slot,
    /// `%ir.p`, `%ir-block.7`
    IrName,
    /// `@f`, `&memcpy`
    Symbol,
    Number,
    /// How likely a successor is, such as `0x40000000`.
    Weight,
    Quoted,
    Metadata,
    /// Punctuation, `$noreg`, and the prose of a heading.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub kind: WordKind,
    pub text: &'a str,
    pub start: usize,
}

/// What can be left out of a line, the least telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clutter {
    Debug,
    /// A call's register mask, ties, and the tags of memory operands.
    Detail,
    /// Implicit operands and memory operands.
    Aside,
    /// The class of a register, and where it dies.
    Liveness,
}

/// One line of an instruction, or of the heading of a block or a function.
pub struct Words<'a> {
    line: &'a str,
    instruction: Option<Line<'a>>,
    pub all: Vec<Word<'a>>,
}

impl Word<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_within(&self, range: &Range<usize>) -> bool {
        range.start <= self.start && self.end() <= range.end
    }
}

impl<'a> Words<'a> {
    pub fn of(line: &'a str, is_instruction: bool) -> Words<'a> {
        let instruction = is_instruction.then(|| Line::parse(line));
        let mut opcode = instruction.as_ref().map(|it| it.opcode);
        let mut all: Vec<Word> = Vec::new();
        loop {
            let rest = line[all.last().map_or(0, Word::end)..].trim_start();
            if rest.is_empty() {
                return Words { line, instruction, all };
            }
            let (text, start) = (&rest[..length(rest)], line.len() - rest.len());
            let kind = match opcode.take_if(|opcode| *opcode == text) {
                Some(_) => WordKind::Opcode,
                None => kind_of(text, &all, is_instruction),
            };
            all.push(Word { kind, text, start });
        }
    }

    /// Each piece has the comma or the space that goes with it. Pieces may overlap.
    pub fn clutter(&self) -> Vec<(Range<usize>, Clutter)> {
        let (line, all) = (self.line, &self.all);
        let with_comma = |at: usize| line[..at].trim_end_matches([' ', ',']).len();
        let mut pieces = Vec::new();
        for (index, pair) in all.windows(2).enumerate() {
            let (word, next) = (pair[0], pair[1]);
            let until = |text: &str| all[index..].iter().find(|it| it.text == text);
            let both = || with_comma(word.start)..next.end();
            let is_tag = word.kind == WordKind::Metadata && next.kind == WordKind::Metadata;
            pieces.extend(match word.text {
                "debug-location" | "debug-instr-number" => Some((both(), Clutter::Debug)),
                "renamable" => Some((word.start..next.start, Clutter::Detail)),
                "killed" | "dead" => Some((word.start..next.start, Clutter::Liveness)),
                "(" if next.text == "tied-def" => {
                    until(")").map(|end| (word.start..end.end(), Clutter::Detail))
                }
                "regmask" => until(">").map(|end| (word.end()..end.start, Clutter::Detail)),

                ":" if next.kind == WordKind::Class => Some((both(), Clutter::Liveness)),
                "align" | "basealign" if self.instruction.is_some() => {
                    Some((both(), Clutter::Detail))
                }
                _ => is_tag.then(|| (both(), Clutter::Detail)),
            });
        }
        if let Some(instruction) = &self.instruction {
            let implicit = instruction.operands.iter().filter(|it| it.is_implicit);
            let implicit = implicit.map(|it| with_comma(it.span.start)..it.span.end);
            let (memory, start) = (instruction.memory, instruction.end_of_operands);
            let memory = (!memory.is_empty()).then(|| start..start + " :: ".len() + memory.len());
            pieces.extend(implicit.chain(memory).map(|range| (range, Clutter::Aside)));
        }
        pieces.sort_by_key(|&(_, clutter)| clutter);
        pieces
    }

    /// The line without clutter up to `most`.
    pub fn without(&self, most: Clutter) -> String {
        let mut is_kept = vec![true; self.line.len()];
        for (range, _) in self.clutter().into_iter().filter(|&(_, clutter)| clutter <= most) {
            is_kept.get_mut(range).unwrap_or_default().fill(false);
        }
        self.line.char_indices().filter(|&(at, _)| is_kept[at]).map(|(_, letter)| letter).collect()
    }
}

/// Of the word that `rest` starts with.
fn length(rest: &str) -> usize {
    let quoted = |from: usize| rest[from + 1..].find('"').map_or(rest.len(), |at| from + at + 2);
    let run = |from: usize, belongs: fn(char) -> bool| {
        rest[from..].find(|letter| !belongs(letter)).map_or(rest.len(), |at| from + at)
    };
    let in_name = |letter: char| letter.is_alphanumeric() || "_.$-#".contains(letter);
    match rest.chars().next() {
        Some('"') => quoted(0),
        _ if is_virtual(rest) => run(1, |letter| letter.is_ascii_digit()),
        Some(first) if in_name(first) || "%@&!".contains(first) => {
            let end = run(first.len_utf8(), in_name);
            let has_quotes =
                rest[..end].ends_with(['.', '@', '&', '!']) && rest[end..].starts_with('"');
            if has_quotes { quoted(end) } else { end }
        }
        first => first.map_or(0, char::len_utf8),
    }
}

fn kind_of(text: &str, earlier: &[Word], is_instruction: bool) -> WordKind {
    use WordKind::*;
    let starts = |beginnings: &[&str]| beginnings.iter().any(|it| text.starts_with(it));
    let is_class = match earlier {
        [.., Word { kind: Virtual | Class, .. }, Word { text: ":", .. }] => text != ":",
        [.., Word { kind: Virtual, .. }] => starts(&["."]),
        _ => starts(&["%subreg."]),
    };
    let names_function = matches!(earlier, [_, _, _, _, Word { text: "function", .. }]);
    match text.as_bytes() {
        _ if is_class => Class,
        _ if names_function && !is_instruction => Symbol,
        _ if is_virtual(text) => Virtual,
        _ if starts(&["%bb.", "bb."]) => Block,
        _ if starts(&["%ir.", "%ir-block."]) => IrName,
        _ if starts(&["fi#", "cp#"]) => Slot,
        b"$noreg" => Other,
        [b'%', _, ..] => Slot,
        [b'$', b'a'..=b'z', ..] => Physical,
        [b'@' | b'&', _, ..] => Symbol,
        [b'!', ..] => Metadata,
        [b'"', ..] => Quoted,
        [b'0', b'x', ..]
            if !is_instruction && earlier.first().is_some_and(|it| it.text == "successors") =>
        {
            Weight
        }
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => Number,
        [first, ..] if first.is_ascii_alphabetic() && is_instruction => Flag,
        _ => Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOAD: &str = "  renamable $eax = nsw ADD32rm killed %1.sub_32bit:gr64(tied-def 0), %stack.2.buf, \
        -1, $noreg, implicit-def dead $eflags, debug-location !7 :: (load (s32) from %ir.\"a b\", align 8, !tbaa !9)";

    #[test]
    fn tells_the_kinds_of_words() {
        use WordKind::*;
        let words = Words::of(LOAD, true).all;
        let kind = |text| words.iter().find(|word| word.text == text).unwrap().kind;
        let texts = [
            "$eax",
            "nsw",
            "ADD32rm",
            "%1",
            ".sub_32bit",
            "gr64",
            "%stack.2.buf",
            "-1",
            "%ir.\"a b\"",
        ];
        assert_eq!(
            texts.map(kind),
            [Physical, Flag, Opcode, Virtual, Class, Class, Slot, Number, IrName]
        );
    }

    #[test]
    fn leaves_out_clutter_by_degrees() {
        let words = Words::of(LOAD, true);
        assert_eq!(
            words.without(Clutter::Detail),
            "  $eax = nsw ADD32rm killed %1.sub_32bit:gr64, %stack.2.buf, -1, $noreg, \
             implicit-def dead $eflags :: (load (s32) from %ir.\"a b\")"
        );
        assert_eq!(
            words.without(Clutter::Liveness),
            "  $eax = nsw ADD32rm %1.sub_32bit, %stack.2.buf, -1, $noreg"
        );
        let short = |line, is_instruction| Words::of(line, is_instruction).without(Clutter::Detail);
        assert_eq!(
            short("BL @f, <regmask $fp and 9 more...>, implicit $sp {", true),
            "BL @f, <regmask>, implicit $sp {"
        );
    }

    #[test]
    fn reads_any_piece_of_a_line() {
        let line = format!("{LOAD} é\u{fffc}");
        for (at, _) in line.char_indices() {
            for piece in [&line[..at], &line[at..]] {
                let words = Words::of(piece, true);
                let letters = |text: &str| text.replace(' ', "");
                assert_eq!(
                    letters(&words.all.iter().map(|it| it.text).collect::<String>()),
                    letters(piece)
                );
                assert!(words.without(Clutter::Liveness).len() <= piece.len());
            }
        }
    }
}
