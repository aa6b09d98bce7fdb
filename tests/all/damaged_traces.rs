//! Traces that are cut off, damaged or made to do harm, given to every command that reads one.
//!
//! `IRSTEP_TEST_SEEDS=100..2000` tries other mutations than the usual few.

use crate::support::terminal::Terminal;
use crate::support::{Ran, in_crate, irstep, run};
use fastrand::Rng;
use tempfile::NamedTempFile;

const VERSION_1: &[u8] = include_bytes!("../traces/version-1.irtrace");
const VERSION_2: &[u8] = include_bytes!("../traces/version-2.irtrace");

const HEADER: u32 = 1;
const TEXT: u32 = 3;
const START: u32 = 9;
const RUN: u32 = 10;
const END: u32 = 13;

type Record = (u32, Vec<u8>);

fn records() -> Vec<Record> {
    let (mut unpacked, mut rest) = (Vec::new(), &VERSION_1[12..]);
    while let Some(head) = rest.first_chunk() {
        let (stored, after) = rest[12..].split_at(u32::from_le_bytes(*head) as usize);
        unpacked.extend(zstd::decode_all(stored).unwrap());
        rest = after;
    }
    items(&unpacked)
}

fn items<T: serde::de::DeserializeOwned>(mut bytes: &[u8]) -> Vec<T> {
    let mut items = Vec::new();
    while let Ok((item, rest)) = postcard::take_from_bytes(bytes) {
        items.push(item);
        bytes = rest;
    }
    items
}

fn bytes_of<T: serde::Serialize>(items: &[T]) -> Vec<u8> {
    items.iter().flat_map(|item| postcard::to_stdvec(item).unwrap()).collect()
}

/// A chunk with a right checksum, which claims to unpack to `length` bytes.
fn chunk(stored: &[u8], length: usize) -> Vec<u8> {
    let head = [stored.len() as u32, length as u32, crc32fast::hash(stored)];
    [head.map(u32::to_le_bytes).as_flattened(), stored].concat()
}

fn saved(chunks: &[u8]) -> NamedTempFile {
    saved_whole(&[&VERSION_1[..12], chunks].concat())
}

fn saved_whole(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".irtrace").unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn saved_records(records: &[Record]) -> NamedTempFile {
    let unpacked = bytes_of(records);
    saved(&chunk(&zstd::encode_all(&unpacked[..], 1).unwrap(), unpacked.len()))
}

fn command(words: &str, trace: &NamedTempFile) -> Ran {
    run(irstep().args(words.split(' ')).arg(trace.path()))
}

/// Runs every command, and returns whether the trace opened.
fn survives(trace: &NamedTempFile, what: &str) -> bool {
    let check = |words: &str, ran: Ran| {
        assert!(matches!(ran.code, Some(0..=2)), "{what}, {words}: {:?} {}", ran.code, ran.stderr);
        let mut said = ran.stdout.chars().chain(ran.stderr.chars());
        assert!(!said.any(|c| c.is_control() && c != '\n'), "{what}, {words}: {ran:?}");
        !ran.stderr.contains("cannot open")
    };
    let commands = [
        "log --changes --remarks",
        "log --json --where op:add|adds:phi",
        "show --renumber",
        "show --at 5 --pane alloca",
        "show --at 0 --pane tbaa",
        "show --at 9 --pane gep",
        "show --pane bpf",
        "why --value %next",
        "why --value %r",
        "stats",
    ];
    let whole = in_crate("tests/traces/version-1.irtrace");
    let filter_or = |word: &str| word.replace('|', " or ");
    commands.iter().all(|words| {
        check(words, run(irstep().args(words.split(' ').map(filter_or)).arg(trace.path())))
    }) && check("diff", run(irstep().arg("diff").arg(trace.path()).arg(whole)))
}

fn debugger_survives(trace: &NamedTempFile) {
    let mut terminal = Terminal::spawn(irstep().arg(trace.path()), 160, 50);
    terminal.until("the first screen", |screen| screen.alternate_screen());
    let keys = "zMnnhnjoxnsnvnjKUnB]nwnlnlnlnlndnnepjj.GpppinG";
    assert!(terminal.press(keys).press("\x03").ends().success());
}

/// Most of these leave the records well formed, and change what they say.
fn mutate(records: &mut Vec<Record>, random: &mut Rng) {
    let (at, other) = (random.usize(..records.len()), random.usize(..records.len()));
    let (tag, payload) = &mut records[at];
    match *tag {
        _ if random.u8(..10) == 0 => records.swap(at, other),
        _ if random.u8(..10) == 0 => records.insert(other, records[at].clone()),
        TEXT => {
            let pieces = [
                "",
                "\u{fffc}",
                "\n",
                "\x1b[2J",
                "\"",
                "é",
                "99999999999999999999",
                "{ [",
                "%pair",
                "!",
            ];
            let mut text: Vec<String> =
                String::from_utf8_lossy(payload).chars().map(String::from).collect();
            let start = random.usize(..=text.len());
            let end = random.usize(start..=text.len());
            text.splice(start..end, random.choice(pieces).map(String::from));
            *payload = text.concat().into();
        }
        4..=12 => {
            let mut numbers: Vec<u32> = items(payload);
            let index = random.usize(..=numbers.len());
            if let Some(number) = numbers.get_mut(index) {
                let near = [number.wrapping_sub(1), number.wrapping_add(1)];
                let choices =
                    [near[0], near[1], 0, random.u32(..13), random.u32(..=*number), u32::MAX];
                *number = random.choice(choices).unwrap();
            }
            *payload = bytes_of(&numbers);
        }
        _ => _ = records.remove(at),
    }
}

