//! Bitcode of an invalid module. The format has no room for most mistakes, so LLVM either refuses
//! it or reads back another module than the writer had.

use super::case::global;
use super::{Explanation, Finding, WIDTH};
use crate::release::major;
use crate::text::{Ink, counted};

const GET_TEXT: &str = "have the builder print the module as text, and verify that: \
    `LLVMPrintModuleToFile` in the C API, `Module::print` in C++, `print_to_file` in inkwell, or \
    `str(module)` in llvmlite";

/// What LLVM says of a file that is cut short.
const CUT_SHORT: [&str; 5] =
    ["end of file", "can't skip", "bitcode signature", "multiple of 4", "too small"];

/// `stop` is the function in which reading stopped, and how many of its instructions were read.
pub fn explain_bitcode(stop: Option<&(String, usize)>, message: &str) -> Explanation {
    let release = |role: &str| major(message.split_once(role)?.1.split_once("LLVM")?.1.trim());
    if let Some((writer, reader)) = release("Producer: ").zip(release("Reader: "))
        && writer > reader
    {
        let title = format!("LLVM {writer} wrote this bitcode, and LLVM {reader} cannot read it");
        let help = format!("name a library of LLVM {writer} or later with --llvm");
        return Explanation::new(title).help(help);
    }
    if CUT_SHORT.iter().any(|words| message.contains(words)) {
        return Explanation::new("this bitcode is cut short or damaged")
            .help("write it again, to a file opened as binary, and flush that before reading it");
    }
    let Some((function, read)) = stop else {
        let title = "LLVM cannot read this bitcode: its writer's module was probably invalid";
        return noting(Explanation::new(title), "the file may also be damaged").help(GET_TEXT);
    };
    let title = format!(
        "LLVM cannot read {} in this bitcode: its writer's module was probably invalid",
        global(function)
    );
    let guess = match message {
        _ if message.contains("no BB") => "some block there probably goes on after its terminator",
        _ if message.contains("Never resolved") => {
            "it probably uses a value that is not its own, or an instruction that gives none"
        }
        _ => "in the next, an operand probably has the wrong type, or belongs elsewhere",
    };
    let note = format!("LLVM read {} of it; {guess}", counted(*read, "instruction"));
    noting(Explanation::new(title), &note).help(GET_TEXT)
}

/// Bitcode does not mark where a block ends, and names operands by position.
pub(super) fn doubt_place(finding: &mut Finding) {
    let Some(function) = &finding.function else { return };
    if finding.message.contains("does not have terminator") {
        let title = format!("some block of {} has no terminator", global(function));
        let note = "the writer's module was invalid. In bitcode such a block takes in the next \
                    one's code, so the file cannot say which it was";
        finding.explanation = noting(Explanation::new(title), note).help(GET_TEXT);
        (finding.block, finding.labelled) = (None, Vec::new());
    } else if ["dominate", "PHI", "own value"].iter().any(|words| finding.message.contains(words)) {
        let note = format!(
            "bitcode can shift the blocks and operands of an invalid module. If this is not the \
             code that was built, {GET_TEXT}"
        );
        finding.explanation = noting(std::mem::take(&mut finding.explanation), &note);
    }
}

fn noting(mut explanation: Explanation, note: &str) -> Explanation {
    explanation.evidence.say(None, Ink::Plain, 0, WIDTH, note);
    explanation
}
