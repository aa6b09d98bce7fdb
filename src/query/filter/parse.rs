//! Reads a filter. `not` binds tightest, then `and` (which may be left out), then `or`.

use std::ops::{Range, RangeInclusive};

use super::{Condition, Filter, KEYS, KINDS, MARKS, VERDICTS};
use crate::ir::Opcode;
use crate::lens::Spelling;
use crate::text::{Mistake, did_you_mean};

/// How deep parentheses and `not` may nest.
const DEEPEST: usize = 32;

impl Filter {
    /// An empty filter matches every step.
    pub fn parse(text: &str) -> Result<Filter, Mistake> {
        let mut parser = Parser { text, at: 0 };
        if parser.peek().is_empty() {
            return Ok(Filter::All(Vec::new()));
        }
        let filter = parser.any(0)?;
        match parser.peek() {
            "" => Ok(filter),
            _ => Err(parser.mistake("this `)` closes nothing")),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

pub fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '(' | ')')
}

/// The key that `word` begins with. A path such as `core::fmt` has none.
pub fn key_of(word: &str) -> Option<&str> {
    let (key, rest) = word.split_once(':')?;
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic());
    (is_key && !rest.starts_with(':')).then_some(key)
}

impl<'a> Parser<'a> {
    /// The next word or parenthesis; empty at the end.
    fn peek(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        &rest[..rest.find(ends_word).map_or(rest.len(), |end| end.max(1))]
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.peek() == word;
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    fn mistake(&mut self, message: impl Into<String>) -> Mistake {
        let length = self.peek().len();
        Mistake::new(self.at..self.at + length, message)
    }

    fn any(&mut self, depth: usize) -> Result<Filter, Mistake> {
        let mut choices = vec![self.all(depth)?];
        while self.eat("or") {
            choices.push(self.all(depth)?);
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { Filter::Any(choices) })
    }

    fn all(&mut self, depth: usize) -> Result<Filter, Mistake> {
        let mut parts = vec![self.one(depth)?];
        while self.eat("and") || !matches!(self.peek(), "" | ")" | "or") {
            parts.push(self.one(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Filter::All(parts) })
    }

    fn one(&mut self, depth: usize) -> Result<Filter, Mistake> {
        let (word, start) = (self.peek(), self.at);
        match word {
            "not" | "(" if depth == DEEPEST => {
                Err(self.mistake(format!("a filter nests {DEEPEST} deep at most")))
            }
            "not" => {
                self.at += word.len();
                Ok(Filter::Not(Box::new(self.one(depth + 1)?)))
            }
            "(" => {
                self.at += 1;
                let inner = self.any(depth + 1)?;
                let unclosed = || Mistake::new(start..start + 1, "this `(` is never closed");
                self.eat(")").then_some(inner).ok_or_else(unclosed)
            }
            "" | ")" => Err(self.mistake("expected a condition, such as `op:mul`")),
            "and" | "or" => {
                Err(self.mistake(format!("expected a condition; the opcode is `op:{word}`")))
            }
            "&&" | "&" | "||" | "|" | "!" => Err(self.mistake("write `and`, `or` or `not`")),
            // What libbpf prints has spaces and parentheses, and needs no quotes.
            _ if let Some((spelling, length)) = Spelling::leading(&self.text[start..])
                && spelling.is_unmistakable =>
            {
                self.at += length;
                Ok(Filter::Holds(
                    Condition::Text(self.text[start..self.at].to_owned()),
                    start..self.at,
                ))
            }
            _ => {
                let key = key_of(word);
                if let Some(key) = key.filter(|key| !KEYS.contains(key)) {
                    let message = format!("unknown key `{key}`{}", did_you_mean(key, KEYS));
                    return Err(Mistake::new(start..start + key.len(), message));
                }
                self.at += key.map_or(0, |key| key.len() + 1);
                let (value, span) = self.value()?;
                match condition(key.unwrap_or("text"), value) {
                    Ok(condition) => Ok(Filter::Holds(condition, span)),
                    Err(message) => Err(Mistake::new(span, message)),
                }
            }
        }
    }

    fn value(&mut self) -> Result<(&'a str, Range<usize>), Mistake> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let value = match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let unclosed = || Mistake::new(start..start + 1, "this quote is never closed");
                self.at += 2;
                rest[1..].split_once(quote).ok_or_else(unclosed)?.0
            }
            _ => &rest[..rest.find(ends_word).unwrap_or(rest.len())],
        };
        self.at += value.len();
        Ok((value, start..self.at))
    }
}

fn condition(key: &str, value: &str) -> Result<Condition, String> {
    let unknown = |what: &str, known: &[&str]| {
        format!("unknown {what} `{value}`{}", did_you_mean(value, known))
    };
    let owned = value.to_owned();
    Ok(match key {
        _ if value.is_empty() => return Err(format!("`{key}:` needs a value")),
        "pass" => Condition::Pass(owned),
        "fn" => Condition::Function(owned),
        "value" => Condition::Value(owned),
        "author" => Condition::Author(owned),
        "text" => Condition::Text(owned),
        "adds" => Condition::Adds(owned),
        "removes" => Condition::Removes(owned),
        "op" if value == "gep" => Condition::Opcode(Opcode::GetElementPtr),
        // Every target's opcodes have capitals, and none of the IR's does.
        "op" if value.contains(|it: char| it.is_ascii_uppercase()) => {
            Condition::MachineOpcode(owned)
        }
        "op" => Condition::Opcode(
            Opcode::from_keyword(value).ok_or_else(|| unknown("opcode", Opcode::KEYWORDS))?,
        ),
        "kind" => Condition::Kind(
            KINDS.iter().find(|kind| **kind == value).ok_or_else(|| unknown("kind", KINDS))?,
        ),
        "verdict" => Condition::Verdict(
            VERDICTS.iter().find(|it| **it == value).ok_or_else(|| unknown("verdict", VERDICTS))?,
        ),
        "step" => Condition::Step(range(value)?),
        "line" => match value.rsplit_once(':') {
            Some((file, lines)) => Condition::Line(Some(file.to_owned()), range(lines)?),
            None => Condition::Line(None, range(value)?),
        },
        _ if value == "noise" => Condition::Noise,
        _ if value == "inferred" => Condition::Inferred,
        _ if value == "decided" => Condition::Decided,
        _ if value == "machine" => Condition::Machine,
        _ => return Err(unknown("mark", MARKS)),
    })
}

fn range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let ends = match text.split_once('-').unwrap_or((text, text)) {
        (first, "") => first.parse().ok().zip(Some(usize::MAX)),
        (first, last) => first.parse().ok().zip(last.parse().ok()),
    };
    match ends {
        Some((first, last)) if first <= last => Ok(first..=last),
        Some(_) => Err("this range runs backwards".to_owned()),
        None => Err("expected a number or a range: `12`, `10-20` or `10-`".to_owned()),
    }
}