/// Keeps each mutation that leaves a trace that opens, so that the damage piles up.
#[test]
fn damage_behind_right_checksums_gives_an_error_or_a_usable_trace() {
    let seeds = std::env::var("IRSTEP_TEST_SEEDS").unwrap_or("0..4".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let (mut random, mut records, mut kept) = (Rng::with_seed(seed), records(), 0);
        const TRIES: usize = 60;
        for _ in 0..TRIES {
            let mut damaged = records.clone();
            mutate(&mut damaged, &mut random);
            let ran = command("show --at 0", &saved_records(&damaged));
            assert!(matches!(ran.code, Some(0 | 2)), "seed {seed}: {}", ran.stderr);
            if ran.code == Some(0) {
                (records, kept) = (damaged, kept + 1);
            }
        }
        assert!((5..TRIES).contains(&kept), "seed {seed}: {kept}");
        let trace = saved_records(&records);
        assert!(survives(&trace, &format!("seed {seed}")));
        println!("seed {seed}");
        debugger_survives(&trace);
    }
}

#[test]
fn a_hostile_header_and_outcome_stay_text() {
    let code = "\x1b]0;title\x07";
    let header = serde_json::json!({
        "input": code, "pipeline": code, "llvm_version": code, "lost": [code], "warnings": [code],
    });
    let log = format!(
        "{code}\n  ret void, !irstep.99.99\n  ret void, !irstep.0.99\n!99999999999 = !{{}}\n"
    );
    for status in ["invalid_input", "invalid_output", "failed", "from_a_later_release"] {
        let verifier =
            serde_json::json!({ "module": log, "functions": [[99, log], [0, log]], "run": 0 });
        let outcome = serde_json::json!({
            "status": status, "message": code, "pass": code, "function": code, "verifier": verifier,
        });
        let mut records = records();
        records.retain(|(tag, _)| ![HEADER, END].contains(tag));
        records.insert(0, (HEADER, header.to_string().into()));
        records.push((END, outcome.to_string().into()));
        let trace = saved_records(&records);
        assert!(survives(&trace, status));
        debugger_survives(&trace);
    }
}

#[test]
fn a_cut_off_trace_opens_and_says_so() {
    let whole = command("log", &saved_whole(VERSION_2)).exits(0).stdout;
    let cut = saved_whole(&VERSION_2[..VERSION_2.len() * 3 / 4]);
    let log = command("log", &cut).exits(0).says(&["the trace is cut off after"]).stdout;
    assert!(!log.is_empty() && log.len() < whole.len() && whole.starts_with(&log), "{log}");
    for words in ["show", "stats", "why --value %next"] {
        command(words, &cut).exits(0).says(&["the trace is cut off after"]);
    }
    Terminal::spawn(irstep().arg(cut.path()), 160, 50).shows("cut off");
}

#[test]
fn unknown_records_are_skipped_and_a_later_version_is_refused() {
    let with_unknown = [vec![(99, vec![1, 2, 3])], records()].concat();
    let shown = command("show", &saved_records(&with_unknown)).exits(0).stdout;
    assert_eq!(shown, command("show", &saved_whole(VERSION_1)).stdout);
    let later = [&VERSION_2[..8], &[5, 0, 0, 0], &VERSION_2[12..]].concat();
    command("show", &saved_whole(&later)).exits(2).says(&["a newer irstep"]);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let refused = |trace, cause| command("log", &trace).exits(2).says(&[cause]);
    let zeros = zstd::encode_all(&vec![0; 8 << 20][..], 1).unwrap();
    refused(saved(&chunk(&zeros, 8 << 20)), "claims an impossible size");
    refused(saved(&chunk(&zeros, 100)), "damaged at byte 12");
    refused(saved(&chunk(&zeros, 3 << 30).repeat(2)), "over the limit");

    let endless = u32::MAX;
    for (tag, numbers) in [
        (5, &[0, 0, 0, endless][..]),
        (7, &[endless]),
        (8, &[endless]),
        (11, &[0, 0, 0, 0, endless]),
    ] {
        refused(saved_records(&[(tag, bytes_of(numbers))]), "damaged at byte 12");
    }
    let deep = format!("{{\"lost\": {}", "[".repeat(1000));
    refused(saved_records(&[(HEADER, deep.into())]), "damaged at byte 12");

    // The noise keeps the chunk within the ratio for chunks.
    let mut random = Rng::with_seed(1);
    let noise = (99, (0..100_000).map(|_| random.u8(..)).collect());
    let mut bomb = bytes_of(&[noise, (START, Vec::new())]);
    bomb.extend(bytes_of(&[(RUN, vec![0_u8; 100])]).repeat(200_000));
    let stored = zstd::encode_all(&bomb[..], 1).unwrap();
    refused(saved(&chunk(&stored, bomb.len())), "outnumber the limit");
}

#[test]
fn recording_again_keeps_verify_each() {
    let header = |trace: &NamedTempFile| {
        let bytes = std::fs::read(trace.path()).unwrap();
        let length = u32::from_le_bytes(*bytes[12..].first_chunk().unwrap()) as usize;
        let records: Vec<Record> = items(&zstd::decode_all(&bytes[24..][..length]).unwrap());
        serde_json::from_slice::<serde_json::Value>(&records[0].1).unwrap()
    };
    let record = |from: &NamedTempFile, flags: &[&str]| {
        let to = saved(&[]);
        run(irstep().arg("record").args(flags).arg(from.path()).arg("-o").arg(to.path())).exits(0);
        to
    };
    let old = saved_whole(VERSION_1);
    assert_eq!(header(&record(&old, &[]))["verify_each"], false);
    assert_eq!(header(&record(&record(&old, &["--verify-each"]), &[]))["verify_each"], true);
}
