use super::alignment::align;
use super::*;

/// The instructions of the function whose symbol is `name`, each after its number.
fn numbered(text: &str, name: &str, is_bpf: bool) -> Vec<String> {
    let assembly = Assembly::read(0, text, is_bpf, |label| (label == name).then_some(Id(9)));
    let code = Code::read(&assembly, &assembly.functions()[0], text);
    code.instructions.iter().map(|it| format!("{} {}", it.number, it.text)).collect()
}

#[test]
fn a_prefix_belongs_to_its_instruction() {
    let text = "\"a \\\"b\\\": # c\": # @x\n data16\n data16\n rex64\n callq g@PLT\n rep;movsq\n \
        .p2align 4\n.LBB0_1:\n lock  incl %fs:8 # imm = 1\n.Lfunc_end0:\n nop";
    let expected = ["0 data16 data16 rex64 callq g@PLT", "1 rep movsq", "2 lock incl %fs:8"];
    assert_eq!(numbered(text, "a \"b\": # c", false), expected);
}

#[test]
fn bpf_counts_slots_and_inline_data_of_its_own_section() {
    let text = " .section \"xdp\",\"ax\"\nf:\n r1 = h ll\n #APP\n .byte 229, 0\n .short 1\n .long 0\n \
        .pushsection .x\n .quad 1\n r2 = 0\n .popsection\n1: r0 /= 2; r0 = 1\n #NO_APP\n exit";
    let expected =
        ["0 r1 = h ll", "2 .byte 229, 0; .short 1; .long 0", "3 r0 /= 2", "4 r0 = 1", "5 exit"];
    assert_eq!(numbered(text, "f", true), expected);
}

#[test]
fn a_sign_in_an_operand_starts_no_comment() {
    for (line, code, comment) in [
        (" mov w0, #1  // =0x1", "mov w0, #1", "=0x1"),
        (" ldr r0, [r1, #4]! @ x", "ldr r0, [r1, #4]!", "x"),
        (" ;;#ASMSTART", "", "ASMSTART"),
        ("@f@8: # @f", "@f@8:", "@f"),
        (" @%p1 bra $L__BB0_2;", "@%p1 bra $L__BB0_2;", ""),
    ] {
        assert_eq!(syntax::split_comment(line), (code, comment));
    }
}

#[test]
fn alignment_follows_a_long_list_past_gaps_on_either_side() {
    let ours: Vec<usize> = (0..2000).filter(|it| it % 97 != 0).collect();
    let theirs: Vec<usize> = (0..2000).filter(|it| it % 10 != 5).collect();
    let pairs =
        align(ours.len(), theirs.len(), |at, other| 9 * u32::from(ours[at] == theirs[other]));
    for (own, pair) in ours.iter().zip(pairs).filter(|(own, _)| theirs.contains(own)) {
        assert_eq!(pair.map(|at| theirs[at]), Some(*own));
    }
    for (ours, theirs) in [(0, 3), (3, 0), (1, 500), (500, 1)] {
        let pairs = align(ours, theirs, |_, _| 0);
        assert_eq!(pairs.iter().flatten().count(), ours.min(theirs));
    }
}
