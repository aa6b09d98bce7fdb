//! Finds text in lines of IR, printing only those that may hold it.
//!
//! A word never spans a template and an operand, so a line can hold the text only if its parts
//! hold all the words. That is decided once for each interned text and once for each operand.

use rustc_hash::FxHashMap;

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::name::{demangle_embedded, unquote};
use crate::lens::Spelling;
use crate::query::lineage::birth;
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeId, ChangeKind, Id, Kind, Moment, Rewrite, TextId, Trace, View};

/// Set in a mask that has been worked out. Each lower bit stands for a word.
const KNOWN: u8 = 0x80;
const MOST_WORDS: usize = KNOWN.ilog2() as usize;

pub struct Needle {
    text: String,
    words: Vec<String>,
    /// It is only `words`, spaces and commas, so it cannot cover an operand that holds no word.
    is_plain: bool,
    in_texts: Vec<u8>,
    /// The words in any name that an entity had up to `recorded`.
    in_references: Vec<u8>,
    /// Whether the text may be in any line that an entity had up to `recorded`.
    in_lives: Vec<Option<bool>>,
    recorded: Moment,
    /// The text as libbpf's name for a CO-RE relocation, if it can be one.
    spelling: Option<Spelling>,
    /// Whether each global that has been seen is such a relocation.
    relocations: FxHashMap<Id, bool>,
}

impl Needle {
    pub fn new(text: &str) -> Needle {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let mut words: Vec<String> = words.filter(|it| !it.is_empty()).map(str::to_owned).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let is_plain = words.len() <= MOST_WORDS
            && text.chars().all(|letter| letter.is_alphanumeric() || "_ ,".contains(letter))
            && text.starts_with(char::is_alphanumeric)
            && text.ends_with(char::is_alphanumeric);
        words.truncate(MOST_WORDS);
        let (in_texts, in_references, in_lives, recorded) = Default::default();
        Needle {
            text: text.to_owned(),
            words,
            is_plain,
            in_texts,
            in_references,
            in_lives,
            recorded,
            spelling: Spelling::leading(text).filter(|it| it.1 == text.len()).map(|it| it.0),
            relocations: FxHashMap::default(),
        }
    }

    /// Whether `id` is, or uses, a relocation that libbpf would call by the text.
    fn is_relocated(&mut self, view: View, id: Id) -> bool {
        let (trace, Some(spelling)) = (view.trace, &self.spelling) else { return false };
        let mut globals = view
            .content(id)
            .operands
            .iter()
            .chain([&id])
            .filter(|&&it| trace.kind(it) == Kind::Global);
        globals.any(|&global| {
            *self.relocations.entry(global).or_insert_with(|| {
                // The pass makes the global, and then gives it its type, within one step.
                let step = birth(trace, global).and_then(|born| trace.step_of(born));
                let made = step.and_then(|step| trace.after_step(step));
                let view = trace.at(made.unwrap_or(trace.section_of(global).start()));
                let name = unquote(view.name(global));
                name.starts_with("llvm.")
                    && spelling.fits(&Snapshots::default().module(view, &[]), &name)
            })
        })
    }

    pub fn is_in(&mut self, view: View, id: Id) -> bool {
        self.may_be_in(view, id) && (self.is_relocated(view, id) || self.is_in_text(&view.line(id)))
    }

    /// For an entity of several lines, such as a `switch`.
    pub fn is_in_line(&mut self, view: View, id: Id, index: usize) -> bool {
        self.may_be_in(view, id)
            && (self.is_relocated(view, id)
                || view.line(id).split('\n').nth(index).is_some_and(|line| self.is_in_text(line)))
    }

    /// How many more of the lines that `rewrite` touches hold the text after it than before.
    pub fn gain(&mut self, trace: &Trace, rewrite: &Rewrite) -> isize {
        let touched = trace.changes_of(rewrite).iter().map(|change| change.entity);
        let mut touched: Vec<Id> = touched.filter(|&id| self.may_ever_be_in(trace, id)).collect();
        touched.sort_unstable();
        touched.dedup();
        let mut count = |moment| {
            let view = trace.at(moment);
            touched.iter().filter(|&&id| is_present(view, id) && self.is_in(view, id)).count()
        };
        count(rewrite.after) as isize - count(rewrite.before) as isize
    }

