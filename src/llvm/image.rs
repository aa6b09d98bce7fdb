//! A loaded library as a file: its import slots, unwind tables and symbols.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use memmap2::Mmap;
use object::read::elf::{ElfFile64, Sym};
use object::{Endianness, Object, ObjectSection, ObjectSegment, ObjectSymbol, elf};

use super::api::{api, c_bytes};

/// A library in this process, mapped a second time so that its tables can be read.
pub struct Image {
    pub path: PathBuf,
    /// Add to an address in the file to get the address in memory.
    pub base: usize,
    file: ElfFile64<'static>,
}

impl Image {
    /// The file is opened once, so that this still works when the process is confined.
    pub fn of_llvm() -> Result<&'static Image> {
        static LLVM: OnceLock<Image> = OnceLock::new();
        if let Some(image) = LLVM.get() {
            return Ok(image);
        }
        let image = Image::holding(api().run_passes as *const ())?;
        Ok(LLVM.get_or_init(|| image))
    }

    /// The code, in memory, of each function or fragment whose mangled name begins with `start`.
    pub(super) fn functions_named(&self, start: &str) -> Vec<Range<usize>> {
        let named = self.file.symbols().chain(self.file.dynamic_symbols());
        let named =
            named.filter(|it| it.name_bytes().is_ok_and(|it| it.starts_with(start.as_bytes())));
        let in_memory = |address: u64| self.base + address as usize;
        named.map(|it| in_memory(it.address())..in_memory(it.address() + it.size())).collect()
    }

    pub(super) fn holding(function: *const ()) -> Result<Image> {
        // SAFETY: `dladdr` fills in the record, whose name lives as long as the library.
        let (path, base) = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            ensure!(libc::dladdr(function.cast(), &mut info) != 0, "the library is not mapped");
            (PathBuf::from(OsStr::from_bytes(c_bytes(info.dli_fname))), info.dli_fbase as usize)
        };
        let bytes: &'static Mmap = Box::leak(Box::new(map(&path)?));
        Ok(Image { path, base, file: ElfFile64::parse(&bytes[..])? })
    }

    pub(super) fn end(&self) -> usize {
        self.base
            + self
                .file
                .segments()
                .map(|segment| segment.address() + segment.size())
                .max()
                .unwrap_or(0) as usize
    }

    /// The address in the file, and the bytes.
    pub(super) fn section(&self, name: &str) -> Option<(u64, &'static [u8])> {
        let section = self.file.section_by_name(name)?;
        Some((section.address(), section.data().ok()?))
    }

    /// The address of each slot through which the library calls one of `names`, with its index there.
    pub(super) fn import_slots(&self, names: &[&str]) -> Vec<(usize, usize)> {
        let endian = Endianness::Little;
        let symbols = self.file.elf_dynamic_symbol_table();
        let tables = [".rela.plt", ".rela.dyn"].into_iter().filter_map(|name| self.section(name));
        let relocations = tables.flat_map(|(_, bytes)| {
            object::slice_from_all_bytes::<elf::Rela64<Endianness>>(bytes).unwrap_or(&[])
        });
        relocations
            .filter(|entry| {
                matches!(
                    entry.r_type(endian, false),
                    elf::R_X86_64_JUMP_SLOT | elf::R_X86_64_GLOB_DAT
                )
            })
            .filter_map(|entry| {
                let symbol = symbols
                    .symbols()
                    .get(entry.r_sym(endian, false) as usize)
                    .filter(|symbol| symbol.is_undefined(endian))?;
                let name = symbols.symbol_name(endian, symbol).ok()?;
                let index = names.iter().position(|wanted| wanted.as_bytes() == name)?;
                Some((self.base + entry.r_offset.get(endian) as usize, index))
            })
            .collect()
    }
}

/// The function names of a library file. Reading them does not load it.
pub struct Symbols {
    file: Mmap,
    /// Start, size and the name's place in the file, by start. Sorted when first needed.
    functions: OnceCell<Vec<(u64, u32, u32)>>,
    /// Otherwise only exported functions have names.
    pub is_complete: bool,
}

impl Symbols {
    pub fn read(path: &Path) -> Result<Symbols> {
        let file = map(path)?;
        let is_complete = !ElfFile64::<Endianness>::parse(&file[..])?.elf_symbol_table().is_empty();
        Ok(Symbols { file, functions: OnceCell::new(), is_complete })
    }

    /// The mangled name of the function that holds `address`; never a neighbour's.
    pub fn name(&self, address: u64) -> Option<&str> {
        let functions = self.functions.get_or_init(|| self.list().unwrap_or_default());
        let index = functions.partition_point(|&(start, ..)| start <= address).checked_sub(1)?;
        let (start, size, name) = functions[index];
        let name = self.file.get(name as usize..).filter(|_| address < start + u64::from(size))?;
        std::ffi::CStr::from_bytes_until_nul(name).ok()?.to_str().ok()
    }

    fn list(&self) -> Result<Vec<(u64, u32, u32)>> {
        let elf = ElfFile64::<Endianness>::parse(&self.file[..])?;
        let endian = elf.endian();
        let table =
            if self.is_complete { elf.elf_symbol_table() } else { elf.elf_dynamic_symbol_table() };
        let names = elf.elf_section_table().section(table.string_section())?.sh_offset.get(endian);
        let mut functions: Vec<_> = (table.iter())
            .filter(|symbol| symbol.st_type() == elf::STT_FUNC && symbol.st_size(endian) > 0)
            .map(|symbol| {
                (
                    symbol.st_value(endian),
                    symbol.st_size(endian) as u32,
                    (names + u64::from(symbol.st_name(endian))) as u32,
                )
            })
            .collect();
        functions.sort_unstable_by_key(|&(start, ..)| start);
        Ok(functions)
    }
}

fn map(path: &Path) -> Result<Mmap> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    // SAFETY: a library is replaced, never edited in place, while programs that use it run.
    Ok(unsafe { Mmap::map(&file)? })
}
