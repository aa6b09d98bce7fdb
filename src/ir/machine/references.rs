//! Finds what machine IR names by number.

use std::ops::Range;

/// Something that LLVM prints by a number of the moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Block(usize),
    Metadata(usize),
    /// A metadata node that has no number, by its address.
    Unnumbered(usize),
    /// An unnamed value or block of the IR. Its span is that of the number alone.
    Local(usize),
    Global(usize),
}

/// Those in `text` that lie outside quotes.
pub fn references(text: &str) -> impl Iterator<Item = (Range<usize>, Reference)> + '_ {
    let (bytes, mut is_quoted) = (text.as_bytes(), false);
    (0..bytes.len()).filter_map(move |at| {
        is_quoted = (is_quoted ^ (bytes[at] == b'"')) && bytes[at] != b'\n';
        let can_start = matches!(bytes[at], b'%' | b'!' | b'@' | b'<') && !is_quoted;
        if !can_start || at > 0 && !matches!(bytes[at - 1], b' ' | b'(' | b'`') {
            return None;
        }
        let number = |start: &str| {
            let rest = text[at..].strip_prefix(start)?;
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            Some((at + start.len()..at + start.len() + digits, rest[..digits].parse().ok()?))
        };
        let whole = |start, kind: fn(usize) -> Reference| {
            number(start).map(|(span, number)| (at..span.end, kind(number)))
        };
        let local = || number("%ir.").or_else(|| number("%ir-block."));
        let address = || {
            let (digits, _) = text[at..].strip_prefix("<0x")?.split_once('>')?;
            let address = usize::from_str_radix(digits, 16).ok()?;
            Some((at..at + digits.len() + 4, Reference::Unnumbered(address)))
        };
        whole("%bb.", Reference::Block)
            .or_else(|| whole("!", Reference::Metadata))
            .or_else(|| whole("@", Reference::Global))
            .or_else(|| local().map(|(span, number)| (span, Reference::Local(number))))
            .or_else(address)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_references_outside_quotes() {
        let text =
            r#"X %bb.12, @3, @a1, &"%bb.1 !2" :: (load from %ir.4, !tbaa !5, !noalias <0xa0>)"#;
        let found: Vec<_> = references(text).map(|(span, it)| (&text[span], it)).collect();
        use Reference::*;
        let expected = [
            ("%bb.12", Block(12)),
            ("@3", Global(3)),
            ("4", Local(4)),
            ("!5", Metadata(5)),
            ("<0xa0>", Unnumbered(160)),
        ];
        assert_eq!(found, expected);
    }
}
