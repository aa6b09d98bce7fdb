//! The arrays that LLVM itself reads: `llvm.used`, `llvm.global_ctors` and their kin.

use super::Symbol;
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::name::is_number;
use crate::ir::{Type, Value, ValueKind};
use crate::verifier::case::{Case, global};
use crate::verifier::rules::evidence::marked_table;
use crate::verifier::rules::macros::rule;
use crate::verifier::{Explanation, Rule};

pub const USED: Rule = rule!("used-list", used,
    "`llvm.used` and `llvm.compiler.used` are arrays of pointers to named globals.",
    [".used member", ".used must be named", "wrong type for intrinsic global variable",
     "wrong initalizer for intrinsic global", "wrong initializer for intrinsic global"],
    "@g = global i32 0\n@llvm.used = appending global [1 x ptr] [ptr " ["null" => "@g"] "]");

pub const CONSTRUCTORS: Rule = rule!("constructor-list", constructors,
    "Each element of `llvm.global_ctors` and `llvm.global_dtors` is `{ i32, ptr, ptr }`: a priority, \
     a function, and the data that it belongs to or `null`.",
    ["wrong type for intrinsic global variable", "the third field of the element type is mandatory"],
    "@llvm.global_ctors = appending global [0 x " ["{ i32, ptr }" => "{ i32, ptr, ptr }"] "] zeroinitializer");

pub const SPECIAL: Rule = rule!("special-global", special,
    "The lists named `llvm.used`, `llvm.global_ctors` and so on are `appending`, and are for LLVM \
     alone: the program cannot refer to them.",
    ["invalid uses of intrinsic global variable", "invalid linkage for intrinsic global variable"],
    "@g = global i32 0\n@llvm.used = " ["" => "appending "] "global [1 x ptr] [ptr @g]");

fn used(case: &Case) -> Option<Explanation> {
    let in_message =
        || Symbol::named(case, case.message.split(' ').find(|word| word.ends_with(".used"))?);
    // For a list that holds no global at all, LLVM prints only the initializer.
    let without_globals = || {
        let is_empty = |name: &&str| {
            let value = case.module.global(name).and_then(|list| list.initializer.clone());
            value.is_some_and(|value| !value.text.contains('@'))
        };
        Symbol::named(case, ["llvm.used", "llvm.compiler.used"].into_iter().find(is_empty)?)
    };
    let symbol = in_message().or_else(|| Symbol::of(case)).or_else(without_globals);
    let symbol = symbol.filter(|symbol| symbol.name.ends_with(".used"))?;
    let (list, name) = (case.module.global(&symbol.name)?, global(&symbol.name));
    if case.says("wrong type") {
        return Some(
            Explanation::new(format!("{name} has type `{}`, not an array of pointers", list.ty))
                .label(symbol.range, "")
                .help("write it as `[N x ptr] [ptr @a, ...]`"),
        );
    }
    let value = list.initializer.as_ref()?;
    let is_wrong = |member: &&Value| match case.says("named") {
        true => member.global().is_some_and(is_number),
        false => {
            member.global().is_none()
                && member.expression().is_none_or(|cast| !cast.opcode.is_cast())
        }
    };
    let member = match &value.kind {
        ValueKind::Aggregate(members) if !members.is_empty() => members.iter().find(is_wrong)?,
        _ => value,
    };
    Some(
        Explanation::new(format!("{name} holds `{member}`, which is not a named global"))
            .label(case.range_of(&member.text), "")
            .help(format!("list only named globals, and remove {name} if none is left")),
    )
}

fn constructors(case: &Case) -> Option<Explanation> {
    let fields = |symbol: &Symbol| match case
        .module
        .resolve(case.module.global(&symbol.name)?.ty.element(0)?)
    {
        Type::Struct { fields, .. } => Some(fields.to_vec()),
        other => Some(vec![other]),
    };
    let symbol = Symbol::of(case).or_else(|| {
        let lists = ["llvm.global_ctors", "llvm.global_dtors"].into_iter();
        lists
            .filter_map(|name| Symbol::named(case, name))
            .find(|list| fields(list).is_some_and(|all| all.len() == 2))
    })?;
    let found = fields(&symbol).filter(|_| symbol.name.ends_with("tors"))?;
    let wanted = [("priority", "i32"), ("function", "ptr"), ("data", "ptr")];
    let rows = (0..found.len().max(3)).map(|index| {
        let (role, wanted) = wanted.get(index).copied().unwrap_or(("extra", "-"));
        let found = found.get(index).map_or("-".to_owned(), Type::to_string);
        (found != wanted, [role.to_owned(), wanted.to_owned(), found])
    });
    Some(
        Explanation::new(format!("the elements of {} have the wrong fields", global(&symbol.name)))
            .label(symbol.range, "")
            .evidence(marked_table(["field", "required", "found"], rows))
            .help("write each as `{ i32, ptr, ptr } { i32 65535, ptr @function, ptr null }`"),
    )
}

fn special(case: &Case) -> Option<Explanation> {
    let symbol = Symbol::of(case)?;
    let name = global(&symbol.name);
    if case.says("linkage") {
        return Some(
            Explanation::new(format!("{name} is `{}`, not `appending`", symbol.linkage))
                .label(symbol.word(case, &symbol.linkage), "")
                .help("make it `appending`, so that linking joins the modules' lists"),
        );
    }
    let own = symbol.range.clone()?;
    let mention = tokens(case.text).find(|token| {
        token.kind == TokenKind::Global && token.start != own.start && symbol.name == *token.name()
    })?;
    Some(
        Explanation::new(format!("the program refers to {name}, which is never emitted"))
            .label(Some(own), "")
            .label(Some(mention.span()), "used here")
            .help("refer to the list's members themselves, or keep a second array of your own"),
    )
}
