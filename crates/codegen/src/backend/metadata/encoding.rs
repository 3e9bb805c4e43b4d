//! Variable-length integers: seven bits a byte, low bits first, with the sign in the lowest bit.

use hashbrown::HashMap;

use crate::abi::SLOT_SIZE;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(&'a [u8], &'a [u64]);

impl<'a> Reader<'a> {
    pub fn at(bytes: &'a [u8], start: u32) -> Self {
        Reader(&bytes[start as usize..], &[])
    }

    pub fn with_addresses(self, addresses: &'a [u64]) -> Self {
        Reader(self.0, addresses)
    }

    pub fn address_numbered(&self, number: u64) -> u64 {
        self.1[number as usize]
    }

    pub fn low_address(&mut self) -> u32 {
        let number = self.u64();
        self.address_numbered(number) as u32
    }

    pub fn is_at_end(&self) -> bool {
        self.0.is_empty()
    }

    pub fn u64(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = *self.0.split_off_first().expect("a record ends inside the metadata");
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }

    pub fn u32(&mut self) -> u32 {
        self.u64() as u32
    }

    pub fn slot(&mut self) -> i32 {
        unfold_sign(self.u64()) as i32 * SLOT_SIZE
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.u32()).map(|_| read(self)).collect()
    }
}

/// Records name an address by its place in a table, which is all that another run must change.
#[derive(Default)]
pub(super) struct Addresses {
    pub table: Vec<u64>,
    numbers: HashMap<u64, u32>,
}

impl Addresses {
    pub fn number(&mut self, address: impl Into<u64>) -> u32 {
        *self.numbers.entry(address.into()).or_insert_with_key(|&address| {
            self.table.push(address);
            self.table.len() as u32 - 1
        })
    }
}

#[inline]
pub(super) fn put(bytes: &mut Vec<u8>, value: impl Into<u64>) {
    let mut value = value.into();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub(super) fn fold_sign(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

pub(super) fn unfold_sign(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

pub(super) fn fold_slot(offset: i32) -> u64 {
    debug_assert_eq!(offset % SLOT_SIZE, 0);
    fold_sign((offset / SLOT_SIZE).into())
}
