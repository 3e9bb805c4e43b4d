//! Finished code of any CPU, and placing it at an address.

use codec::{Reader, Writer};

use crate::Label;

/// The offset of a label that has no place yet.
pub(crate) const UNBOUND: u32 = u32::MAX;

/// Four bytes that depend on where the code is placed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub at: u32,
    pub kind: RelocationKind,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum RelocationKind {
    /// They hold an offset in this code, to become an address.
    Internal32,
    /// They hold an address, to become the distance from their end.
    Distance32,
    /// They are an instruction whose low 26 bits are to be the number of words from it to this address.
    Words26(u32),
}

/// Finished code that has no address yet.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub(crate) bytes: Vec<u8>,
    pub(crate) labels: Vec<u32>,
    pub(crate) relocations: Vec<Relocation>,
}

impl Code {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The final offset of a bound label.
    pub fn offset_of(&self, label: Label) -> u32 {
        let offset = self.labels[label.0 as usize];
        assert_ne!(offset, UNBOUND, "{label:?} was never bound");
        offset
    }

    /// Writes the code to the start of `memory`, ready to run at `address`, which lies below 2 GB.
    pub fn copy_to(&self, memory: &mut [u8], address: usize) {
        let start = i32::try_from(address).expect("code lies below 2 GB");
        memory[..self.bytes.len()].copy_from_slice(&self.bytes);
        for &Relocation { at, kind } in &self.relocations {
            let field = memory[at as usize..].first_chunk_mut().expect("a relocation lies inside the code");
            let (held, here) = (i32::from_le_bytes(*field), start + at as i32);
            let placed = match kind {
                RelocationKind::Internal32 => start + held,
                RelocationKind::Distance32 => held - (here + 4),
                RelocationKind::Words26(target) => {
                    let words = (target as i32 - here) >> 2;
                    assert_eq!(words << 6 >> 6, words, "a call does not reach {target:#x}");
                    held | words & 0x03ff_ffff
                }
            };
            *field = placed.to_le_bytes();
        }
    }

    /// The bytes before they are placed, in which only the fields that name a place in the code space are incomplete.
    pub fn unplaced(&self) -> &[u8] {
        &self.bytes
    }

    pub fn unplaced_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// Leaves the labels out. The addresses of other code stay as they are.
    pub fn write(&self, w: &mut Writer) {
        w.bytes(&self.bytes);
        w.list(&self.relocations, |w, relocation| {
            w.number(relocation.at);
            w.number(match relocation.kind {
                RelocationKind::Internal32 => 0,
                RelocationKind::Distance32 => 1,
                RelocationKind::Words26(target) => target,
            });
        });
    }

    pub fn read(r: &mut Reader) -> Option<Self> {
        let kind = |number| match number {
            0 => RelocationKind::Internal32,
            1 => RelocationKind::Distance32,
            target => RelocationKind::Words26(target),
        };
        let bytes = r.bytes()?.to_vec();
        let relocations = r.list(|r| Some(Relocation { at: r.number()?, kind: kind(r.number()?) }))?;
        Some(Self { bytes, labels: Vec::new(), relocations })
    }

    /// The bytes as they would be at `address`.
    pub fn to_vec(&self, address: usize) -> Vec<u8> {
        let mut memory = vec![0; self.len()];
        self.copy_to(&mut memory, address);
        memory
    }
}
