//! Finds the bitcode that a compiler left in an object file or an archive.

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

/// Those of `-fembed-bitcode`, of `-ffat-lto-objects`, and of Mach-O.
const SECTIONS: [&str; 3] = [".llvmbc", ".llvm.lto", "__bitcode"];

/// The signature of bitcode, and the start of the block that names its writer.
const MODULE_START: &[u8] = b"BC\xc0\xde\x35\x14";

/// One module in a file.
pub struct Embedded<'a> {
    /// `None` unless the file is an archive.
    pub member: Option<String>,
    bitcode: &'a [u8],
}

/// `None` unless the file holds exactly one module.
pub fn embedded_bitcode(file: &[u8]) -> Option<&[u8]> {
    match &modules_in(file)?[..] {
        [only] => Some(only.bitcode),
        _ => None,
    }
}

/// `None` unless the file is an object or an archive.
pub fn modules_in(file: &[u8]) -> Option<Vec<Embedded<'_>>> {
    let Ok(archive) = ArchiveFile::parse(file) else {
        return Some(split(section(&object::File::parse(file).ok()?), None));
    };
    let members = archive.members().map_while(Result::ok).flat_map(|member| {
        let data = member.data(file).unwrap_or_default();
        let bitcode = object::File::parse(data).map_or(data, |object| section(&object));
        split(bitcode, Some(String::from_utf8_lossy(member.name()).into_owned()))
    });
    Some(members.collect())
}

fn section<'a>(object: &object::File<'a>) -> &'a [u8] {
    SECTIONS.iter().find_map(|name| object.section_by_name(name)?.data().ok()).unwrap_or_default()
}

/// A linker joins the sections of its inputs, so one may hold several modules.
fn split(bytes: &[u8], member: Option<String>) -> Vec<Embedded<'_>> {
    let starts = memchr::memmem::find_iter(bytes, MODULE_START);
    // Apple's wrapper says where the bitcode ends, and its padding begins.
    let whole =
        |start| if bytes.starts_with(b"\xde\xc0\x17\x0b") { bytes } else { &bytes[start..] };
    starts.map(|start| Embedded { member: member.clone(), bitcode: whole(start) }).collect()
}
