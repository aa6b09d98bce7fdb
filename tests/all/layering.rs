//! Each folder of `src` uses only those that the architecture page lists before it.

use std::fs;
use std::path::Path;

use crate::support::{files_in, in_crate};

/// The first column of the page's table.
fn folders_in_order() -> Vec<String> {
    let page = fs::read_to_string(in_crate("docs/internals/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| In `src/`")).skip(2);
    let rows = table.take_while(|line| line.starts_with('|'));
    rows.map(|row| row.split('`').nth(1).unwrap().to_owned()).collect()
}

/// The code of a file that goes into the program. Tests may use any folder, to record with real LLVM.
fn product_code(file: &Path) -> String {
    let is_test_module = |path: &Path| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let folder = path.parent().unwrap();
        let parents = [folder.join("mod.rs"), folder.with_extension("rs"), folder.join("lib.rs")];
        let mut texts = parents.iter().flat_map(fs::read_to_string);
        texts.any(|text| {
            text.replace("pub(super) ", "")
                .replace("pub ", "")
                .contains(&format!("#[cfg(test)]\nmod {name};"))
        })
    };
    if file.ancestors().take_while(|it| *it != in_crate("src")).any(is_test_module) {
        return String::new();
    }
    let text = fs::read_to_string(file).unwrap();
    let lines: Vec<&str> =
        text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().collect();
    let kept = lines.iter().enumerate().filter(|&(at, line)| {
        !line.trim().starts_with("//") && (at == 0 || lines[at - 1].trim() != "#[cfg(test)]")
    });
    kept.map(|(_, line)| format!("{line}\n")).collect()
}

/// The folders that `code` names, from a module that is `depth` levels below the crate's root.
fn folders_used(code: &str, depth: usize) -> Vec<String> {
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let first_word = |text: &str| {
        text.trim_start()
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .next()
            .unwrap()
            .to_owned()
    };
    let named = |rest: &str| match rest.strip_prefix('{') {
        None => vec![first_word(rest)],
        Some(group) => {
            let mut nesting = 0;
            let items = group[..group.find(';').unwrap()].split(|letter| {
                nesting += i32::from(letter == '{') - i32::from(letter == '}');
                letter == ',' && nesting == 0
            });
            items.map(first_word).filter(|word| !word.is_empty()).collect()
        }
    };
    code.split("crate::").skip(1).flat_map(named).collect()
}

#[test]
fn every_way_to_name_a_folder_is_seen() {
    let code =
        "use crate::{a::{x, y}, b};\nuse super::super::c::z;\nuse super::near;\ncrate::d::f()";
    assert_eq!(folders_used(code, 2), ["a", "b", "c", "d"]);
}

#[test]
fn dependencies_run_one_way() {
    let (order, source) = (folders_in_order(), in_crate("src"));
    let rank = |folder: &str| order.iter().position(|it| it == folder);
    let (mut faults, mut uses) = (Vec::new(), 0);
    for file in files_in(&source).iter().filter(|it| it.extension().is_some_and(|it| it == "rs")) {
        let (inside, code) = (file.strip_prefix(&source).unwrap(), product_code(file));
        let depth = inside.iter().count() - usize::from(inside.ends_with("mod.rs"));
        let own = inside.iter().next().unwrap().to_str().unwrap();
        if code.is_empty() || ["lib.rs", "main.rs"].contains(&own) {
            continue;
        }
        let own_rank = rank(own).unwrap_or_else(|| panic!("the page does not list `{own}`"));
        for used in folders_used(&code, depth) {
            uses += 1;
            if rank(&used).is_none_or(|rank| rank > own_rank) {
                faults.push(format!("{} uses `{used}`", inside.display()));
            }
        }
        if code.contains("allow(unsafe_code") && !["llvm", "sys"].contains(&own) {
            faults.push(format!("{} allows `unsafe`", inside.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(uses > 500, "only {uses} uses were found");
    assert!(order.iter().all(|folder| source.join(folder).is_dir()), "{order:?}");
}
