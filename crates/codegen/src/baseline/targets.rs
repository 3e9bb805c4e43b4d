//! Finds a method's branch targets, and orders the code that starts at them.
//!
//! Code is compiled only once something jumps to it, which gives its stack depth and leaves unreachable code out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use asm::Label;
use classfile::Code;
use classfile::bytecode::Insn;

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub label: Label,
    /// Known once a jump here has been compiled.
    pub depth: Option<u16>,
    pub is_loop_header: bool,
    pub is_compiled: bool,
}

#[derive(Default)]
pub struct Targets {
    /// For each bytecode index: one more than its place in `targets`, or zero. Empty if there are no targets.
    numbers: Vec<u16>,
    targets: Vec<Target>,
    pending: BinaryHeap<Reverse<u32>>,
    pub monitor_enters: u16,
    pub uses_monitors: bool,
    pub stores_local_zero: bool,
}

impl Targets {
    pub fn scan(code: &Code, mut new_label: impl FnMut() -> Label) -> Self {
        let mut found = Self::default();
        let length = code.bytecode.len();
        for (bci, insn) in classfile::bytecode::control_instructions(&code.bytecode) {
            match insn {
                Insn::MonitorEnter | Insn::MonitorExit => {
                    found.monitor_enters += u16::from(matches!(insn, Insn::MonitorEnter));
                    found.uses_monitors = true;
                }
                Insn::Store(_, 0) => found.stores_local_zero = true,
                _ => insn.for_each_target(|target| found.add(target, target <= bci, length, &mut new_label)),
            }
        }
        for handler in &code.handlers {
            found.add(handler.target, false, length, &mut new_label);
        }
        found
    }

    fn add(&mut self, bci: u32, is_backward: bool, length: usize, new_label: &mut impl FnMut() -> Label) {
        if self.numbers.is_empty() {
            self.numbers = vec![0; length];
            self.targets.reserve(length / 8);
        }
        let number = &mut self.numbers[bci as usize];
        if *number == 0 {
            self.targets.push(Target { label: new_label(), depth: None, is_loop_header: false, is_compiled: false });
            *number = self.targets.len() as u16;
        }
        self.targets[usize::from(*number) - 1].is_loop_header |= is_backward;
    }

    #[inline]
    pub fn at(&mut self, bci: u32) -> Option<&mut Target> {
        let number = usize::from(*self.numbers.get(bci as usize)?).checked_sub(1)?;
        Some(&mut self.targets[number])
    }

    /// Notes a jump to `bci` with `depth` operand slots in use.
    pub fn reach(&mut self, bci: u32, depth: u16) -> Label {
        let target = self.at(bci).expect("the scan found every target");
        let (label, is_new) = (target.label, target.depth.replace(depth).is_none());
        if is_new && !target.is_compiled {
            self.pending.push(Reverse(bci));
        }
        label
    }

    /// The first target that is reached and not yet compiled, and its depth.
    pub fn next_pending(&mut self) -> Option<(u32, u16)> {
        while let Some(Reverse(bci)) = self.pending.pop() {
            if let Some(&mut Target { depth: Some(depth), is_compiled: false, .. }) = self.at(bci) {
                return Some((bci, depth));
            }
        }
        None
    }
}
