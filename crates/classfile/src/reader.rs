//! A bounds-checked cursor over big-endian bytes.

use crate::ClassFileError;

/// The bytes ran out.
#[derive(Debug)]
pub(crate) struct Truncated;

impl From<Truncated> for ClassFileError {
    fn from(_: Truncated) -> Self {
        ClassFileError::format("Truncated class file")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (head, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64, Truncated> {
        self.array().map(u64::from_be_bytes)
    }

    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8], Truncated> {
        self.0.split_off(..count).ok_or(Truncated)
    }

    /// A two-byte count, then that many rows of `width` bytes.
    #[inline]
    pub fn table(&mut self, width: usize) -> Result<&'a [u8], Truncated> {
        let count = self.u16()?;
        self.bytes(usize::from(count) * width)
    }
}

/// The rows of a table whose `N` columns are two bytes each.
pub(crate) fn rows<const N: usize>(table: &[u8]) -> impl ExactSizeIterator<Item = [u16; N]> {
    table.chunks_exact(2 * N).map(|row| std::array::from_fn(|i| u16::from_be_bytes([row[2 * i], row[2 * i + 1]])))
}
