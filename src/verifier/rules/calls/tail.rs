//! `musttail` calls.

use super::parts::{callee, calls_in, typed};
use crate::ir::{Attribute, Call, Opcode, Position, Type};
use crate::text::ordinal;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, global, local};
use crate::verifier::rules::Rule;
use crate::verifier::rules::evidence::marked_table;

pub const SIGNATURE: Rule = Rule {
    code: "musttail-signature",
    text: "A `musttail` call reuses its caller's frame, so the two agree in calling convention, result, \
           parameters, and the attributes that decide how each is passed.",
    messages: &["cannot guarantee tail call due to mismatched"],
    failing: "\
declare void @g(i64)
define void @f(i32 %x) {
  musttail call void @g(i64 0)
  ret void
}",
    repaired: "\
declare void @g(i64)
define void @f(i64 %x) {
  musttail call void @g(i64 0)
  ret void
}",
    explain: signature,
};

fn signature(case: &Case) -> Option<Explanation> {
    let (site, call) = tail_call(case.site()?)?;
    let rows = sides(site, call);
    let aspect = match () {
        _ if case.says("varargs") => "variadic",
        _ if case.says("return types") => "result",
        _ if case.says("calling conv") => "convention",
        _ => "parameter",
    };
    let differing = |row: &&[String; 3]| row[0].ends_with(aspect) && row[1] != row[2];
    let [what, ours, theirs] = rows.iter().find(differing)?;
    let caller = global(site.function.name());
    let marked = rows.iter().map(|row| (differing(&row), row.clone()));
    Some(
        Explanation::new(format!("{caller} and its `musttail` call of {} differ", callee(call)))
            .label(site.range(), format!("{what}: {theirs}"))
            .label(case.range_of(&site.function.header.text), format!("{what}: {ours}"))
            .evidence(marked_table(["", "caller", "call"], marked))
            .help(format!(
                "make the marked rows agree with {caller}, or write `tail` for `musttail`"
            )),
    )
}

fn tail_call(site: Site<'_>) -> Option<(Site<'_>, Call<'_>)> {
    Some((site, site.placed().call().filter(|call| call.tail == Some("musttail"))?))
}

/// Each aspect of a signature, in the caller and in the call.
fn sides(site: Site, call: Call) -> Vec<[String; 3]> {
    let (header, ty) = (&site.function.header, call.function_type);
    let convention = |written: Option<&str>| written.unwrap_or("ccc").to_owned();
    let answer = |holds| if holds { "yes" } else { "no" }.to_owned();
    let mut rows = vec![
        [
            "convention".to_owned(),
            convention(header.calling_convention.as_deref()),
            convention(call.calling_convention),
        ],
        ["result".to_owned(), header.return_type.to_string(), ty.result.to_string()],
    ];
    rows.extend((0..header.parameters.len().max(ty.parameters.len())).map(|at| {
        let ours = header.parameters.get(at).map(|it| passed_as(&it.ty, &it.attributes));
        let theirs = ty.parameters.get(at).zip(call.argument_attributes.get(at));
        let theirs = theirs.map(|(ty, attributes)| passed_as(ty, attributes));
        let cell = |side: Option<String>| side.unwrap_or_else(|| "(none)".to_owned());
        [format!("{} parameter", ordinal(at)), cell(ours), cell(theirs)]
    }));
    if header.variadic || ty.variadic {
        rows.push(["variadic".to_owned(), answer(header.variadic), answer(ty.variadic)]);
    }
    rows
}

/// A type with only the attributes that change how it is passed, in a fixed order.
fn passed_as(ty: &Type, attributes: &[Attribute]) -> String {
    let find = |name: &str| attributes.iter().find(|attribute| attribute.name == name).cloned();
    let names =
        "sret byval byref inalloca preallocated inreg alignstack swiftself swiftasync swifterror";
    let align = find("byval").or(find("byref")).and(find("align"));
    typed(ty, &names.split(' ').filter_map(find).chain(align).collect::<Vec<_>>())
}

