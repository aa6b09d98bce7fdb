//! Scopes that lead to the wrong subprogram.

use super::Rule;
use super::records::{find_record, record_node};
use crate::ir::Metadata;
use crate::text::{Ink, Picture};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, global};
use crate::verifier::fix::Fix;
use crate::verifier::rules::metadata::nodes::{NodeRef, printed};
use crate::verifier::rules::places::sites;

pub const SUBPROGRAM: Rule = Rule {
    code: "dbg-wrong-subprogram",
    text: "A location's scopes must lead to the subprogram of the function that it is in. Code that \
           came from another function gets there through `inlinedAt`.",
    messages: &["!dbg attachment points at wrong subprogram"],
    failing: in_function!(
        "%y = add i32 %x, 1, !dbg !6",
        "!4 = distinct !DISubprogram(name: \"g\", type: !DISubroutineType(types: !{}), unit: !0)",
        "!5 = distinct !DILexicalBlock(scope: !4)",
        "!6 = !DILocation(line: 2, scope: !5)"
    ),
    repaired: in_function!(
        "%y = add i32 %x, 1, !dbg !6",
        "!4 = distinct !DISubprogram(name: \"g\", type: !DISubroutineType(types: !{}), unit: !0)",
        "!5 = distinct !DILexicalBlock(scope: !4)",
        "!6 = !DILocation(line: 2, scope: !5, inlinedAt: !DILocation(line: 9, scope: !3))"
    ),
    explain: subprogram,
};

pub const RECORD: Rule = Rule {
    code: "dbg-record-scope",
    text: "The variable or label of a debug record, and the record's location, must be scoped in one \
           subprogram. After inlining, that is the callee's.",
    messages: &["mismatched subprogram between"],
    failing: in_function!(
        "  #dbg_value(i32 %x, !5, !DIExpression(), !DILocation(scope: !3))",
        "!4 = distinct !DISubprogram(name: \"g\", type: !DISubroutineType(types: !{}), unit: !0)",
        "!5 = !DILocalVariable(name: \"x\", scope: !4)"
    ),
    repaired: in_function!(
        "  #dbg_value(i32 %x, !5, !DIExpression(), !DILocation(scope: !3))",
        "!5 = !DILocalVariable(name: \"x\", scope: !3)"
    ),
    explain: |case| find_record(case, record),
};

/// Ends a chain that is a cycle.
const LONGEST_CHAIN: usize = 1024;
/// A longer chain is drawn without its middle.
const SHOWN: usize = 10;

