//! Tells whether the kernel's print of an instruction and LLVM's are of the same instruction.

use super::log::Visit;

/// What libbpf, aya and cilium/ebpf call in place of an instruction that they cannot relocate.
const POISON: i64 = 0xbad2310;
/// libbpf's marks for a missing map or kernel function count up from here.
const FIRST_MARK: i64 = 2_001_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    /// `r3` or `w3`: kernels and LLVM disagree on when to write which.
    Register(usize),
    Number(i64),
    Word(&'a str),
    Sign(char),
}

/// An instruction of either print.
pub struct Spelled<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
}

/// What may stand between a build's instruction and the kernel's.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// The loader fills in a CO-RE relocation.
    pub is_relocated: bool,
    /// How many slots a jump to a label skips.
    pub jump: Option<i64>,
}

impl<'a> Spelled<'a> {
    pub fn of_visit(visit: &'a Visit) -> Self {
        let after_opcode = visit.text.strip_prefix('(').and_then(|it| it.split_once(") "));
        Spelled::new(after_opcode.map_or(&visit.text, |(_, rest)| rest))
    }

    pub fn new(text: &'a str) -> Self {
        let is_letter = |letter: char| letter.is_alphanumeric() || "_.$".contains(letter);
        let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
        while let Some(first) = rest.chars().next() {
            let length = rest.find(|it| !is_letter(it)).unwrap_or(rest.len());
            let word = &rest[..length.max(first.len_utf8())];
            // Old kernels mark a 32-bit operand with a cast.
            if let Some(after) = rest.strip_prefix("(u32) ") {
                rest = after;
                continue;
            }
            let token = match (register(word), number(word)) {
                (Some(register), _) => Token::Register(register),
                (_, Some(number)) => match tokens.pop_if(|it| matches!(it, Token::Sign('+' | '-')))
                {
                    Some(Token::Sign('-')) => Token::Number(number.wrapping_neg()),
                    _ => Token::Number(number),
                },
                _ if length > 0 => Token::Word(word),
                _ => Token::Sign(first),
            };
            tokens.push(token);
            rest = rest[word.len()..].trim_start();
        }
        Spelled { text, tokens }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn registers(&self) -> impl Iterator<Item = usize> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Register(number) => Some(*number),
            _ => None,
        })
    }

    /// The register that gets a new value, and whether its old one goes into that.
    pub fn written(&self) -> Option<(usize, bool)> {
        match self.tokens[..] {
            [Token::Word("call"), ..] => Some((0, false)),
            [Token::Register(number), next, ..] => Some((number, next != Token::Sign('='))),
            _ => None,
        }
    }

    pub fn starts_with(&self, word: &str) -> bool {
        self.tokens.first() == Some(&Token::Word(word))
    }

    /// The label or symbol that LLVM's print jumps to, calls or takes the address of.
    pub fn target(&self) -> Option<&'a str> {
        match self.tokens[..] {
            [.., Token::Word("goto" | "gotol" | "may_goto" | "call"), Token::Word(name)]
            | [_, Token::Sign('='), Token::Word(name), .., Token::Word("ll")] => Some(name),
            _ => None,
        }
    }

    /// How far the kernel's print of a call or a jump goes.
    pub fn distance(&self) -> Option<i64> {
        match self.tokens[..] {
            [.., Token::Word("pc"), Token::Number(distance)] => Some(distance),
            _ => None,
        }
    }

    pub fn last_number(&self) -> Option<i64> {
        self.tokens.iter().rev().find_map(|token| match token {
            Token::Number(number) => Some(*number),
            _ => None,
        })
    }

    /// The offset from the frame pointer at which it reads or writes.
    pub fn stack_offset(&self) -> Option<i64> {
        self.tokens.windows(2).find_map(|pair| match pair {
            [Token::Register(10), Token::Number(offset)] => Some(*offset),
            _ => None,
        })
    }

    /// Whether the loader put this in place of an instruction.
    fn is_poison(&self) -> bool {
        let is_mark = |number| number == POISON || number >= FIRST_MARK;
        self.text.starts_with("<invalid ")
            || self.text.starts_with("call unknown#") && self.last_number().is_some_and(is_mark)
    }

    /// Whether the kernel's `self` may be what a loader made of `built`.
    pub fn is_print_of(&self, built: &Spelled, allowance: Allowance) -> bool {
        let has_same_registers = || self.registers().eq(built.registers());
        // Inline assembly may give an instruction as bytes.
        if built.text.starts_with('.') {
            return true;
        }
        if self.is_poison() {
            return allowance.is_relocated || built.target().is_some() && allowance.jump.is_none();
        }
        if allowance.is_relocated {
            return has_same_registers();
        }
        if self.starts_with("call") || built.starts_with("call") {
            let is_same_helper = |(own, other)| own == other || older_helper(other) == Some(own);
            return self.starts_with("call")
                && built.starts_with("call")
                && (built.target().is_some()
                    || self.last_number().zip(built.last_number()).is_some_and(is_same_helper));
        }
        if built.tokens.last() == Some(&Token::Word("ll")) {
            return matches!(self.tokens[..], [_, Token::Sign('='), Token::Number(_)])
                && has_same_registers()
                && (built.target().is_some() || self.last_number() == built.last_number());
        }
        // The two have different words for these.
        let odd = ["xchg", "atomic", "acquire", "release", "addr_space", "skb[", "gotox"];
        if let Some(word) = odd.iter().find(|word| built.text.contains(*word)) {
            return self.text.contains(word) && has_same_registers();
        }
        let own = self.tokens.iter().copied().filter(|&token| token != Token::Word("pc"));
        let mut others = built.tokens.clone();
        if let Some((last, distance)) = others.last_mut().zip(allowance.jump) {
            *last = Token::Number(distance);
        }
        own.map(in_32_bits).eq(others.into_iter().map(in_32_bits))
    }
}

