//! Reads LLVM's print of one function against the trace, in one pass and without printing.

use rustc_hash::FxHashMap;

use crate::ir::lexer::{TokenKind, tokens};
use crate::trace::{HOLE, Id, Kind, View, is_number};

/// Whether `print` is `function` up to numbering. A yes is final. A no may only mean that the
/// answer depends on the rest of the module, as the number of an unnamed global does.
pub fn matches(view: View, function: Id, print: &str) -> bool {
    let mut matcher = Matcher {
        view,
        function,
        rest: print,
        unnamed: 0,
        numbers: FxHashMap::default(),
        owners: FxHashMap::default(),
        types: Vec::new(),
    };
    matcher.function().is_some()
}

/// Each method consumes its part of the print, or gives `None`.
struct Matcher<'a> {
    view: View<'a>,
    function: Id,
    rest: &'a str,
    /// How many unnamed locals are defined so far.
    unnamed: u32,
    /// The number that LLVM prints for an entity, and the entity behind a sigil and a number.
    numbers: FxHashMap<Id, u32>,
    owners: FxHashMap<(char, u32), Id>,
    /// The number of each unnamed struct type in the trace, and in the print.
    types: Vec<(u32, u32)>,
}

impl Matcher<'_> {
    fn function(&mut self) -> Option<()> {
        let (view, function) = (self.view, self.function);
        view.arguments(function).try_for_each(|argument| self.define(argument))?;
        self.skip_space();
        self.template(function)?;
        if view.children(function).next().is_some() {
            self.text(" {")?;
            for (index, block) in view.children(function).enumerate() {
                self.block(block, index == 0)?;
            }
            self.skip_space();
            self.text("}")?;
        }
        self.skip_space();
        self.rest.is_empty().then_some(())
    }

    fn block(&mut self, block: Id, is_entry: bool) -> Option<()> {
        let view = self.view;
        self.define(block)?;
        if !(is_entry && is_number(view.name(block))) {
            self.skip_space();
            self.name('%', block)?;
            self.text(":")?;
        }
        for line in view.children(block) {
            self.skip_space();
            if view.trace.kind(line) == Kind::Instruction && !view.name(line).is_empty() {
                self.define(line)?;
                self.reference(line)?;
                self.text(" = ")?;
            }
            self.template(line)?;
            self.text("\n")?;
        }
        Some(())
    }

    fn template(&mut self, id: Id) -> Option<()> {
        let content = self.view.content(id);
        let mut pieces = self.view.trace.text(content.template).split(HOLE);
        self.piece(pieces.next()?)?;
        let mut operands = content.operands.iter();
        pieces.try_for_each(|piece| {
            self.reference(*operands.next()?)?;
            self.piece(piece)
        })
    }

    /// Values are holes, so a `%3` here is a type. LLVM renumbers those as they fall out of use.
    fn piece(&mut self, piece: &str) -> Option<()> {
        let mut matched = 0;
        for token in tokens(if piece.contains('%') { piece } else { "" }) {
            if token.kind == TokenKind::Local
                && let Ok(own) = token.text[1..].parse()
            {
                self.text(&piece[matched..=token.start])?;
                let printed = self.number()?;
                match self.types.iter().find(|known| known.0 == own || known.1 == printed) {
                    Some(&known) => (known == (own, printed)).then_some(())?,
                    None => self.types.push((own, printed)),
                }
                matched = token.end();
            }
        }
        self.text(&piece[matched..])
    }

    fn reference(&mut self, id: Id) -> Option<()> {
        let sigil = match self.view.trace.kind(id) {
            Kind::Constant => return self.template(id),
            Kind::Global | Kind::Function => '@',
            Kind::Metadata => '!',
            Kind::Attributes => '#',
            Kind::Comdat => '$',
            Kind::Argument | Kind::Block | Kind::Instruction => '%',
            _ => return None,
        };
        self.rest = self.rest.strip_prefix(sigil)?;
        self.name(sigil, id)
    }

    fn name(&mut self, sigil: char, id: Id) -> Option<()> {
        let name = self.view.name(id);
        if !is_number(name) {
            return self.text(name);
        }
        let is_own = || self.view.trace.function_of(id) == Some(self.function);
        if !(matches!(sigil, '!' | '#') || sigil == '%' && is_own()) {
            return None;
        }
        let number = self.number()?;
        self.pair(sigil, number, id)
    }

    fn number(&mut self) -> Option<u32> {
        let (digits, rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        digits.parse().ok()
    }

    /// LLVM counts unnamed locals in the order of their definitions.
    fn define(&mut self, local: Id) -> Option<()> {
        if is_number(self.view.name(local)) {
            self.pair('%', self.unnamed, local)?;
            self.unnamed += 1;
        }
        Some(())
    }

    fn pair(&mut self, sigil: char, number: u32, id: Id) -> Option<()> {
        let is_one_to_one = match self.numbers.insert(id, number) {
            Some(known) => known == number,
            None => self.owners.insert((sigil, number), id).is_none(),
        };
        is_one_to_one.then_some(())
    }

    fn text(&mut self, text: &str) -> Option<()> {
        let wrapped = || {
            // A template has a space where LLVM breaks the line of a `switch` or an `invoke`.
            let mut words = text.split(' ');
            let rest = self.rest.strip_prefix(words.next()?)?;
            words.try_fold(rest, |rest, word| {
                let next_line = rest.strip_prefix('\n').map(str::trim_ascii_start);
                next_line.or(rest.strip_prefix(' '))?.strip_prefix(word)
            })
        };
        self.rest = self.rest.strip_prefix(text).or_else(wrapped)?;
        Some(())
    }

    /// Comments count as space.
    fn skip_space(&mut self) {
        self.rest = self.rest.trim_ascii_start();
        while let Some(comment) = self.rest.strip_prefix(';') {
            self.rest = comment.split_once('\n').map_or("", |(_, rest)| rest.trim_ascii_start());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::record;

    const FUNCTION: &str = "\
; Function Attrs: noinline
define i32 @f(i32 %0, ptr %p) #0 {
  %2 = load i32, ptr @g, align 4, !a !0, !b !1
  switch i32 %2, label %done [
    i32 1, label %3
  ]

3:                                                ; preds = %1
  store i32 %0, ptr %p, align 4, !a !0
  br label %done

done:                                             ; preds = %3, %1
  %x = phi i32 [ %0, %1 ], [ %2, %3 ]
  ret i32 %x
}
";

    fn matches_first(functions: &str, print: &str) -> bool {
        let rest = "@g = global i32 0\n@0 = global i32 0\n!0 = !{}\n!1 = !{i8 1}";
        let ir = format!("{functions}attributes #0 = {{ noinline }}\n{rest}");
        let trace = record(&ir, "verify");
        let view = trace.at(trace.end());
        matches(view, view.children(Id::FUNCTIONS).next().unwrap(), print)
    }

    #[test]
    fn metadata_and_attributes_may_have_other_numbers() {
        assert!(matches_first(FUNCTION, FUNCTION));
        assert!(matches_first(FUNCTION, &FUNCTION.replace("!0", "!70").replace("#0", "#4")));
    }

    #[test]
    fn any_other_difference_is_seen() {
        for (old, new) in [
            ("!b !1", "!b !0"),
            ("4, !a !0\n", "4, !a !1\n"),
            ("4, !a !0\n", "4, !a !0, !b !1\n"),
            ("store i32 %0", "store i32 %2"),
            ("[ %0, %1 ]", "[ %0, %3 ]"),
            ("ret i32 %x", "ret i32 %xy"),
            ("i32 1,", "i32 12,"),
            ("  br label", "  fence seq_cst\n  br label"),
            ("  br label %done\n", ""),
            ("}\n", "}\ndeclare void @h()\n"),
        ] {
            assert!(!matches_first(FUNCTION, &FUNCTION.replace(old, new)), "{new}");
        }
    }

    #[test]
    fn unnamed_types_may_have_other_numbers_but_must_pair_off() {
        let function = |[a, b, c]: [u32; 3]| {
            let lines = format!("  %a = alloca %{a}\n  %b = alloca %{b}\n  %c = alloca %{c}\n");
            format!("define void @f() {{\n{}  ret void\n}}\n", lines.replace('\n', ", align 8\n"))
        };
        let module = format!("%0 = type {{ i8 }}\n%1 = type {{ i8 }}\n{}", function([0, 1, 0]));
        assert!(matches_first(&module, &function([5, 0, 5])));
        assert!(!matches_first(&module, &function([5, 0, 0])));
        assert!(!matches_first(&module, &function([5, 5, 5])));
    }

    #[test]
    fn an_unnamed_global_is_left_to_the_full_comparison() {
        let function = FUNCTION.replace("@g", "@0");
        assert!(!matches_first(&function, &function));
    }
}
