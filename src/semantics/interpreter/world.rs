//! All that a function does not decide itself: its arguments, memory, and what its callees do.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::store::Byte;
use super::{Datum, Scalar};
use crate::ir::Text;
use crate::semantics::{Facts, Kind, Variable};

/// The size of an object of which nothing is known, and the gap between objects.
pub const PAGE: u64 = 4096;

/// Makes up from its seed what it is not given, and remembers it.
///
/// Seed 0 is plain: no pointer is null or shared, and every call returns.
#[derive(Clone, Debug)]
pub struct World {
    seed: u64,
    pub(super) favourites: Arc<[u128]>,
    pub(super) arguments: BTreeMap<usize, Datum>,
    /// The first two stand for no object and for an unknown one.
    pub(super) regions: Vec<Region>,
    region_numbers: FxHashMap<Text, u32>,
    global_numbers: FxHashMap<Text, u32>,
    /// By the callee, and the count of its calls or a digest of the arguments.
    pub(super) results: FxHashMap<(Text, usize), Datum>,
    pub(super) conducts: FxHashMap<(Text, usize), Conduct>,
    /// The callees that have been seen to write.
    pub(super) writers: FxHashSet<Text>,
    pub(super) objects_made: u32,
    next_address: u64,
    pub(super) big_endian: bool,
    pub(super) pointer_width: u32,
}

/// An object, or bytes that a call wrote.
#[derive(Clone, Debug, Default)]
pub struct Region {
    pub name: Text,
    /// The name without its `@`.
    pub global: Option<Text>,
    pub address: Option<u64>,
    pub size: Option<u64>,
    /// A `noalias` parameter leads here, so no callee finds it unaided.
    pub is_private: bool,
    pub is_mergeable: bool,
    /// The scalars at their offsets. Later ones lie over earlier ones.
    pub scalars: Vec<(u64, Kind, Scalar)>,
    /// Which scalar each byte belongs to.
    owners: FxHashMap<u64, usize>,
}

/// What a call does besides giving its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conduct {
    pub unwinds: bool,
    pub halts: bool,
    /// It rewrites all memory that it can reach.
    pub clobbers: bool,
}

/// The objects that a run makes lie from here up, and the world's below.
pub fn locals_start(pointer_width: u32) -> u64 {
    1 << (pointer_width.clamp(8, 48) - 2)
}

impl Region {
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        self.owners.keys().copied()
    }

    fn set(&mut self, offset: u64, kind: Kind, scalar: Scalar) {
        if let Some(&owner) = self.owners.get(&offset)
            && (self.scalars[owner].0, self.scalars[owner].1.bytes()) == (offset, kind.bytes())
            && (1..kind.bytes())
                .all(|index| self.owners.get(&offset.wrapping_add(index.into())) == Some(&owner))
        {
            self.scalars[owner] = (offset, kind, scalar);
            return;
        }
        self.owners.extend(
            (0..kind.bytes()).map(|index| (offset.wrapping_add(index.into()), self.scalars.len())),
        );
        self.scalars.push((offset, kind, scalar));
    }
}

