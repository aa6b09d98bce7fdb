//! Cargo's build script. It links the program so that a compiler can also load it as a library,
//! and builds the small library that does the loading.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHIM: &str = "src/sys/linux/shim.rs";
const USUAL_LOADER: &[u8] = b"/lib64/ld-linux-x86-64.so.2\0";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={SHIM}");
    let target = env::var("TARGET")?;
    if !(target.starts_with("x86_64-") && target.contains("-linux-")) {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    compile(Path::new(SHIM), "--crate-type=cdylib", &out.join("shim.so"))?;

    // A shared library runs as a program once it names a loader and has the C library's start.
    let loader = own_loader().unwrap_or(USUAL_LOADER.to_vec());
    let source = format!(
        "#![no_std] #![crate_type = \"lib\"] #[unsafe(no_mangle)] #[unsafe(link_section = \".interp\")] \
         pub static IRSTEP_LOADER: [u8; {}] = {loader:?};",
        loader.len()
    );
    fs::write(out.join("loader.rs"), source)?;
    compile(&out.join("loader.rs"), "--emit=obj", &out.join("loader.o"))?;
    fs::write(out.join("exports"), "{ global: irstep_attach; local: *; };")?;
    let flags = [
        "-shared".to_owned(),
        "-Wl,--entry=_start,--undefined=irstep_attach,--undefined=IRSTEP_LOADER,--no-undefined"
            .to_owned(),
        "-l:Scrt1.o".to_owned(),
        out.join("loader.o").display().to_string(),
        "-Xlinker".to_owned(),
        format!("--version-script={}", out.join("exports").display()),
    ];
    flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
    Ok(())
}

/// Some systems keep it elsewhere, and this script was linked for the system that it runs on.
fn own_loader() -> Option<Vec<u8>> {
    let bytes = fs::read(env::current_exe().ok()?).ok()?;
    let program = ElfFile64::<Endianness>::parse(&*bytes).ok()?;
    Some(program.section_by_name(".interp")?.data().ok()?.to_vec())
}

fn compile(source: &Path, kind: &str, output: &Path) -> Result<()> {
    let mut rustc = Command::new(env::var_os("RUSTC").ok_or("RUSTC is not set")?);
    rustc.args(["--edition=2024", "-O", "-Cpanic=abort", "-Cstrip=symbols", kind, "--target"]);
    rustc.arg(env::var("TARGET")?).arg(source).arg("-o").arg(output);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let is_built = rustc.status()?.success();
    if is_built { Ok(()) } else { Err(format!("cannot compile {}", source.display()).into()) }
}
