//! Gives each stretch of a line of source code its ink, by the grammar beside this file.

use std::path::Path;
use std::sync::LazyLock;

use syntect::parsing::{ParseState, ScopeStack};

use super::files::Contents;
use crate::text::{Grammar, Ink};

/// How many lines above the first are searched for the start of a comment.
const LOOK_BACK: usize = 500;
/// The rest of a line has no colours.
const MOST_BYTES: usize = 1000;

static GRAMMAR: LazyLock<Grammar<Ink>> = LazyLock::new(|| {
    let inks = [
        ("comment", Ink::Comment),
        ("string", Ink::String),
        ("constant", Ink::Number),
        ("storage.type", Ink::Type),
        ("keyword", Ink::Keyword),
        ("entity.name.function", Ink::Function),
    ];
    Grammar::new(&[include_str!("c.sublime-syntax"), include_str!("rust.sublime-syntax")], &inks)
});

/// The byte at which each ink begins, in order. A line starts plain.
pub type Inks = Vec<(usize, Ink)>;

/// Reads a file line by line. A language without a grammar stays plain.
pub struct Colours(Option<(ParseState, ScopeStack)>);

impl Colours {
    /// Ready for line `first`. Only a comment lasts from line to line, so the last line that may
    /// open or close one is all that has to be read before it.
    pub fn at(file_name: &str, contents: &Contents, first: usize) -> Colours {
        let extension = Path::new(file_name).extension().and_then(|it| it.to_str());
        let syntax = extension.and_then(|it| GRAMMAR.syntaxes.find_syntax_by_extension(it));
        let mut colours = Colours(syntax.map(|it| (ParseState::new(it), ScopeStack::new())));
        let mut above = (1..first).rev().take(LOOK_BACK).map_while(|number| contents.line(number));
        let has_mark = |line: &&[u8]| line.windows(2).any(|pair| matches!(pair, b"/*" | b"*/"));
        if let Some(line) = above.find(has_mark).filter(|line| line.len() <= MOST_BYTES) {
            colours.of_next(line);
        }
        colours
    }

    pub fn of_next(&mut self, line: &[u8]) -> Inks {
        let Some((state, stack)) = &mut self.0 else { return Inks::new() };
        // One stand-in for each byte outside ASCII keeps the offsets, whatever the encoding.
        let ascii = |&byte: &u8| if byte.is_ascii() { char::from(byte) } else { '_' };
        let text: String = line.iter().take(MOST_BYTES).map(ascii).collect();
        let ink = |stack: &ScopeStack| {
            stack.as_slice().last().and_then(|&scope| GRAMMAR.style_of(scope)).unwrap_or(Ink::Plain)
        };
        let mut starts = vec![(0, ink(stack))];
        for (at, operation) in state.parse_line(&text, &GRAMMAR.syntaxes).unwrap_or_default() {
            if stack.apply(&operation).is_ok() {
                starts.push((at, ink(stack)));
            }
        }
        starts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The coloured words of the last line of `text`.
    fn coloured(file_name: &str, text: &str) -> String {
        let contents = Contents::new(text.into());
        let (last, line) = (contents.line_count(), text.lines().last().unwrap());
        let inks = Colours::at(file_name, &contents, last).of_next(line.as_bytes());
        let ends = inks.iter().skip(1).map(|&(at, _)| at).chain([line.len()]);
        let words = inks.iter().zip(ends).map(|(&(start, ink), end)| (ink, &line[start..end]));
        let words = words.filter(|&(ink, word)| ink != Ink::Plain && !word.is_empty());
        words.map(|(ink, word)| format!("{ink:?}:{word}|")).collect()
    }

    #[test]
    fn words_get_their_inks() {
        assert_eq!(
            coloured("a.c", "if (f(x1, \"é//\")) return (int)0x1f; // why"),
            "Keyword:if|Function:f|String:\"é//\"|Keyword:return|Type:int|Number:0x1f|Comment:// why|"
        );
        assert_eq!(
            coloured("a.rs", "fn f<'a>(c: &'a u8) { 'x' }"),
            "Keyword:fn|Function:f|Type:u8|String:'x'|"
        );
        assert_eq!(coloured("a.f90", "if (x) return"), "");
    }

    #[test]
    fn a_comment_may_begin_above_the_first_line() {
        assert_eq!(coloured("a.c", "/* one\ntwo\nreturn"), "Comment:return|");
        assert_eq!(coloured("a.c", "/* one\n*/\nreturn"), "Keyword:return|");
        assert_eq!(coloured("a.c", "f(\"/*\");\nreturn"), "Keyword:return|");
    }
}
