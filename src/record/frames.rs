//! Names the frames of a stack from the library's symbol table.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::ir::name::demangle_short;
use crate::passes::frames::{is_manager, is_plumbing};
use crate::protocol::Check;
use crate::sys::Symbols;
use crate::trace::{TextId, wire};

pub struct Frames {
    /// libLLVM first.
    images: Vec<Image>,
    known: FxHashMap<usize, Frame>,
}

struct Image {
    name: String,
    base: usize,
    symbols: Option<Arc<Symbols>>,
}

#[derive(Clone, Copy)]
struct Frame {
    name: TextId,
    is_manager: bool,
    /// Named, and not plumbing.
    can_be_author: bool,
}

pub fn check(library: &Path) -> Check {
    Frames::read(&[(library.to_owned(), 0)]).check()
}

impl Frames {
    pub fn read(images: &[(PathBuf, usize)]) -> Frames {
        let image = |(path, base): &(PathBuf, usize)| Image {
            name: path.file_prefix().unwrap_or_default().display().to_string(),
            base: *base,
            symbols: symbols_of(path),
        };
        let images: Vec<Image> = images.iter().map(image).collect();
        // The first look-up sorts the table. Now that overlaps with the worker's parsing,
        // where later it would hold up the first step.
        images.first().and_then(|image| image.symbols.as_ref()?.name(0));
        Frames { images, known: FxHashMap::default() }
    }

    pub fn check(&self) -> Check {
        let works = self
            .images
            .first()
            .and_then(|image| image.symbols.as_ref())
            .is_some_and(|symbols| symbols.is_complete);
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

    /// The names of a stack's frames, up to the pass.
    pub fn names(&self, addresses: &[usize]) -> Vec<String> {
        let names = addresses.iter().map(|&address| self.look_up(address).0);
        names.take_while(|name| !is_manager(name)).collect()
    }

    fn frame(&mut self, return_address: usize, intern: &mut dyn FnMut(&str) -> TextId) -> Frame {
        if let Some(&frame) = self.known.get(&return_address) {
            return frame;
        }
        let (name, is_named) = self.look_up(return_address);
        let frame = Frame {
            name: intern(&name),
            is_manager: is_named && is_manager(&name),
            can_be_author: is_named && !is_plumbing(&name),
        };
        *self.known.entry(return_address).or_insert(frame)
    }

    /// The function's name or else its place in its file, and which of the two it is.
    fn look_up(&self, return_address: usize) -> (String, bool) {
        let images = self.images.iter().filter(|image| image.base < return_address);
        let image = images.max_by_key(|image| image.base);
        let call = return_address.wrapping_sub(image.map_or(0, |image| image.base) + 1) as u64;
        match image.and_then(|image| image.symbols.as_ref()?.name(call)) {
            Some(symbol) => (short_name(symbol), true),
            None => (format!("{}+{call:#x}", image.map_or("", |image| &image.name)), false),
        }
    }
}

/// Every pipeline of a build has the same few libraries.
fn symbols_of(path: &Path) -> Option<Arc<Symbols>> {
    type Known = Vec<((PathBuf, SystemTime), Arc<Symbols>)>;
    static KNOWN: Mutex<Known> = Mutex::new(Vec::new());
    let file = (path.to_owned(), path.metadata().ok()?.modified().ok()?);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if !known.iter().any(|(it, _)| *it == file) {
        known.push((file.clone(), Arc::new(Symbols::read(path).ok()?)));
    }
    known.iter().find(|(it, _)| *it == file).map(|(_, symbols)| symbols.clone())
}

/// Drops the suffixes that an optimizing linker adds, such as `.cold` and `.llvm.123`.
fn short_name(symbol: &str) -> String {
    let symbol = symbol.split(['.', '/']).next().unwrap_or(symbol);
    demangle_short(symbol).replace("(anonymous namespace)::", "").replace("llvm::", "")
}
