//! Reads a library's file without loading it.

use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use memmap2::Mmap;
use object::read::elf::{ElfFile64, Sym};
use object::{Endianness, elf};

/// The function names of a library file.
pub struct Symbols {
    file: Mmap,
    /// Start, size and the name's place in the file, by start. Sorted when first needed.
    functions: OnceLock<Vec<(u64, u32, u32)>>,
    /// Otherwise only exported functions have names.
    pub is_complete: bool,
}

impl Symbols {
    pub fn read(path: &Path) -> Result<Symbols> {
        let file = map_library(path)?;
        let is_complete = !ElfFile64::<Endianness>::parse(&file[..])?.elf_symbol_table().is_empty();
        Ok(Symbols { file, functions: OnceLock::new(), is_complete })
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

pub fn map_library(path: &Path) -> Result<Mmap> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    // SAFETY: a library is replaced, never edited in place, while programs that use it run.
    Ok(unsafe { Mmap::map(&file)? })
}
