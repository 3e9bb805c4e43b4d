//! A hub's secondary table: a perfect hash of the supertypes that its display leaves out.
//!
//! One probe answers a type check either way, and the same entry leads to an interface's methods.

use std::sync::atomic::AtomicU32;

#[repr(C)]
pub struct Entry {
    /// Zero in an unused entry.
    pub type_id: AtomicU32,
    /// Interfaces: the address of an array of `u32` method cell addresses, by interface method index.
    pub methods: AtomicU32,
}

pub const ENTRY_SIZE: u32 = size_of::<Entry>() as u32;
pub const METHODS_OFFSET: u32 = std::mem::offset_of!(Entry, methods) as u32;
pub const HASH_SHIFT: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub struct PerfectHash {
    pub multiplier: u64,
    /// Scaled by `ENTRY_SIZE`.
    pub mask: u32,
}

impl PerfectHash {
    /// Finds a hash with no collision among `ids`, which must be distinct.
    ///
    /// A random multiplier needs a table that grows with the square of their number. Very many ids, though, come from
    /// classes that were made one after another, and dividing by their least distance packs those densely.
    pub fn for_ids(ids: &[u32]) -> Self {
        const TRIES_PER_SIZE: u32 = 48;
        const MANY_IDS: usize = 32;
        let mut entries = ids.len().next_power_of_two();
        let mut multiplier: u64 = 0x9e37_79b9_7f4a_7c15;
        let dividing = (ids.len() > MANY_IDS).then(|| {
            let mut sorted = ids.to_vec();
            sorted.sort_unstable();
            let distance = sorted.windows(2).map(|pair| pair[1] - pair[0]).min().expect("several ids");
            (u64::from(ENTRY_SIZE) << HASH_SHIFT).div_ceil(distance.into())
        });
        loop {
            let mut used_in_try = vec![0; entries];
            for attempt in 1..=TRIES_PER_SIZE {
                multiplier = multiplier.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
                // A little more than the least multiplier moves any outlying ids to other entries.
                let dense =
                    dividing.filter(|_| attempt % 2 == 0).map(|least| least + (multiplier >> 32) % (least / 16 + 1));
                let hash = Self { multiplier: dense.unwrap_or(multiplier), mask: (entries as u32 - 1) * ENTRY_SIZE };
                if ids.iter().all(|&id| std::mem::replace(&mut used_in_try[hash.index(id)], attempt) != attempt) {
                    return hash;
                }
            }
            entries *= 2;
        }
    }

    pub const fn entries(self) -> usize {
        (self.mask / ENTRY_SIZE) as usize + 1
    }

    /// Where `id` is, if it is there at all. Generated code computes the same.
    pub const fn byte_offset(self, id: u32) -> u32 {
        ((id as u64).wrapping_mul(self.multiplier) >> HASH_SHIFT) as u32 & self.mask
    }

    pub const fn index(self, id: u32) -> usize {
        (self.byte_offset(id) / ENTRY_SIZE) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_that_lie_close_together_need_a_table_in_proportion() {
        let uneven = (0..2000).map(|i| 0x100_0000 + 400 * i + 8 * (i * i % 23));
        let ids: Vec<u32> = uneven.chain([0x80_0008, 0x80_1230]).collect();
        assert!(PerfectHash::for_ids(&ids).entries() <= 4096);
    }

    #[test]
    fn ids_never_collide_and_tables_stay_small() {
        for count in [0, 1, 2, 7, 30, 300] {
            let ids: Vec<u32> = (0..count).map(|i| 0x100_0000 + 8 * (i * i + 40 * i)).collect();
            let hash = PerfectHash::for_ids(&ids);
            let slots: std::collections::HashSet<_> = ids.iter().map(|&id| hash.index(id)).collect();
            assert_eq!(slots.len(), ids.len());
            assert!(hash.entries() <= (ids.len() * ids.len()).max(8));
        }
    }
}
