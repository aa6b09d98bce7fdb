//! The TBAA pane against LLVM's alias analysis and its verifier.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::support::{Ran, corpus, files_in, in_crate, irstep, run, say, tool};
use fastrand::Rng;
use serde_json::{Value, json};

#[test]
fn answers_equal_llvms_on_the_corpus() {
    let (Some(opt), Some(corpus)) = (tool("opt"), corpus()) else { return };
    let files = files_in(&corpus.join("tbaa"));
    let texts = files.iter().map(|file| std::fs::read_to_string(file).unwrap());
    let counts = texts.map(|text| compare_answers(&opt, &text));
    let (pairs, apart) = counts.fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    say(&format!("corpus: {} files, {pairs} pairs agree, {apart} do not alias", files.len()));
    assert!(apart > 50 && pairs > apart);
}

#[test]
fn answers_equal_llvms_on_random_type_trees() {
    let Some(opt) = tool("opt") else { return };
    for is_new in [false, true] {
        let modules = (0..100).map(|seed| {
            let mut tree = Tree::random(seed, is_new);
            let tags: Vec<usize> = (0..14).map(|_| tree.add_tag()).collect();
            tree.module(&tags)
        });
        let (pairs, apart) = compare_answers(&opt, &modules.collect::<String>());
        say(&format!("new format {is_new}: {pairs} pairs agree, {apart} do not alias"));
        assert!(apart > 1000 && pairs - apart > 1000);
    }
}

#[test]
fn faults_equal_the_verifiers_on_bent_type_trees() {
    let Some(opt) = tool("opt") else { return };
    let modules: Vec<String> = (0..400).map(bent_module).collect();
    let pane = pane_of_text(&modules.concat());
    let accesses = pane["accesses"].as_array().unwrap();
    assert_eq!(accesses.len(), modules.len());
    let (mut messages, mut broken, mut reworded) = (BTreeSet::new(), 0, 0);
    for (module, access) in modules.iter().zip(accesses) {
        let verified = run_opt(&opt, module, &["-passes=verify"]);
        assert_eq!(access["valid"], verified.code == Some(0), "{module}{access}");
        let Some(ours) = access["fault"]["message"].as_str() else { continue };
        let theirs = verified.stderr.lines().next().unwrap();
        broken += 1;
        messages.insert(ours);
        if ours != theirs {
            // The verifier walks on from a new-format scalar, taking its size for an offset.
            let stopped = access["format"] == "new" && ours.starts_with("Did not see access type");
            assert!(stopped, "{module}{access}\n{theirs}");
            reworded += 1;
        }
    }
    let rules = messages.len();
    say(&format!("bent: {broken} invalid, under {rules} rules; {reworded} with another message"));
    assert!(rules >= 15 && reworded * 10 < broken);
}

#[test]
fn faults_equal_the_verifiers_on_the_corpus() {
    let (Some(opt), Some(corpus)) = (tool("opt"), corpus()) else { return };
    for name in ["tbaa.ll", "tbaa-cyclic.ll", "tbaa-allowed.ll"] {
        let text = std::fs::read_to_string(corpus.join("verifier").join(name)).unwrap();
        let verified = run_opt(&opt, &text, &["-passes=verify"]);
        let pane = pane_of_text(&text);
        let accesses = pane["accesses"].as_array().unwrap().iter();
        let ours: Vec<_> = accesses.filter_map(|each| each["fault"]["message"].as_str()).collect();
        assert_eq!(ours.is_empty(), verified.code == Some(0), "{name}");
        let mut theirs = verified.stderr.lines();
        for message in ours {
            assert!(theirs.any(|line| line == message), "{name}: {message}");
        }
    }
}

