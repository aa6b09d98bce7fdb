//! Which physical registers share bits, as `$eax` and `$rax` do. A trace has only their names.

/// A whole register, and which half of it is meant, if only one.
#[derive(Clone, Copy)]
struct Part<'a> {
    whole: (&'a str, &'a str),
    is_high: Option<bool>,
}

/// For a target that is not known here, only a register's own name overlaps it.
pub fn overlaps(triple: &str, one: &str, other: &str) -> bool {
    let (Some(one), Some(other)) = (one.strip_prefix('$'), other.strip_prefix('$')) else {
        return one == other;
    };
    let shares = |one: Part, other: Part| {
        one.whole == other.whole && one.is_high.zip(other.is_high).is_none_or(|(a, b)| a == b)
    };
    let others = parts(triple, other);
    parts(triple, one).into_iter().any(|own| others.iter().any(|&other| shares(own, other)))
}

/// A tuple such as `vgpr0_vgpr1` has several.
fn parts<'a>(triple: &str, name: &'a str) -> Vec<Part<'a>> {
    let is = |starts: &[&str]| starts.iter().any(|start| triple.starts_with(start));
    let of = |whole| Part { whole, is_high: None };
    let pieces = name.split('_').map(numbered);
    if is(&["x86", "i386", "i586", "i686"]) {
        vec![x86(name)]
    } else if is(&["aarch64", "arm64"]) {
        let part = |(bank, number)| match bank {
            "w" | "x" => of(("x", number)),
            "b" | "h" | "s" | "d" | "q" | "z" => of(("z", number)),
            "fp" => of(("x", "29")),
            "lr" => of(("x", "30")),
            "wsp" => of(("sp", "")),
            _ => of((bank, number)),
        };
        pieces.map(part).collect()
    } else if is(&["bpf"]) {
        pieces.map(|(_, number)| of(("r", number))).collect()
    } else if is(&["amdgcn"]) {
        let is_half = |(bank, _): &(&str, &str)| matches!(*bank, "lo" | "hi");
        let is_high = pieces.clone().find(is_half).map(|(bank, _)| bank == "hi");
        pieces.filter(|it| !is_half(it)).map(|whole| Part { whole, is_high }).collect()
    } else if is(&["riscv"]) {
        pieces
            .filter(|(_, number)| !number.is_empty())
            .take(1)
            .chain([(name, "")])
            .map(of)
            .collect()
    } else {
        vec![of((name, ""))]
    }
}

/// `xmm12` is `xmm` and `12`.
fn numbered(name: &str) -> (&str, &str) {
    name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(name.len()))
}

fn x86(name: &str) -> Part<'_> {
    const OLD: [&str; 9] = ["ax", "bx", "cx", "dx", "si", "di", "bp", "sp", "ip"];
    let is_named = |old: &&str| {
        let narrow = name.strip_prefix(['e', 'r']).or(name.strip_suffix('l')).unwrap_or(name);
        let is_byte = old.ends_with('x') && name.strip_suffix(['l', 'h']) == Some(&old[..1]);
        narrow == *old || is_byte
    };
    let whole = match (OLD.into_iter().find(is_named), numbered(name)) {
        (Some(old), _) => (old, ""),
        (_, ("r", number)) => ("r", number.trim_end_matches(['d', 'w', 'b'])),
        (_, ("xmm" | "ymm" | "zmm", number)) => ("zmm", number),
        (_, other) => other,
    };
    let is_byte = name.len() == 2 && whole.0.ends_with('x') && !name.ends_with('x');
    Part { whole, is_high: is_byte.then(|| name.ends_with('h')) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names within a group overlap its first, and those of two groups do not overlap.
    #[test]
    fn parts_overlap_their_whole_and_nothing_else() {
        for (triple, groups) in [
            (
                "x86_64-linux",
                "rax eax ax al ah|rdx dl|rdi edi di dil|r8 r8d r8w r8b|r10 r10d|zmm8 ymm8 xmm8|eflags|rsp sp spl|k1",
            ),
            ("aarch64-linux", "x8 w8|z8 q8 d8 s8 b8|fp w29|q0_q1 d0 q1|sp wsp|nzcv|p8"),
            ("bpfel", "r1 w1|r10 w10"),
            (
                "amdgcn-amd-amdhsa",
                "vgpr0_vgpr1 vgpr0 vgpr1_hi16|sgpr0|vcc vcc_lo vcc_hi|exec exec_lo",
            ),
            ("riscv64", "x8 x8_w|f8_d f8_f|x10|vl"),
            ("armv7", "d1|s1|r1"),
        ] {
            let names = |(group, names): (usize, &str)| {
                names.split(' ').map(|name| (group, format!("${name}"))).collect::<Vec<_>>()
            };
            let all: Vec<_> = groups.split('|').enumerate().map(names).collect();
            for (group, whole) in all.iter().map(|names| &names[0]) {
                for (other, name) in all.iter().flatten() {
                    assert_eq!(overlaps(triple, whole, name), group == other, "{whole} {name}");
                }
            }
        }
        assert!(!overlaps("x86_64", "$al", "$ah") && !overlaps("amdgcn", "$vcc_lo", "$vcc_hi"));
        assert!(overlaps("bpf", "%1", "%1") && !overlaps("bpf", "%1", "$r1"));
    }
}