/// Each node up to a subprogram, with the field that led to it.
struct Chain(Vec<(&'static str, NodeRef)>);

impl Chain {
    /// At each node, follows the first of `fields` that it has.
    fn up(
        case: &Case,
        role: &'static str,
        start: NodeRef,
        fields: &[&'static str],
    ) -> Option<Chain> {
        let hops = std::iter::successors(Some((role, start)), |(_, node)| {
            let next = fields.iter().find_map(|&field| Some((field, node.follow(case, field)?)));
            next.filter(|_| !node.is("DISubprogram"))
        });
        let chain = Chain(hops.take(LONGEST_CHAIN).collect());
        chain.end().is("DISubprogram").then_some(chain)
    }

    fn end(&self) -> &NodeRef {
        &self.0[self.0.len() - 1].1
    }

    fn draw(&self, picture: &mut Picture) {
        let skipped = SHOWN / 2..self.0.len().saturating_sub(SHOWN / 2);
        for (index, (field, node)) in self.0.iter().enumerate() {
            let ink = if index + 1 == self.0.len() { Ink::Strong } else { Ink::Plain };
            if !skipped.contains(&index) {
                let heading = if index == 0 { field.to_string() } else { format!("└ {field}") };
                picture.row(None).cell(Ink::Dim, &heading, 13).add(ink, node.summary());
            } else if index == skipped.start {
                picture.row(None).add(Ink::Dim, format!("… {} more", skipped.len()));
            }
        }
    }
}

fn subprogram(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let own = NodeRef::of(case, site.function.header.attachment("dbg")?)?;
    let attached = |kind| site.attachments.iter().find(|attachment| attachment.kind == kind);
    let mut starts = Vec::new();
    for (kind, role) in [("dbg", "!dbg"), ("llvm.loop", "!llvm.loop")] {
        let Some(attachment) = attached(kind) else { continue };
        let node = NodeRef::of(case, &attachment.value)?;
        let nodes = if kind == "dbg" { vec![node] } else { node.children(case) };
        starts.extend(nodes.into_iter().map(|node| (role, node, case.range_of(&attachment.text))));
    }
    // Otherwise the location is that of a record just before the instruction.
    starts.extend(printed(case).into_iter().map(|node| ("location", node, site.range())));
    let meant =
        printed(case).into_iter().find(|node| node.is("DILocation")).and_then(|node| node.id);
    starts.sort_by_key(|(_, node, _)| node.id != meant);
    let mut locations = starts.into_iter().filter(|(_, node, _)| node.is("DILocation"));
    let (chain, place) = locations.find_map(|(role, node, place)| {
        let chain = Chain::up(case, role, node, &["inlinedAt", "scope"])?;
        (chain.end().id != own.id).then_some((chain, place))
    })?;
    let outermost = &chain.0.iter().rfind(|(_, node)| node.is("DILocation"))?.1;
    let (function, other) = (global(site.function.name()), chain.end());
    let mut evidence = Picture::default();
    chain.draw(&mut evidence);
    evidence.row(None).cell(Ink::Dim, "must reach", 13).add(Ink::Good, own.summary());
    Some(
        Explanation::new(format!(
            "a location in {function} belongs to another subprogram, {}",
            other.name()
        ))
        .label(place, format!("leads to {}, not {}", other.name(), own.name()))
        .label(outermost.field_range(case, "scope"), format!("outside {function}"))
        .evidence(evidence)
        .fix(own_location(case, site, outermost, &own)?)
        .caused_by(other.range(case)),
    )
}

/// Other functions may share the node, so each instruction gets a new one.
fn own_location(case: &Case, site: Site, location: &NodeRef, own: &NodeRef) -> Option<Fix> {
    let is_here = |site: &Site| {
        let attached = site.attachment("dbg").and_then(|value| NodeRef::of(case, value));
        attached.is_some_and(|node| node.id == location.id && node.text == location.text)
    };
    let inlined = "if the code was inlined, give it an `inlinedAt:` location there instead";
    if !is_here(&site) {
        return Some(Fix::advice(format!("use a location scoped in {}; {inlined}", own.name())));
    }
    let mut others =
        case.module.functions.iter().filter(|other| other.name() != site.function.name());
    let sharer = others.find(|other| sites(other).any(|each| is_here(&each)));
    let line = if sharer.is_some() { own } else { location }.field("line").and_then(Metadata::int);
    let attachment = format!("!dbg !DILocation(line: {}, scope: !{})", line.unwrap_or(0), own.id?);
    let help = match sharer {
        Some(other) => format!(
            "give it a location of its own, such as `{attachment}`; {} also uses {}, so leave that as it is",
            global(other.name()),
            location.name()
        ),
        None => format!("write `{attachment}`; {inlined}"),
    };
    let edits = sites(site.function).filter(is_here).map(|each| {
        let old =
            each.attachments.iter().find(|it| it.kind == "dbg" && each.debug_record().is_none())?;
        Some((case.range_of(&old.text)?, attachment.clone()))
    });
    Some(Fix::new(help, edits))
}

fn record(case: &Case, site: Site) -> Option<Explanation> {
    let record = site.debug_record()?;
    let (role, index) = if record.kind == "label" { ("label", 0) } else { ("variable", 1) };
    let subject = record_node(case, site, index)?;
    let declared = Chain::up(case, role, subject.clone(), &["scope"])?;
    let located = Chain::up(case, "location", NodeRef::of(case, record.location?)?, &["scope"])?;
    let (home, other) = (declared.end().name(), located.end().name());
    let mut evidence = Picture::default();
    declared.draw(&mut evidence);
    located.draw(&mut evidence);
    (home != other).then(|| {
        Explanation::new(format!(
            "the record's {role} is in {home}, but its location is in {other}"
        ))
        .label(site.range(), "two subprograms meet here")
        .label(subject.field_range(case, "scope"), format!("leads to {home}"))
        .evidence(evidence)
        .help(format!("give the record a location scoped in {home}, or a {role} of {other}"))
    })
}