impl World {
    pub fn new(seed: u64) -> World {
        World {
            seed,
            favourites: Arc::default(),
            arguments: BTreeMap::new(),
            regions: vec![Region::default(); 2],
            region_numbers: FxHashMap::default(),
            global_numbers: FxHashMap::default(),
            results: FxHashMap::default(),
            conducts: FxHashMap::default(),
            writers: FxHashSet::default(),
            objects_made: 0,
            next_address: 0,
            big_endian: false,
            pointer_width: 64,
        }
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Made-up integers will often be these, or next to them.
    pub fn favour(&mut self, numbers: impl Into<Arc<[u128]>>) {
        self.favourites = numbers.into();
    }

    pub fn set_argument(&mut self, index: usize, datum: Datum) {
        self.arguments.insert(index, datum);
    }

    /// A global is named with its `@`.
    pub fn set_object(&mut self, name: &str, address: Option<u64>, size: u64) {
        let id = self.region(name);
        let region = &mut self.regions[id as usize];
        (region.address, region.size) = (address, Some(size));
    }

    pub fn set_memory(&mut self, name: &str, offset: u64, datum: &Datum) {
        let id = self.region(name);
        let placed = datum.shape.lanes.iter().zip(datum.shape.offsets.iter().flatten());
        for ((&kind, &within), scalar) in placed.zip(&datum.lanes) {
            self.regions[id as usize].set(offset.wrapping_add(within), kind, scalar.clone());
        }
    }

    /// `callee` is named with its `@`, and `nth` counts from zero.
    pub fn set_result(&mut self, callee: &str, nth: usize, datum: Datum) {
        self.results.insert((callee.into(), nth), datum);
    }

    /// Like [`World::set_result`], but it also overrides what a callee that cannot write has given so far.
    pub fn change_result(&mut self, callee: &str, nth: usize, datum: Datum) {
        self.results.retain(|(name, key), _| name != callee || *key < super::results::FIRST_DIGEST);
        self.set_result(callee, nth, datum);
    }

    pub(super) fn find_region(&self, name: &str) -> Option<u32> {
        self.region_numbers.get(name).copied()
    }

    pub(super) fn region(&mut self, name: &str) -> u32 {
        self.find_region(name).unwrap_or_else(|| {
            let (id, global) = (self.regions.len() as u32, name.strip_prefix('@').map(Text::from));
            self.regions.push(Region { name: name.into(), global, ..Region::default() });
            self.region_numbers.insert(self.regions[id as usize].name.clone(), id);
            id
        })
    }

    pub(super) fn global_region(&mut self, name: &Text) -> u32 {
        self.global_numbers.get(name).copied().unwrap_or_else(|| {
            let id = self.region(&format!("@{name}"));
            self.global_numbers.insert(name.clone(), id);
            id
        })
    }

    /// The address and size of an object. None if there is no room for it.
    pub(super) fn place(&mut self, id: u32, variable: Option<&Variable>) -> Option<(u64, u64)> {
        let region = &mut self.regions[id as usize];
        region.is_mergeable |= variable.is_some_and(|variable| variable.mergeable);
        let declared = variable
            .and_then(|variable| variable.size.filter(|&size| size > 0 || variable.defined));
        let size = match (declared, region.size) {
            (Some(size), _) if variable.is_some_and(|variable| variable.defined) => size,
            (declared, given) => declared.max(given).unwrap_or(PAGE),
        };
        region.size = Some(size);
        if region.address.is_none() {
            let align = variable.map_or(1, |variable| variable.align);
            // A pass may align a global that is defined here, but no other.
            let is_foreign =
                variable.is_some_and(|variable| !variable.defined) && self.seed % 2 == 1;
            let address =
                self.room_for(size, align.max(PAGE))? + if is_foreign { align % PAGE } else { 0 };
            self.regions[id as usize].address = Some(address);
        }
        self.regions[id as usize].address.zip(Some(size))
    }

    pub(super) fn room_for(&mut self, size: u64, align: u64) -> Option<u64> {
        let limit = locals_start(self.pointer_width);
        let mut address = self.next_address.max((limit / 4).min(1 << 28));
        loop {
            address = address.checked_next_multiple_of(align)?;
            let end =
                address.checked_add(size)?.checked_add(2 * PAGE).filter(|&end| end <= limit)?;
            let mut spans = self
                .regions
                .iter()
                .filter_map(|each| Some((each.address?, each.address?.saturating_add(each.size?))));
            match spans.find(|&(start, last)| start < end && address < last.saturating_add(PAGE)) {
                Some((_, last)) => address = last.checked_add(PAGE)?,
                None => {
                    self.next_address = end;
                    return Some(address);
                }
            }
        }
    }

    /// The object that holds an address or lies close to it, and the offset.
    pub(super) fn region_near(&self, address: u64) -> Option<(u32, u64)> {
        let distances =
            (0..).zip(&self.regions).filter(|_| address != 0).filter_map(|(id, region)| {
                let offset = address.wrapping_sub(region.address?);
                let distance = offset
                    .saturating_add(1)
                    .saturating_sub(region.size?)
                    .min(offset.wrapping_neg().saturating_mul(2));
                (distance < PAGE / 2).then_some((distance, id, offset))
            });
        distances.min().map(|(_, id, offset)| (id, offset))
    }

    /// Makes up a scalar, unless any of its bytes are known.
    pub(super) fn invent_memory(&mut self, id: u32, offset: u64, kind: Kind, facts: &Facts) {
        let region = &self.regions[id as usize];
        if (0..kind.bytes())
            .all(|index| !region.owners.contains_key(&offset.wrapping_add(index.into())))
        {
            let scalar = self.invent(self.dice((&region.name, offset)), kind, facts);
            self.regions[id as usize].set(offset, kind, scalar);
        }
    }

    /// The same byte, no longer unread.
    pub(super) fn settle(&mut self, byte: Byte) -> Byte {
        let Byte::Unread { region, offset } = byte else { return byte };
        self.invent_memory(region, offset, Kind::Int(8), &Facts::default());
        let region = &self.regions[region as usize];
        let (start, kind, scalar) = &region.scalars[region.owners[&offset]];
        let place = offset.wrapping_sub(*start) as u32;
        let index = if self.big_endian { kind.bytes() - 1 - place } else { place };
        let part = |digit: u64| Byte::plain((digit >> (index % 8 * 8)) as u8);
        match scalar {
            Scalar::Bits { undef: true, .. } => Byte::UNDEF,
            Scalar::Bits { value, .. } => {
                part(value.iter_u64_digits().nth(index as usize / 8).unwrap_or(0))
            }
            Scalar::Pointer { object: None, offset, .. } => part(*offset),
            &Scalar::Pointer { object: Some(ref name), offset, .. }
                if index < self.pointer_width / 8 =>
            {
                Byte::Pointer {
                    id: self.region(&name.clone()),
                    mark: 0,
                    index: index as u8,
                    offset,
                }
            }
            _ => Byte::Poison(0),
        }
    }
}
