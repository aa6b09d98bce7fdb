use super::{Refusal, read};

const PLAIN: &str = include_str!("../../../tests/kernel/logs/6.1/subprogram.log");

fn only(text: &str) -> Refusal {
    let mut refusals = read(text.as_bytes());
    assert_eq!(refusals.len(), 1, "{refusals:#?}\nin\n{text}");
    refusals.remove(0)
}

fn each_line(wrap: impl Fn(usize, &str) -> String) -> String {
    PLAIN.lines().enumerate().map(|(index, line)| wrap(index, line) + "\n").collect()
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

#[test]
fn a_refusal_has_its_program_its_last_instruction_and_its_reason() {
    let refusal = only(PLAIN);
    let last = refusal.path.last().unwrap();
    assert_eq!(refusal.program.as_deref(), Some("count"));
    assert_eq!((last.slot, &*last.text), (22, "(79) r1 = *(u64 *)(r3 +0)"));
    assert_eq!(refusal.message[1], "R3 max value is outside of the allowed memory range");
    assert_eq!((refusal.register(), refusal.number("size")), (Some(3), Some(8)));
    assert_eq!(only(&refusal.to_string()), refusal);
}

#[test]
fn what_a_logger_adds_changes_nothing() {
    let utf16 = "\u{feff}".encode_utf16().chain(PLAIN.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_eq!(read(&utf16.collect::<Vec<_>>()), [only(PLAIN)]);
    for text in [
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        each_line(|n, line| format!("Mar  3 10:00:{n:02} host agent[41]: {line}")),
        each_line(|n, line| format!("[{:>3}.5] {line}", 80 + n)),
        each_line(|n, line| {
            format!("\x1b[2m2025-03-03T10:00:{n}Z\x1b[0m \x1b[33mWARN\x1b[0m {line}")
        }),
        each_line(|n, line| format!("time={n} level=warn msg={} unit=bpf", quoted(line))),
        each_line(|_, line| {
            format!("{{\"log\":{},\"stream\":\"stderr\"}}", quoted(&format!("{line}\n")))
        }),
        format!("{{\"level\":\"error\",\"log\":{}}}", quoted(PLAIN).replace('>', "\\u003e")),
        format!("{{\"log\":{}}}", quoted(&format!("level=error err={}", quoted(PLAIN)))),
        serde_json::to_string(&PLAIN.lines().collect::<Vec<_>>()).unwrap(),
        format!(
            "starting\n{PLAIN}trying again\n{}giving up\n",
            PLAIN.replace("= 0xffff", "= 0xeeee")
        ),
    ] {
        assert_eq!(only(&text), only(PLAIN), "{text}");
    }
}

#[test]
fn what_follows_an_instruction_on_its_line_is_no_part_of_it() {
    for rest in [
        " 6: R0=scalar() R10=fp0",
        "    r1: _ -> fp0+0",
        " R1=ctx() R10=fp0",
        "; R1=0",
        " // r1=fp0",
    ] {
        assert_eq!(
            only(&format!("4: (bf) r1 = r10{rest}\nR1 !read_ok")).path[0].text,
            "(bf) r1 = r10"
        );
    }
}

#[test]
fn a_log_without_a_reason_is_no_refusal() {
    let (start, _) = PLAIN.split_once("invalid access").unwrap();
    let count = "processed 20 insns (limit 1000000) max_states_per_insn 0\n";
    for text in ["", "hello", start, &format!("{start}{count}"), &format!("loading\n{count}")] {
        assert_eq!(read(text.as_bytes()), [], "{text}");
    }
}

#[test]
fn no_start_or_end_of_a_log_panics() {
    let bytes = PLAIN[PLAIN.len() - 700..].replace("r1", "é\\").into_bytes();
    let found = (0..bytes.len()).map(|at| read(&bytes[..at]).len() + read(&bytes[at..]).len());
    assert!(found.sum::<usize>() > 0);
}
