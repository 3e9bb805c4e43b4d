//! Which bytecode each instruction of optimized code stands for, so that a profiler can name any pc.

use optimizer::ir::MethodId;
use optimizer::ir::{Inlining, Position};

use super::Scope;
use super::encoding::{Reader, put};

#[derive(Clone, Debug, Default)]
pub struct Positions {
    /// For each stretch of code: its distance from the one before, its inlining and its bytecode index.
    stretches: Box<[u8]>,
    inlinings: Box<[Inlining]>,
}

impl Positions {
    /// `starts` has the pc at which each position begins to hold, in rising order.
    pub(crate) fn new(starts: &[(u32, Position)], inlinings: &[Inlining]) -> Self {
        let (mut bytes, mut last_pc) = (Vec::with_capacity(3 * starts.len()), 0);
        for (index, &(pc, position)) in starts.iter().enumerate() {
            let is_empty = starts.get(index + 1).is_some_and(|next| next.0 == pc);
            if !is_empty {
                put(&mut bytes, pc - std::mem::replace(&mut last_pc, pc));
                put(&mut bytes, position.inlining);
                put(&mut bytes, position.bci);
            }
        }
        Self { stretches: bytes.into(), inlinings: inlinings.into() }
    }

    /// The pc at which each stretch starts, in rising order.
    pub fn stretches(&self) -> impl Iterator<Item = (u32, Position)> {
        let (mut reader, mut pc) = (Reader::at(&self.stretches, 0), 0);
        std::iter::from_fn(move || {
            pc += (!reader.is_at_end()).then(|| reader.u32())?;
            Some((pc, Position { inlining: reader.u32() as u16, bci: reader.u32() as u16 }))
        })
    }

    pub fn at(&self, pc: u32) -> Position {
        self.stretches().take_while(|&(start, _)| start <= pc).last().map_or(Position::UNKNOWN, |found| found.1)
    }

    /// From the innermost inlined method to the compiled one. There are none for an unknown position.
    pub fn scopes(&self, mut position: Position) -> impl Iterator<Item = Scope> {
        let mut in_call = false;
        std::iter::from_fn(move || {
            let inlining = self.inlinings.get(usize::from(position.inlining))?;
            let bci = std::mem::replace(&mut position, inlining.call).bci.into();
            Some(Scope { method: inlining.method.0, bci, in_call: std::mem::replace(&mut in_call, true) })
        })
    }

    pub(super) fn write(&self, w: &mut codec::Writer, number: impl Fn(u64) -> Option<u32>) -> Option<()> {
        w.bytes(&self.stretches);
        w.number(self.inlinings.len() as u64);
        for Inlining { method, call } in &self.inlinings {
            [number(method.0.into())?, call.inlining.into(), call.bci.into()].into_iter().for_each(|it| w.number(it));
        }
        Some(())
    }

    pub(super) fn read(r: &mut codec::Reader, addresses: &[u64]) -> Option<Self> {
        let inlining = |r: &mut codec::Reader| {
            let method = MethodId(*addresses.get(r.number::<usize>()?)? as u32);
            Some(Inlining { method, call: Position { inlining: r.number()?, bci: r.number()? } })
        };
        Some(Self { stretches: r.bytes()?.into(), inlinings: r.list(inlining)?.into() })
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        self.stretches.len() + size_of_val(&*self.inlinings)
    }
}

#[cfg(test)]
mod tests {
    use optimizer::interface::MethodId;

    use super::*;

    #[test]
    fn any_pc_leads_to_its_methods() {
        let at = |inlining, bci| Position { inlining, bci };
        let inlinings = [
            Inlining { method: MethodId(64), call: Position::UNKNOWN },
            Inlining { method: MethodId(128), call: at(0, 300) },
        ];
        let positions = Positions::new(&[(4, at(0, 1)), (9, at(0, 2)), (9, at(1, 7)), (900, at(0, 303))], &inlinings);
        let scopes = |pc| positions.scopes(positions.at(pc)).map(|it| (it.method, it.bci)).collect::<Vec<_>>();
        assert_eq!(scopes(3), []);
        assert_eq!(scopes(8), [(64, 1)]);
        assert_eq!(scopes(9), [(128, 7), (64, 300)]);
        assert_eq!(scopes(5000), [(64, 303)]);
    }
}
