//! Files of each format version, and their limits. `tests/all/damaged_traces.rs` has the damaged ones.

use super::delta_ids::Bases;
use super::wire::{self, Edit, Record};
use super::{
    HOLE, Id, Kind, ListId, Moment, PrintOptions, Step, TextId, Trace, check_seeking, file,
};

const VERSION_1: &[u8] = include_bytes!("../../tests/traces/version-1.irtrace");
const VERSION_2: &[u8] = include_bytes!("../../tests/traces/version-2.irtrace");
const VERSION_3: &[u8] = include_bytes!("../../tests/traces/version-3.irtrace");
const VERSION_4: &[u8] = include_bytes!("../../tests/traces/version-4.irtrace");

fn print_end(trace: &Trace) -> String {
    trace.at(trace.end()).print(PrintOptions::default())
}

fn records_of(bytes: &[u8]) -> Vec<Record> {
    let mut records = Vec::new();
    file::for_each_record(bytes, &mut Default::default(), |record| {
        records.push(record.clone());
        Ok(())
    })
    .unwrap();
    records
}

fn file_of(records: &[Record]) -> Vec<u8> {
    let mut writer = file::Writer::new(Vec::new()).unwrap();
    records.iter().for_each(|record| writer.write(record).unwrap());
    writer.into_inner()
}

fn entity(kind: Kind) -> Record {
    Record::Entity(wire::Entity { kind, function: None, origin: None })
}

