//! What the assembly of every target has in common. Reading never fails.

use crate::ir::name::is_number;

/// On x86, these may stand on a line of their own before the instruction that they belong to.
const PREFIXES: [&str; 20] = [
    "lock", "rep", "repe", "repne", "repz", "repnz", "data16", "data32", "addr16", "addr32",
    "rex64", "notrack", "xacquire", "xrelease", "cs", "ds", "es", "fs", "gs", "ss",
];

pub enum Statement<'a> {
    Nothing,
    /// Its name, with the dot, and its arguments.
    Directive(&'a str, &'a str),
    Prefix,
    Instruction,
}

impl<'a> Statement<'a> {
    /// `text` has neither a label nor a comment.
    pub fn of(text: &'a str) -> Statement<'a> {
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        // `x = 1` sets a symbol, except on BPF and Hexagon, where `x` is a register.
        let sets_symbol = || rest.starts_with("= ") && first.starts_with(['L', '_', '"', '@']);
        match first {
            ".inst" | ".inst.n" | ".inst.w" | ".insn" => Statement::Instruction,
            _ if first.starts_with('.') => Statement::Directive(first, rest.trim_start()),
            _ if !text.contains(char::is_alphabetic) || sets_symbol() => Statement::Nothing,
            "end_function" => Statement::Nothing,
            _ if text.split_whitespace().all(|word| PREFIXES.contains(&word)) => Statement::Prefix,
            _ => Statement::Instruction,
        }
    }
}

/// A line's code, and its comment without the sign. Both are trimmed.
///
/// After code, LLVM sets the sign off with spaces on both sides, which no operand does.
pub fn split_comment(line: &str) -> (&str, &str) {
    const SIGNS: [char; 5] = ['#', ';', '@', '/', '!'];
    let line = line.trim();
    // A PTX predicate, or a label such as `@f@8:`.
    let is_code = || line.starts_with("@%") || line.starts_with("@!") || is_at_label(line);
    let starts_comment = |&at: &usize| {
        let (before, after) = (&line[..at], line[at..].trim_start_matches(SIGNS));
        match at {
            0 => !is_code(),
            _ if line[at..].starts_with("/ ") => false,
            _ => before.ends_with(' ') && (after.is_empty() || after.starts_with(' ')),
        }
    };
    match unquoted_positions(line, &SIGNS).find(starts_comment) {
        Some(at) => (line[..at].trim_end(), line[at..].trim_start_matches(SIGNS).trim_start()),
        None => (line, ""),
    }
}

fn is_at_label(line: &str) -> bool {
    line.starts_with('@') && line.split(' ').next().is_some_and(|word| word.ends_with(':'))
}

/// The label that `code` starts with, without its colon, and the rest.
pub fn split_label(code: &str) -> (Option<&str>, &str) {
    match unquoted_positions(code, &[':', ' ']).next().map(|at| code.split_at(at)) {
        Some((label, rest)) if rest == ":" || rest.starts_with(": ") => {
            (Some(label), rest[1..].trim_start())
        }
        _ => (None, code),
    }
}

/// The statements of a line, which `;` may separate.
pub fn statements(code: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = unquoted_positions(code, &[';']).chain([code.len()]);
    ends.map(move |end| code[std::mem::replace(&mut start, end + 1)..end].trim())
}

fn unquoted_positions<'a>(text: &'a str, wanted: &'a [char]) -> impl Iterator<Item = usize> + 'a {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.char_indices().filter_map(move |(at, letter)| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = is_quoted && letter == '\\' && !is_escaped;
        (!is_quoted && wanted.contains(&letter)).then_some(at)
    })
}

/// Without its quotes, and with its escapes decoded. Some bytes are written as three octal digits.
pub fn unquoted(text: &str) -> String {
    let Some(inner) = text.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return text.to_owned();
    };
    let (mut bytes, mut rest) = (Vec::new(), inner.as_bytes());
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', escaped @ (b'"' | b'\\'), ..] => (escaped, 2),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    crate::text::plain_lines(&String::from_utf8_lossy(&bytes)).into_owned()
}

pub fn is_function_end(label: &str) -> bool {
    label.trim_start_matches(['.', 'L', '$', '_']).strip_prefix("func_end").is_some_and(is_number)
}

/// The number of the machine block of a label such as `.LBB0_2`.
pub fn block_of_label(label: &str) -> Option<usize> {
    let numbers = label.trim_start_matches(['.', 'L', '$', '_']).strip_prefix("BB")?;
    numbers.split_once('_').filter(|(function, _)| is_number(function))?.1.parse().ok()
}

/// From `1 "folder" "name.c" md5 0x…`, in which only the number and the name are sure to be there.
pub fn numbered_file(arguments: &str) -> Option<(usize, String)> {
    let words = words(arguments);
    let name = words.iter().skip(1).take_while(|it| it.starts_with('"')).last()?;
    Some((words[0].parse().ok()?, without_folder(&unquoted(name)).to_owned()))
}

/// From `1 "name.c" "checksum" 1`.
pub fn codeview_file(arguments: &str) -> Option<(usize, String)> {
    let [number, name, ..] = words(arguments)[..] else { return None };
    Some((number.parse().ok()?, without_folder(&unquoted(name)).to_owned()))
}

pub fn without_folder(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn words(text: &str) -> Vec<&str> {
    let mut start = 0;
    let ends = unquoted_positions(text, &[' ']).chain([text.len()]);
    let all = ends.map(|end| &text[std::mem::replace(&mut start, end + 1)..end]);
    all.filter(|word| !word.is_empty()).collect()
}

/// How many bytes a directive of data emits.
pub fn data_size(directive: &str, arguments: &str) -> Option<usize> {
    let each = match directive {
        ".byte" => 1,
        ".short" | ".2byte" => 2,
        ".long" | ".4byte" => 4,
        ".quad" | ".8byte" => 8,
        _ => return None,
    };
    Some(each * arguments.split(',').count())
}

/// Follows which section of the object file is being written.
pub struct Sections<'a> {
    pub current: &'a str,
    previous: &'a str,
    pushed: Vec<&'a str>,
}

impl<'a> Sections<'a> {
    pub fn new(current: &'a str) -> Sections<'a> {
        Sections { current, previous: current, pushed: Vec::new() }
    }

    pub fn obey(&mut self, directive: &'a str, arguments: &'a str) {
        let end = || unquoted_positions(arguments, &[',']).next().unwrap_or(arguments.len());
        let named = || arguments[..end()].trim_matches(['"', ' ']);
        let next = match directive {
            ".text" | ".data" | ".bss" => directive,
            ".section" => named(),
            ".previous" => self.previous,
            ".popsection" => self.pushed.pop().unwrap_or(self.current),
            ".pushsection" => {
                self.pushed.push(self.current);
                named()
            }
            _ => return,
        };
        self.previous = std::mem::replace(&mut self.current, next);
    }
}
