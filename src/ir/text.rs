//! Shared pieces of source text, and places in a file.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A string that shares its bytes with the text it was cut from. It compares as a `str`.
#[derive(Clone, Default)]
pub struct Text {
    whole: Arc<str>,
    range: Range<usize>,
}

/// Where something stands in the file that it was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    /// The line of `start`, from 1.
    pub line: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.whole[self.range.clone()]
    }

    /// Where `part` lies in this text, if it was cut from it: an operand in its instruction, say.
    pub fn range_of(&self, part: &Text) -> Option<Range<usize>> {
        let inside = Arc::ptr_eq(&self.whole, &part.whole) && part.range.end <= self.range.end;
        let start = part.range.start.checked_sub(self.range.start)?;
        inside.then(|| start..start + part.len())
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Text {
        Text {
            whole: self.whole.clone(),
            range: self.range.start + range.start..self.range.start + range.end,
        }
    }
}

impl From<Arc<str>> for Text {
    fn from(whole: Arc<str>) -> Text {
        Text { range: 0..whole.len(), whole }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Arc::<str>::from(text).into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        text.as_str().into()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
