//! Files from earlier releases, from later ones, cut off and damaged.

use super::wire::Record;
use super::{PrintOptions, Trace, check_seeking, file};
use crate::caption::caption;

const VERSION_1: &[u8] = include_bytes!("../../tests/traces/version-1.irtrace");

fn print_end(trace: &Trace) -> String {
    trace.at(trace.end()).print(PrintOptions::default())
}

/// The file's records, uncompressed.
fn records_of(bytes: &[u8]) -> Vec<u8> {
    let (mut records, mut rest) = (Vec::new(), &bytes[12..]);
    while let Some(head) = rest.first_chunk() {
        let (stored, after) = rest[12..].split_at(u32::from_le_bytes(*head) as usize);
        records.extend(zstd::decode_all(stored).unwrap());
        rest = after;
    }
    records
}

fn file_of(records: &[u8]) -> Vec<u8> {
    let stored = zstd::encode_all(records, 1).unwrap();
    let head = [stored.len() as u32, records.len() as u32, crc32fast::hash(&stored)];
    [&VERSION_1[..12], head.map(u32::to_le_bytes).as_flattened(), &stored].concat()
}

#[test]
fn a_version_1_trace_opens_whole() {
    let trace = file::read(VERSION_1).unwrap();
    let mut shown = trace.at(trace.start()).print(PrintOptions::default());
    for (step, rewrite) in (1..).zip(trace.rewrites()) {
        let changes = trace.changes_of(rewrite).len();
        shown +=
            &format!("; {step} {} {changes} {:?}\n", trace.pass(rewrite), trace.author(rewrite));
    }
    shown += &print_end(&trace);
    let expected = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/traces/version-1.txt");
    assert_eq!(shown, std::fs::read_to_string(expected).unwrap());
    check_seeking(VERSION_1).unwrap();
}

#[test]
fn unknown_records_are_skipped_and_a_later_version_is_refused() {
    let with_unknown = [&[99, 3, 1, 2, 3], records_of(VERSION_1).as_slice()].concat();
    assert_eq!(
        print_end(&file::read(&file_of(&with_unknown)).unwrap()),
        print_end(&file::read(VERSION_1).unwrap())
    );
    let later = [&VERSION_1[..8], &[2, 0, 0, 0], &VERSION_1[12..]].concat();
    assert!(file::read(&later).err().unwrap().to_string().contains("a newer irstep"));
}

#[test]
fn a_cut_anywhere_leaves_the_steps_before_it() {
    let whole = file::read(VERSION_1).unwrap();
    let mut counts = Vec::new();
    for length in (0..VERSION_1.len()).step_by(97) {
        match file::read(&VERSION_1[..length]) {
            Err(error) => assert!(counts.is_empty(), "{error}"),
            Ok(cut) => {
                let steps = cut.rewrites().len();
                let print = |trace: &Trace| {
                    trace.at(trace.after_step(steps).unwrap()).print(PrintOptions::default())
                };
                assert_eq!(print(&cut), print(&whole));
                assert!(cut.outcome().is_none());
                counts.push(steps);
            }
        }
    }
    counts.dedup();
    assert!(counts.is_sorted() && counts.len() > 20, "{counts:?}");
}

#[test]
fn damage_behind_a_right_checksum_gives_an_error_or_a_usable_trace() {
    let records = records_of(VERSION_1);
    let mut random = fastrand::Rng::with_seed(1);
    let mut opened = 0;
    for _ in 0..300 {
        let mut damaged = records.clone();
        for _ in 0..random.usize(1..4) {
            damaged[random.usize(..records.len())] = random.u8(..);
        }
        let Ok(trace) = file::read(&file_of(&damaged)) else { continue };
        opened += 1;
        let captions = trace.rewrites().iter().map(|rewrite| caption(&trace, rewrite));
        let text = print_end(&trace) + &captions.collect::<String>();
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
    }
    assert!((10..290).contains(&opened), "{opened}");
}

#[test]
fn a_very_repetitive_input_is_saved_and_read_back() {
    let mut writer = file::Writer::new(Vec::new()).unwrap();
    for record in [Record::Source(vec![b' '; 4 << 20]), Record::Start] {
        writer.write(&record).unwrap();
    }
    assert_eq!(file::read(&writer.into_inner()).unwrap().source().len(), 4 << 20);
}
