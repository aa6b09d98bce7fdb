//! Names the frames of a stack from the library's symbol table.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::Check;
use super::author::{is_manager, is_plumbing};
use crate::ir::name::demangle_short;
use crate::llvm::Symbols;
use crate::trace::{TextId, wire};

pub struct Frames {
    symbols: Option<Symbols>,
    base: usize,
    known: FxHashMap<usize, Frame>,
}

#[derive(Clone, Copy)]
struct Frame {
    name: TextId,
    is_manager: bool,
    /// Named, and not plumbing.
    can_be_author: bool,
}

pub fn check(library: &Path) -> Check {
    Frames::read(library, 0).check()
}

impl Frames {
    pub fn read(library: &Path, base: usize) -> Frames {
        Frames { symbols: Symbols::read(library).ok(), base, known: FxHashMap::default() }
    }

    pub fn check(&self) -> Check {
        let works = self.symbols.as_ref().is_some_and(|symbols| symbols.is_complete);
        let detail = if works {
            "authors and stacks have their functions' names"
        } else {
            "This library has no symbol table, so only its exported functions are named as authors."
        };
        Check { name: "function names".to_owned(), works, detail: detail.to_owned() }
    }

    /// The stack ends with the pass: the managers above it are the same for every change.
    pub fn name(
        &mut self,
        addresses: &[usize],
        intern: &mut dyn FnMut(&str) -> TextId,
    ) -> wire::Stack {
        let mut frames: Vec<Frame> =
            addresses.iter().map(|&address| self.frame(address, intern)).collect();
        let manager = frames.iter().position(|frame| frame.is_manager).unwrap_or(frames.len());
        let author = frames[..manager].iter().position(|frame| frame.can_be_author);
        // A pass that is inlined into its manager's wrapper has no frame of its own.
        frames.truncate(manager + usize::from(author.is_none()));
        wire::Stack {
            frames: frames.iter().map(|frame| frame.name).collect(),
            author: author.map(|index| index as u32),
        }
    }

    fn frame(&mut self, return_address: usize, intern: &mut dyn FnMut(&str) -> TextId) -> Frame {
        *self.known.entry(return_address).or_insert_with(|| {
            let call = return_address.wrapping_sub(self.base + 1) as u64;
            match self.symbols.as_ref().and_then(|symbols| symbols.name(call)).map(short_name) {
                Some(name) => Frame {
                    name: intern(&name),
                    is_manager: is_manager(&name),
                    can_be_author: !is_plumbing(&name),
                },
                None => Frame {
                    name: intern(&format!("libLLVM+{call:#x}")),
                    is_manager: false,
                    can_be_author: false,
                },
            }
        })
    }
}

/// Drops the suffixes that an optimizing linker adds, such as `.cold` and `.llvm.123`.
fn short_name(symbol: &str) -> String {
    let symbol = symbol.split(['.', '/']).next().unwrap_or(symbol);
    demangle_short(symbol).replace("(anonymous namespace)::", "").replace("llvm::", "")
}