fn define(id: u32, template: u32, operands: &[Id]) -> Record {
    let (name, template) = (TextId(0), TextId(template));
    Record::Define(Id(id), wire::Content { name, template, operands: operands.into() })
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
fn version_2_holds_the_same_records() {
    let records = records_of(VERSION_1);
    assert_eq!(records_of(VERSION_2), records);
    assert_eq!(records_of(&file_of(&records)), records);
}

#[test]
fn a_version_3_trace_ends_with_the_wide_phi_that_llvm_printed() {
    assert!(records_of(VERSION_3).iter().any(|record| matches!(record, Record::List(_))));
    let phi = include_str!("../../tests/traces/version-3.txt");
    assert!(print_end(&file::read(VERSION_3).unwrap()).contains(phi));
    check_seeking(VERSION_3).unwrap();
}

#[test]
fn a_version_4_trace_ends_with_the_machine_code_that_llc_printed() {
    let trace = file::read(VERSION_4).unwrap();
    let end = trace.at(trace.end());
    let printed = end.print_machine(end.children(Id::MACHINE_FUNCTIONS).next().unwrap());
    let expected = include_str!("../../tests/traces/version-4.txt");
    assert_eq!(printed.replace("\n\n", "\n"), expected);
    assert!(print_end(&trace).contains("%r = select i1 %over"));
    check_seeking(VERSION_4).unwrap();
}

#[test]
fn version_2_stores_near_operands_by_distance_and_far_ones_whole() {
    let whole = define(5000, 1, &[5000, 4999, 5001, 904, 903, 9095, 9096].map(Id));
    let mut stored = Bases::default().encode(&whole).into_owned();
    assert_eq!(stored, define(10_000, 1, &[0, 2, 4, 16_382, 1807, 16_380, 18_193].map(Id)));
    Bases::default().decode(&mut stored);
    assert_eq!(stored, whole);
}

#[test]
fn a_cut_anywhere_leaves_the_steps_before_it() {
    let whole = file::read(VERSION_1).unwrap();
    let mut counts = Vec::new();
    for length in (0..VERSION_2.len()).step_by(97) {
        match file::read(&VERSION_2[..length]) {
            Err(error) => assert!(counts.is_empty(), "{error}"),
            Ok(cut) => {
                let steps = cut.rewrites().len();
                let print = |trace: &Trace| {
                    trace.at(trace.after_step(Step(steps)).unwrap()).print(PrintOptions::default())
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
fn a_long_history_gives_the_right_name_at_every_moment() {
    let mut trace = Trace::default();
    let id = Id(trace.entity_count());
    trace.push(entity(Kind::Global)).unwrap();
    for number in 1..200 {
        let edit = Edit::Rename(trace.next_text());
        trace.push(Record::Text(format!("v{number}"))).unwrap();
        let change = wire::Change { entity: id, edit, observed: true, stack: None, noise: false };
        trace.push(Record::Context(vec![change])).unwrap();
    }
    assert_eq!(trace.at(Moment(0)).name(id), "");
    for number in 1..200 {
        assert_eq!(trace.at(Moment(number)).name(id), format!("v{number}"));
    }
}

#[test]
fn a_small_file_that_would_print_as_gigabytes_is_refused() {
    let line_of = |uses: usize| {
        file::read(&file_of(&[
            Record::Text("x".repeat(1000)),
            Record::Text(HOLE.to_string().repeat(uses)),
            entity(Kind::Constant),
            entity(Kind::Global),
            define(6, 2, &vec![Id(7); uses]),
            define(7, 2, &vec![Id(6); uses]),
            Record::Context(vec![wire::Change {
                entity: Id(7),
                edit: Edit::Rename(TextId(1)),
                observed: true,
                stack: None,
                noise: false,
            }]),
            Record::Start,
        ]))
    };
    assert!(line_of(10).is_ok());
    assert!(line_of(3000).err().unwrap().to_string().contains("more text than the limit"));
}

#[test]
fn very_repetitive_records_are_saved_and_read_back() {
    let mut records = vec![entity(Kind::Global)];
    records.extend(vec![define(6, 0, &vec![Id(6); 100_000]); 200]);
    records.push(Record::Start);
    assert!(file::read(&file_of(&records)).is_ok());
}

#[test]
fn a_very_repetitive_input_is_saved_and_read_back() {
    let mut writer = file::Writer::new(Vec::new()).unwrap();
    for record in [Record::Source(vec![b' '; 4 << 20]), Record::Start] {
        writer.write(&record).unwrap();
    }
    assert_eq!(file::read(&writer.into_inner()).unwrap().source().len(), 4 << 20);
}

/// A phi whose first input of `width` is removed, again and again until two are left.
fn shrinking_phi(width: u32) -> Vec<Record> {
    let splice = |removed, inserted| vec![wire::Splice { kept: 0, removed, inserted }];
    let (phi, texts) = (Id(6), ["phi".to_owned(), format!(" {HOLE}")]);
    let repetition = |count| {
        let (head, unit, tail) = (TextId(1), TextId(2), TextId(0));
        Record::Repetition(wire::Repetition { head, unit, count, tail })
    };
    let mut records = Vec::from(texts.map(Record::Text));
    records.extend((0..=width).map(|_| entity(Kind::Instruction)));
    let inserted = (7..7 + width).map(Id).collect();
    records.extend([
        repetition(width),
        Record::List(wire::List { base: None, splices: splice(0, width), inserted }),
        Record::DefineWide(phi, TextId(0), TextId(3), ListId(0)),
        Record::Start,
    ]);
    for gone in 1..width - 1 {
        let base = Some(ListId(gone - 1));
        let edit = Edit::ModifyWide(TextId(3 + gone), ListId(gone));
        let change = wire::Change { entity: phi, edit, observed: true, stack: None, noise: false };
        records.extend([
            repetition(width - gone),
            Record::List(wire::List { base, splices: splice(1, 0), inserted: Vec::new() }),
            Record::Context(vec![change]),
        ]);
    }
    records.push(Record::End(Box::default()));
    records
}

#[test]
fn every_version_of_a_wide_instruction_reads_right_in_any_order() {
    let mut trace = file::read(&file_of(&shrinking_phi(100))).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let gone = random.u32(..99);
        let view = trace.at(Moment(gone));
        assert_eq!(view.content(Id(6)).operands, Vec::from_iter((7 + gone..107).map(Id)));
        assert_eq!(view.line(Id(6)), format!("phi{}", " %".repeat(100 - gone as usize)));
        if round % 10 == 0 {
            trace.forget_spellings();
        }
    }
}

#[test]
fn a_list_that_does_not_fit_is_refused() {
    let with = |base, kept| {
        let mut records = shrinking_phi(10);
        let splices = vec![wire::Splice { kept, removed: 0, inserted: 0 }];
        let list = wire::List { base: Some(ListId(base)), splices, inserted: Vec::new() };
        records.insert(records.len() - 1, Record::List(list));
        file::read(&file_of(&records)).err().map(|error| error.root_cause().to_string())
    };
    assert_eq!(with(8, 2), None);
    assert_eq!(with(8, 3).unwrap(), "a list's edits do not fit its base");
    assert_eq!(with(7, 2).unwrap(), "a list has a base that is not free");
    assert_eq!(with(9, 2).unwrap(), "a list has a base that is not free");
}

#[test]
fn a_file_is_padded_for_the_versions_that_it_stands_for() {
    let records = shrinking_phi(25_000);
    let error = file::read(&file_of(&records)).err().unwrap();
    assert!(error.root_cause().to_string().contains("more text than the limit"));
    let (mut trace, mut writer) = (Trace::default(), file::Writer::new(Vec::new()).unwrap());
    records.iter().for_each(|record| trace.push(record.clone()).unwrap());
    let (end, others) = records.split_last().unwrap();
    others.iter().for_each(|record| writer.write(record).unwrap());
    writer.make_room_for(&trace);
    writer.write(end).unwrap();
    assert_eq!(file::read(&writer.into_inner()).unwrap().end(), trace.end());
}
