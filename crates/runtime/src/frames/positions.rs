//! What any instruction of compiled code stands for. Between sites that is a good guess, fit for profilers only.

use codegen::backend::metadata::Scope;

use crate::code::{CodeBlob, Tier};
use crate::frames::JavaFrame;

impl CodeBlob {
    /// The methods that run at `pc`, the innermost first. There is at least one.
    pub fn activations_at(&self, pc: usize) -> impl Iterator<Item = JavaFrame<'_>> {
        let offset = (pc - self.start) as u32;
        let (bci, scopes) = match &self.tier {
            // Baseline code works towards its next site.
            Tier::Baseline(code) => {
                let next = code.sites.get(code.sites.partition_point(|site| site.offset <= offset));
                (next.or(code.sites.last()).map_or(0, |site| site.bci), None)
            }
            Tier::Optimized(code) => {
                let positions = &code.metadata.positions;
                (0, Some(positions.scopes(positions.at(offset))))
            }
        };
        self.activations_of(scopes.into_iter().flatten(), bci)
    }

    /// Visits the first address of each stretch of code, in rising order, with what [`Self::activations_at`] gives for
    /// it.
    pub fn visit_stretches<'a>(&'a self, mut visit: impl FnMut(usize, &mut dyn Iterator<Item = JavaFrame<'a>>)) {
        let own = |bci| self.activations_of(std::iter::empty(), bci);
        match &self.tier {
            Tier::Baseline(code) => {
                let starts = std::iter::once(0).chain(code.sites.iter().map(|site| site.offset));
                starts
                    .zip(&code.sites)
                    .for_each(|(start, site)| visit(self.start + start as usize, &mut own(site.bci)));
            }
            Tier::Optimized(code) => {
                let positions = &code.metadata.positions;
                if positions.stretches().next().is_none_or(|(first, _)| first != 0) {
                    visit(self.start, &mut own(0));
                }
                for (start, position) in positions.stretches() {
                    visit(self.start + start as usize, &mut self.activations_of(positions.scopes(position), 0));
                }
            }
        }
    }

    /// With no scopes, that is the compiled method at `bci`.
    fn activations_of(&self, scopes: impl Iterator<Item = Scope>, bci: u16) -> impl Iterator<Item = JavaFrame<'_>> {
        let activation =
            |scope: Scope| Some(JavaFrame { body: self.as_optimized()?.body_of(scope.method), bci: scope.bci });
        let mut inlined = scopes.filter_map(activation).peekable();
        let own = inlined.peek().is_none().then(|| JavaFrame { body: self.body(), bci: bci.into() });
        own.into_iter().chain(inlined)
    }
}
