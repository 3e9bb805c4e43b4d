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
    pub fn for_ids(ids: &[u32]) -> Self {
        const TRIES_PER_SIZE: u32 = 48;
        let mut entries = ids.len().next_power_of_two();
        let mut multiplier: u64 = 0x9e37_79b9_7f4a_7c15;
        loop {
            let mut used_in_try = vec![0; entries];
            for attempt in 1..=TRIES_PER_SIZE {
                multiplier = multiplier.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
                let hash = Self { multiplier, mask: (entries as u32 - 1) * ENTRY_SIZE };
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
