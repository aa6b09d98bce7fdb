//! What the kernel's BPF verifier commonly refuses. The examples are C, and `crate::kernel` explains a case.

use super::Rule;

/// In the order of [`RULES`], in which a message is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    Relocation,
    Stack,
    Null,
    Scalar,
    Context,
    Packet,
    Unbounded,
    OutOfRange,
    Arithmetic,
}

impl Complaint {
    pub fn of(message: &str) -> Option<Complaint> {
        use Complaint::*;
        let all =
            [Relocation, Stack, Null, Scalar, Context, Packet, Unbounded, OutOfRange, Arithmetic];
        all.into_iter().find(|it| it.rule().messages.iter().any(|words| message.contains(words)))
    }

    pub fn rule(self) -> &'static Rule {
        &RULES[self as usize]
    }
}

const fn rule(
    code: &'static str,
    text: &'static str,
    messages: &'static [&'static str],
    [failing, repaired]: [&'static str; 2],
) -> Rule {
    Rule { code, text, messages, failing, repaired, explain: |_| None }
}

pub const RULES: &[Rule] = &[
    rule(
        "kernel-relocation",
        "The loader poisons an instruction whose CO-RE relocation has no match in the running kernel. The program loads only if no path reaches that instruction.",
        &["CO-RE relocation", "unknown#195896080"],
        [
            "born = BPF_CORE_READ(inode, i_birth.tv_sec);",
            "if (bpf_core_field_exists(inode->i_birth.tv_sec))\n\tborn = BPF_CORE_READ(inode, i_birth.tv_sec);",
        ],
    ),
    rule(
        "kernel-stack",
        "A program and the functions that it calls share 512 bytes of stack.",
        &["stack size", "invalid stack off=", "stack R10 off="],
        [
            "char path[320]; /* called from a function with 256 bytes of its own */",
            "char *path = bpf_map_lookup_elem(&scratch, &zero); /* a per-CPU array */\nif (!path)\n\treturn 0;",
        ],
    ),
    rule(
        "kernel-null",
        "A pointer that may be null must be compared with null before it is read, written or added to.",
        &["_or_null", "Possibly NULL pointer"],
        [
            "entry = bpf_map_lookup_elem(&seen, &key);\nentry->packets++;",
            "entry = bpf_map_lookup_elem(&seen, &key);\nif (!entry)\n\treturn 0;\nentry->packets++;",
        ],
    ),
    rule(
        "kernel-scalar",
        "Only a pointer that the kernel handed out may be read directly. An address that is a plain number to it must be read by a helper.",
        &["mem access 'scalar'", "mem access 'inv'", "type=scalar expected=", "type=inv expected="],
        ["last = request->size;", "bpf_probe_read_kernel(&last, sizeof(last), &request->size);"],
    ),
    rule(
        "kernel-context",
        "The kernel rewrites each access to the context, so each must be a constant offset from the pointer that the program was given.",
        &["modified ctx ptr", "variable ctx access"],
        [
            "if (is_marked)\n\tkey = skb->mark;\nelse\n\tkey = skb->priority;",
            "if (is_marked) {\n\tkey = skb->mark;\n\tbarrier_var(key);\n} else {\n\tkey = skb->priority;\n}",
        ],
    ),
    rule(
        "kernel-packet",
        "A packet may be read only as far as a pointer with the same variable offset has been compared with the packet's end.",
        &["invalid access to packet", "outside of the packet"],
        [
            "if ((void *)(eth + 1) > data_end)\n\treturn XDP_PASS;\nprotocol = ip->protocol;",
            "if ((void *)(ip + 1) > data_end)\n\treturn XDP_PASS;\nprotocol = ip->protocol;",
        ],
    ),
    rule(
        "kernel-unbounded",
        "An index or a size needs bounds that the kernel can work out from the instructions on that very register. It knows less arithmetic than LLVM does.",
        &["unbounded", "min value is negative", "pointer be out of bounds"],
        [
            "slot = hash % buckets; /* buckets <= 32 */\nif (slot < 32)\n\tslots[slot]++;",
            "slot = hash % buckets;\nbarrier_var(slot);\nif (slot < 32)\n\tslots[slot]++;",
        ],
    ),
    rule(
        "kernel-range",
        "Every value that the kernel thinks an index or a size may have must keep the access inside its object.",
        &[
            "invalid access to map",
            "invalid access to memory",
            "outside of the allowed memory range",
            "outside of the array range",
            "access to stack",
            "write to stack",
            "invalid variable-offset",
            "invalid stack type",
            "zero-sized",
        ],
        ["if (slot <= 32)\n\tslots[slot]++; /* 32 elements */", "if (slot < 32)\n\tslots[slot]++;"],
    ),
    rule(
        "kernel-arithmetic",
        "A number may be added to a pointer, or taken from it. The kernel allows no other arithmetic on one.",
        &["pointer prohibited", "pointer arithmetic"],
        [
            "if (!sent && !received)\n\treturn 0;",
            "if (!sent) {\n\tbarrier_var(received);\n\tif (!received)\n\t\treturn 0;\n}",
        ],
    ),
];
