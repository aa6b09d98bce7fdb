//! Linkage, visibility, comdats and calling conventions.

use super::Symbol;
use crate::ir::lexer::tokens;
use crate::verifier::case::{Case, global};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::word_in;
use crate::verifier::{Explanation, Rule};

pub const LINKAGE: Rule = rule!("linkage", linkage,
    "A declaration is `external` or `extern_weak`. Only arrays can be `appending`, only variables \
     can be `common`, and an alias or ifunc needs the linkage of a definition.",
    ["doesn't have external or weak linkage", "can have appending linkage", "should have private, internal",
     "Functions may not have common linkage", "invalid linkage for function declaration"],
    "@g = appending global " ["i32 0" => "[1 x i32] [i32 0]"] "");

pub const COMMON: Rule = rule!("common-global", common,
    "The linker merges `common` variables into zeroed, writable memory, so they are zero, not \
     constant, and in no comdat.",
    ["'common' global m"],
    "@g = " ["common" => "weak"] " global i32 1");

pub const COMDAT: Rule = rule!("comdat", comdat,
    "A comdat is a group of definitions that the linker keeps or drops together. On COFF, its key \
     must be in the symbol table.",
    ["Declaration may not be in a Comdat", "comdat global value has private linkage"],
    "$g = comdat any\n@g = " ["available_externally" => "linkonce_odr"] " global i32 0, comdat");

pub const DLL_STORAGE: Rule = rule!("dll-storage", dll_storage,
    "A `dllexport` symbol cannot be hidden. A `dllimport` symbol is defined in another library, and \
     has default visibility.",
    ["dllexport GlobalValue must have", "dllimport GlobalValue must have", "marked as dllimport, but not external",
     "DLLImport Storage is dso_local"],
    "declare " ["hidden " => ""] "dllexport void @f()");

pub const CONVENTION: Rule = rule!("convention-signature", convention,
    "Some calling conventions limit a function's signature: a kernel returns nothing and has no \
     caller's stack to use, and many conventions have no variadic form.",
    ["Calling convention requires void return", "Calling convention does not allow sret",
     "Calling convention disallows", "Calling convention does not support varargs",
     "Calling convention parameter requires byval"],
    "declare amdgpu_kernel " ["i32 @f()" => "void @f(ptr addrspace(1) %result)"] "");

fn linkage(case: &Case) -> Option<Explanation> {
    let symbol = Symbol::of(case).or_else(|| Symbol::named(case, case.function?.name()))?;
    let (name, linkage, kind) = (global(&symbol.name), &symbol.linkage, &symbol.kind);
    let (fault, help) = if case.says("global arrays") {
        let ty = &case.module.global(&symbol.name)?.ty;
        (format!("has type `{ty}`"), format!("make it an array, such as `[1 x {ty}]`"))
    } else if symbol.is_definition {
        let article = if *kind == "function" { "a" } else { "an" };
        (format!("is {article} {kind}"), format!("remove `{linkage}`, or use `weak` or `internal`"))
    } else {
        ("is only declared".to_owned(), format!("define it, or remove `{linkage}`"))
    };
    Some(
        Explanation::new(format!("{name} {fault}, so it cannot be `{linkage}`"))
            .label(symbol.word(case, linkage), "")
            .help(help),
    )
}

fn common(case: &Case) -> Option<Explanation> {
    let symbol = Symbol::of(case)?;
    let (fault, range, fix) = if case.says("zero") {
        let value = case.module.global(&symbol.name)?.initializer.clone()?;
        ("is not zero", case.range_of(&value.text), "use `zeroinitializer`")
    } else if case.says("constant") {
        ("is constant", symbol.word(case, "constant"), "write `global` for `constant`")
    } else {
        ("is in a comdat", symbol.word(case, "comdat"), "remove the `comdat`")
    };
    Some(
        Explanation::new(format!("{} is `common`, but {fault}", global(&symbol.name)))
            .label(range, "")
            .help(format!("{fix}, or make it `weak`")),
    )
}

fn comdat(case: &Case) -> Option<Explanation> {
    let symbol = Symbol::of(case)?;
    let name = global(&symbol.name);
    Some(match case.says("private") {
        true => Explanation::new(format!("{name} is the key of a comdat, but has no symbol"))
            .label(symbol.word(case, "private"), "keeps it out of the symbol table")
            .help("make it `internal`"),
        false => Explanation::new(format!("{name} is in a comdat, but is {}", symbol.absence()?))
            .label(symbol.word(case, "comdat"), "")
            .help("remove the `comdat`, or define it here as `linkonce_odr`"),
    })
}

fn dll_storage(case: &Case) -> Option<Explanation> {
    let symbol = Symbol::of(case)?;
    let find =
        |words: &[&'static str]| words.iter().copied().find(|word| symbol.attributes.has(word));
    let (name, storage) = (global(&symbol.name), find(&["dllimport", "dllexport"])?);
    let explanation = if case.says("not external") {
        Explanation::new(format!("{name} is imported, but is also defined here"))
            .label(symbol.word(case, storage), "")
            .help("remove `dllimport`, or make this a declaration")
    } else {
        let other = find(&["hidden", "protected", "dso_local"])?;
        Explanation::new(format!("{name} is both `{other}` and `{storage}`"))
            .label(symbol.word(case, other), "binds it within this library")
            .label(symbol.word(case, storage), "")
            .help(format!("remove `{other}` or `{storage}`"))
    };
    Some(explanation)
}

fn convention(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    let header = &function.header;
    let convention = header.calling_convention.as_ref()?;
    let (fault, word, help) = if case.says("void return") {
        let ty = header.return_type.to_string();
        (
            format!("return `{ty}`"),
            ty,
            "return `void`, and store the result through a pointer parameter".to_owned(),
        )
    } else if case.says("varargs") {
        ("be variadic".to_owned(), "...".to_owned(), format!("remove `...` or `{convention}`"))
    } else if case.says("requires byval") {
        (
            "take its first parameter without `byval`".to_owned(),
            "ptr".to_owned(),
            "make that parameter `ptr byval(<frame type>)`".to_owned(),
        )
    } else {
        let word = tokens(case.message).last()?.text.to_owned();
        let space = if word == "byref" { " in the stack's address space" } else { "" };
        (
            format!("have a `{word}` parameter{space}"),
            word.clone(),
            format!("remove `{word}`, and pass a plain pointer"),
        )
    };
    Some(
        Explanation::new(format!(
            "{} is `{convention}`, so it cannot {fault}",
            global(&header.name)
        ))
        .label(word_in(case, function.header_range(), &[&word]), "")
        .help(help),
    )
}
