//! Says what a file is, when LLVM refuses it because it is no module at all, or not a whole one.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::files::objects::{Embedded, modules_in};
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Entry, Module, Text};
use crate::text::counted;
use crate::trace::Input;
use crate::verifier::Explanation;

/// A signature, the format's name, and the command that unpacks it to standard output.
const COMPRESSED: &[(&[u8], &str, &str)] = &[
    (b"\x1f\x8b", "gzip", "gzip -dc"),
    (b"\xfd7zXZ\0", "xz", "xz -dc"),
    (b"\x28\xb5\x2f\xfd", "zstd", "zstd -dc"),
    (b"BZh", "bzip2", "bzip2 -dc"),
    (b"\x04\x22\x4d\x18", "lz4", "lz4 -dc"),
    (b"PK\x03\x04", "zip", "unzip -p"),
];

const GET_IR: &str = "give the source file, or have the compiler write IR: `clang -S -emit-llvm` or \
                      `rustc --emit=llvm-ir`. An object made with `-flto` or `-fembed-bitcode` works too";

const LOWER_MLIR: &str = "lower it to the `llvm` dialect with `mlir-opt`, and convert that with \
                          `mlir-translate --mlir-to-llvmir`";

/// `stop` is the line of `text` at which LLVM's parser gave up.
pub fn recognize(
    input: &Input,
    text: &Text,
    stop: Option<Range<usize>>,
    message: &str,
) -> Option<Explanation> {
    let line = stop.clone().map_or("", |stop| &text[stop]);
    binary(input, line)
        .or_else(|| dump(text))
        .or_else(|| other_language(input, text))
        .or_else(|| demangled(line, stop.clone()?.start))
        .or_else(|| stray_character(line, stop.clone()?.start))
        .or_else(|| excerpt(text, stop.clone()?, message))
}

fn binary(input: &Input, line: &str) -> Option<Explanation> {
    let bytes = input.bytes.as_slice();
    let says = |title: &str, help: &str| Some(Explanation::new(title).help(help));
    if let Some((_, format, command)) = COMPRESSED.iter().find(|it| bytes.starts_with(it.0)) {
        let help = format!("unpack it first, or on the way in: `{command} FILE | irstep -`");
        return says(&format!("this file is compressed with {format}"), &help);
    }
    if let Some(modules) = modules_in(bytes) {
        return Some(container(bytes, &modules));
    }
    if bytes.starts_with(b"ML\xefR") {
        return says("this is MLIR bytecode, not LLVM IR", LOWER_MLIR);
    }
    if bytes.starts_with(b"\0asm") {
        return says("this is WebAssembly, not LLVM IR", GET_IR);
    }
    if bytes.len() > 3 && bytes[..4].iter().filter(|&&byte| byte == 0).count() == 2 {
        let help = "save it as UTF-8, or with a byte order mark";
        let is_text =
            |byte: &u8| *byte == 0 || byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        if bytes.iter().take(64).all(is_text) {
            return says("this looks like UTF-16 with no byte order mark", help);
        }
    }
    let is_raw = line.contains(['\0', char::REPLACEMENT_CHARACTER]) && !has_functions(bytes);
    says("this file is neither IR as text nor bitcode", GET_IR).filter(|_| is_raw)
}

fn container(bytes: &[u8], modules: &[Embedded]) -> Explanation {
    let kind = if bytes.starts_with(b"!<") { "archive" } else { "object file" };
    let Some(first) = modules.first() else {
        return Explanation::new(format!("this {kind} holds no bitcode")).help(GET_IR);
    };
    let title =
        format!("this {kind} holds {}, and irstep takes one", counted(modules.len(), "module"));
    Explanation::new(title).help(match &first.member {
        Some(member) => {
            format!("choose one from `ar t FILE`, as in `ar p FILE {member} | irstep -`")
        }
        None => "give one of the objects that it was linked from".to_owned(),
    })
}

fn has_functions(bytes: &[u8]) -> bool {
    let is_header = |line: &[u8]| line.starts_with(b"define ") || line.starts_with(b"declare ");
    bytes.split(|&byte| byte == b'\n').any(|line| is_header(line.trim_ascii_start()))
}

/// The first line that `is_wanted`, without its indentation.
fn line_where(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let line = text.lines().map(str::trim).find(|line| is_wanted(line))?;
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + line.len())
}

fn dump(text: &str) -> Option<Explanation> {
    let is_banner =
        |line: &str| line.trim_start_matches([';', '#', ' ']).starts_with("*** IR Dump ");
    Some(
        Explanation::new("this is a dump of IR between passes, not one module")
            .label(
                Some(line_where(text, is_banner)?),
                "as `-print-after-all` and `-print-changed` write",
            )
            .help(
                "give irstep the module that the passes began with, or its source file, and it \
                 records every pass itself. To start from one dump, print with \
                 `-print-module-scope` and keep only the lines between two banners",
            ),
    )
}

