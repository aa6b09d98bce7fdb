//! Tries the code that reads in place. The proofs show that each field is where the table says;
//! this shows that the fields together hold all that the specimens print.

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::specimens::{ASSEMBLY, Specimens};
use crate::llvm::{Class, GlobalList, MetadataKind, RecordKind, Value, ValuePrinter};

pub fn check(specimens: &Specimens) -> Result<()> {
    let variants: Vec<Value> = specimens.variants.iter().map(|&(_, line)| line).collect();
    let floating = specimens.floating.iter().chain([&specimens.floating_calls]);
    for lines in floating.chain([&variants]) {
        ensure!(count_looks(lines) == lines.len(), "two kinds of instruction look alike");
    }
    ensure!(count_looks(&specimens.bits[..5]) == 1, "like instructions look different");

    // `@twin` and `@attributed.twin` repeat others, and `@attached` may look like `@plain`.
    let variables = specimens.variables.iter().filter(|(name, _)| *name != b"attached");
    let variables: Vec<Value> = variables.map(|&(_, variable)| variable).collect();
    ensure!(count_looks(&variables) == variables.len() - 2, "variables");
    let functions = ["bare", "bare.twin", "cold", "hot", "fast"].map(|name| specimens.get(name));
    ensure!(count_looks(&functions) == 4, "functions");
    ensure!(count_looks(&specimens.preferred) == specimens.preferred.len(), "alignments");

    let mut attached = Vec::new();
    for line in [specimens.bits[0], specimens.bits[2], specimens.described[0]] {
        line.for_each_attachment(|_, node| attached.push(node));
    }
    let nodes = &specimens.nodes;
    ensure!(attached == [nodes.empty, nodes.location], "attachments");
    let kinds = [nodes.location, nodes.expressions[0], nodes.wrappers[0].0, nodes.variable];
    let expected =
        [MetadataKind::Location, MetadataKind::Expression, MetadataKind::Value, MetadataKind::Node];
    ensure!(kinds.map(|node| node.kind()) == expected, "kinds of metadata");
    let records = specimens.described[1].debug_records().map(|record| record.kind());
    let expected = [RecordKind::Declare, RecordKind::Value, RecordKind::Assign, RecordKind::Label];
    ensure!(records.eq(expected), "debug records");
    let wrapper = specimens.described[0].operands().next().flatten();
    ensure!(wrapper.is_some_and(|it| it.class() == Class::Metadata), "kinds of value");
    ensure!(specimens.module.numbered_types().len() == 1, "types");
    let assembled = specimens.assembled;
    ensure!(
        ValuePrinter::beside(assembled).assembly(assembled).contains(ASSEMBLY),
        "module assembly"
    );
    Ok(())
}

/// How many of `values` the recorder can tell apart, whatever their names and attachments.
fn count_looks(values: &[Value]) -> usize {
    let look = |&value: &Value| {
        let mut words: Vec<usize> = value.operands().flatten().map(Value::address).collect();
        match value.class() {
            Class::Global(list @ (GlobalList::Functions | GlobalList::Variables)) => {
                value.describe_global(list, |word| words.push(word))
            }
            _ => value.describe_instruction(|word| words.push(word)),
        }
        words
    };
    values.iter().map(look).collect::<FxHashSet<_>>().len()
}
