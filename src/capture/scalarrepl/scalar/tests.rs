use crate::capture::scalarrepl::tests::{BIG, LITTLE, check, result, run};

/// The operands of the volatile stores that are left once constants are folded.
fn stored(layout: &str, body: &str) -> Vec<String> {
    let text = result(&run(layout, &format!("{body}; ret i64 0"), "scalarrepl,instsimplify"));
    assert!(!text.contains("alloca"), "{text}");
    let operand =
        |line: &str| Some(line.split_once("volatile i64 ")?.1.split_once(',')?.0.to_owned());
    text.lines().filter_map(operand).collect()
}

#[test]
fn every_window_reads_what_an_array_of_bytes_holds() {
    const SIZE: usize = 11;
    let windows: Vec<(usize, usize)> = (1..=7)
        .flat_map(|length| (0..=SIZE - length).map(move |offset| (offset, length)))
        .collect();
    for layout in [LITTLE, BIG] {
        let number = |bytes: &[u8]| {
            let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
            if layout == BIG {
                bytes.iter().fold(0, push)
            } else {
                bytes.iter().rev().fold(0, push)
            }
        };
        let mut memory = [0xa5; SIZE];
        let mut body =
            format!("%a = alloca [{SIZE} x i8]; fill(ptr %a, i8 165, i64 {SIZE}, i1 false)");
        let mut expected = Vec::new();
        for (turn, &(offset, length)) in windows.iter().enumerate() {
            let written = &mut memory[offset..offset + length];
            written
                .iter_mut()
                .enumerate()
                .for_each(|(at, byte)| *byte = (turn * 37 + at * 101) as u8);
            let (value, (from, count)) = (number(written), windows[turn * 17 % windows.len()]);
            let (wide, narrow) = (length * 8, count * 8);
            body += &format!(
                "; %p{turn} = getelementptr i8, ptr %a, i64 {offset}; store i{wide} {value}, ptr %p{turn}
                 %q{turn} = getelementptr i8, ptr %a, i64 {from}; %v{turn} = load i{narrow}, ptr %q{turn}
                 %z{turn} = zext i{narrow} %v{turn} to i64; store volatile i64 %z{turn}, ptr %out"
            );
            expected.push(number(&memory[from..from + count]).to_string());
        }
        assert_eq!(stored(layout, &body), expected, "{layout}");
    }
}

#[test]
fn other_types_lie_where_memory_has_them() {
    // What follows a zeroed `%a` of 8 bytes, with `%p` at byte 2; then all of it in either order.
    let cases: [(&str, i64, i64); 7] = [
        ("store i1 true, ptr %p", 0x1_0000, 0x0100_0000_0000),
        ("store i20 u0x12345, ptr %p", 0x01_2345_0000, 0x0123_4500_0000),
        ("store half 1.0, ptr %p", 0x3c00_0000, 0x3c00_0000_0000),
        ("store { i8, i16 } { i8 1, i16 2 }, ptr %p", 0x0002_0001_0000, 0x0100_0002_0000),
        ("fill(ptr %p, i8 7, i64 3, i1 false)", 0x07_0707_0000, 0x0707_0700_0000),
        ("store i8 1, ptr %a; store i8 poison, ptr %p", 1, 1 << 56),
        (
            "store i8 1, ptr %a; %far = getelementptr i8, ptr %a, i64 8; store i8 2, ptr %far",
            1,
            1 << 56,
        ),
    ];
    for (write, little, big) in cases {
        let body = format!(
            "%a = alloca i64; store i64 0, ptr %a; %p = getelementptr i8, ptr %a, i64 2; {write}
             %v = load i64, ptr %a; store volatile i64 %v, ptr %out"
        );
        assert_eq!(stored(LITTLE, &body), [little.to_string()], "{write}");
        assert_eq!(stored(BIG, &body), [big.to_string()], "{write}");
    }
}

#[test]
fn writes_are_frozen_only_where_poison_could_spread() {
    let part = "%a = alloca i64; %t = trunc i64 %n to i32; store i32 %t, ptr %a";
    check(&format!("{part}; %r = load i64, ptr %a; ret i64 %r"), &["freeze i32 %t"], &["alloca"]);
    check(
        "%a = alloca i64; copy(ptr %a, ptr %in, i64 8, i1 false)
         %v = load i8, ptr %a; %r = zext i8 %v to i64; ret i64 %r",
        &["load <8 x i8>, ptr %in, align 1", "freeze <8 x i8>"],
        &["alloca"],
    );
    check(
        "%a = alloca i64; store i64 %n, ptr %a; %v = load double, ptr %a; store double %v, ptr %out; ret i64 0",
        &["%v = bitcast i64 %n to double"],
        &["alloca", "freeze"],
    );
}

#[test]
fn a_variable_index_picks_a_lane() {
    // The index of the store is itself read from the vector.
    check(
        "%a = alloca <4 x i32>; %v = load <4 x i32>, ptr %in; store <4 x i32> %v, ptr %a
         %i = load i32, ptr %a; %second = getelementptr i8, ptr %a, i64 4
         %p = getelementptr i32, ptr %second, i32 %i; store i32 7, ptr %p
         %q = getelementptr float, ptr %a, i64 %n; %f = load float, ptr %q; store float %f, ptr %out
         ret i64 0",
        &[
            "%i = extractelement <4 x i32> %v, i32 0",
            "%1 = sext i32 %i to i64\n  %2 = add i64 %1, 1",
            "%3 = insertelement <4 x i32> %v, i32 7, i64 %2",
            "= extractelement <4 x i32> %3, i64 %n",
            "%f = bitcast i32",
        ],
        &["alloca", "freeze"],
    );
}
