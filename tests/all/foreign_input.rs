//! What people pass as INPUT that is not plain IR.

use std::process::Command;

use crate::support::folder::{Folder, TIMES_EIGHT};
use crate::support::{self, run};

const SOURCE: &str = "int twice(int x) { return x + x; }\n";

#[test]
fn utf_16_gives_the_same_steps() {
    let folder = Folder::new();
    let expected = folder.output("log f.ll");
    let units = || "\u{feff}".encode_utf16().chain(TIMES_EIGHT.encode_utf16());
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        folder.write("f.ll", units().flat_map(bytes).collect::<Vec<_>>());
        assert_eq!(folder.output("log f.ll"), expected);
    }
}

#[test]
fn preprocessed_source_and_a_capital_c_are_compiled() {
    let Some(clang) = support::tool("clang-22") else { return };
    let folder = Folder::new();
    for (name, symbol) in [("a.i", "@twice"), ("a.ii", "@_Z5twicei"), ("a.C", "@_Z5twicei")] {
        folder.write(name, SOURCE);
        run(folder
            .command(&format!("record {name} -o a.irtrace --emit-ir a.ll"))
            .env("IRSTEP_CLANG", &clang))
        .exits(0);
        assert!(String::from_utf8(folder.read("a.ll")).unwrap().contains(symbol), "{name}");
    }
}

#[test]
fn objects_and_archives_give_their_bitcode_or_say_why_not() {
    let tools = (support::tool("clang-22"), support::tool("llvm-ar"), Folder::new().on(22));
    let (Some(clang), Some(ar), Some(folder)) = tools else { return };
    let make = |tool, words: &str| {
        run(Command::new(tool).current_dir(&folder.0).args(words.split(' '))).exits(0)
    };
    folder.write("a.c", SOURCE);
    for flags in [
        "-fembed-bitcode",
        "-flto -ffat-lto-objects",
        "-fembed-bitcode --target=x86_64-apple-macos",
        "-fembed-bitcode --target=x86_64-windows-msvc",
    ] {
        make(&clang, &format!("-c -O1 a.c -o with.o {flags}"));
        assert!(folder.output("show with.o --at 0").contains("@twice"), "{flags}");
    }
    make(&clang, "-c a.c -o plain.o");
    make(&clang, "-c a.c -o lto.o -flto");
    make(&ar, "rc none.a plain.o");
    make(&ar, "rc one.a plain.o lto.o");
    make(&ar, "rc two.a lto.o with.o");
    assert_eq!(folder.output("verify one.a"), "one.a is valid\n");
    folder.run("log plain.o").exits(1).says(&["object file holds no bitcode", "-emit-llvm"]);
    folder.run("log none.a").exits(1).says(&["archive holds no bitcode"]);
    folder.run("log two.a").exits(1).says(&["holds 2 modules", "lto.o"]);

    let bitcode = folder.read("lto.o");
    for length in [6, 40, bitcode.len() / 8 * 4] {
        folder.write("cut.bc", &bitcode[..length]);
        folder.run("log cut.bc").exits(1).says(&["cut short"]);
    }
}

#[test]
fn each_other_kind_of_file_is_named_with_the_way_on() {
    let dump = format!("; *** IR Dump After SROAPass on f ***\n{TIMES_EIGHT}").repeat(2);
    let changed = format!("*** IR Dump At Start ***\n{TIMES_EIGHT}");
    let zstd = zstd::encode_all(TIMES_EIGHT.as_bytes(), 1).unwrap();
    let unmarked: Vec<u8> = TIMES_EIGHT.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&[u8], &str, &str); 17] = [
        (b"\x1b[32mdeclare\x1b[0m void @f()\n", "colour codes", "without colour"),
        ("declare\u{a0}void @f()\n".as_bytes(), "U+00A0", "plain space"),
        ("declare void @caf\u{e9}()\n".as_bytes(), "U+00E9", "in quotes"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b", "compressed with gzip", "gzip -dc"),
        (&zstd, "compressed with zstd", "zstd -dc"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither IR as text nor bitcode", "-emit-llvm"),
        (&unmarked, "UTF-16", "UTF-8"),
        (SOURCE.as_bytes(), "C or C++ source", "standard input"),
        (b"// Doubles.\npub fn twice(x: i32) -> i32 { x + x }\n", "Rust source", ".rs"),
        (b"module {\n  func.func @f() {\n    return\n  }\n}\n", "MLIR", "mlir-translate"),
        (b"\t.text\n\t.globl\tf\nf:\n\tretq\n", "assembly", "-emit-llvm"),
        (dump.as_bytes(), "dump of IR between passes", "-print-module-scope"),
        (changed.as_bytes(), "dump of IR between passes", "-print-module-scope"),
        (b"define i32 @square(int)(i32 %n) {\n  ret i32 %n\n}\n", "demangled", "Compiler Explorer"),
        (
            b"define void @f() {\n  call void @ns::g()()\n  ret void\n}\n",
            "demangled",
            "Compiler Explorer",
        ),
        (
            b"define void @f() #0 !dbg !7 {\n  ret void, !dbg !9\n}\n",
            "`!7`, `!9`, `#0`",
            "llvm-extract",
        ),
        (
            b"define void @f() #0 {\n  call void @g() #1\n  ret void\n}\n",
            "only part of a module",
            "llvm-extract",
        ),
    ];
    let folder = Folder::new();
    for (bytes, cause, way_on) in files {
        folder.write("input", bytes);
        let input = std::fs::File::open(folder.path("input")).unwrap();
        let said = run(folder.command("log -").stdin(input)).exits(1).says(&[cause, way_on]).stderr;
        assert!(!said.contains(char::REPLACEMENT_CHARACTER) && !said.contains("\\x"), "{said}");
    }
}

#[test]
fn lines_that_end_in_a_bare_carriage_return_are_counted() {
    let folder = Folder::new();
    folder.write("old.ll", TIMES_EIGHT.replace("mul", "mule").replace('\n', "\r"));
    let ran = folder.run("verify old.ll").exits(1);
    assert!((ran.stdout + &ran.stderr).contains("old.ll:2:8"));
}
