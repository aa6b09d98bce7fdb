//! What a `target datalayout` string says.

use std::collections::BTreeMap;

/// Widths are in bits, and alignments in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub big_endian: bool,
    pub alloca_address_space: u32,
    /// The integer widths that the target's registers hold.
    pub native_widths: Vec<u32>,
    non_integral: Vec<u32>,
    pointers: BTreeMap<u32, Pointer>,
    int_aligns: BTreeMap<u64, u64>,
    float_aligns: BTreeMap<u64, u64>,
    vector_aligns: BTreeMap<u64, u64>,
    pub(super) aggregate_align: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    width: u32,
    index_width: u32,
    align: u64,
}

const DEFAULT_POINTER: Pointer = Pointer { width: 64, index_width: 64, align: 8 };

impl Default for DataLayout {
    fn default() -> DataLayout {
        DataLayout {
            big_endian: false,
            alloca_address_space: 0,
            native_widths: Vec::new(),
            non_integral: Vec::new(),
            pointers: BTreeMap::new(),
            int_aligns: [(8, 1), (16, 2), (32, 4), (64, 4)].into(),
            float_aligns: BTreeMap::new(),
            vector_aligns: BTreeMap::new(),
            aggregate_align: 1,
        }
    }
}

impl DataLayout {
    /// Reads the string between the quotes. What it leaves out or garbles keeps LLVM's default.
    pub fn parse(text: &str) -> DataLayout {
        let mut layout = DataLayout::default();
        for specification in text.split('-') {
            layout.apply(specification);
        }
        layout
    }

    pub fn pointer_width(&self, address_space: u32) -> u32 {
        self.pointer(address_space).width
    }

    /// The width in which a GEP computes its offset.
    pub fn index_width(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_width
    }

    pub fn is_non_integral(&self, address_space: u32) -> bool {
        self.non_integral.contains(&address_space)
    }

    pub(super) fn pointer_align(&self, address_space: u32) -> u64 {
        self.pointer(address_space).align
    }

    /// That of the next listed width, or else of the widest.
    pub(super) fn int_align(&self, bits: u64) -> u64 {
        let listed = self.int_aligns.range(bits..).next().or(self.int_aligns.last_key_value());
        listed.map_or(1, |(_, &align)| align)
    }

    pub(super) fn float_align(&self, bits: u64) -> u64 {
        listed_or_natural(&self.float_aligns, bits)
    }

    pub(super) fn vector_align(&self, bits: u64) -> u64 {
        listed_or_natural(&self.vector_aligns, bits)
    }

    fn pointer(&self, address_space: u32) -> Pointer {
        let listed = self.pointers.get(&address_space).or(self.pointers.get(&0));
        listed.copied().unwrap_or(DEFAULT_POINTER)
    }

    fn apply(&mut self, specification: &str) -> Option<()> {
        let rest = specification.trim_start_matches(char::is_alphabetic);
        let letters = &specification[..specification.len() - rest.len()];
        let number = |part: &str| {
            if part.is_empty() { Some(0) } else { part.parse().ok() }
        };
        let numbers: Vec<u32> = rest.split(':').map(number).collect::<Option<_>>()?;
        let bytes = |bits: u32| u64::from(bits / 8).max(1);
        match (letters, &numbers[..]) {
            ("e" | "E", _) => self.big_endian = letters == "E",
            ("A", &[space]) => self.alloca_address_space = space,
            ("n", _) => self.native_widths = numbers,
            ("ni", [_, spaces @ ..]) => self.non_integral.extend(spaces),
            ("a", &[_, align, ..]) => self.aggregate_align = bytes(align),
            ("i", &[bits, align, ..]) => _ = self.int_aligns.insert(bits.into(), bytes(align)),
            ("f", &[bits, align, ..]) => _ = self.float_aligns.insert(bits.into(), bytes(align)),
            ("v", &[bits, align, ..]) => _ = self.vector_aligns.insert(bits.into(), bytes(align)),
            ("p" | "pu" | "pe" | "pue" | "peu", &[space, width @ 1..=u32::MAX, align, ..]) => {
                let index_width = numbers.get(4).copied().filter(|&bits| bits > 0).unwrap_or(width);
                self.pointers.insert(space, Pointer { width, index_width, align: bytes(align) });
                if letters != "p" {
                    self.non_integral.push(space);
                }
            }
            _ => {}
        }
        Some(())
    }
}

fn listed_or_natural(aligns: &BTreeMap<u64, u64>, bits: u64) -> u64 {
    aligns.get(&bits).copied().unwrap_or(bits.div_ceil(8).next_power_of_two())
}