    fn is_in_text(&self, line: &str) -> bool {
        line.contains(&self.text) || is_mangled(line) && demangled(line).contains(&self.text)
    }

    /// Rules out most entities once for all their changes.
    pub fn may_ever_be_in(&mut self, trace: &Trace, id: Id) -> bool {
        self.catch_up(trace);
        if let Some(known) = *grown(&mut self.in_lives, id.index()) {
            return known;
        }
        let is_edit = |&at: &ChangeId| {
            matches!(trace.changes()[at].kind, ChangeKind::Modify | ChangeKind::Rename)
        };
        let mut moments = trace.history(id).filter(is_edit).map(|at| at.before());
        let may = self.may_be_in(trace.at(trace.end()), id)
            || moments.any(|moment| self.may_be_in(trace.at(moment), id));
        self.in_lives[id.index()] = Some(may);
        may
    }

    fn catch_up(&mut self, trace: &Trace) {
        if std::mem::replace(&mut self.recorded, trace.end()) != trace.end() {
            self.in_references.clear();
            self.in_lives.clear();
        }
    }

    fn may_be_in(&mut self, view: View, id: Id) -> bool {
        let trace = view.trace;
        self.catch_up(trace);
        let content = view.content(id);
        let mut in_holes = self.in_text(trace, content.name);
        for &operand in content.operands {
            in_holes |= self.in_reference(trace, operand);
        }
        let mask = in_holes | self.in_text(trace, content.template);
        let is_missing_from_template = || {
            let template = trace.text(content.template);
            !template.contains(&self.text) && !is_mangled(template)
        };
        let has_words = mask.count_ones() as usize > self.words.len();
        // The word `attributes` is in no template.
        has_words && !(self.is_plain && in_holes == KNOWN && is_missing_from_template())
            || trace.kind(id) == Kind::Attributes
            || self.is_relocated(view, id)
    }

    fn in_text(&mut self, trace: &Trace, id: TextId) -> u8 {
        let mask = grown(&mut self.in_texts, id.index());
        if *mask == 0 {
            let text = trace.text(id);
            // A machine instruction's template spells out the names that it uses.
            let readable = match (is_mangled(text), text.contains(' ')) {
                (true, false) => demangle_embedded(&unquote(text)).into_owned(),
                (true, true) => demangled(text),
                (false, _) => String::new(),
            };
            let words = self.words.iter().enumerate();
            let held = words.filter(|(_, word)| text.contains(*word) || readable.contains(*word));
            *mask = held.fold(KNOWN, |mask, (bit, _)| mask | 1 << bit);
        }
        *mask
    }

    fn in_reference(&mut self, trace: &Trace, id: Id) -> u8 {
        let known = *grown(&mut self.in_references, id.index());
        if known != 0 {
            return known;
        }
        let first = trace.at(Moment(0)).content(id);
        let mut mask = self.in_text(trace, first.name);
        if trace.kind(id) == Kind::Constant {
            mask |= self.in_text(trace, first.template);
            for &operand in first.operands {
                mask |= self.in_reference(trace, operand);
            }
        }
        for index in trace.history(id).filter(|&at| trace.changes()[at].kind == ChangeKind::Rename)
        {
            mask |= self.in_text(trace, trace.at(index.after()).content(id).name);
        }
        self.in_references[id.index()] = mask;
        mask
    }
}

/// The entry of a table that grows with the trace.
pub fn grown<T: Clone + Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if table.len() <= index {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}

fn is_present(view: View, id: Id) -> bool {
    use Kind::{Block, DebugRecord, Function, Global, Instruction, NamedMetadata};
    let kind = view.trace.kind(id);
    !matches!(kind, Instruction | DebugRecord | Block | Function | Global | NamedMetadata)
        || view.parent(id).is_some()
}

fn is_mangled(text: &str) -> bool {
    text.contains("_Z") || text.contains("_R")
}

/// `line` with its names as the debugger shows them.
fn demangled(line: &str) -> String {
    let (mut out, mut end) = (String::new(), 0);
    for token in tokens(line).filter(|token| is_mangled(token.text)) {
        let (start, stop) = match token.kind {
            TokenKind::Global | TokenKind::Local => (token.start + 1, token.end()),
            TokenKind::Label => (token.start, token.end() - 1),
            _ => continue,
        };
        out += &line[end..start];
        out += &demangle_embedded(&token.name());
        end = stop;
    }
    out + &line[end..]
}