#[test]
fn a_forwarded_load_shows_the_store_that_it_got_past() {
    let case = in_crate("tests/cases/tbaa-load-forwarded.ll");
    let pane = &pane(&case).exits(0).json_lines()[0];
    assert_eq!(pane["no_alias"], json!([["!5", "!6"]]));
    let path = json!([{"type": "right", "offset": 0}, {"type": "int", "offset": 0}]);
    assert_eq!(pane["accesses"][1]["path"], path);

    let arguments = ["-p", "gvn", "--at", "1", "--pane", "tbaa"];
    let shown = run(irstep().arg("show").arg(&case).args(arguments)).exits(0).stdout;
    insta::assert_snapshot!(shown.split("\n\n").next().unwrap(), @r"
    @pun
    A  %seen = load i32, ptr %a  !5
       left   +0  │[+0 int]│
       └ int  +0  under char → demo root
       GVN removed it
       no alias  store i32 2, ptr %b  right+0 → int  paths never meet
       may alias store i32 1, ptr %a  left+0 → int   same tag
    ");
}

#[test]
fn a_path_that_misses_its_access_type_is_shown_to_the_root() {
    let pane = &pane(&in_crate("tests/cases/tbaa-path-mismatch.ll")).exits(1).json_lines()[0];
    let access = &pane["accesses"][0];
    assert_eq!((&access["tag"], &access["valid"]), (&json!("!5"), &json!(false)));
    let path = [("sample", 4), ("float", 0), ("char", 0), ("demo root", 0)];
    let path = path.map(|(ty, offset)| json!({"type": ty, "offset": offset}));
    assert_eq!(access["path"], json!(path));
}

fn pane(file: &Path) -> Ran {
    let arguments = ["-p", "no-op-module", "--at", "0", "--pane", "tbaa", "--json"];
    run(irstep().arg("show").arg(file).args(arguments))
}

fn saved(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn pane_of_text(text: &str) -> Value {
    let ran = pane(saved(text).path());
    ran.json_lines().pop().unwrap_or_else(|| panic!("{}", ran.stderr))
}

fn run_opt(opt: &Path, text: &str, arguments: &[&str]) -> Ran {
    run(Command::new(opt).arg("-disable-output").args(arguments).arg(saved(text).path()))
}

/// Asserts that LLVM agrees on every pair of tags in a function. Gives the number of pairs, and of
/// those that do not alias.
///
/// `aa-eval` skips pairs of loads and renumbers tags, so each function gets a probe that stores
/// each tag's number with that tag.
fn compare_answers(opt: &Path, text: &str) -> (usize, usize) {
    let number = |tag: &Value| tag.as_str().unwrap()[1..].parse::<u32>().unwrap();
    let pane = pane_of_text(text);
    let mut functions: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
    let accesses = pane["accesses"].as_array().unwrap();
    for access in accesses {
        assert_eq!(access["valid"], true, "{access}");
        let tags = functions.entry(access["function"].as_str().unwrap()).or_default();
        tags.insert(number(&access["tag"]));
    }
    let code = text.lines().filter_map(|line| line.split(';').next());
    assert_eq!(accesses.len(), code.filter(|line| line.contains("!tbaa !")).count());

    let mut probed = text.to_owned();
    for (index, tags) in functions.values().enumerate() {
        writeln!(probed, "\ndefine void @probe{index}(ptr %probe) {{").unwrap();
        for tag in tags {
            writeln!(probed, "  store i32 {tag}, ptr %probe, !tbaa !{tag}").unwrap();
        }
        probed += "  ret void\n}\n";
    }
    let arguments = [
        "-aa-pipeline=tbaa",
        "-passes=aa-eval",
        "-evaluate-aa-metadata",
        "-print-no-aliases",
        "-print-may-aliases",
    ];
    let report = run_opt(opt, &probed, &arguments).exits(0).stderr;
    let answers: Vec<&str> = report.lines().filter(|line| line.contains("ptr %probe")).collect();
    let pairs = functions.values().map(|tags| tags.len() * (tags.len() - 1) / 2);
    assert_eq!(answers.len(), pairs.sum::<usize>());

    let stored = |store: &str| store.split(',').next().unwrap().parse::<u32>().unwrap();
    let apart = answers.iter().filter(|line| line.trim_start().starts_with("NoAlias"));
    let theirs: Vec<BTreeSet<u32>> =
        apart.map(|line| line.split("store i32 ").skip(1).map(stored).collect()).collect();
    let counts = (answers.len(), theirs.len());
    let ours = pane["no_alias"].as_array().unwrap().iter();
    let ours: BTreeSet<_> = ours.map(|pair| [number(&pair[0]), number(&pair[1])].into()).collect();
    let theirs = BTreeSet::from_iter(theirs);
    let differing: Vec<_> = ours.symmetric_difference(&theirs).collect();
    assert!(differing.is_empty(), "LLVM differs on {differing:?}");
    counts
}

/// A valid tag, with one operand of it or of a type on its path changed, added or dropped.
fn bent_module(seed: u64) -> String {
    let mut tree = Tree::random(seed, seed % 2 == 1);
    let tag = tree.add_tag();
    let base = tree.last_base;
    let (number, other) = (tree.rng.u64(..24), tree.rng.usize(..tag));
    let choices =
        ["!\"text\"".into(), format!("i64 {number}"), format!("i32 {number}"), tree.name(other)];
    let (operand, rng) = (tree.rng.choice(choices).unwrap(), &mut tree.rng);
    let node = &mut tree.nodes[if rng.bool() { tag } else { base }];
    let at = rng.usize(..node.len());
    match rng.u8(..8) {
        0 => node.push(operand),
        1 if node.len() > 3 => _ = node.pop(),
        _ => node[at] = operand,
    }
    tree.module(&[tag])
}

/// Roots, scalars and structs, then tags. Each seed has numbers of its own, so modules can be joined.
struct Tree {
    rng: Rng,
    seed: u64,
    is_new: bool,
    nodes: Vec<Vec<String>>,
    types: Vec<Type>,
    last_base: usize,
}

struct Type {
    node: usize,
    size: u64,
    /// Indices into `types`, with offsets.
    fields: Vec<(usize, u64)>,
}

impl Tree {
    fn random(seed: u64, is_new: bool) -> Tree {
        let rng = Rng::with_seed(seed);
        let mut tree = Tree { rng, seed, is_new, nodes: vec![], types: vec![], last_base: 0 };
        let roots = if seed.is_multiple_of(4) { 2 } else { 1 };
        tree.nodes.extend((0..roots).map(|root| vec![format!("!\"root{seed}.{root}\"")]));
        let scalars = tree.rng.usize(2..7);
        for _ in 0..scalars {
            let (parent, size) = (tree.rng.usize(..tree.nodes.len()), 1 << tree.rng.u32(..4));
            tree.add_type(parent, size, Vec::new());
        }
        for _ in 0..tree.rng.usize(2..7) {
            let (mut size, mut fields) = (0, Vec::new());
            for _ in 0..tree.rng.usize(1..5) {
                let field = tree.rng.usize(..tree.types.len());
                // Now and then a field shares its offset with the last, as in a union.
                let shared = fields.last().filter(|_| tree.rng.u8(..8) == 0);
                let offset = shared.map_or(size, |&(_, offset)| offset);
                size = size.max(offset + tree.types[field].size);
                fields.push((field, offset));
            }
            let parent = tree.rng.usize(..=roots);
            tree.add_type(parent, size, fields);
        }
        tree
    }

    fn name(&self, node: usize) -> String {
        format!("!{}", self.seed as usize * 100 + node)
    }

    fn add_type(&mut self, parent: usize, size: u64, fields: Vec<(usize, u64)>) {
        let node = self.nodes.len();
        let name = format!("!\"type{}.{node}\"", self.seed);
        let mut operands = match (self.is_new, fields.is_empty()) {
            (true, _) => vec![self.name(parent), format!("i64 {size}"), name],
            (false, true) => vec![name, self.name(parent), "i64 0".into()],
            (false, false) => vec![name],
        };
        for &(field, offset) in &fields {
            operands.extend([self.name(self.types[field].node), format!("i64 {offset}")]);
            operands.extend(self.is_new.then(|| format!("i64 {}", self.types[field].size)));
        }
        self.nodes.push(operands);
        self.types.push(Type { node, size, fields });
    }

    fn add_tag(&mut self) -> usize {
        let base = &self.types[self.rng.usize(..self.types.len())];
        let (mut access, mut offset) = (base, 0);
        // Only the new format may stop at an aggregate.
        while !(access.fields.is_empty() || self.is_new && self.rng.u8(..4) == 0) {
            let start = self.rng.choice(&access.fields).unwrap().1;
            let (field, _) = access.fields.iter().rfind(|field| field.1 == start).unwrap();
            (access, offset) = (&self.types[*field], offset + start);
        }
        let mut tag = vec![self.name(base.node), self.name(access.node), format!("i64 {offset}")];
        tag.extend(self.is_new.then(|| format!("i64 {}", access.size)));
        tag.extend((self.rng.u8(..6) == 0).then(|| format!("i64 {}", self.rng.u8(..2))));
        self.last_base = base.node;
        self.nodes.push(tag);
        self.nodes.len() - 1
    }

    fn module(&self, tags: &[usize]) -> String {
        let mut text = format!("define void @f{}(ptr %p) {{\n", self.seed);
        for &tag in tags {
            writeln!(text, "  store i8 0, ptr %p, !tbaa {}", self.name(tag)).unwrap();
        }
        text += "  ret void\n}\n";
        for (node, operands) in self.nodes.iter().enumerate() {
            writeln!(text, "{} = !{{{}}}", self.name(node), operands.join(", ")).unwrap();
        }
        text
    }
}