fn other_language(input: &Input, text: &str) -> Option<Explanation> {
    let starting = |starts: &str| {
        line_where(text, |line| starts.split('|').any(|start| line.starts_with(start)))
    };
    if let Some(line) = line_where(text, |line| line == "--- |") {
        let help =
            "give the module that it was made from, and `--codegen` to step through its machine IR";
        return Some(
            Explanation::new("this is machine IR, not LLVM IR").label(Some(line), "").help(help),
        );
    }
    if let Some(line) = starting("```") {
        let help = "keep only the lines between the fences";
        return Some(Explanation::new("this is Markdown").label(Some(line), "a fence").help(help));
    }
    if has_functions(&input.bytes) {
        return None;
    }
    let source = |ending: &str| match input.name.as_str() {
        "<stdin>" => format!(
            "standard input takes only IR, bitcode or a trace: save the source as a {ending} file, \
             and give that as INPUT"
        ),
        _ => format!("irstep knows source by its file's name, so make that end in {ending}"),
    };
    let languages = [
        (
            "MLIR",
            "module {|module @|module attributes|func.func |llvm.func |\"builtin.module\"",
            LOWER_MLIR.to_owned(),
        ),
        ("assembly", ".text|.file|.section|.globl", GET_IR.to_owned()),
        ("Rust source", "fn |pub fn |use |impl |#[|#![", source("`.rs`")),
        (
            "C or C++ source",
            "#include|#define|#pragma|#if|int |void |long |char |unsigned |float |double |bool |auto |\
             const |static |extern |typedef |struct |class |template|namespace |using ",
            source("`.c` or `.cpp`"),
        ),
    ];
    languages.into_iter().find_map(|(language, starts, help)| {
        let title = format!("this looks like {language}, not LLVM IR");
        Some(Explanation::new(title).label(Some(starting(starts)?), "").help(help))
    })
}

/// A global's name that goes on, unquoted, as only a name in C++ or Rust does.
fn demangled(line: &str, start: usize) -> Option<Explanation> {
    let name = tokens(line).find(|token| {
        let rest = &line[token.end()..];
        let is_special = ["@operator", "@vtable", "@typeinfo", "@guard"].contains(&token.text);
        let has_two_lists =
            rest.starts_with('(') && (rest.contains(")(") || rest.contains(") const("));
        let is_bare = token.kind == TokenKind::Global && !token.text.ends_with('"');
        is_bare && (rest.starts_with("::") || rest.starts_with('<') || is_special || has_two_lists)
            || token.text == "@" && rest.starts_with('<')
    })?;
    Some(
        Explanation::new("the names in this IR are demangled, so LLVM cannot read it")
            .label(Some(start + name.start..start + name.end()), "a name of the source language")
            .help(
                "in Compiler Explorer, turn off \"Demangle identifiers\" and the filters, and copy \
                 the IR again; or give irstep the source file",
            ),
    )
}

/// What comes along when IR is copied from a terminal or a web page.
fn stray_character(line: &str, start: usize) -> Option<Explanation> {
    let is_stray = |text: &str| !text.is_ascii() || text == "\x1b";
    let token = tokens(line).find(|it| it.kind == TokenKind::Unknown && is_stray(it.text))?;
    let character = token.text.chars().next()?;
    let code = format!("U+{:04X}", u32::from(character));
    let (title, help) = match character {
        '\x1b' => {
            ("this IR holds a terminal's colour codes".to_owned(), "save it again without colour")
        }
        '\u{2018}'..='\u{201f}' => {
            (format!("`{character}` is no quote in IR"), "write a plain `\"`")
        }
        _ if character.is_whitespace() => {
            (format!("{code} is no space in IR"), "replace each with a plain space")
        }
        _ => (
            format!("`{character}` ({code}) can stand only in quotes or in a comment"),
            "put the name in quotes, as in `%\"name\"`, or remove the character",
        ),
    };
    Some(
        Explanation::new(title)
            .label(Some(start + token.start..start + token.end()), "")
            .help(help),
    )
}

/// Functions alone, which refer to what stood around them.
fn excerpt(text: &Text, stop: Range<usize>, message: &str) -> Option<Explanation> {
    if !message.contains("use of undefined") && !message.contains("unsized") {
        return None;
    }
    let module = Module::parse(text.clone());
    let is_missing = |kind, name: &str| {
        let entry = match kind {
            TokenKind::MetadataId => name.parse().ok().map(Entry::Node),
            TokenKind::AttributeGroup => name.parse().ok().map(Entry::AttributeGroup),
            _ => None,
        };
        entry.is_some_and(|entry| module.source().span(entry).is_none())
    };
    let missing = tokens(text).filter(|token| is_missing(token.kind, &token.name()));
    let missing: BTreeSet<&str> = missing.map(|token| token.text).collect();
    let is_bare = module.source().node_ids().is_empty() && !module.functions.is_empty();
    if !is_bare || missing.is_empty() || message.contains("value '%") {
        return None;
    }
    let shown: Vec<String> = missing.iter().take(6).map(|name| format!("`{name}`")).collect();
    let more = if missing.len() > shown.len() { " and more" } else { "" };
    let indent = text[stop.clone()].len() - text[stop.clone()].trim_start().len();
    Some(
        Explanation::new(format!(
            "this is only part of a module: it lacks the definitions of {}{more}",
            shown.join(", ")
        ))
        .label(Some(stop.start + indent..stop.end), "LLVM stops here")
        .help(
            "give the whole module, with its declarations, attributes and metadata; `llvm-extract \
             -S --func=NAME` cuts one function out with all that it needs. In Compiler Explorer, \
             turn off the filters",
        ),
    )
}