pub const RETURN: Rule = Rule {
    code: "musttail-return",
    text: "Control never comes back from a `musttail` call. Only a `ret` of its result may follow it, \
           with at most a `bitcast` between.",
    messages: &[
        "musttail call must precede",
        "musttail call result must",
        "following musttail call",
    ],
    failing: "\
define i32 @f(i32 %x) {
  %r = musttail call i32 @f(i32 %x)
  %s = add i32 %r, 1
  ret i32 %s
}",
    repaired: "define i32 @f(i32 %x) {\n  %r = musttail call i32 @f(i32 %x)\n  ret i32 %r\n}",
    explain: returned,
};

fn returned(case: &Case) -> Option<Explanation> {
    let printed = case.site()?;
    let at = |index| Site { position: Position { index, ..printed.position }, ..printed };
    let (site, call) = (0..=printed.position.index).rev().find_map(|index| tail_call(at(index)))?;
    let ret = match &site.name {
        Some(name) => format!("a `ret` of {}", local(name)),
        None => "`ret void`".to_owned(),
    };
    let name = callee(call);
    let explanation = if case.says("must precede") {
        let rest = (site.position.index + 1..site.block().instructions.len()).map(at);
        let mut rest = rest.filter(|next| next.opcode != Opcode::DebugRecord).peekable();
        rest.next_if(|next| next.opcode == Opcode::BitCast);
        let next = rest.next()?;
        Explanation::new(format!(
            "`{}` follows the `musttail` call of {name}",
            next.opcode.keyword()
        ))
        .label(site.range(), "never comes back")
        .label(next.range(), "could not run")
    } else {
        let value = printed.operands.first()?;
        Explanation::new(format!("`{value}` takes the place of the result of {name}"))
            .label(case.range_of(&value.text), "not the call's result")
            .label(site.range(), "returns straight to the caller's caller")
    };
    Some(explanation.help(format!("put {ret} right after the call, or remove `musttail`")))
}

pub const CONVENTION: Rule = Rule {
    code: "musttail-convention",
    text: "Under `tailcc` and `swifttailcc` a `musttail` call may differ from its caller, but neither may \
           be variadic or use `inreg`, `inalloca`, `preallocated`, `byref` or `swifterror`.",
    messages: &["tailcc musttail calle", "tailcc tail call for varargs"],
    failing: "\
declare tailcc void @g()
define tailcc void @f(i32 inreg %x) {
  musttail call tailcc void @g()
  ret void
}",
    repaired: "\
declare tailcc void @g()
define tailcc void @f(i32 %x) {
  musttail call tailcc void @g()
  ret void
}",
    explain: convention,
};

fn convention(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    let (header, name) = (&function.header, case.message.split(' ').next()?);
    calls_in(function).filter_map(|(site, _)| tail_call(site)).find_map(|(site, call)| {
        let (what, place, row) = if case.says("varargs") {
            ("...", &header.text, "variadic".to_owned())
        } else {
            let lists: Vec<_> = match case.says("caller") {
                true => header.parameters.iter().map(|it| &it.attributes).collect(),
                false => call.argument_attributes.iter().collect(),
            };
            let (at, attribute) =
                lists.into_iter().enumerate().find_map(|(at, it)| Some((at, it.find(name)?)))?;
            (name, &attribute.text, format!("{} parameter", ordinal(at)))
        };
        let convention = call.calling_convention?;
        let rows = sides(site, call).into_iter().map(|cells| (cells[0] == row, cells));
        Some(
            Explanation::new(format!("`{what}` rules out a `musttail` call under `{convention}`"))
                .label(site.range(), format!("tail call of {}", callee(call)))
                .label(case.range_of(place), format!("has `{what}`"))
                .evidence(marked_table(["", "caller", "call"], rows))
                .help(format!("remove `{what}`, or write `tail` for `musttail`")),
        )
    })
}