/// An immediate has 32 bits, which one prints with a sign and the other without.
fn in_32_bits(token: Token) -> Token {
    match token {
        Token::Number(number) => Token::Number((number as i32).into()),
        // The assembler lengthens a jump that is too far.
        Token::Word("gotol") => Token::Word("goto"),
        other => other,
    }
}

/// Where the kernel has no `bpf_probe_read_kernel` and its kin, a loader calls what they replaced.
fn older_helper(helper: i64) -> Option<i64> {
    match helper {
        112 | 113 => Some(4),
        114 | 115 => Some(45),
        _ => None,
    }
}

fn register(word: &str) -> Option<usize> {
    word.strip_prefix(['r', 'w'])?.parse().ok().filter(|&number| number <= 11)
}

fn number(word: &str) -> Option<i64> {
    let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |digits| (digits, 16));
    let is_number = word.starts_with(|letter: char| letter.is_ascii_digit());
    u64::from_str_radix(digits, radix).ok().filter(|_| is_number).map(|number| number as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits(kernel: &str, llvm: &str) -> bool {
        let jump = llvm.contains("LBB").then_some(-3);
        Spelled::new(kernel)
            .is_print_of(&Spelled::new(llvm), Allowance { is_relocated: false, jump })
    }

    #[test]
    fn the_two_prints_of_an_instruction_agree() {
        for (kernel, llvm) in [
            ("*(u32 *)(r10 -4) = r1", "*(u32 *)(r10 - 4) = w1"),
            ("(u32) r1 += (u32) -1", "w1 += 4294967295"),
            ("if r6 s> 0xfffffffb goto pc-3", "if r6 s> -5 goto LBB0_2"),
            ("if r1 > 0x5 goto pc+1", "if r1 > 5 goto +1"),
            ("r1 = 0xffffffff7ffffff8", "r1 = -2147483656 ll"),
            ("r2 = 0xffffcf058060b000", "r2 = slots+8 ll"),
            ("call bpf_probe_read#4", "call 113"),
            ("call pc+10", "call add"),
            ("r0 = atomic64_cmpxchg((u64 *)(r1 +0), r0, r5)", "r0 = cmpxchg_64(r1 + 0, r0, r5)"),
            ("r7 = -r7", "r7 = -r7"),
        ] {
            assert!(fits(kernel, llvm), "{kernel}");
        }
    }

    #[test]
    fn other_instructions_do_not() {
        for (kernel, llvm) in [
            ("*(u32 *)(r10 -4) = r1", "*(u32 *)(r10 - 8) = w1"),
            ("if r6 > 0x5 goto pc-3", "if r6 s> 5 goto LBB0_2"),
            ("if r6 > 0x5 goto pc+3", "if r6 > 5 goto LBB0_2"),
            ("r1 = 0x100000001", "r1 = 1 ll"),
            ("call bpf_ktime_get_ns#5", "call 7"),
            ("<invalid CO-RE relocation>", "r1 = 8"),
        ] {
            assert!(!fits(kernel, llvm), "{kernel}");
        }
    }
}
