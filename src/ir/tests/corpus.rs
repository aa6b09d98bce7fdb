//! Reads LLVM's own tests, whole and damaged.

use std::fs;
use std::path::{Path, PathBuf};

use crate::ir::{Definition, Instruction, Module};
use crate::test_support;

fn corpus() -> Vec<(PathBuf, String)> {
    let Some(root) = test_support::corpus() else { return Vec::new() };
    let mut paths = test_support::files_in(&root);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    assert!(!paths.is_empty(), "no modules in {}", root.display());
    let read = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    paths.into_iter().map(|path| (path.clone(), read(&path))).collect()
}

/// Runs every analysis, and gives the text of what was not understood.
fn troubles(text: &str) -> Vec<String> {
    let module = Module::parse(text);
    let mut troubles = Vec::new();
    for function in &module.functions {
        if function.header.is_definition == function.blocks().is_empty() {
            troubles.push(function.header.text.to_string());
        }
        function.dominators();
        for (_, placed) in function.instructions() {
            module.layout(&module.result_type(placed));
            let definition = |name| function.def_use().definition(name);
            let mut locals =
                placed.operands.iter().filter_map(|value| Some((value, value.local()?)));
            let all_agree = locals.all(|(value, name)| match definition(name) {
                Some(Definition::Instruction(at)) => module.result_type(&function[at]) == value.ty,
                Some(Definition::Parameter(at)) => function.header.parameters[at].ty == value.ty,
                other => other.is_some(),
            });
            if placed.opaque || !all_agree {
                troubles.push(placed.text.to_string());
            }
        }
    }
    let globals = module.globals().filter(|global| module.layout(&global.ty).is_some());
    let lost = globals.filter(|global| global.initializer.is_none() && global.linkage.is_none());
    troubles.extend(lost.map(|global| global.text.to_string()));
    for id in module.source().node_ids() {
        let text = &module.node_by_id(id).unwrap().text;
        // Only a node that was read to its end can be read again as an operand.
        if Instruction::parse(format!("ret metadata {text}")).opaque {
            troubles.push(text.to_string());
        }
    }
    troubles
}

#[test]
fn everything_is_understood_and_every_use_has_its_definitions_type() {
    let mut found = Vec::new();
    for (path, text) in corpus() {
        found.extend(troubles(&text).iter().map(|each| format!("{}: {each}", path.display())));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn damaged_files_are_read_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = ["", "\"", "{", "}", "(", "<", "[", "%", "!", "=", ",", "é", "\n", ":", " label "];
    for (_, mut text) in corpus() {
        text.truncate(text.floor_char_boundary(random.usize(..8000)));
        for _ in 0..40 {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        troubles(&text);
    }
}
