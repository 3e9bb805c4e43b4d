//! Allocates seeded random functions for a small machine, and has the checker prove each result.

use super::{Place, allocate, checker};
use crate::backend::mir::*;

const REGISTERS: RegisterFile =
    RegisterFile { by_class: [0x7f, 0x1f << 16, 0], restricted: 0x7 << 16 | 0x7f, unsought: 0x70 };
const ALL: RegSet = 0x7f | 0x1f << 16;
const REPS: [Rep; 5] = [Rep::Int32, Rep::Reference, Rep::Reference, Rep::Float64, Rep::Vector(32)];

struct Generator {
    function: Function,
    seed: u64,
    /// The values that dominate the current block.
    scope: Vec<VReg>,
    block: Block,
    innermost: Option<Loop>,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % limit
    }

    fn pick(&mut self, rep: Option<Rep>) -> VReg {
        loop {
            let reach = if self.below(2) == 0 { self.scope.len().min(6) } else { self.scope.len() };
            let index = self.scope.len() - 1 - self.below(reach);
            if rep.is_none_or(|rep| self.function.rep(self.scope[index]) == rep) {
                return self.scope[index];
            }
        }
    }

    fn list(&mut self, values: Vec<VReg>) -> Span {
        self.function.lists.extend(&values);
        Span::new(self.function.lists.len() - values.len(), self.function.lists.len())
    }

    fn emit(
        &mut self,
        kind: InstKind,
        clobbers: RegSet,
        site: Option<SiteKind>,
        operands: &[(VReg, Role, Constraint)],
    ) {
        let site = site.map(|kind| {
            let mut values: Vec<_> = (0..self.below(5)).map(|_| self.pick(None)).collect();
            values.retain(|&vreg| !self.function.is_constant(vreg));
            let values = self.list(values);
            let state = self.function.states.push(StateData { parent: None, values });
            self.function.sites.push(SiteData { kind, state })
        });
        let start = self.function.operands.len();
        self.function.operands.extend(operands.iter().map(|&(vreg, role, constraint)| Operand {
            vreg,
            role,
            constraint,
        }));
        self.function.insts.push(Inst { operands: Span::new(start, start + operands.len()), clobbers, site, kind });
        self.function.blocks[self.block].insts.end += 1;
        self.scope.extend(operands.iter().filter(|operand| operand.1.is_def()).map(|operand| operand.0));
    }

    fn instruction(&mut self) {
        use Constraint::*;
        use Role::*;
        let rep = REPS[self.below(REPS.len())];
        let (result, temp) = (self.function.new_vreg(rep), self.function.new_vreg(Rep::Int64));
        let (a, b, int, object) =
            (self.pick(Some(rep)), self.pick(None), self.pick(Some(Rep::Int32)), self.pick(Some(Rep::Reference)));
        let returned = Fixed(if rep.class() == Class::General { 0 } else { 16 });
        match self.below(12) {
            0 => {
                let operands =
                    [(int, Use, Fixed(1)), (object, Use, Fixed(2)), (b, Use, Stack(0)), (result, Def, returned)];
                self.emit(InstKind::Call, ALL, Some(SiteKind::Resumes), &operands);
            }
            1 => self.emit(
                InstKind::Pure,
                0x10003,
                None,
                &[(int, Use, Fixed(0)), (b, Use, Register), (result, Def, returned)],
            ),
            2 => {
                let operands = [(object, LateUse, Register), (temp, Temp, Register), (result, Def, Register)];
                self.emit(InstKind::Effect, 0, Some(SiteKind::Resumes), &operands);
            }
            3 => self.emit(
                InstKind::Effect,
                0,
                Some(SiteKind::Exits),
                &[(object, Use, Register), (result, Def, Register)],
            ),
            4 => self.emit(
                InstKind::Effect,
                0,
                Some(SiteKind::Exits),
                &[(a, Use, Register), (result, TiedDef, Register)],
            ),
            5 => self.emit(
                InstKind::Effect,
                0,
                None,
                &[(a, Use, Restricted), (b, Use, RegisterOrMemory), (result, Def, Restricted)],
            ),
            _ => self.emit(
                InstKind::Pure,
                0,
                None,
                &[(a, Use, Register), (b, LateUse, RegisterOrMemory), (result, TiedDef, Register)],
            ),
        }
    }

    fn start_block(&mut self, frequency: f32, phi_reps: &[Rep]) -> Block {
        let phis: Vec<_> = phi_reps.iter().map(|&rep| self.function.new_vreg(rep)).collect();
        self.scope.extend(&phis);
        let (phis, insts) = (self.list(phis), Span::new(self.function.insts.len(), self.function.insts.len()));
        self.block = self.function.blocks.push(BlockData {
            insts,
            phis,
            frequency,
            innermost_loop: self.innermost,
            ..Default::default()
        });
        self.block
    }

    fn end_block(&mut self, phi_reps: &[Rep]) -> Block {
        let arguments = phi_reps.iter().map(|&rep| self.pick(Some(rep))).collect();
        self.function.blocks[self.block].arguments = self.list(arguments);
        self.emit(InstKind::Effect, 0, None, &[]);
        self.block
    }

    fn link(&mut self, from: Block, to: &[Block]) {
        self.function.edges.extend(to);
        self.function.blocks[from].successors =
            Span::new(self.function.edges.len() - to.len(), self.function.edges.len());
    }

    fn statements(&mut self, depth: u32, frequency: f32) {
        for _ in 0..self.below(7) {
            let reps: Vec<_> = (0..self.below(9)).map(|_| REPS[self.below(REPS.len())]).collect();
            match self.below(8) {
                0 | 1 if depth > 0 => self.diamond(depth, frequency, &reps),
                2 if depth > 0 => self.repeat(depth, frequency, &reps),
                _ => self.instruction(),
            }
        }
    }

    fn diamond(&mut self, depth: u32, frequency: f32, reps: &[Rep]) {
        let (fork, visible) = (self.end_block(&[]), self.scope.len());
        let share = [0.5, 0.001, 0.9, 0.999][self.below(4)];
        let arms = [share, 1.0 - share].map(|share| {
            let first = self.start_block(frequency * share, &[]);
            self.statements(depth - 1, frequency * share);
            let last = self.end_block(reps);
            self.scope.truncate(visible);
            (first, last)
        });
        let merge = self.start_block(frequency, reps);
        self.link(fork, &arms.map(|arm| arm.0));
        arms.iter().for_each(|arm| self.link(arm.1, &[merge]));
    }

    fn repeat(&mut self, depth: u32, frequency: f32, reps: &[Rep]) {
        let (before, parent) = (self.end_block(reps), self.innermost);
        let header = self.function.blocks.next_key();
        self.innermost = Some(self.function.loops.push(LoopData { header, parent }));
        self.start_block(frequency * 10.0, reps);
        self.statements(depth - 1, frequency * 10.0);
        let (test, visible) = (self.end_block(&[]), self.scope.len());
        let body = self.start_block(frequency * 9.0, &[]);
        self.statements(depth - 1, frequency * 9.0);
        let latch = self.end_block(reps);
        self.scope.truncate(visible);
        self.innermost = parent;
        let exit = self.start_block(frequency, &[]);
        self.link(before, &[header]);
        self.link(test, &[body, exit]);
        self.link(latch, &[header]);
    }
}

