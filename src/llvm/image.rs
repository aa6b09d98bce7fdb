//! A loaded library as a file: its import slots, unwind tables and symbols.

use std::ffi::{OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use memmap2::Mmap;
use object::read::elf::{ElfFile64, Sym};
use object::{Endianness, Object, ObjectSection, ObjectSegment, ObjectSymbol, elf};

use super::api::{api, c_bytes};
use crate::sys::map_library;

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

    /// The mangled name and the bytes, in memory, of each symbol that the library exports.
    pub(super) fn exports(&self) -> impl Iterator<Item = (&[u8], Range<usize>)> {
        self.file.dynamic_symbols().filter(|it| !it.is_undefined()).filter_map(|it| {
            let start = self.base + it.address() as usize;
            Some((it.name_bytes().ok()?, start..start + it.size() as usize))
        })
    }

    pub(super) fn holding(function: *const ()) -> Result<Image> {
        let loaded = loaded().into_iter().find(|it| it.extent.contains(&(function as usize)));
        Image::open(loaded.context("the library is not mapped")?)
    }

    /// The others that call LLVM: in a compiler, its own parts and its plugins.
    pub fn of_clients() -> Result<Vec<Image>> {
        let llvm = Image::of_llvm()?.base;
        let others = loaded().into_iter().filter(|it| it.base != llvm);
        Ok(others.filter_map(|it| Image::open(it).ok()).filter(Image::imports_llvm).collect())
    }

    fn imports_llvm(&self) -> bool {
        self.file
            .dynamic_symbols()
            .take_while(|it| it.is_undefined() || it.is_local())
            .any(|it| it.name_bytes().is_ok_and(|name| name.starts_with(b"_ZN4llvm")))
    }

    fn open(Loaded { path, base, .. }: Loaded) -> Result<Image> {
        let bytes: &'static Mmap = Box::leak(Box::new(map_library(&path)?));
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

struct Loaded {
    path: PathBuf,
    base: usize,
    extent: Range<usize>,
}

/// The program and its libraries.
fn loaded() -> Vec<Loaded> {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader passes a record that is good during the call, and the list that it was given.
        let (name, base, segments, all) = unsafe {
            let info = &*info;
            let segments = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let all = &mut *all.cast::<Vec<Loaded>>();
            (c_bytes(info.dlpi_name), info.dlpi_addr as usize, segments, all)
        };
        let end = segments.iter().map(|it| (it.p_vaddr + it.p_memsz) as usize).max();
        let path = match name {
            [] => std::env::current_exe(),
            name => std::path::absolute(OsStr::from_bytes(name)),
        };
        let extent = base..base + end.unwrap_or(0);
        all.extend(path.map(|path| Loaded { path, base, extent }));
        0
    }
    let mut all: Vec<Loaded> = Vec::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut all).cast()) };
    all
}
