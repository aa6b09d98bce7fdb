//! What the unit tests share.

use anyhow::Result;

use crate::passes::Pipeline;
use crate::record::Recording;
use crate::test_support;
use crate::trace::wire::Record;
use crate::trace::{BuildStage, CompilerRun, Input, Options, Trace, file, index};

/// They make the test program a worker.
pub const WORKER_ARGUMENTS: [&str; 5] =
    ["--exact", "testing::worker", "--ignored", "--nocapture", "--quiet"];

/// Checks a generated file. With `REFRESH` set, writes it first.
#[track_caller]
pub fn assert_fresh(path: &str, expected: &str) {
    let file = test_support::in_crate(path);
    if std::env::var_os("REFRESH").is_some() {
        std::fs::write(&file, expected).unwrap();
    }
    let is_fresh = std::fs::read_to_string(&file).is_ok_and(|text| text == expected);
    assert!(is_fresh, "{path} is stale: run `REFRESH=1 cargo test fresh`");
}

/// The same for the part of a page between its two marks.
#[track_caller]
pub fn assert_fresh_part(path: &str, expected: &str) {
    const BEGIN: &str = "<!-- Generated: `REFRESH=1 cargo test fresh` rewrites this part. -->\n";
    const END: &str = "<!-- End of the generated part. -->\n";
    let page = std::fs::read_to_string(test_support::in_crate(path)).unwrap();
    let (before, rest) = page.split_once(BEGIN).unwrap();
    let (_, after) = rest.split_once(END).unwrap();
    assert_fresh(path, &[before, BEGIN, expected, END, after].concat());
}

/// `text` with a few of its tokens dropped, or replaced by others of it or by extreme ones.
pub fn mutated(text: &str, random: &mut fastrand::Rng) -> String {
    const EXTREME: &str = "0 -1 4294967295 9223372036854775807 -9223372036854775808 \
        18446744073709551615 i0 i8388608 {} !{} null poison é \" \n";
    let spans: Vec<_> = crate::ir::lexer::tokens(text).collect();
    let mut chosen: Vec<_> = (0..random.usize(1..4)).flat_map(|_| random.choice(&spans)).collect();
    chosen.sort_by_key(|token| std::cmp::Reverse(token.start));
    chosen.dedup();
    let mut mutant = text.to_owned();
    for token in chosen {
        let alike: Vec<_> = spans.iter().filter(|other| other.kind == token.kind).collect();
        let other = match random.u8(..8) {
            0 => None,
            1..4 => random.choice(EXTREME.split(' ').collect::<Vec<_>>()),
            _ => random.choice(alike).map(|other| other.text),
        };
        mutant.replace_range(token.span(), other.unwrap_or_default());
    }
    mutant
}

/// Runs real LLVM.
pub fn record(ir: &str, pipeline: &str) -> Trace {
    let input = Input { name: "test.ll".to_owned(), bytes: ir.into() };
    let options = Options { pipeline: pipeline.into(), ..Options::default() };
    Recording::start(input, &options, None).and_then(Recording::wait).unwrap().trace
}

/// A build's folder, in which each module was recorded as if a compiler had run its pipeline.
pub fn build(modules: &[(&str, BuildStage, &str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let entry = |&(module, stage, ir, pipeline): &(&str, BuildStage, &str, &str)| {
        let name = format!("{module}.{}.irtrace", stage.name());
        let path = folder.path().join(&name);
        let input = Input { name: module.to_owned(), bytes: ir.into() };
        let options = Options { pipeline: pipeline.into(), ..Options::default() };
        let recording = Recording::start(input, &options, std::fs::File::create(&path).ok());
        recording.and_then(Recording::wait).unwrap();
        let (program, module) = ("cc".to_owned(), module.to_owned());
        let owner = module.clone();
        let run = CompilerRun { program, module, owner, stage, ..CompilerRun::default() };
        let mut records = file::records(&std::fs::read(&path).unwrap()).unwrap();
        let Record::Header(header) = &mut records[0] else { panic!("the header comes first") };
        header.compiler = Some(run);
        let bytes = file::of_records(&records).unwrap();
        std::fs::write(&path, &bytes).unwrap();
        index::Entry::of(name, &file::read(&bytes).unwrap())
    };
    let text = index::Index::new(modules.iter().map(entry).collect(), Vec::new()).into_json();
    std::fs::write(folder.path().join(index::FILE_NAME), text.unwrap()).unwrap();
    folder
}

/// As `irstep verify` does.
pub fn verify(ir: &str) -> Result<Trace> {
    let input = Input { name: "test.ll".to_owned(), bytes: ir.into() };
    let options = Options { pipeline: Pipeline::empty(), is_strict: true, ..Options::default() };
    Ok(Recording::start(input, &options, None)?.wait()?.trace)
}

/// A test program starts itself with this test alone to get a worker.
#[test]
#[ignore = "the entry point of the other tests' workers"]
fn worker() {
    crate::capture::serve_if_worker();
}