fn random_function(seed: u64) -> Function {
    let block = Block::from_u32(0);
    let mut generator = Generator { function: Function::default(), seed, scope: Vec::new(), block, innermost: None };
    generator.scope.extend(REPS.map(|rep| generator.function.new_constant(rep, Constant::Bits(0))));
    generator.start_block(1.0, &[]);
    let (int, object) = (generator.function.new_vreg(Rep::Int32), generator.function.new_vreg(Rep::Reference));
    generator.emit(
        InstKind::Effect,
        ALL,
        None,
        &[(int, Role::Def, Constraint::Fixed(1)), (object, Role::Def, Constraint::Stack(0))],
    );
    (0..3).for_each(|_| generator.statements(3, 1.0));
    generator.end_block(&[]);
    generator.function.link_predecessors();
    generator.function
}

#[test]
fn random_functions_pass_the_checker() {
    for seed in 0..1500 {
        let function = random_function(seed);
        let allocation = allocate(&function, &REGISTERS, 8);
        assert_eq!(checker::check(&function, &REGISTERS, &allocation), Ok(()), "seed {seed}");
    }
}

#[test]
fn the_checker_notices_lost_reloads() {
    let noticed = (0..40).filter(|&seed| {
        let function = random_function(seed);
        let mut allocation = allocate(&function, &REGISTERS, 8);
        allocation.edits.retain(|edit| !matches!(edit.from, Place::Slot(_)));
        checker::check(&function, &REGISTERS, &allocation).is_err()
    });
    assert!(noticed.count() > 30);
}
