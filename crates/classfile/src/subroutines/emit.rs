//! Writes the graph of subroutine copies as plain bytecode. A `jsr` pushes null for its return address and jumps.

use super::graph::{Graph, Node};
use crate::bytecode::{Insn, Switch, control_instructions, switch_padding};
use crate::error::{Result, ensure};
use crate::{ClassFile, Code, Handler, MethodInfo};

const ACONST_NULL: u8 = 1;
const IFEQ: u8 = 153;
const GOTO: u8 = 167;
const IFNULL: u8 = 198;
const GOTO_W: u8 = 200;

/// Code that does the same without `jsr` and `ret`, or `None` if a verified method has neither.
/// Fails with a `VerifyError` if that would take more than 65,535 bytes or handlers.
pub fn inline_subroutines<'a>(class: &ClassFile<'a>, method: &MethodInfo<'a>) -> Result<Option<Code<'a>>> {
    if class.version.major > 50 {
        return Ok(None);
    }
    let has_subroutines =
        |code: &Code| control_instructions(&code.bytecode).any(|(_, insn)| matches!(insn, Insn::Jsr(_) | Insn::Ret(_)));
    let Some(code) = &class.code(method).filter(has_subroutines) else { return Ok(None) };
    let graph = Graph::new(code)?;
    let mut order: Vec<usize> = (0..graph.nodes.len()).collect();
    order.sort_unstable_by_key(|&number| (graph.nodes[number].call, graph.nodes[number].block));

    let mut writer = Writer::write(code, &graph, &order, false);
    if writer.bytes.len() > i16::MAX as usize {
        writer = Writer::write(code, &graph, &order, true);
    }
    let handlers = writer.handlers(&order);
    ensure!(
        writer.bytes.len().max(handlers.len()) <= u16::MAX.into(),
        "Method {}.{}{} is too large once its subroutines are inlined",
        class.name,
        method.name,
        method.descriptor
    );
    writer.patch_jumps();
    let (bytecode, origins) = (writer.bytes.into(), Some(writer.origins.into()));
    Ok(Some(Code { bytecode, handlers, origins, stack_map: None, ..code.clone() }))
}

/// A branch offset that is filled in once all nodes are placed.
struct Jump {
    instruction: usize,
    operand: std::ops::Range<usize>,
    node: usize,
}

struct Writer<'g> {
    code: &'g Code<'g>,
    graph: &'g Graph,
    /// Whether a jump may need more than 16 bits.
    is_far: bool,
    bytes: Vec<u8>,
    origins: Vec<u16>,
    /// Where each node starts and ends.
    extents: Vec<(u32, u32)>,
    jumps: Vec<Jump>,
}

impl<'g> Writer<'g> {
    /// Stops early once the code is too long.
    fn write(code: &'g Code, graph: &'g Graph, order: &[usize], is_far: bool) -> Self {
        let extents = vec![(0, 0); order.len()];
        let mut writer =
            Writer { code, graph, is_far, bytes: Vec::new(), origins: Vec::new(), extents, jumps: Vec::new() };
        for (position, &number) in order.iter().enumerate() {
            let start = writer.bytes.len();
            if start > u16::MAX.into() {
                break;
            }
            writer.node(&graph.nodes[number], order.get(position + 1).copied());
            writer.extents[number] = (start as u32, writer.bytes.len() as u32);
        }
        writer
    }

    fn successor(&self, node: &Node, bci: u32) -> usize {
        let blocks = &self.graph.blocks;
        node.successors[blocks[node.block].successors.partition_point(|&block| blocks[block].start < bci)]
    }

    fn node(&mut self, node: &Node, next_in_order: Option<usize>) {
        let (code, block) = (self.code, &self.graph.blocks[node.block]);
        let mut instructions = block.instructions(code);
        while let Some((bci, insn)) = instructions.next() {
            let original = &code.bytecode[bci as usize..instructions.next_bci() as usize];
            match insn {
                Insn::Jsr(_) => {
                    self.bytes.push(ACONST_NULL);
                    self.goto(node.successors[0]);
                }
                Insn::Goto(_) | Insn::Ret(_) => self.goto(node.successors[0]),
                Insn::If(_, target)
                | Insn::IfInts(_, target)
                | Insn::IfReferences(_, target)
                | Insn::IfNull(_, target) => self.branch(original[0], self.successor(node, target)),
                Insn::Switch(switch) => self.switch(original[0], switch, node),
                _ => self.bytes.extend(original),
            }
            if instructions.next_bci() == block.end && insn.falls_through() {
                let next = self.successor(node, block.end);
                if Some(next) != next_in_order {
                    self.goto(next);
                }
            }
            self.origins.resize(self.bytes.len(), bci as u16);
        }
    }

    fn offset(&mut self, instruction: usize, width: usize, node: usize) {
        let operand = self.bytes.len()..self.bytes.len() + width;
        self.bytes.resize(operand.end, 0);
        self.jumps.push(Jump { instruction, operand, node });
    }

    fn jump(&mut self, opcode: u8, width: usize, node: usize) {
        self.bytes.push(opcode);
        self.offset(self.bytes.len() - 1, width, node);
    }

    fn goto(&mut self, node: usize) {
        if self.is_far { self.jump(GOTO_W, 4, node) } else { self.jump(GOTO, 2, node) }
    }

    fn branch(&mut self, opcode: u8, node: usize) {
        if !self.is_far {
            return self.jump(opcode, 2, node);
        }
        // Opposite conditions have neighbouring opcodes. The opposite one skips itself and a `goto_w`.
        let first = if opcode >= IFNULL { IFNULL } else { IFEQ };
        self.bytes.extend([first + ((opcode - first) ^ 1), 0, 8]);
        self.goto(node);
    }

    fn switch(&mut self, opcode: u8, switch: Switch, node: &Node) {
        let start = self.bytes.len();
        self.bytes.push(opcode);
        self.bytes.resize(start + 1 + switch_padding(start as u32), 0);
        self.offset(start, 4, self.successor(node, switch.default));
        let count = switch.cases().len() as i32;
        match switch.low {
            Some(low) => self.bytes.extend([low, low + (count - 1)].map(i32::to_be_bytes).as_flattened()),
            None => self.bytes.extend(count.to_be_bytes()),
        }
        for (key, target) in switch.cases() {
            if switch.low.is_none() {
                self.bytes.extend(key.to_be_bytes());
            }
            self.offset(start, 4, self.successor(node, target));
        }
    }

    fn patch_jumps(&mut self) {
        for jump in self.jumps.drain(..) {
            let distance = (self.extents[jump.node].0 as i32 - jump.instruction as i32).to_be_bytes();
            let low_bytes = &distance[4 - jump.operand.len()..];
            self.bytes[jump.operand].copy_from_slice(low_bytes);
        }
    }

    /// One set of entries for each run of nodes that have the same handlers.
    fn handlers(&self, order: &[usize]) -> Vec<Handler> {
        let Graph { blocks, nodes } = self.graph;
        let entries = |number: usize| blocks[nodes[number].block].handlers.iter().zip(&nodes[number].handlers);
        let mut handlers = Vec::new();
        for run in order.chunk_by(|&first, &second| entries(first).eq(entries(second))) {
            let (start, end) = (self.extents[run[0]].0, self.extents[run[run.len() - 1]].1);
            for (&entry, &node) in entries(run[0]) {
                handlers.push(Handler {
                    start,
                    end,
                    target: self.extents[node].0,
                    ..self.code.handlers[usize::from(entry)]
                });
            }
        }
        handlers
    }
}
